"""Lay a Score's notes out as a copyist would: by staff, bar and layer, in values that exist."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from reprise.scores.score import REST, UNSPELLED, Score, Tie

MIDDLE_C = 60

_SHORTEST = Fraction(1, 64)  # quarters
_GRID = 24  # steps to a quarter for music that was never notated


class Head(NamedTuple):
    row: int  # of Score.notes
    tie: Tie


class Item(NamedTuple):
    """One written value: a chord, a note, a rest or, without heads, a gap."""

    onset: Fraction  # quarters into the bar
    value: int  # 4 is a quarter, 8 an eighth
    dots: int
    tuplet: int  # 3 in a triplet; otherwise 1
    heads: tuple[Head, ...]


class _Chord(NamedTuple):
    voice: int
    start: int
    takes_time: bool
    length: int
    apart: int  # keeps rests, and each grace note, out of chords


def notatable(score: Score) -> Score:
    """Music without spelling gets one that suits its signature, a grid, and staves that fit."""
    notes = score.notes.copy()
    unspelled = (notes["fifths"] == UNSPELLED) & (notes["pitch"] != REST)
    if not unspelled.any():
        return score
    keys = score.bars["key"][np.searchsorted(score.bars["start"], notes["onset"], "right") - 1]
    flattest = keys.astype(int) - 3
    notes["fifths"][unspelled] = (flattest + (7 * notes["pitch"] - flattest) % 12)[unspelled]

    def on_grid(ticks: np.ndarray) -> np.ndarray:
        return np.rint(ticks * _GRID / score.ticks_per_quarter).astype(np.int64)

    bars = score.bars.copy()
    for table, length in ((notes, "duration"), (bars, "length")):
        start = "onset" if table is notes else "start"
        ends = on_grid(table[start] + table[length])
        table[start] = on_grid(table[start])
        table[length] = (ends - table[start]).clip(1)
    notes["onset"] = notes["onset"].clip(max=bars["length"].sum() - 1)

    low = (notes["pitch"] < MIDDLE_C) & (notes["pitch"] != REST)
    for staff in np.unique(score.notes["staff"]):
        own = score.notes["staff"] == staff
        pitches = notes["pitch"][own & unspelled]
        is_wide = len(pitches) and pitches.min() < MIDDLE_C - 8 and pitches.max() > MIDDLE_C + 8
        notes["staff"][own] = 2 * staff + (low[own] & bool(is_wide))
    return replace(score, ticks_per_quarter=_GRID, notes=notes, bars=bars, directions=())


def lay_out(score: Score) -> dict[tuple[int, int], list[list[Item]]]:
    """By (bar row, staff), the layers. Each runs from the barline without overlap."""
    starts, lengths = score.bars["start"].tolist(), score.bars["length"].tolist()
    chords: dict[tuple[int, int], dict[_Chord, list[Head]]] = defaultdict(lambda: defaultdict(list))
    for row, note in enumerate(score.notes):
        onset, end = int(note["onset"]), int(note["onset"] + note["duration"])
        takes_time = not note["grace"]
        first = int(np.searchsorted(starts, onset, "right")) - 1
        last = int(np.searchsorted(starts, end)) - 1 if takes_time else first
        for bar in range(first, max(first, last) + 1):
            start = max(onset - starts[bar], 0)
            length = min(end - starts[bar], lengths[bar]) - start if takes_time else end - onset
            apart = 0 if takes_time and note["pitch"] != REST else row + 1
            chord = _Chord(int(note["voice"]), start, takes_time, length, apart)
            head = Head(row, _tied(Tie(int(note["tie"])), bar > first, bar < last))
            chords[bar, int(note["staff"])][chord].append(head)
    return {place: _layers(score, found, lengths[place[0]]) for place, found in chords.items()}


def _layers(score: Score, chords: dict[_Chord, list[Head]], bar_length: int) -> list[list[Item]]:
    layers: list[list[Item]] = []
    ends: list[int] = []

    def write(layer: int, start: int, length: int, heads: list[Head]) -> None:
        layers[layer] += _items(score.quarters(start), score.quarters(length), heads)

    for chord in sorted(chords, key=lambda c: (c.voice, c.start, c.takes_time, c.apart, c.length)):
        layer = next((n for n, end in enumerate(ends) if end <= chord.start), len(ends))
        if layer == len(ends):
            layers.append([])
            ends.append(0)
        write(layer, ends[layer], chord.start - ends[layer], [])
        write(layer, chord.start, chord.length, chords[chord])
        ends[layer] = chord.start + chord.length * chord.takes_time
    for layer, end in enumerate(ends):
        write(layer, end, bar_length - end, [])
    return layers


def _items(onset: Fraction, length: Fraction, heads: list[Head]) -> Iterator[Item]:
    """The longest values first, tied together."""
    tuplet = length.denominator // (length.denominator & -length.denominator)
    stretch = Fraction(tuplet, tuplet_base(tuplet))
    left, is_first = length * stretch, True
    while left >= _SHORTEST:
        plain = Fraction(4)
        while plain > left:
            plain /= 2
        dots = 2 if left == plain * 7 / 4 else int(left >= plain * 3 / 2)
        written = plain * (2 - Fraction(1, 2**dots))
        left -= written
        tied = tuple(Head(row, _tied(tie, not is_first, left >= _SHORTEST)) for row, tie in heads)
        yield Item(onset, int(4 / plain), dots, tuplet, tied)
        onset, is_first = onset + written / stretch, False


def tuplet_base(tuplet: int) -> int:
    """Three in the time of two; five or seven in the time of four."""
    return 1 << (tuplet.bit_length() - 1)


def _tied(tie: Tie, from_before: bool, to_after: bool) -> Tie:
    return tie | Tie.STOP * from_before | Tie.START * to_after
