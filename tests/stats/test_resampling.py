import json
import tarfile

import krippendorff
import numpy as np
import pytest
from scipy.stats import binomtest

from reprise.errors import RepriseError
from reprise.stats import bootstrap as bootstrap_module
from reprise.stats.agreement import agreement, alpha
from reprise.stats.bootstrap import Interval, bootstrap
from reprise.stats.mulberry import shuffled, uniforms
from reprise.stats.permutation import Baseline, permutation_baseline
from reprise.stats.planning import cases_needed, simulate
from reprise.stats.rates import upper_bound

DESIGN = {"alpha": 0.8, "cues": 6, "raters": 3, "points": 5}
PUBLISHED_NAMES = {
    "alpha": "ordinal_krippendorff_alpha",
    "exact": "exact_agreement",
    "within_one": "within_one_agreement",
    "mean_difference": "mean_absolute_difference",
    "median_difference": "median_absolute_difference",
}


@pytest.fixture(scope="module")
def pilot(shared):
    with tarfile.open(shared / "mirror" / "pilot.tar.gz") as archive:
        wanted = [m for m in archive if m.name.endswith(("summary.json", "run-matrix.json"))]
        return {m.name.rsplit("/")[-1]: json.load(archive.extractfile(m)) for m in wanted}


def test_the_pilots_pooled_intervals_follow_from_its_medians(pilot):
    summary = pilot["summary.json"]
    systems = list(summary["model_case_cue_medians"].values())
    units = [
        (case, cue) for case, cues in systems[0].items() if case != "CASE-VT57" for cue in cues
    ]
    table = np.array([[system[case][cue] for system in systems] for case, cue in units], float)
    found = bootstrap(table, [case for case, _ in units], seed=1702)
    for name, theirs in PUBLISHED_NAMES.items():
        published = summary["cross_model"]["bootstrap_95"][theirs]
        expected = [published[key] for key in ("lower_95", "upper_95", "defined_replicates")]
        assert list(found[name]) == pytest.approx(expected, abs=1e-12, rel=0)


def test_the_shuffle_gives_the_pilots_schedule(pilot):
    matrix = pilot["run-matrix.json"]
    order = [(s["task"], s["model"], s["case_id"], s["run"]) for s in matrix["schedule"]]
    models = list(matrix["models"])
    nested = sorted(order, key=lambda slot: (slot[0], models.index(slot[1]), *slot[2:]))
    assert shuffled(nested, matrix["schedule_seed"]) == order


@pytest.mark.parametrize("seed", [0, 1701, 2**32 - 1])
def test_draws_are_those_of_the_stepwise_generator(seed):
    state, expected = seed, []
    for _ in range(50):
        state = (state + 0x6D2B79F5) % 2**32
        t = (state ^ state >> 15) * (state | 1) % 2**32
        t ^= (t + (t ^ t >> 7) * (t | 61)) % 2**32
        expected.append((t ^ t >> 14) / 2**32)
    assert [*uniforms(seed, 20), *uniforms(seed, 30, skip=20)] == expected


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_the_bootstrap_equals_a_loop_over_resampled_tables(level, monkeypatch):
    monkeypatch.setattr(bootstrap_module, "_NUMBERS_AT_ONCE", 50)  # so that it takes many steps
    monkeypatch.setattr(bootstrap_module, "_DRAWS_AT_ONCE", 9)
    random = np.random.default_rng(1)
    table = random.choice([np.nan, 0, 1, 2, 3.5, 7], (9, 3))
    blocks = np.array(list("cacbbadac"))
    table[blocks == "d"] = np.nan
    samples = [
        np.concatenate([table[blocks == "cabd"[int(4 * draw)]] for draw in draws])
        for draws in uniforms(5, 400).reshape(100, 4)
    ]
    looped = [agreement(sample, level) for sample in samples]
    for name, interval in bootstrap(table, blocks, level, seed=5, replicates=100).items():
        values = [found[name] for found in looped if found[name] is not None]
        ends = np.quantile(values, [0.025, 0.975]) if values else [None, None]
        assert list(interval) == pytest.approx([*ends, len(values)], abs=1e-12)


def test_units_that_repeat_are_drawn_as_if_each_stood_alone():
    table = np.random.default_rng(3).choice([np.nan, 1, 2], (40, 3))
    draws = (40 * uniforms(1701, 40 * 100)).astype(int).reshape(100, 40)
    ends = np.quantile([alpha(table[rows]) for rows in draws], [0.025, 0.975])
    assert list(bootstrap(table, replicates=100)["alpha"]) == pytest.approx([*ends, 100], abs=1e-12)


def test_what_cannot_be_resampled_has_no_interval():
    assert bootstrap([[2, 2], [2, 2]])["alpha"] == Interval(None, None, 0)
    assert bootstrap([[1, 2], [3, 3]], ["only", "only"])["alpha"] == Interval(None, None, 0)
    with pytest.raises(RepriseError, match="2 units but 1 labels"):
        bootstrap([[1, 2], [3, 3]], ["short"])


def test_the_baseline_exposes_agreement_that_is_only_between_cues():
    random = np.random.default_rng(2)
    cues = np.arange(60) % 3
    table = 2.0 * cues[:, None] + random.integers(0, 3, (60, 3))
    shuffles = []
    for _ in range(200):
        copy = table.copy()
        for cue in range(3):
            copy[cues == cue] = random.permutation(copy[cues == cue].ravel()).reshape(-1, 3)
        shuffles.append(krippendorff.alpha(copy.T, level_of_measurement="ordinal"))
    baseline = permutation_baseline(table, cues)
    assert baseline.mean == pytest.approx(np.mean(shuffles), abs=0.005)
    assert 0.7 < baseline.lo < alpha(table) < baseline.hi
    assert baseline.p > 0.05

    unstratified = permutation_baseline(table)
    assert unstratified.mean == pytest.approx(0, abs=0.01)
    assert unstratified.p == pytest.approx(1 / 1001)
    assert permutation_baseline([[1, 1], [1, 1]]) == Baseline(None, None, None, None)


@pytest.mark.parametrize(("hits", "trials"), [(0, 9), (3, 9), (9, 9), (1, 1000)])
def test_the_upper_bound_is_the_exact_binomial_one(hits, trials):
    expected = binomtest(hits, trials, alternative="less").proportion_ci().high
    assert upper_bound(hits, trials) == pytest.approx(expected)
    assert upper_bound(0, 0) is None


def test_few_cases_give_intervals_that_are_wide_and_still_miss():
    few, many = simulate(5, **DESIGN), simulate(40, **DESIGN)
    assert few.coverage < 0.87 < many.coverage < 0.99
    assert few.width > 2 * many.width


def test_the_plan_stops_at_the_first_size_that_will_do():
    *too_few, enough = cases_needed(0.2, **DESIGN)
    assert enough.width <= 0.2 < min(plan.width for plan in too_few)
    with pytest.raises(RepriseError, match="between 0 and 1"):
        cases_needed(0.2, **DESIGN | {"alpha": 1})
