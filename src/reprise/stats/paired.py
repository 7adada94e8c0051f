"""The difference between two codes for the same music, with an interval over families."""

from typing import NamedTuple

import numpy as np


class Paired(NamedTuple):
    """In bits per event; negative favours the left."""

    difference: float
    lo: float | None  # None with a single family
    hi: float | None
    seeds_agree: bool | None  # None with a single seed


def paired_difference(
    left: np.ndarray,
    right: np.ndarray,
    events: np.ndarray,
    families: np.ndarray,
    replicates: int = 2000,
) -> Paired:
    """`left` and `right` are bits for [seeds, sequences]; the others have a row per sequence.

    Whole families are resampled, since relatives are not independent. The 95% percentile interval
    is for these seeds' mean: it covers the choice of music, not of seeds.
    """
    by_seed = (left - right).sum(1) / events.sum()
    agree = bool((by_seed < 0).all() or (by_seed > 0).all()) if len(by_seed) > 1 else None
    family = np.unique(families, return_inverse=True)[1]
    gaps, sizes = np.bincount(family, (left - right).mean(0)), np.bincount(family, events)
    if len(sizes) < 2:
        return Paired(float(by_seed.mean()), None, None, agree)
    random = np.random.default_rng(0)
    samples = (random.integers(len(sizes), size=len(sizes)) for _ in range(replicates))
    ratios = [gaps[sample].sum() / sizes[sample].sum() for sample in samples]
    lo, hi = np.quantile(ratios, [0.025, 0.975]).tolist()
    return Paired(float(by_seed.mean()), lo, hi, agree)
