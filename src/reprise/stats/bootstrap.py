"""Percentile intervals for agreement, resampling whole blocks, such as all the cues of a case."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reprise.errors import RepriseError
from reprise.stats.agreement import as_table, numbered
from reprise.stats.levels import Level
from reprise.stats.mulberry import uniforms
from reprise.stats.tally import Tally

_NUMBERS_AT_ONCE = 2**16  # what fits the processor's cache


class Interval(NamedTuple):
    lo: float | None
    hi: float | None
    defined: int  # replicates in which the statistic exists; the others are discarded


def bootstrap(
    ratings: ArrayLike,
    blocks: ArrayLike | None = None,
    level: Level = "ordinal",
    *,
    seed: int = 1701,
    replicates: int = 2000,
) -> dict[str, Interval]:
    """The 95% interval of each statistic of `agreement` but `pairs`.

    `blocks` labels each unit; without it, each unit is a block. Blocks count in order of first
    appearance, empty ones too. A single block has no interval, since every resample is the same.
    """
    if replicates < 1:
        raise RepriseError("A bootstrap needs at least one replicate.")
    table = as_table(ratings)
    numbers = np.arange(len(table)) if blocks is None else numbered(blocks, len(table))
    tally = Tally(table, numbers, level)
    step = max(1, _NUMBERS_AT_ONCE // tally.size)
    parts = [
        tally.statistics(_samples(tally.blocks, seed, start, min(step, replicates - start)))
        for start in range(0, replicates, step)
    ]
    return {
        name: _interval(np.concatenate([part[name] for part in parts]), tally.blocks)
        for name in parts[0]
        if name != "pairs"
    }


def _samples(blocks: int, seed: int, start: int, count: int) -> np.ndarray:
    """How often each block is drawn, as [replicate, block], from replicate `start` on."""
    draws = (uniforms(seed, count * blocks, skip=start * blocks) * blocks).astype(np.intp)
    cells = draws.reshape(count, blocks) + np.arange(count)[:, None] * blocks
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)


def _interval(replicates: np.ndarray, blocks: int) -> Interval:
    defined = replicates[~np.isnan(replicates)]
    if blocks < 2 or not defined.size:
        return Interval(None, None, 0)
    lo, hi = np.quantile(defined, [0.025, 0.975])
    return Interval(float(lo), float(hi), defined.size)
