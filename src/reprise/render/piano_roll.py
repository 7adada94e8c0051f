"""A Score as a piano roll."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from reprise.scores.score import Score
from reprise.scores.sounding import sounding_notes

_MOST_BAR_NUMBERS = 16


def piano_roll(
    score: Score, values: Sequence[float] | np.ndarray | None = None, *, label: str = ""
) -> Figure:
    """`values` colours the notes, one for each row of `sounding_notes(score)`; `label` names it."""
    sounds = sounding_notes(score)
    if values is not None and len(values) != len(sounds):
        raise ValueError(f"{len(values)} values for {len(sounds)} sounding notes")
    left, right = sounds["onset"], sounds["onset"] + sounds["duration"]
    low, high = sounds["pitch"] - 0.45, sounds["pitch"] + 0.45
    corners = np.array([[left, low], [right, low], [right, high], [left, high]]).transpose(2, 0, 1)
    notes = PolyCollection(list(corners), array=values, edgecolors="white", linewidths=0.3)

    figure = Figure(figsize=(10, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Bar", ylabel="Pitch", axisbelow=True)
    axes.add_collection(notes)
    lowest, highest = (sounds["pitch"].min(), sounds["pitch"].max()) if len(sounds) else (60, 72)
    octaves = range(lowest // 12, highest // 12 + 1)
    numbered = score.bars[:: 1 + len(score.bars) // (_MOST_BAR_NUMBERS + 1)]
    axes.set_xticks(numbered["start"], numbered["number"])
    axes.set_yticks([12 * octave for octave in octaves], [f"C{octave - 1}" for octave in octaves])
    axes.set(xlim=(0, max(score.bars["length"].sum(), 1)), ylim=(12 * octaves[0] - 1, highest + 2))
    axes.grid(color="0.9")
    if values is not None:
        figure.colorbar(notes, label=label, pad=0.01)
    return figure
