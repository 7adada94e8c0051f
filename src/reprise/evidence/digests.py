"""SHA-256 of bytes, files, folders and JSON values, in hexadecimal."""

import hashlib
import json
from pathlib import Path


def of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_json(value: object) -> str:
    """The same whatever the order of keys or the layout of the file that held the value."""
    return of_bytes(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def of_files(folder: Path, pattern: str = "*") -> dict[str, str]:
    """The digest of each matching file at any depth, by its path from the folder."""
    paths = sorted(path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): of_file(path) for path in paths}


def of_folder(folder: Path, pattern: str = "*") -> str:
    return of_json(of_files(folder, pattern))
