"""A write-once record of steps that cannot be taken back: opening a test, paying for a call.

Each entry is written twice. The journal, inside git's own folder, survives a branch switch, a
temporary experiment and anything that DVC deletes. The copy under `ledger/` is committed, and so
reaches every clone. An entry in either place counts, and so does one in any commit of any branch.
"""

import fcntl
import io
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from reprise import home
from reprise.errors import FirewallError, RepriseError
from reprise.evidence.files import write_once

_EVERY_ADDITION = (
    "log --all --root --full-history --no-renames --diff-filter=A "
    "--raw --no-abbrev --no-show-signature --format= -z --"
)


class Ledger:
    def __init__(self, tracked: Path, journal: Path) -> None:
        self.tracked = tracked
        self.journal = journal

    @classmethod
    def named(cls, name: str) -> Self:
        """The lab's ledger `ledger/NAME`."""
        ledger = cls(home.lab_root() / "ledger" / name, journal_root() / name)
        ledger._adopt_history(f"ledger/{name}")
        return ledger

    def keys(self) -> list[str]:
        paths = (path for folder in (self.journal, self.tracked) for path in folder.glob("[!.]*"))
        return sorted({path.name for path in paths if path.is_file()})

    def read(self, key: str) -> bytes | None:
        paths = (self.journal / key, self.tracked / key)
        copies = {path.read_bytes() for path in paths if path.exists()}
        if len(copies) > 1:
            raise FirewallError(f"{paths[1]} differs from what was recorded in {paths[0]}.")
        return copies.pop() if copies else None

    def record(self, key: str, data: bytes) -> bool:
        """Write a new entry. False, with nothing written, if the key is taken."""
        if (self.tracked / key).exists() or not write_once(self.journal / key, data):
            return False
        write_once(self.tracked / key, data)
        return True

    def restore(self) -> None:
        """Complete each copy from the other, as after a crash, a branch switch or a clone."""
        for key in self.keys():
            data = self.read(key) or b""
            for path in (self.journal / key, self.tracked / key):
                if not path.exists():
                    write_once(path, data)

    @contextmanager
    def held(self, activity: str) -> Iterator[None]:
        """Keep other processes out. The system lets go of the hold if this one is killed."""
        self.journal.mkdir(parents=True, exist_ok=True)
        with (self.journal / ".held").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise RepriseError(f"Another process is already {activity}.") from None
            yield

    def _adopt_history(self, folder: str) -> None:
        """A new clone's journal is empty, and its branch may be older than what was recorded."""
        log = _git(*_EVERY_ADDITION.split(), f":(glob){folder}/[!.]*")
        fields = log.split(b"\0")  # in turn, ":MODE MODE 0 BLOB A" and a path
        blobs = {
            Path(os.fsdecode(path)).name: change.split()[3]
            for change, path in zip(fields[::2], fields[1::2], strict=False)
        }
        new = {key: blob for key, blob in blobs.items() if not (self.journal / key).exists()}
        if new:
            contents = io.BytesIO(_git("cat-file", "--batch", stdin=b"\n".join(new.values())))
            for key in new:
                size = int(contents.readline().split()[-1])
                write_once(self.journal / key, contents.read(size + 1)[:-1])


def journal_root() -> Path:
    """The folder that all branches, worktrees and experiments of this clone share."""
    lab = home.workspace_root()
    command = ["git", "rev-parse", "--git-common-dir", "--show-prefix"]
    found = subprocess.run(command, cwd=lab, capture_output=True, text=True, check=False)
    if found.returncode:
        raise RepriseError(f"{lab} is not a git repository, which a ledger needs. Run `git init`.")
    git_folder, lab_in_repository = found.stdout.split("\n")[:2]
    return (lab / git_folder / "reprise" / lab_in_repository).resolve()


def _git(*arguments: str, stdin: bytes = b"") -> bytes:
    lab = home.workspace_root()
    done = subprocess.run(
        ["git", *arguments], cwd=lab, input=stdin, capture_output=True, check=False
    )
    if done.returncode:
        raise RepriseError(f"git could not read the ledger's history: {os.fsdecode(done.stderr)}")
    return done.stdout
