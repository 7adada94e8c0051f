"""Which dynamics and words become Directions. Free text never does: it could name the work."""

import re

from reprise.scores.score import Direction

_DYNAMIC = re.compile(r"p{1,6}|f{1,6}|m[pf]|fp|pf|fz|rfz?|sf(?:p{1,2}|f?z|zp|f)?")
_GRADUAL = re.compile(r"\b(?:(cresc|cres\b)|decres|dimin|dim\b)", re.IGNORECASE)


def direction_of(text: str, staff: int, voice: int = 0) -> Direction | None:
    """A dynamic or a gradual change, with its onset still to be set."""
    if _DYNAMIC.fullmatch(text.strip()):
        return Direction(0, "dynamic", text.strip(), staff, voice)
    if match := _GRADUAL.search(text):
        return Direction(0, "gradual", "crescendo" if match[1] else "diminuendo", staff, voice)
    return None
