"""How far raters agree.

Ratings are a table with a unit per row, a rater per column and NaN for a missing rating.
A statistic that is undefined, as alpha is when all ratings are equal, is None.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reprise.errors import RepriseError
from reprise.stats.levels import Level
from reprise.stats.tally import Tally


def agreement(ratings: ArrayLike, level: Level = "ordinal") -> dict[str, Any]:
    """Krippendorff's alpha, and the absolute differences of all pairs of ratings within a unit.

    Keys: alpha, pairs, exact, within_one, mean_difference, median_difference.
    Nominal values have no differences, so the last three are None for them.
    """
    table = as_table(ratings)
    found = Tally(table, np.zeros(len(table), int), level).statistics(np.ones((1, 1)))
    defined = {name: None if np.isnan(value) else float(value) for name, (value,) in found.items()}
    return defined | {"pairs": int(found["pairs"][0])}


def alpha(ratings: ArrayLike, level: Level = "ordinal") -> float | None:
    return agreement(ratings, level)["alpha"]


def availability(ratings: ArrayLike, raters: int | None = None) -> dict[str, Any]:
    """Whether raters agree on what can be rated at all.

    `agreement` is the share of pairs of raters who both rated a unit or both did not.
    Give `raters` if the table is packed, with fewer columns than there are raters.
    """
    table = as_table(ratings)
    raters = raters or table.shape[1]
    scored = np.count_nonzero(~np.isnan(table), axis=1)
    pairs = len(table) * raters * (raters - 1) // 2
    split = int((scored * (raters - scored)).sum())
    return {
        "units_by_count": np.bincount(scored, minlength=table.shape[1] + 1).tolist(),
        "agreement": (pairs - split) / pairs if pairs else None,
        "mixed_units": int(((scored > 0) & (scored < raters)).sum()),
        "complete": bool((scored == raters).all()),
    }


def as_table(ratings: ArrayLike) -> np.ndarray:
    table = np.asarray(ratings, dtype=float)
    if table.ndim != 2:
        raise RepriseError("Ratings must be a table with a unit per row and a rater per column.")
    return table


def numbered(labels: ArrayLike, units: int) -> np.ndarray:
    """One label per unit, as numbers from 0 in order of first appearance."""
    if np.shape(labels) != (units,):
        raise RepriseError(f"There are {units} units but {np.size(labels)} labels for them.")
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]
