"""Built-in analysts: fixed rules that rate the six recapitulation cues. Not language models.

They see only the dossier, and reckon in whole numbers and fractions, so every machine agrees.
"""

from collections.abc import Callable

from reprise.panel.analysts import by_harmony, by_melody
from reprise.panel.analysts.analysis import CUES, STATUSES, Analysis, Rating
from reprise.panel.dossier import Dossier

ANALYSTS: dict[str, Callable[[Dossier], Analysis]] = {
    "rules-melody": by_melody.analyse,
    "rules-harmony": by_harmony.analyse,
}

__all__ = ["ANALYSTS", "CUES", "STATUSES", "Analysis", "Rating"]
