"""From a hidden state to the exact next token, one field after another."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reprise.modeling.codec import to_device
from reprise.modeling.kernels.decoding import gru_update, head_loss


class Decoder(nn.Module):
    """A head per field. One GRU cell tells each head the fields before it."""

    def __init__(self, classes: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.heads = nn.ModuleList(nn.Linear(width, count) for count in classes)
        # Each field's rows in the feedback table begin with one for "does not apply".
        self.firsts = np.cumsum([1, *(count + 1 for count in classes[:-1])])
        if len(classes) > 1:
            self.feedback = nn.Embedding(int(self.firsts[-1]) - 1, width)
            self.cell = nn.GRUCell(width, width)

    def forward(self, state: Tensor, targets: np.ndarray) -> Tensor:
        """Nats for [tokens, fields]."""
        fields = to_device(targets.T, state.device)
        if len(self.heads) > 1:
            table, rows = self._feedback(targets[:, :-1] + self.firsts[:-1])
        nats = []
        for field, head in enumerate(self.heads):
            if field:
                from_state = functional.linear(state, self.cell.weight_hh, self.cell.bias_hh)
                state = gru_update(state, from_state, table, rows[field - 1])
            nats.append(head_loss(self.norm(state), head.weight, head.bias, fields[field]))
        return torch.stack(nats, 1)

    def _feedback(self, ids: np.ndarray) -> tuple[Tensor, Tensor]:
        """The cell's input projection, once per distinct value rather than once per token."""
        used = np.bincount(ids.ravel()) > 0
        device = self.feedback.weight.device
        values = self.feedback(to_device(np.flatnonzero(used), device))
        table = functional.linear(values, self.cell.weight_ih, self.cell.bias_ih)
        return table, to_device((np.cumsum(used) - 1)[ids.T], device)
