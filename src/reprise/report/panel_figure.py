"""The panel in one figure: agreement, gates and identification."""

import textwrap
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reprise.evidence.files import replacing

Statistics = dict[str, Any]

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#8a8a8a"
_OUTCOMES = {True: ("pass", _BLUE), False: ("fail", _ORANGE), "n/a": ("n/a", _GREY)}
# Without dates or random identifiers, the same statistics give the same files.
_FORMATS: dict[str, dict] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: Any = {
    "font.size": 9,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "reprise",
    "text.parse_math": False,
}


def write_figure(statistics: Statistics, folder: Path) -> None:
    with rc_context(_STYLE):
        figure = draw(statistics)
        for suffix, metadata in _FORMATS.items():
            with replacing(folder / f"panel.{suffix}") as draft:
                figure.savefig(draft, format=suffix, metadata=metadata, dpi=150)


def draw(statistics: Statistics) -> Figure:
    readings = {"frozen": statistics}
    if "post_hoc" in statistics:
        readings["post hoc"] = statistics["post_hoc"]
    rows = max(len(statistics["identification"]["by_case"]), 2 * len(statistics["within"]))
    figure = Figure(figsize=(13, min(max(4.4, 1.6 + 0.2 * rows), 40)), layout="constrained")
    agreement, gates, hits = figure.subplots(1, 3, width_ratios=(4, 2, 3))
    _agreement(agreement, readings)
    _gates(gates, readings)
    _hits(hits, statistics)
    about = f"{statistics['title']}, version {statistics['version']} ({statistics['kind']})"
    figure.suptitle(textwrap.fill(about, 140), x=0.005, ha="left", fontsize=11)
    return figure


def _agreement(axes: Axes, readings: dict[str, Statistics]) -> None:
    frozen = readings["frozen"]
    lowest = 0.5
    for place, (label, reading) in enumerate(readings.items()):
        colour = (_BLUE, _GREY)[place]
        axes.plot([], [], "o", color=colour, label=label)
        for row, found in enumerate(_comparisons(reading).values()):
            height = row + 0.3 * (place - (len(readings) - 1) / 2)
            lowest = min(lowest, _interval(axes, height, found, colour))
    names = list(_comparisons(frozen))
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlim=(lowest - 0.05, 1.02 + (1 - lowest) / 5))
    axes.set_xticks([tick for tick in axes.get_xticks() if lowest - 0.05 <= tick <= 1.001])
    missing = "; * some ratings missing" if any("*" in t.get_text() for t in axes.texts) else ""
    axes.set_xlabel(f"Ordinal α with its 95% bootstrap interval{missing}")
    if frozen["within"]:
        axes.axvline(frozen["thresholds"]["alpha"], color=_GREY, linestyle=":", label="threshold")
        axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3)
    axes.set_title("A  Test–retest agreement" if frozen["within"] else "A  Agreement of controls")


def _comparisons(reading: Statistics) -> dict[str, Statistics]:
    """Deterministic controls have no retest, so their agreement is shown cue by cue."""
    pooled = reading["pooled"]
    if reading["within"]:
        return reading["within"] | {"across systems": pooled}
    return {"all cues": pooled} | {_spaced(cue): found for cue, found in pooled["by_cue"].items()}


def _interval(axes: Axes, height: float, found: Statistics, colour: str) -> float:
    """Draw one estimate, and return how far left it reaches."""
    alpha, lo, hi = found["alpha"], found.get("lo"), found.get("hi")
    if alpha is None:
        axes.text(1.02, height, "undef.", color=colour, va="center")
        return 1
    if lo is not None and hi is not None:
        axes.hlines(height, lo, hi, color=colour)
    axes.plot(alpha, height, "o", color=colour)
    is_complete = found.get("availability", {}).get("complete", True)
    axes.text(1.02, height, f"{alpha:.3f}{'' if is_complete else '*'}", color=colour, va="center")
    return alpha if lo is None else min(alpha, lo)


def _gates(axes: Axes, readings: dict[str, Statistics]) -> None:
    for column, reading in enumerate(readings.values()):
        for row, gate in enumerate(reading["gates"].values()):
            word, colour = _OUTCOMES[gate["passed"]]
            axes.barh(row, 0.9, left=column - 0.45, height=0.85, color=colour)
            axes.text(column, row, word, color="white", ha="center", va="center", weight="bold")
    names = list(readings["frozen"]["gates"])
    axes.set_yticks(range(len(names)), names)
    axes.set_xticks(range(len(readings)), list(readings))
    axes.set(title="B  Gates", ylim=(len(names) - 0.5, -0.5), xlim=(-0.5, len(readings) - 0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _hits(axes: Axes, statistics: Statistics) -> None:
    by_case = statistics["identification"]["by_case"]
    cases = sorted(by_case, key=lambda case: by_case[case]["role"] == "anchor")
    for row, case in enumerate(cases):
        hits, is_anchor = by_case[case]["hits"], by_case[case]["role"] == "anchor"
        axes.barh(row, hits["count"], color=_GREY if is_anchor else _ORANGE, height=0.7)
        bound = f"  (rate ≤ {hits['upper']:.0%})" if hits["of"] and not hits["count"] else ""
        axes.text(hits["count"], row, f" {hits['count']} of {hits['of']}{bound}", va="center")
    labels = [
        statistics["works"].get(case, case) + (" (anchor)" * (by_case[case]["role"] == "anchor"))
        for case in cases
    ]
    most = max(1, *(found["hits"]["of"] for found in by_case.values()))
    axes.set_yticks(range(len(cases)), labels)
    axes.set(title="C  Exact identifications", xlim=(0, most * 1.2), ylim=(len(cases) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Probes naming work and movement")


def _spaced(name: str) -> str:
    return name.replace("_", " ")
