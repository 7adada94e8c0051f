"""One split's results in one figure: bits by factor, and paired differences."""

from textwrap import shorten

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reprise.report.figures import GREY, INK, PALE, WIDTH_INCHES
from reprise.report.ranking import BASELINE, FACTORS, Metrics, pair_label, rankings, split_label

_COLOURS = dict(zip(FACTORS, ("#332288", "#44aa99", "#88ccee", "#ddcc77"), strict=True))
_LABEL_LETTERS = 40


def arms_figure(arms: Metrics, comparison: Metrics, split: str) -> Figure:
    groups, pairs = rankings(arms, comparison, split), comparison[split]["pairs"]
    rows = max(len(arms) + len(groups), len(pairs))
    figure = Figure(figsize=(WIDTH_INCHES, 1.15 + 0.22 * rows), layout="constrained")
    panes = figure.subplots(1, 2, width_ratios=(3, 2)) if pairs else [figure.subplots()]
    _draw_bits(panes[0], groups)
    panes[0].set_title(f"Bits per event: {split_label(comparison, split)}")
    seeds = len(comparison["seeds"])
    spread = f"Mean ± SD of {seeds} seeds" if seeds > 1 else "One seed"
    panes[0].set_xlabel(f"{spread}; lower is better")
    if pairs:
        _draw_pairs(panes[1], pairs)
    key = [Patch(color=colour, label=factor) for factor, colour in _COLOURS.items()]
    if any(isinstance(one["pitch"], str) for group in groups for one in group.values()):
        key.append(Patch(color=PALE, label="all four, as an upper bound"))
    figure.legend(handles=key, loc="outside lower center", ncols=len(key), handlelength=1)
    return figure


def _draw_bits(axes: Axes, groups: list[dict[str, Metrics]]) -> None:
    labels: list[str] = []
    for index, group in enumerate(groups):
        if index:
            apart = " On transposed music, ranked apart"
            axes.text(0, len(labels) + 0.1, apart, va="center", color=GREY, style="italic")
            labels.append("")
        for name, figures in group.items():
            _draw_bar(axes, len(labels), figures, opacity=0.5 if name == BASELINE else 1)
            room = max(_LABEL_LETTERS, len(name) + 2)
            labels.append(shorten(f"{name}: {figures['description']}", room, placeholder="…"))
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(left=False)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_xlim(0, axes.get_xlim()[1] * 1.1)  # room for the numbers


def _draw_bar(axes: Axes, row: int, figures: Metrics, opacity: float) -> None:
    bits, start = figures["bits"], 0.0
    if isinstance(figures["pitch"], str):
        axes.barh(row, bits, 0.72, color=PALE)
    else:
        for factor, colour in _COLOURS.items():
            axes.barh(row, figures[factor], 0.72, start, color=colour, alpha=opacity)
            start += figures[factor]
    spread = 0 if isinstance(figures["sd"], str) else figures["sd"]
    axes.plot([bits - spread, bits + spread], [row, row], color=INK, solid_capstyle="butt")
    axes.text(bits + spread, row, f" {bits:.3f}", va="center_baseline")


def _draw_pairs(axes: Axes, pairs: Metrics) -> None:
    for row, pair in enumerate(pairs.values()):
        if not isinstance(pair["lo"], str):
            axes.plot([pair["lo"], pair["hi"]], [row, row], color=INK, solid_capstyle="butt")
        fill = "white" if pair["seeds_agree"] is False else INK
        axes.plot(pair["bits"], row, "o", color=INK, markerfacecolor=fill, markersize=4)
    axes.axvline(0, color=PALE, zorder=0)
    axes.grid(axis="y", color=PALE, linewidth=0.5, linestyle=":")
    axes.set_yticks(range(len(pairs)), map(pair_label, pairs))
    # On one scale with the large differences the small ones vanish, so each is also written out.
    written = axes.secondary_yaxis("right")
    values = [f"{pair['bits']:+.3f}".replace("-", "−") for pair in pairs.values()]
    written.set_yticks(range(len(pairs)), values)
    for side in (axes, written):
        side.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    written.spines["right"].set_visible(False)
    axes.locator_params(axis="x", nbins=4)
    key = "; ○ seeds disagree" if any(p["seeds_agree"] is False for p in pairs.values()) else ""
    axes.set(title="Paired differences", xlabel=f"95% interval{key}", ylim=(len(pairs) - 0.4, -0.6))
