"""The forms in which a dossier goes into a prompt or a file."""

import json
from pathlib import Path
from typing import Literal

from reprise.errors import RepriseError
from reprise.evidence.files import read_json
from reprise.panel.dossier import as_json, as_text
from reprise.panel.dossier.model import Dossier

Rendering = Literal["json", "text"]

LEGENDS: dict[Rendering, str] = {"json": as_json.LEGEND, "text": as_text.LEGEND}


def render_dossier(dossier: Dossier, rendering: Rendering) -> str:
    if rendering == "json":
        return json.dumps(as_json.to_json(dossier), separators=(",", ":"))
    return as_text.to_text(dossier).rstrip()


def read_dossier(path: Path) -> Dossier:
    """A ready-made dossier: JSON if its name says so, otherwise text."""
    is_json = path.suffix.lower() == ".json"
    content = read_json(path) if is_json else path.read_text("utf-8-sig", errors="replace")
    try:
        return as_json.from_json(content) if is_json else as_text.from_text(content)
    except RepriseError as error:
        raise RepriseError(f"{path}: {error}") from None
