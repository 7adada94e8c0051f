"""Bits per note, as columns that a user can read beside their score."""

import csv
import io
from typing import Any

import numpy as np

from reprise.corpus.metre import to_grid
from reprise.modeling.carriers.base import FACTORS
from reprise.modeling.uses.piece import Piece
from reprise.modeling.uses.surprise import Surprise
from reprise.scores.score import Score


def columns(score: Score, piece: Piece, found: Surprise) -> dict[str, list[Any]]:
    """A row per note. Times are quarter notes on the model's grid, and bars are as printed."""
    played = piece.to_score()
    starts = [to_grid(start, score.ticks_per_quarter, piece.grid) for start in score.bars["start"]]
    bars = np.searchsorted(starts, played.notes["onset"], "right") - 1
    factors = zip(FACTORS, found.factors.round(3).T.tolist(), strict=True)
    return {
        "bar": score.bars["number"][bars].tolist(),
        "onset": list(map(played.quarters, played.notes["onset"])),
        "pitch": played.notes["pitch"].tolist(),
        "duration": list(map(played.quarters, played.notes["duration"])),
        "bits": found.bits.round(3).tolist(),
    } | {f"{factor}_bits": bits for factor, bits in factors}


def as_csv(table: dict[str, list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([table, *zip(*table.values(), strict=True)])
    return text.getvalue()
