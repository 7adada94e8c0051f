"""The part of the decoder that reads a field's hint and decides how far to trust it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reprise.modeling.codec import to_device
from reprise.modeling.hints.hint import Hint
from reprise.modeling.kernels.head import Adjustment


class Weighing(nn.Module):
    """With an empty hint it has no parameters and changes nothing."""

    octaves: Tensor

    def __init__(self, example: Hint, width: int) -> None:
        super().__init__()
        evidence, self.voters, profiles = (
            0 if part is None else part.shape[1]
            for part in (example.evidence, example.nominees, example.profiles)
        )
        self.read = nn.Linear(evidence, width, bias=False) if evidence else None
        self.weigh = None
        if self.voters + profiles:
            self.think = nn.Linear(width, width)
            self.weigh = nn.Linear(width, self.voters + profiles)
            nn.init.zeros_(self.weigh.weight)
            nn.init.zeros_(self.weigh.bias)
        self.register_buffer("octaves", torch.eye(12).repeat(1, 11)[:, :128], persistent=False)

    def forward(self, x: Tensor, hint: Hint) -> tuple[Tensor, Adjustment]:
        def tensor(values: np.ndarray) -> Tensor:
            return to_device(values, x.device)

        if self.read and hint.evidence is not None:
            x = torch.addmm(x, tensor(hint.evidence), self.read.weight.T)
        classes = boosts = extra = None
        if self.weigh:
            thought = functional.relu(self.think(x), inplace=True)
            x, boosts = x + thought, self.weigh(thought)
            if hint.profiles is not None:
                boosts, weights = boosts.split([self.voters, hint.profiles.shape[1]], 1)
                extra = (weights[:, None] @ tensor(hint.profiles))[:, 0] @ self.octaves
            if hint.nominees is not None:
                classes = tensor(hint.nominees)
        allowed = None if hint.allowed is None else tensor(hint.allowed)
        return x, Adjustment(classes, None if classes is None else boosts, extra, allowed)
