"""A Score as a Standard MIDI File: a track for metre and key, then one for each staff."""

import struct
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reprise.errors import RepriseError
from reprise.scores.score import Score
from reprise.scores.sounding import sounding_notes

_FINEST_DIVISION = 0x7FFF
_VELOCITY = 80
_CHANNELS = [channel for channel in range(16) if channel != 9]  # that one is for drums

Message = tuple[int, bytes]  # at a tick


def to_midi(score: Score, quarters_per_minute: float = 120) -> bytes:
    """The sounding notes at their exact times. Repeats are not played, nor are grace notes."""
    if score.ticks_per_quarter > _FINEST_DIVISION:
        raise RepriseError(f"MIDI cannot divide a quarter in {score.ticks_per_quarter:,}.")
    tempo = b"\xff\x51\x03" + round(60e6 / quarters_per_minute).to_bytes(3)
    tracks = [[(0, tempo), *_signatures(score)]]
    tracks += [_notes(sounds) for sounds in _by_staff(score)]
    header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(tracks), score.ticks_per_quarter)
    return header + b"".join(map(_track, tracks))


def _by_staff(score: Score) -> Iterator[np.ndarray]:
    """A tie that crosses staves would break if they were parted, so then they share a track."""
    whole = sounding_notes(score)
    staves = [
        sounding_notes(replace(score, notes=score.notes[score.notes["staff"] == staff]))
        for staff in np.unique(score.notes["staff"])
    ]
    yield from staves if sum(map(len, staves)) == len(whole) else [whole]


def _signatures(score: Score) -> Iterator[Message]:
    """MIDI has no short bars, so a pickup gets a metre of its own length."""
    last: dict[int, bytes] = {}
    for bar in score.bars:
        unit = int(bar["denominator"])
        while (beats := score.quarters(bar["length"]) * unit / 4).denominator > 1 and unit < 128:
            unit *= 2
        metre = bytes([0xFF, 0x58, 4, min(max(round(beats), 1), 255), unit.bit_length() - 1, 24, 8])
        key = struct.pack("3BbB", 0xFF, 0x59, 2, min(max(bar["key"], -7), 7), 0)
        for message in (metre, key):
            if last.get(message[1]) != message:
                last[message[1]] = message
                yield int(bar["start"]), message


def _notes(sounds: np.ndarray) -> list[Message]:
    """Notes that overlap on one pitch take different channels, or readers would mispair them."""
    messages = []
    busy_until: dict[int, list[int]] = {}
    for onset, pitch, duration in sounds.tolist():
        ends = busy_until.setdefault(pitch, [0] * len(_CHANNELS))
        lane = next((n for n, end in enumerate(ends) if end <= onset), ends.index(min(ends)))
        ends[lane] = onset + max(duration, 1)
        messages.append((onset, bytes([0x90 | _CHANNELS[lane], pitch, _VELOCITY])))
        messages.append((ends[lane], bytes([0x80 | _CHANNELS[lane], pitch, 0])))
    return sorted(messages)  # at one tick, 0x80 comes before 0x90


def _track(messages: list[Message]) -> bytes:
    data, now = bytearray(), 0
    for tick, message in messages:
        data += _quantity(tick - now) + message
        now = tick
    data += b"\x00\xff\x2f\x00"
    return struct.pack(">4sI", b"MTrk", len(data)) + data


def _quantity(value: int) -> bytes:
    """Seven bits to a byte, with the top bit set on all but the last."""
    shifts = range(7 * ((value.bit_length() - 1) // 7), 0, -7)
    return bytes([*(0x80 | value >> shift & 0x7F for shift in shifts), value & 0x7F])
