"""The panel in one figure: agreement, gates and identification."""

import textwrap
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reprise.report.figures import BLUE, GREY, ORANGE, WIDTH_INCHES, save_figure

Statistics = dict[str, Any]

_OUTCOMES = {True: ("pass", BLUE), False: ("fail", ORANGE), "n/a": ("n/a", GREY)}
_TIGHT: Any = {"handlelength": 1.2, "handletextpad": 0.3, "columnspacing": 1}


def write_figure(statistics: Statistics, folder: Path) -> None:
    save_figure(lambda: draw(statistics), folder, "panel")


def draw(statistics: Statistics) -> Figure:
    readings = {"frozen": statistics}
    if "post_hoc" in statistics:
        readings["post hoc"] = statistics["post_hoc"]
    upper = max(2.0, 0.2 * len(readings) * len(_comparisons(statistics)))
    lower = 0.2 * len(statistics["identification"]["by_case"])
    figure = Figure(figsize=(WIDTH_INCHES, min(2.2 + upper + lower, 60)), layout="constrained")
    panes = figure.subplot_mosaic("AB;CC", width_ratios=(3, 1), height_ratios=(upper, lower))
    agreement, gates, hits = panes.values()
    _agreement(agreement, readings)
    _gates(gates, readings)
    _hits(hits, statistics)
    about = f"{statistics['title']}, version {statistics['version']} ({statistics['kind']})"
    figure.suptitle(textwrap.fill(about, 110), x=0.005, ha="left", fontsize=11)
    return figure


def _agreement(axes: Axes, readings: dict[str, Statistics]) -> None:
    frozen = readings["frozen"]
    lowest = 0.5
    for place, (label, reading) in enumerate(readings.items()):
        colour = (BLUE, GREY)[place]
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
        axes.axvline(frozen["thresholds"]["alpha"], color=GREY, linestyle=":", label="threshold")
    if frozen["within"] or len(readings) > 1:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, **_TIGHT)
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
    cases = sorted(by_case, key=lambda case: (by_case[case]["role"] == "anchor", case))
    for row, case in enumerate(cases):
        hits, is_anchor = by_case[case]["hits"], by_case[case]["role"] == "anchor"
        axes.barh(row, hits["count"], color=GREY if is_anchor else ORANGE, height=0.55)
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
