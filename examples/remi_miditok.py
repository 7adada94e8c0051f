"""MidiTok's REMI as an arm, scored on the same events as every other. See docs/own-arm.md."""

import numpy as np
from miditok import REMI, TokenizerConfig, TokSequence
from symusic import Note, Score, Track

LONGEST_QUARTERS = 64  # MidiTok cuts longer notes, and Reprise would then refuse the arm
PITCHES = (0, 127)


class Representation:
    def __init__(self, grid):
        self.grid = grid
        config = TokenizerConfig(
            beat_res={(0, LONGEST_QUARTERS): grid},
            pitch_range=PITCHES,
            use_velocities=False,
            use_pitchdrum_tokens=False,
            special_tokens=["PAD"],
        )
        self.remi = REMI(config)
        self.vocabulary = len(self.remi)

    def encode(self, notes, bars):
        starts, leads, slot = self._layout(bars)
        score, track = Score(self.grid), Track()
        for onset, pitch, duration in notes.tolist():
            bar = np.searchsorted(starts, onset, side="right") - 1
            time = bar * slot + leads[bar] + onset - starts[bar]
            track.notes.append(Note(int(time), duration, pitch, 64))
        score.tracks.append(track)
        return [token for sequence in self.remi.encode(score) for token in sequence.ids]

    def decode(self, tokens, bars):
        starts, leads, slot = self._layout(bars)
        score = self.remi.decode([TokSequence(ids=tokens)]).resample(self.grid)
        for note in (note for track in score.tracks for note in track.notes):
            bar, position = divmod(note.time, slot)
            yield starts[bar] + position - leads[bar], note.pitch, note.duration

    def _layout(self, bars):
        """Each bar starts on one of MidiTok's 4/4 barlines, so positions count from a downbeat."""
        _, starts, leads, lengths, _ = bars.T
        whole = 4 * self.grid
        return starts, leads, -(-lengths.max() // whole) * whole
