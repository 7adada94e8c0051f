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
            points, squares = self._ratio_points
            return (total * (counts @ squares) - ((counts @ points) ** 2).sum(axis=1)) / 2
        mean = (counts * positions).sum(axis=1) / total
        return total * (counts * (positions - mean[:, None]) ** 2).sum(axis=1)

    @cached_property
    def _ratio_points(self) -> tuple[np.ndarray, np.ndarray]:
        """A point for each value, and its squared length: ratio distance is half the Euclidean.

        The distance is 1 − 4ck/(c+k)², and ck/(c+k)² is the integral of f(ct)·f(kt) over log t,
        with f(x) = x·exp(−x). Steps of 1/4 sum it to rounding error, and cancel the 4.
        Zero, which is as far from every value, gets an axis of its own.
        """
        logs = np.log(self.values[self.values > 0])
        nodes = np.exp(np.arange(-logs.max(initial=0) - 19, -logs.min(initial=0) + 4, 1 / 4))
        points = np.empty((len(self.values), len(nodes) + 1))
        points[:, 0] = self.values == 0
        for axis, node in enumerate(nodes, start=1):
            points[:, axis] = self.values * node * np.exp(-self.values * node)
        points -= points.sum(axis=0) / max(len(points), 1)  # or close values would cancel out
        return points, np.einsum("ij,ij->i", points, points)
