"""POP909 is performed, so its ticks say nothing of beats. Its annotations do, in seconds."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from reprise.errors import RepriseError
from reprise.scores import limits, midi
from reprise.scores.markup import within
from reprise.scores.score import BAR, Score

TICKS_PER_BEAT = 480

# A version shares its song's beats if this share of its notes is in the song, this close in time.
_SAME_NOTES = 0.8
_SAME_SECONDS = 0.015


def read(data: bytes, beats: bytes, song: bytes | None = None) -> Score:
    """A song, or a version of `song`, in annotated bars. Each beat is taken as a quarter note."""
    score, seconds = _performance(data)
    if not len(score.notes):
        return score
    if song is not None:
        _check_clock(_marks(score, seconds), song)
    beat_seconds, downbeats = _annotation(beats)
    places = _in_beats(seconds, beat_seconds)
    limits.check(np.abs(places).max(), limits.QUARTERS, "quarter notes")
    onsets, ends = np.rint(places * TICKS_PER_BEAT).astype(np.int64)
    if too_short := int(np.count_nonzero(ends == onsets)):
        score.repaired["lengthened to one tick"] = too_short
    ends = np.maximum(ends, onsets + 1)
    first, last = min(int(onsets[0]) // TICKS_PER_BEAT, 0), -(-int(ends.max()) // TICKS_PER_BEAT)
    score.notes["onset"], score.notes["duration"] = onsets - first * TICKS_PER_BEAT, ends - onsets
    bars = _bars(downbeats - first, last - first)
    bars["key"] = score.bars["key"][0]
    return replace(score, ticks_per_quarter=TICKS_PER_BEAT, bars=bars)


def _performance(data: bytes) -> tuple[Score, np.ndarray]:
    """The file as it stands, and two rows of seconds: its notes' onsets and ends."""
    score, tempos = midi.read_with_tempos(data)
    ticks = np.stack([score.notes["onset"], score.notes["onset"] + score.notes["duration"]])
    changes = np.array([*tempos, max(*tempos, ticks.max(initial=0)) + 1], float)
    spans = np.diff(changes) * list(tempos.values()) / (1e6 * score.ticks_per_quarter)
    return score, np.interp(ticks, changes, np.concatenate([[0], spans.cumsum()]))


def _check_clock(marks: np.ndarray, song: bytes) -> None:
    """Only the song is annotated, and many versions were shifted or stretched against it."""
    known = _song_marks(song)
    nearest = known[np.searchsorted(known, marks - _SAME_SECONDS)]
    share = np.mean(nearest <= marks + _SAME_SECONDS)
    if share < _SAME_NOTES:
        raise RepriseError(
            "it is a version that does not keep its song's time, so the song's beats do not fit it"
        )


def _marks(score: Score, seconds: np.ndarray) -> np.ndarray:
    """Each note's pitch and onset as one number, so that one search finds its twin."""
    return np.sort(score.notes["pitch"] * 1e8 + seconds[0])


@lru_cache(maxsize=1)
def _song_marks(song: bytes) -> np.ndarray:
    with within("its song"):
        return np.append(_marks(*_performance(song)), np.inf)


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
