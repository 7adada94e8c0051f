"""A user's own representation, from a file that defines `Representation`.

That class writes a sequence's notes as whole numbers and reads them back. The model then sees
only the numbers before the one that it predicts, so the arm is causal by construction; and every
sequence is decoded again before it is used, so it is lossless or it is refused.
"""

import runpy
from collections import Counter
from typing import Any

import numpy as np

from reprise import home
from reprise.corpus.events import with_rests
from reprise.corpus.sequences import PITCH, Ragged, Sequences
from reprise.errors import RepriseError
from reprise.modeling.carriers.remi import END, SymbolCarrier

MOST_SYMBOLS = 100_000


class OwnCarrier(SymbolCarrier):
    def __init__(self, file: str, grid: int) -> None:
        self.file, self.grid = file, grid
        # The file runs twice, so that no variable carries notes from encoding to decoding.
        self.encoder, self.decoder = (_representation(file, grid) for _ in range(2))
        self.classes = (int(self.encoder.vocabulary) + 1,)
        self._verified: dict[bytes, np.ndarray] = {}

    def encode(self, sequences: Sequences) -> Ragged:
        tokens, wrong, total = [], 0, 0
        for events, bars in zip(sequences.events, sequences.bars, strict=True):
            notes, key = events[events[:, PITCH] >= 0], events.tobytes() + b"|" + bars.tobytes()
            total += len(notes)
            if key not in self._verified:
                symbols = self._symbols(self.encoder.encode(notes.copy(), bars.copy()))
                if differing := _differing(notes, self._notes(symbols, bars)):
                    wrong += differing
                    continue
                self._verified[key] = symbols
            tokens.append(self._verified[key])
        if wrong:
            raise RepriseError(
                f"{self.file} is not lossless: of {total:,} notes, {wrong:,} are lost or changed."
            )
        return Ragged.of(tokens)

    def decode(self, tokens: Ragged, bars: Ragged) -> Ragged:
        notes = (self._notes(*pair) for pair in zip(tokens, bars, strict=True))
        return Ragged.of([with_rests(one, self.grid) for one in notes])

    def factors(self, tokens: Ragged) -> None:
        return None

    def _symbols(self, given: Any) -> np.ndarray:
        symbols = np.asarray(given, np.int64) + 1
        if symbols.ndim != 1 or ((symbols < 1) | (symbols >= self.classes[0])).any():
            raise RepriseError(f"{self.file}: encode must list numbers from 0 to vocabulary - 1.")
        return np.append(symbols, END)[:, None]

    def _notes(self, symbols: np.ndarray, bars: np.ndarray) -> np.ndarray:
        decoded = self.decoder.decode((symbols[:-1, 0] - 1).tolist(), bars.copy())
        notes = sorted(map(tuple, decoded))
        if any(len(note) != 3 for note in notes):
            raise RepriseError(f"{self.file}: decode must list (onset, pitch, duration) rows.")
        return np.array(notes).reshape(-1, 3)


def _representation(file: str, grid: int) -> Any:
    defined = runpy.run_path(str(home.lab_root() / file))
    if "Representation" not in defined:
        raise RepriseError(f"{file} defines no class Representation.")
    made = defined["Representation"](grid)
    size = getattr(made, "vocabulary", None)
    if not isinstance(size, int | np.integer) or not 0 < size <= MOST_SYMBOLS:
        raise RepriseError(f"{file}: vocabulary must be a count from 1 to {MOST_SYMBOLS:,}.")
    if not (hasattr(made, "encode") and hasattr(made, "decode")):
        raise RepriseError(f"{file}: Representation needs the methods encode and decode.")
    return made


def _differing(notes: np.ndarray, decoded: np.ndarray) -> int:
    given, back = (Counter(map(tuple, rows.tolist())) for rows in (notes, decoded))
    return max((given - back).total(), (back - given).total())
