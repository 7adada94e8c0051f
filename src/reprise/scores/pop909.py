"""POP909 is performed, so its ticks say nothing of beats. Its annotations do, in seconds."""

from collections import Counter
from functools import lru_cache

import numpy as np

from reprise.errors import RepriseError
from reprise.scores import limits
from reprise.scores.score import BAR

TICKS_PER_BEAT = 480


def on_beats(
    notes: np.ndarray,
    division: int,
    tempos: dict[int, int],
    annotation: bytes,
    repaired: Counter[str],
) -> tuple[np.ndarray, np.ndarray]:
    """The notes in annotated beats, each taken as a quarter note, and the annotated bars."""
    beats, downbeats = _annotation(annotation)
    if not len(notes):
        return notes, np.zeros(0, BAR)
    ticks = np.stack([notes["onset"], notes["onset"] + notes["duration"]])
    places = _in_beats(_seconds(ticks, division, tempos), beats)
    limits.check(np.abs(places).max(), limits.QUARTERS, "quarter notes")
    onsets, ends = np.rint(places * TICKS_PER_BEAT).astype(np.int64)
    if too_short := np.count_nonzero(ends == onsets):
        repaired["lengthened to one tick"] = too_short
    ends = np.maximum(ends, onsets + 1)
    first = min(int(onsets[0]) // TICKS_PER_BEAT, 0)
    notes["onset"], notes["duration"] = onsets - first * TICKS_PER_BEAT, ends - onsets
    return notes, _bars(downbeats - first, -(-int(ends.max()) // TICKS_PER_BEAT) - first)


@lru_cache(maxsize=1)  # a song's versions follow one another
def _annotation(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The seconds of every beat, and the index of every downbeat."""
    try:
        table = np.array(data.removeprefix(b"\xef\xbb\xbf").split(), float).reshape(-1, 3)
    except ValueError as error:
        raise RepriseError("its beat_midi.txt is not three columns of numbers") from error
    seconds, downbeats = table[:, 0].copy(), np.flatnonzero(table[:, 2] == 1)
    if len(downbeats) < 2 or not (np.abs(seconds) < 1e9).all() or np.diff(seconds).min() < 1e-3:
        raise RepriseError("its beat_midi.txt needs rising times and at least two downbeats")
    return seconds, downbeats


def _seconds(ticks: np.ndarray, division: int, tempos: dict[int, int]) -> np.ndarray:
    changes = np.array([*tempos, max(*tempos, ticks.max()) + 1], float)
    spans = np.diff(changes) * list(tempos.values()) / (1e6 * division)
    return np.interp(ticks, changes, np.concatenate([[0], spans.cumsum()]))


def _in_beats(seconds: np.ndarray, beats: np.ndarray) -> np.ndarray:
    """Linear between beats. Outside them, the nearest beat's tempo goes on."""
    before = np.minimum(seconds - beats[0], 0) / (beats[1] - beats[0])
    after = np.maximum(seconds - beats[-1], 0) / (beats[-1] - beats[-2])
    return np.interp(seconds, beats, np.arange(len(beats), dtype=float)) + before + after


def _bars(downbeats: np.ndarray, end: int) -> np.ndarray:
    """From beat 0 to beat `end`. Outside the downbeats, bars have the song's usual length."""
    usual = int(np.bincount(np.diff(downbeats)).argmax())
    before = np.arange(downbeats[0] - usual, -usual, -usual)[::-1]
    after = np.arange(downbeats[-1] + usual, end + usual, usual)
    lines = np.concatenate([before, downbeats, after])
    lines = lines[: np.searchsorted(lines, end) + 1]
    limits.check(len(lines) - 1, limits.BARS, "bars")
    limits.check(np.diff(lines).max(), 1024, "beats in a bar")
    bars = np.zeros(len(lines) - 1, BAR)
    bars["numerator"], bars["denominator"] = np.diff(lines), 4
    bars["number"] = np.arange(len(bars)) + (lines[0] == 0)  # a pickup is bar 0
    lines = np.maximum(lines, 0) * TICKS_PER_BEAT
    bars["start"], bars["length"] = lines[:-1], np.diff(lines)
    return bars
