"""Exact masks: values that the order of events and the rule for rests make impossible."""

import numpy as np

from reprise.corpus.sequences import MAX_WHOLE_NOTES
from reprise.modeling.hints.hint import Hint
from reprise.modeling.hints.stream import Stream


def masks(stream: Stream) -> dict[int, Hint]:
    kind, delta_wholes, _, _, duration_wholes, _ = stream.tokens.rows.T
    whole, quarter, rest = stream.whole, stream.whole // 4, kind == 1
    opening, after_rest = stream.tokens.places == 0, stream.before(rest)
    silent_from = stream.releases[1]

    # A rest starts when all falls silent, and lasts until the next note.
    exact = rest | after_rest
    earliest = np.where(exact, silent_from, 0)
    latest = np.where(
        opening, MAX_WHOLE_NOTES * whole, np.where(exact, silent_from, silent_from + quarter - 1)
    )
    shortest = np.where(rest, quarter, 1)
    in_chord = (stream.delta == 0) & ~opening
    return {
        0: _from_to(0, np.where(opening | after_rest, 0, 2)),
        1: _from_to(earliest // whole, latest // whole),
        2: _from_to(earliest - delta_wholes * whole, latest - delta_wholes * whole),
        3: _from_to(np.where(in_chord, stream.last_pitch, 0), 127),
        5: _from_to(shortest - duration_wholes * whole, whole),
    }


def _from_to(lowest: np.ndarray | int, highest: np.ndarray | int) -> Hint:
    return Hint(allowed=np.column_stack(np.broadcast_arrays(lowest, highest))[:, None])
