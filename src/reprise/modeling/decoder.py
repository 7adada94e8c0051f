"""From a hidden state to the exact next token, one field after another."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reprise.modeling.codec import Batch, to_device
from reprise.modeling.hints import look_back
from reprise.modeling.hints.weighing import Weighing
from reprise.modeling.kernels.gru import gru_update
from reprise.modeling.kernels.head import Adjustment, head_loss
from reprise.modeling.settings import Recipe


class Decoder(nn.Module):
    """A head per field. One GRU cell tells each head the fields before it."""

    def __init__(self, classes: tuple[int, ...], example: Batch, recipe: Recipe) -> None:
        super().__init__()
        width = recipe.width
        self.norm = nn.LayerNorm(width)
        self.heads: Any = nn.ModuleList(nn.Linear(width, count) for count in classes)
        # Each field's rows in the feedback table begin with one for "does not apply".
        self.firsts = np.cumsum([1, *(count + 1 for count in classes[:-1])])
        if len(classes) > 1:
            self.feedback = nn.Embedding(int(self.firsts[-1]) - 1, width)
            self.cell = nn.GRUCell(width, width)
        self.weighings = nn.ModuleList(Weighing(hint, width) for hint in example.hints)
        self.look_back = (
            None if example.next_clock is None else look_back.LookBack(width, recipe.heads)
        )

    def forward(self, state: Tensor, batch: Batch) -> Tensor:
        """Nats for [tokens, fields]."""
        fields = to_device(batch.targets.T, state.device)
        steps = zip(self.heads, fields, self._steps(state, batch), strict=True)
        nats = [
            head_loss(x, head.weight, head.bias, targets, hinted)
            for head, targets, (x, hinted) in steps
        ]
        return torch.stack(nats, 1)

    def _steps(self, states: Tensor, batch: Batch) -> Iterator[tuple[Tensor, Adjustment]]:
        state = states
        for field, weighing in enumerate(self.weighings):
            if field == 1:
                table, rows = self._feedback(batch.targets[:, :-1] + self.firsts[:-1])
            if field:
                from_state = functional.linear(state, self.cell.weight_hh, self.cell.bias_hh)
                state = gru_update(state, from_state, table, rows[field - 1])
            if self.look_back and field == look_back.FIELD:
                attend = self.look_back.bias(batch.timing(ahead=True))
                state = state + self.look_back(self.norm(state), states, attend)
            yield weighing(self.norm(state), batch.hints[field])

    def _feedback(self, ids: np.ndarray) -> tuple[Tensor, Tensor]:
        """The cell's input projection, once per distinct value rather than once per token."""
        used = np.bincount(ids.ravel()) > 0
        device = self.feedback.weight.device
        values = self.feedback(to_device(np.flatnonzero(used), device))
        table = functional.linear(values, self.cell.weight_ih, self.cell.bias_ih)
        return table, to_device((np.cumsum(used) - 1)[ids.T], device)
