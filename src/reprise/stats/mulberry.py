"""Mulberry32, a generator small enough for an auditor to repeat in any language."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")

_STEP = 0x6D2B79F5


def uniforms(seed: int, count: int, skip: int = 0) -> np.ndarray:
    """`count` draws from [0, 1), after the first `skip`.

    The state only ever adds a constant, so every draw can be computed at once.
    """
    state = np.arange(1, count + 1, dtype=np.uint32)
    state *= np.uint32(_STEP)
    state += np.uint32((seed + skip * _STEP) % 2**32)
    mixed = (state ^ (state >> 15)) * (state | 1)
    mixed ^= mixed + (mixed ^ (mixed >> 7)) * (mixed | 61)
    mixed ^= mixed >> 14
    return mixed * 2.0**-32


def shuffled(items: Iterable[Item], seed: int) -> list[Item]:
    """A Fisher–Yates shuffle, from the last position down."""
    order = list(items)
    for last, draw in zip(range(len(order) - 1, 0, -1), uniforms(seed, len(order)), strict=False):
        other = int(draw * (last + 1))
        order[last], order[other] = order[other], order[last]
    return order
