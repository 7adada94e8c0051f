"""Krippendorff's squared distances, at each level of measurement.

Definitions: K. Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011).
"""

from functools import cached_property
from typing import Literal, get_args

import numpy as np

from reprise.errors import RepriseError

Level = Literal["nominal", "ordinal", "interval", "ratio"]


class Scale:
    """The distinct values in use, ascending. `counts` is [sample, value] throughout."""

    def __init__(self, values: np.ndarray, level: Level) -> None:
        if level not in get_args(Level):
            raise RepriseError(f"Unknown level '{level}'. Accepted: {', '.join(get_args(Level))}.")
        if not np.isfinite(values).all():
            raise RepriseError("A rating is infinite.")
        if level == "ratio" and (values < 0).any():
            raise RepriseError(f"A ratio scale has no negative values, such as {values[0]:g}.")
        self.values = values
        self.level = level

    def positions(self, counts: np.ndarray) -> np.ndarray:
        """Where each value lies, as [sample, value]. An ordinal value lies at its mean rank."""
        if self.level == "ordinal":
            return counts.cumsum(axis=1) - counts / 2
        return self.values[None]

    def distance(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The squared distance between positions."""
        if self.level == "nominal":
            return (one != other).astype(float)
        if self.level == "ratio":
            return ((one - other) / np.where(one == other, 1, one + other)) ** 2
        return (one - other) ** 2

    def spread(self, counts: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The distance summed over all unordered pairs of ratings, without visiting the pairs."""
        total = counts.sum(axis=1)
        if self.level == "nominal":
            return (total**2 - (counts**2).sum(axis=1)) / 2
        if self.level == "ratio":
            zeros = counts[:, self.values == 0].sum(axis=1)
            return (total**2 - zeros**2 - ((counts @ self._ratio_factors) ** 2).sum(axis=1)) / 2
        mean = (counts * positions).sum(axis=1) / total
        return total * (counts * (positions - mean[:, None]) ** 2).sum(axis=1)

    @cached_property
    def _ratio_factors(self) -> np.ndarray:
        """F, as [value, node], such that the ratio distance of c and k is 1 − F[c]·F[k].

        That distance is 1 − 4ck/(c+k)², and ck/(c+k)² is the integral of f(ct)·f(kt) over log t,
        with f(x) = x·exp(−x). Steps of 1/4 sum it to rounding error, and cancel the 4.
        """
        logs = np.log(self.values[self.values > 0])
        nodes = np.exp(np.arange(-logs.max(initial=0) - 19, -logs.min(initial=0) + 4, 1 / 4))
        factors = np.outer(self.values, nodes)
        factors *= np.exp(-factors)
        return factors
