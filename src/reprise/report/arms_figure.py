"""The representation study in one figure: bits by factor, paired differences, learning curves."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reprise.report.arms_table import rankings

_FACTOR_COLOURS = {"type": "#332288", "time": "#44AA99", "pitch": "#88CCEE", "duration": "#DDCC77"}
_UNSPLIT, _INK = "#BBBBBB", "#222222"


def arms_figure(arms: dict[str, Any], comparison: dict[str, Any], curves: pd.DataFrame) -> Figure:
    split = "validation" if comparison["test"] == "sealed" else "test"
    status = f", {comparison['test']['status']}" if split == "test" else ""
    height = max(3.6, 1.6 + 0.27 * max(len(arms) + 2, len(comparison[split]["pairs"])))
    figure = Figure(figsize=(13, height), layout="constrained")
    bars, pairs, lines = figure.subplots(1, 3, width_ratios=(1.25, 0.85, 1))
    _draw_bits(bars, rankings(arms, comparison, split), comparison["arms"])
    bars.set_title(f"Bits per event ({split}{status})", loc="left")
    _draw_pairs(pairs, comparison[split]["pairs"])
    _draw_curves(lines, curves)
    for axes in (bars, pairs, lines):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _draw_bits(axes: Axes, groups: list[dict[str, Any]], arms: dict[str, Any]) -> None:
    labels: list[str] = []
    for index, group in enumerate(groups):
        if index:
            axes.text(
                0, len(labels) + 0.1, " on transposed music, ranked apart", va="center", size=8
            )
            labels.append("")
        for name, figures in group.items():
            row, start = len(labels), 0.0
            labels.append(f"{arms[name]['description']}  {name}" if name in arms else name)
            if isinstance(figures["pitch"], str):
                axes.barh(row, figures["bits"], color=_UNSPLIT)
            else:
                for factor, colour in _FACTOR_COLOURS.items():
                    axes.barh(row, figures[factor], left=start, color=colour, label=factor)
                    start += figures[factor]
            spread = 0 if isinstance(figures["sd"], str) else figures["sd"]
            axes.errorbar(figures["bits"], row, xerr=spread, color=_INK, linewidth=1)
            axes.text(figures["bits"] + spread, row, f" {figures['bits']:.2f}", va="center", size=8)
    axes.set_yticks(range(len(labels)), labels, size=8)
    axes.tick_params(left=False)
    axes.set(xlabel="mean ± SD over seeds", ylim=(len(labels) - 0.4, -0.6))
    axes.margins(x=0.1)
    handles, names = axes.get_legend_handles_labels()
    axes.legend(handles[:4], names[:4], frameon=False, fontsize=8, loc="upper right")


def _draw_pairs(axes: Axes, pairs: dict[str, Any]) -> None:
    for row, pair in enumerate(pairs.values()):
        if not isinstance(pair["lo"], str):
            axes.hlines(row, pair["lo"], pair["hi"], color=_INK)
        fill = "white" if pair["seeds_agree"] is False else _INK
        axes.plot(pair["bits"], row, "o", color=_INK, markerfacecolor=fill, markersize=4)
    axes.axvline(0, color=_UNSPLIT, zorder=0)
    axes.set_yticks(range(len(pairs)), [name.replace("-", " − ") for name in pairs], size=8)
    axes.set(xlabel="95% interval; hollow where seeds disagree", ylim=(len(pairs) - 0.4, -0.6))
    axes.set_title("Paired differences", loc="left")


def _draw_curves(axes: Axes, curves: pd.DataFrame) -> None:
    # Seeds validate at slightly different counts of events, so their rounds are averaged.
    rounds = curves.assign(round=curves.groupby(["arm", "seed"]).cumcount())
    means = rounds.groupby(["arm", "round"], sort=False)[["events", "bits"]].mean()
    for index, (arm, curve) in enumerate(means.groupby("arm", sort=False)):
        style = ("-", "--", ":")[index // 10 % 3]
        axes.plot(curve["events"] / 1e6, curve["bits"], style, marker=".", linewidth=1, label=arm)
    axes.legend(frameon=False, fontsize=8, ncols=3)
    axes.set(xlabel="millions of events trained on", ylabel="bits per event")
    axes.set_title("Learning curves (validation)", loc="left")
