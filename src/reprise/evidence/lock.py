"""A lock names every input of a result by its digest. Checkpoints and protocols share it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from reprise.errors import FirewallError, RepriseError
from reprise.evidence import digests
from reprise.evidence.files import read_json, write_json

FORMAT = 1


@dataclass(frozen=True)
class Lock:
    entries: dict[str, str]  # what is locked, such as "weights/D-1", and its digest

    @property
    def digest(self) -> str:
        return digests.of_json(self.entries)

    def changes(self, now: "Lock") -> list[str]:
        """What differs in `now`, a line each."""
        before, after = self.entries, now.entries
        return [
            f"{name} was {_change(name in before, name in after)}"
            for name in sorted(before | after)
            if before.get(name) != after.get(name)
        ]

    def to_json(self) -> dict[str, Any]:
        entries = dict(sorted(self.entries.items()))
        return {"format": FORMAT, "digest": self.digest, "entries": entries}

    @classmethod
    def from_json(cls, record: Any, where: object) -> Self:
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise RepriseError(f"{where} is not a lock of format {FORMAT}.")
        lock = cls(record.get("entries", {}))
        if lock.digest != record.get("digest"):
            raise FirewallError(f"{where} was edited: its entries do not give its digest.")
        return lock

    def write(self, path: Path) -> None:
        write_json(path, self.to_json())

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.from_json(read_json(path), path)


def _change(was_there: bool, is_there: bool) -> str:
    if was_there and is_there:
        return "changed"
    return "added" if is_there else "removed"
