"""How many cases a wanted interval needs, by simulating whole studies.

A rating is a normal true score plus a rater's normal error, cut into equally likely points.
Half of a true score's variance is shared by all the cues of its case.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from reprise.errors import RepriseError
from reprise.stats import agreement
from reprise.stats.bootstrap import bootstrap

SIZES = (5, 8, 10, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500)
_STUDIES = 200
_REPLICATES = 400


@dataclass(frozen=True)
class Plan:
    cases: int
    width: float  # of the 95% interval for ordinal alpha, in the median study
    coverage: float  # the share of studies whose interval holds the true alpha
    lo: float  # the interval's lower end, in the median study


def cases_needed(
    width: float, *, alpha: float, cues: int, raters: int, points: int, seed: int = 0
) -> list[Plan]:
    """Plans for more and more cases. The last is the first whose interval is narrow enough."""
    if not width > 0:
        raise RepriseError("The wanted width must be above 0.")
    plans = []
    for cases in SIZES:
        plan = simulate(cases, alpha=alpha, cues=cues, raters=raters, points=points, seed=seed)
        plans.append(plan)
        # A handful of cases often agree perfectly, which gives a narrow interval that is wrong.
        if plan.width <= width and plan.coverage >= 0.85:
            return plans
        if cases >= 50 and plan.width * (cases / SIZES[-1]) ** 0.5 > 1.2 * width:
            break
    raise RepriseError(f"An interval of width {width:g} needs more than {SIZES[-1]} cases.")


def simulate(
    cases: int, *, alpha: float, cues: int, raters: int, points: int, seed: int = 0
) -> Plan:
    """What studies of this size report, if the raters' true ordinal alpha is `alpha`."""
    if not 0 < alpha < 1:
        raise RepriseError("The expected alpha must lie between 0 and 1.")
    if min(cases, raters, points) < 2 or cues < 1:
        raise RepriseError("A study needs a cue, and at least two cases, raters and scale points.")
    random = np.random.RandomState(seed)
    signal = _signal(alpha, points)
    blocks = np.repeat(np.arange(cases), cues)
    ends = np.empty((_STUDIES, 2))
    for study in range(_STUDIES):
        ratings = _ratings(random, (cases, cues, raters), signal, points)
        found = bootstrap(ratings, blocks, seed=random.randint(2**31), replicates=_REPLICATES)
        ends[study] = found["alpha"][:2] if found["alpha"].defined else (-1, 1)
    lo, hi = ends.T
    coverage = np.mean((lo <= alpha) & (alpha <= hi))
    return Plan(cases, float(np.median(hi - lo)), float(coverage), float(np.median(lo)))


@cache
def _signal(alpha: float, points: int) -> float:
    """The true score's share of the variance that gives this alpha once scores are cut."""
    low, high = 0.0, 1.0
    for _ in range(14):
        middle = (low + high) / 2
        population = _ratings(np.random.RandomState(0), (30_000, 1, 3), middle, points)
        too_low = (agreement.alpha(population) or 0) < alpha
        low, high = (middle, high) if too_low else (low, middle)
    return (low + high) / 2


def _ratings(
    random: np.random.RandomState, shape: tuple[int, int, int], signal: float, points: int
) -> np.ndarray:
    cases, cues, raters = shape
    truth = (random.randn(cases, 1, 1) + random.randn(cases, cues, 1)) / 2**0.5
    seen = signal**0.5 * truth + (1 - signal) ** 0.5 * random.randn(*shape)
    return np.floor(ndtr(seen) * points).reshape(-1, raters)
