"""A continuation beside its source, and a piece coloured by surprise."""

import html
import io

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread, imsave

from reprise.render.piano_roll import piano_roll
from reprise.scores.score import Score

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>A continuation and its source</title>
<style>
body {{ font-family: system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }}
{new} {{ fill: #b3400f; color: #b3400f; }}
</style>
<h1>A continuation and its source</h1>
<pre>{receipt}</pre>
<p>The prompt is black, and what follows it is red.</p>
<main>{sections}</main>
</html>
"""
_SECTION = """<section id="{name}"><h2>{title}</h2>
<audio controls src="{name}.wav"></audio>{svg}</section>"""
_BARS_IN_A_ROLL = 48  # past this it grows wider
_TOP_SHARE = 0.98  # a few very rare notes would wash out all the others


def rolls(scores: dict[str, Score], prompt_end: int) -> bytes:
    """One above the other, on the same axes, as PNG."""
    figures = [piano_roll(score) for score in scores.values()]
    lows, highs = zip(*(figure.axes[0].get_ylim() for figure in figures), strict=True)
    octaves = range(int(min(lows) + 1) // 12, int(max(highs)) // 12 + 1)
    pixels = []
    for name, figure in zip(scores, figures, strict=True):
        axes = figure.axes[0]
        axes.set_yticks([12 * one for one in octaves], [f"C{one - 1}" for one in octaves])
        axes.set_ylim(min(lows), max(highs))
        axes.set_title(f"{name.capitalize()}, after the shaded prompt", loc="left")
        axes.axvspan(0, prompt_end, color="0.92", zorder=0)
        pixels.append(imread(io.BytesIO(png(figure))))
    with io.BytesIO() as file:
        imsave(file, np.vstack(pixels), format="png")
        return file.getvalue()


def engravings(scores: dict[str, Score], prompt_end: int, receipt: str) -> dict[str, bytes]:
    """Files by name: an SVG of each score, and a page with both."""
    from reprise.render.engraving import engrave

    written, sections, new = {}, [], []
    for name, score in scores.items():
        svg = engrave(score)
        written[f"{name}.svg"] = svg.encode()
        sections.append(_SECTION.format(name=name, title=name.capitalize(), svg=svg))
        bars = np.flatnonzero(score.bars["start"] >= prompt_end)
        new += [f'#{name} [data-id="bar-{row}"] .layer' for row in bars]
    page = _PAGE.format(new=",".join(new), receipt=html.escape(receipt), sections="".join(sections))
    return written | {"score.html": page.encode()}


def surprise_roll(score: Score, bits: np.ndarray) -> Figure:
    figure = piano_roll(score, bits, label="Bits (the darkest: this many or more)")
    figure.set_figwidth(figure.get_figwidth() * np.clip(len(score.bars) / _BARS_IN_A_ROLL, 1, 8))
    notes = figure.axes[0].collections[0]
    notes.set(cmap="YlOrRd", edgecolor="0.45")
    notes.set_clim(0, max(np.quantile(bits, _TOP_SHARE), 1))
    return figure


def png(figure: Figure) -> bytes:
    with io.BytesIO() as file:
        figure.savefig(file, format="png", dpi=130)
        return file.getvalue()
