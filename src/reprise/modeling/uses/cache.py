"""A key-value cache: the attention of one new token in each of several sequences."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from reprise.modeling.attention import Attend, TimeBias
from reprise.modeling.coordinates import BAR_TICKS, MAX_BARS
from reprise.modeling.settings import Recipe


class Cache:
    def __init__(
        self, recipe: Recipe, layers: int, bias: TimeBias | None, sequences: int, dtype: torch.dtype
    ) -> None:
        shape = (layers, 2, sequences, recipe.heads, 64, recipe.width // recipe.heads)
        self.store = torch.zeros(shape, dtype=dtype)  # keys and values
        self.clocks = np.empty((sequences, 0), np.int64)
        self.bias, self.table = bias, np.empty((recipe.heads, 0))

    def step(self, place: int, query_clock: np.ndarray, key_clock: np.ndarray) -> Attend:
        """Call what it returns once per layer, in order."""
        if place == self.store.shape[4]:
            self.store = functional.pad(self.store, (0, 0, 0, place // 2))
        self.clocks = np.column_stack([self.clocks, key_clock])
        bias = self._bias(query_clock[:, None] - self.clocks)
        seen = self.store[:, :, :, :, : place + 1]
        layers = zip(seen[..., place, :].transpose(1, 2), seen[:, 0], seen[:, 1], strict=True)

        def attend(qkv: Tensor) -> Tensor:
            new, keys, values = next(layers)
            new.copy_(qkv[:, 1:])
            query = qkv[:, 0, :, None]
            return functional.scaled_dot_product_attention(query, keys, values, bias).flatten(1)

        return attend

    def keep(self, rows: list[int]) -> None:
        self.store, self.clocks = self.store[:, :, rows], self.clocks[rows]

    def _bias(self, distances: np.ndarray) -> Tensor | None:
        if self.bias is None:
            return None
        bars = min(int(distances.max()) // BAR_TICKS, MAX_BARS) + 1
        if bars * BAR_TICKS > self.table.shape[1]:
            self.table = self.bias.table(1 << bars.bit_length()).numpy()
        bias = self.table.take(distances, axis=1, mode="clip")
        return torch.from_numpy(bias).transpose(0, 1)[:, :, None]
