"""The gates that a panel must pass before it is worth expanding. A false gate is a result."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from reprise.panel.study import Study

Statistics = dict[str, Any]


class Gate(NamedTuple):
    passed: bool | Literal["n/a"]
    reason: str


def gates(study: Study, statistics: Statistics) -> dict[str, Gate]:
    repeatable = repeatable_systems(study, statistics)
    anchor = _anchor(study, statistics)
    found = {
        "output": _output(statistics),
        "repeatability": _repeatability(study, repeatable),
        "dispersion": _dispersion(study, dispersed_cues(study, statistics)),
        "identification": _identification(study, statistics, anchor),
        "recognition": _recognition(study, statistics),
        "anchor": anchor,
    }
    unmet = [name for name, gate in found.items() if gate.passed is not True]
    reason = f"Not passed: {', '.join(unmet)}." if unmet else "Every gate passed."
    return found | {"expansion": Gate(not unmet, reason)}


def repeatable_systems(study: Study, statistics: Statistics) -> list[str]:
    limits = study.thresholds
    bound = "lo" if limits.alpha_bound == "lower" else "alpha"
    return [
        system
        for system, within in statistics["within"].items()
        if within["availability"]["complete"]
        and within[bound] is not None
        and within[bound] >= limits.alpha
        and within["within_one"] >= limits.within_one
        and within["mean_difference"] <= limits.mean_difference
    ]


def dispersed_cues(study: Study, statistics: Statistics) -> list[str]:
    """Cues that enough repeatable systems spread over the scale. Controls always repeat."""
    eligible = repeatable_systems(study, statistics) if study.models else study.assessed("analysis")
    span = study.thresholds.span
    return [
        cue
        for cue, spreads in statistics["dispersion"].items()
        if _is_quorum(study, [name for name in eligible if (spreads[name]["span"] or 0) >= span])
    ]


def _is_quorum(study: Study, systems: Sequence[str]) -> bool:
    limits, providers = study.thresholds, set(map(study.provider_of, systems))
    return len(systems) >= limits.systems and len(providers) >= limits.providers


def _output(statistics: Statistics) -> Gate:
    valid, scheduled, cells = statistics["valid"], statistics["scheduled"], statistics["cells"]
    stray = len(statistics["unexpected_files"])
    return Gate(
        valid == scheduled and cells["scored"] == cells["scheduled"] and not stray,
        f"{valid} of {scheduled} replies are valid and {cells['scored']} of {cells['scheduled']} "
        f"cue cells are scored; unexpected files: {stray}.",
    )


def _repeatability(study: Study, repeatable: list[str]) -> Gate:
    if not study.models:
        return Gate("n/a", "Rule-based controls repeat themselves by construction.")
    if study.runs < 2:
        return Gate("n/a", "One run cannot show repeatability.")
    limits = study.thresholds
    return Gate(
        _is_quorum(study, repeatable),
        f"Repeatable: {', '.join(repeatable) or 'none'}. "
        f"Needed: {limits.systems} systems from {limits.providers} providers.",
    )


def _dispersion(study: Study, cues: list[str]) -> Gate:
    limits = study.thresholds
    if study.models and study.runs < 2:
        return Gate("n/a", "Only repeatable systems count, and one run cannot show any.")
    needed = limits.dispersed_cues or math.ceil(2 * len(study.rubric.cues) / 3)
    who = f"repeatable systems from {limits.providers} providers" if study.models else "controls"
    return Gate(
        len(cues) >= needed,
        f"{len(cues)} of {len(study.rubric.cues)} cues span {limits.span:g} points in "
        f"{limits.systems} {who}. Needed: {needed}.",
    )


def _anchor(study: Study, statistics: Statistics) -> Gate:
    cases = statistics["identification"]["by_case"].values()
    anchors = [case for case in cases if case["role"] == "anchor"]
    if not anchors or not study.assessed("identification"):
        return Gate("n/a", "No anchor was probed, so the probe's sensitivity is unknown.")
    detected = sum(case["recoverable"] for case in anchors)
    return Gate(detected == len(anchors), f"{detected} of {len(anchors)} anchors were detected.")


def _identification(study: Study, statistics: Statistics, anchor: Gate) -> Gate:
    systems = study.assessed("identification")
    if not systems:
        return Gate("n/a", "No system was asked to identify the works.")
    found, validity = statistics["identification"], statistics["validity"]["identification"]
    hits = found["targets"]["hits"]
    reason = f"{hits['count']} of {hits['of']} probes of targets named the work and movement"
    if hits["count"]:
        return Gate(False, f"{reason}.")
    invalid = sum(validity[name]["scheduled"] - validity[name]["valid"] for name in systems)
    stray = sum("identification" in name for name in statistics["unexpected_files"])
    if invalid or found["pending"] or stray:
        counts = f"invalid: {invalid}; awaiting adjudication: {found['pending']}; stray: {stray}"
        return Gate(False, f"{reason}, but the probes are incomplete ({counts}).")
    return Gate(anchor.passed, f"{reason} (upper bound {hits['upper']:.0%}). {anchor.reason}")


def _recognition(study: Study, statistics: Statistics) -> Gate:
    if not study.models:
        return Gate("n/a", "Rule-based controls have no familiarity to report.")
    reports = statistics["self_reports"]["work_on_target"]
    if not reports["of"]:
        return Gate("n/a", "No target has a valid analysis, so there is no self-report.")
    return Gate(
        not reports["count"],
        f"{reports['count']} of {reports['of']} analyses of targets report knowing the work "
        f"(upper bound {reports['upper']:.0%}).",
    )
