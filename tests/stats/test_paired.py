import numpy as np
import pytest
from scipy import stats

from reprise.stats.paired import paired_difference


def test_the_interval_is_scipys_bootstrap_over_families():
    random = np.random.default_rng(0)
    events, gaps = random.integers(20, 200, 80), random.normal(5, 20, 80)
    expected = stats.bootstrap(
        (gaps, events), lambda g, e: g.sum() / e.sum(), paired=True, method="percentile", rng=1
    ).confidence_interval
    # Each family is five identical sequences, which must not narrow the interval.
    left, families = np.repeat(gaps, 5)[None], np.repeat(np.arange(80), 5)
    paired = paired_difference(left, 0 * left, np.repeat(events, 5), families)
    assert paired.difference == pytest.approx(gaps.sum() / events.sum())
    assert (paired.lo, paired.hi) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(("gaps", "agree"), [([1, 2], True), ([3, -1], False), ([1], None)])
def test_seeds_agree_only_when_all_have_one_sign(gaps, agree):
    left = np.array(gaps, float)[:, None]
    paired = paired_difference(left, 0 * left, np.array([1]), np.array(["a"]))
    assert paired[1:] == (None, None, agree)
