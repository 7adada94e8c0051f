"""Generation with the key-value cache beside recomputing each prefix, in CPU time.

./run python -m benchmarks.generation

Both take the same steps through the paper's 16-layer model, and differ only in the backbone.
The baseline uses training's packed kernels in single precision, and decodes only the last token.
"""

import time
from dataclasses import replace

import numpy as np

from reprise.modeling.codec import Codec
from reprise.modeling.learner import Learner
from reprise.modeling.uses.stepping import Draft, Stepper
from tests.modeling.arms import ARMS, PARAMS
from tests.modeling.uses.models import Recomputing
from tests.music import midi, sequences_of, tune

JOBS = [("D", 70, 1), ("D", 250, 1), ("D", 1000, 1), ("D", 70, 10), ("D", 250, 10), ("L", 250, 1)]
GRID = 12


def main() -> None:
    print(f"{'arm':<5}{'events':>7}{'at once':>9}{'cached':>10}{'recomputed':>12}{'ratio':>7}")
    for arm, events, sequences in JOBS:
        learner = Learner(Codec(ARMS[arm], GRID), replace(PARAMS.train, **PARAMS.presets["paper"]))
        for way in (Stepper, Recomputing):
            seconds(way(learner), 8, 1)  # loads the compiled kernels
        ours, theirs = (seconds(way(learner), events, sequences) for way in (Stepper, Recomputing))
        print(
            f"{arm:<5}{events:>7}{sequences:>9}{ours:>8.2f} s{theirs:>10.2f} s{theirs / ours:>6.1f}x"
        )


def seconds(stepper: Stepper, events: int, sequences: int) -> float:
    """The choices are those of a made-up tune, so that both ways write the same events."""
    notes = [(at / 4, pitch, length / 4) for at, pitch, length in tune(0, events)]
    music = sequences_of({"a.mid": midi(notes)}, grid=GRID, window_bars=256)
    tokens = stepper.codec.carrier.encode(music).rows

    def choose(drafts: list[Draft], field: int, logits: np.ndarray) -> np.ndarray:
        return np.full(len(drafts), tokens[stepper.place, field])

    started = time.process_time()
    stepper.write([Draft(music.bars[0], tokens[:0]) for _ in range(sequences)], choose)
    return time.process_time() - started


if __name__ == "__main__":
    main()
