"""A file of any known format to a Score."""

import importlib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType

from reprise.errors import RepriseError
from reprise.scores import archives, layouts
from reprise.scores.score import Score

READERS = {
    ".mid": "midi",
    ".midi": "midi",
    ".kar": "midi",
    ".rmi": "midi",
    ".smf": "midi",
    ".musicxml": "musicxml",
    ".mxl": "musicxml",
    ".xml": "musicxml",
    ".krn": "kern",
    ".kern": "kern",
    layouts.DCML_NOTES: "dcml",
    ".abc": "abc",
    ".mei": "mei",
}


def read_score(path: Path) -> Score:
    """The score in a file, as written. A DCML notes table is read with its companions."""
    try:
        if suffix_of(path.name) == ".abc" and not path.name.lower().endswith(".abc"):
            return _read_tune(path)
        if path.is_dir():
            raise RepriseError("it is a folder, not a score")
        data = archives.read_file(path)
        is_dcml = suffix_of(path.name) == layouts.DCML_NOTES
        return parse(path.name, data, layouts.companions_on_disk(path) if is_dcml else {})
    except (RepriseError, OSError) as error:
        raise RepriseError(f"Cannot read {path}: {error}") from error


def parse(name: str, data: bytes, companions: Mapping[str, bytes | RepriseError]) -> Score:
    """The score in a file's bytes. The error names the cause, but not the file."""
    reader = READERS.get(suffix_of(name))
    if reader is None:
        raise RepriseError(f"its format is not supported; export it as one of {', '.join(READERS)}")
    for role, companion in companions.items():
        if isinstance(companion, RepriseError):
            raise RepriseError(f"its {role} file cannot be read: {companion}")
    if not data:
        raise RepriseError("the file is empty")
    if data.startswith(b"version https://git-lfs"):
        raise RepriseError("it is a Git LFS pointer, not the file itself; run `git lfs pull`")
    return _reader("pop909" if "beats" in companions else reader).read(data, **companions)


@lru_cache(maxsize=8)  # each name is asked about several times running
def suffix_of(name: str) -> str:
    """In lower case, and without the "#X" that names one tune of a file."""
    name = name.lower()
    if name.endswith(layouts.DCML_NOTES):
        return layouts.DCML_NOTES
    return name[name.rfind(".") :].partition("#")[0]


def _read_tune(path: Path) -> Score:
    file, _, label = path.name.rpartition("#")
    tunes = _reader("abc").tunes(archives.read_file(path.with_name(file)))
    if label not in tunes:
        raise RepriseError(f"the file has no tune {label}; it has {', '.join(list(tunes)[:20])}")
    return parse(file, tunes[label], {})


@cache
def _reader(name: str) -> ModuleType:
    """Imported on demand: the MIDI reader brings Numba, which takes half a second."""
    return importlib.import_module(f"reprise.scores.{name}")
