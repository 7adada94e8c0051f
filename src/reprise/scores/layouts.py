"""Datasets whose scores need companion files, recognised by where the files lie."""

import posixpath
import re
from pathlib import Path

from reprise.errors import RepriseError
from reprise.scores import archives

DCML_NOTES = ".notes.tsv"
BEATS = "beat_midi.txt"

# A companion's role, which is its reader's parameter; its folder; its suffix.
_DCML_COMPANIONS = (
    ("measures", "measures", ".measures.tsv"),
    ("chords", "chords", ".chords.tsv"),
    ("musescore", "MS3", ".mscx"),
)
COMPANION_ENDINGS = (BEATS, *(suffix for _, _, suffix in _DCML_COMPANIONS))

_POP909 = re.compile(r"(?i)(|.*/)(?:\d{3}|versions/(\d{3})-v\d+)(\.midi?)")


def companion_names(name: str) -> list[tuple[str, str]]:
    """The role and path of each file that might belong to a score. The first of a role counts."""
    if name.lower().endswith(DCML_NOTES):
        folder, file = posixpath.split(name[: -len(DCML_NOTES)])
        return [
            (role, posixpath.join(place, file + suffix))
            for role, sibling, suffix in _DCML_COMPANIONS
            for place in (posixpath.join(posixpath.dirname(folder), sibling), folder)
        ]
    if song := _POP909.fullmatch(name):
        original = [("song", song[1] + song[2] + song[3])] if song[2] else []
        return [("beats", song[1] + BEATS), *original]
    return []


def companions_on_disk(path: Path) -> dict[str, bytes | RepriseError]:
    found: dict[str, bytes | RepriseError] = {}
    for role, name in companion_names(full_name(path)):
        if role not in found and Path(name).exists():
            found[role] = archives.attempt(archives.read_file, Path(name))
    return found


def full_name(path: Path) -> str:
    """With the folders above it, in which its companions may lie."""
    return posixpath.normpath(path.absolute().as_posix())


def origin_of(name: str) -> str:
    """What a POP909 song and its versions share: the song's path, as in POP909/001."""
    song = _POP909.fullmatch(name)
    if not song:
        return ""
    folder, number = song[1].rstrip("/"), posixpath.basename(name)[:3]
    return folder if posixpath.basename(folder) == number else song[1] + number
