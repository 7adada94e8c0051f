"""What every carrier provides."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from reprise.corpus.sequences import Ragged, Sequences
from reprise.modeling.coordinates import Coordinate
from reprise.modeling.hints.hint import Hint

FACTORS = ("type", "time", "pitch", "duration")
TYPE, TIME, PITCH, DURATION = range(4)


@dataclass(frozen=True)
class Inputs:
    """A row per token. Each describes the token before it, or the start of the sequence."""

    content: Coordinate
    time: Coordinate
    clock: np.ndarray | None = None  # where attention has a pairwise bias
    hints: dict[int, Hint] = field(default_factory=dict)  # by field, about the token itself
    next_clock: np.ndarray | None = None  # of the token itself, where the decoder looks back


class Carrier(Protocol):
    @property
    def classes(self) -> tuple[int, ...]:
        """Of each field of a token, in the order of decoding."""

    def encode(self, sequences: Sequences) -> Ragged:
        """[tokens, fields], the end of each sequence included; -1 where a field does not apply."""

    def decode(self, tokens: Ragged, bars: Ragged) -> Ragged:
        """The events again."""

    def inputs(self, tokens: Ragged, bars: Ragged) -> Inputs: ...

    def factors(self, tokens: Ragged) -> np.ndarray | None:
        """For each field of each token, which of FACTORS it is charged to, if that can be said."""


def delayed(tokens: Ragged, values: np.ndarray, start: int) -> np.ndarray:
    """For each token, the value of the one before it in its sequence."""
    before = np.empty_like(values)
    before[1:] = values[:-1]
    before[tokens.offsets[:-1]] = start
    return before
