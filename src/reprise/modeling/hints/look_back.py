"""One more step of attention, taken once the next onset is decoded and measured from it."""

import torch
from torch import Tensor, nn

from reprise.modeling.attention import Attend, TimeBias

FIELD = 3  # it comes before the pitch


class LookBack(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.bias = heads, TimeBias(heads)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.mix = nn.Linear(width, width)

    def forward(self, x: Tensor, states: Tensor, attend: Attend) -> Tensor:
        """`x` is the decoder's, and asks; `states` are the backbone's, and answer."""
        qkv = torch.cat([self.query(x), self.key_value(states)], 1)
        return self.mix(attend(qkv.view(len(x), 3, self.heads, -1)))
