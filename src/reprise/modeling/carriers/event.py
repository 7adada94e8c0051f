"""A token per event, with six fields: type, onset delta in two, pitch, duration in two."""

from collections import defaultdict

import numpy as np

from reprise.corpus.sequences import MAX_WHOLE_NOTES, ONSET, Ragged, Sequences, locate
from reprise.modeling import coordinates
from reprise.modeling.carriers.base import DURATION, PITCH, TIME, TYPE, Inputs, delayed
from reprise.modeling.coordinates import Coordinate
from reprise.modeling.hints.classes import classes
from reprise.modeling.hints.hint import Hint
from reprise.modeling.hints.masks import masks
from reprise.modeling.hints.motion import motion, motion_inputs
from reprise.modeling.hints.pitches import intervals
from reprise.modeling.hints.recall import recall
from reprise.modeling.hints.stream import Stream
from reprise.modeling.settings import Arm

NOTE, REST, END = range(3)
START = END  # as an input, which the end never is

_HINTS = (masks, recall, motion, intervals, classes)


class EventCarrier:
    def __init__(self, arm: Arm, grid: int) -> None:
        self.arm = arm
        self.whole = 4 * grid  # times are split into whole notes and a remainder
        self.classes = (3, MAX_WHOLE_NOTES, self.whole, 128, MAX_WHOLE_NOTES, self.whole)

    def encode(self, sequences: Sequences) -> Ragged:
        events = sequences.events
        onset, pitch, duration = events.rows.T
        delta = onset - delayed(events, events.rows[:, ONSET], start=0)
        kind = np.where(pitch < 0, REST, NOTE)
        fields = kind, *np.divmod(delta, self.whole), pitch, *np.divmod(duration, self.whole)
        end = [END, -1, -1, -1, -1, -1]
        rows = np.insert(np.column_stack(fields).astype(np.int64), events.offsets[1:], end, axis=0)
        return Ragged.sized(rows, sequences.targets)

    def decode(self, tokens: Ragged, bars: Ragged) -> Ragged:
        kind, _, _, pitch, wholes, remainder = tokens.rows.T
        events = np.column_stack([self.onsets(tokens), pitch, wholes * self.whole + remainder])
        return Ragged.sized(events[kind != END].astype(np.int32), tokens.sizes - 1)

    def inputs(self, tokens: Ragged, bars: Ragged) -> Inputs:
        kind = delayed(tokens, tokens.rows[:, 0], START)
        pitch, wholes, remainder = (delayed(tokens, tokens.rows[:, f], -1) for f in (3, 4, 5))
        content = Coordinate(((kind, 3), (wholes, MAX_WHOLE_NOTES), (remainder, self.whole)))
        onsets = self.onsets(tokens)
        place = locate(Ragged(delayed(tokens, onsets, 0), tokens.offsets), bars)
        time = coordinates.TIME[self.arm.time](place)
        if self.arm.time == "delta":
            deltas = (delayed(tokens, tokens.rows[:, field], -1) for field in (1, 2))
            time += Coordinate(tuple(zip(deltas, self.classes[1:3], strict=True)))
        content += coordinates.PITCH[self.arm.pitch](pitch)
        hints: dict[int, Hint] = defaultdict(Hint)
        next_clock = None
        if self.arm.hints:
            stream = Stream(
                tokens, self.whole, onsets, locate(Ragged(onsets, tokens.offsets), bars)
            )
            if "motion" in self.arm.hints:
                more_content, more_time = motion_inputs(stream)
                content, time = content + more_content, time + more_time
            if "look_back" in self.arm.hints:
                next_clock = stream.clock
            for make in (make for make in _HINTS if make.__name__ in self.arm.hints):
                for field, hint in make(stream).items():
                    hints[field] += hint
        return Inputs(
            content=content,
            time=time,
            clock=coordinates.clock(place) if self.arm.time == "relational" else None,
            hints=hints,
            next_clock=next_clock,
        )

    def factors(self, tokens: Ragged) -> np.ndarray:
        return np.broadcast_to([TYPE, TIME, TIME, PITCH, DURATION, DURATION], tokens.rows.shape)

    def onsets(self, tokens: Ragged) -> np.ndarray:
        """Of each token; the end has that of the last event."""
        delta = np.maximum(tokens.rows[:, 1] * self.whole + tokens.rows[:, 2], 0)
        elapsed = np.cumsum(delta)
        return elapsed - np.repeat((elapsed - delta)[tokens.offsets[:-1]], tokens.sizes)
