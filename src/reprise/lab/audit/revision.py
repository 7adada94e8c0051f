"""A lab's files as git has them. Nothing is checked out, so no hook or filter runs."""

import io
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from reprise.errors import RepriseError

_ADDITIONS = "--root --full-history --no-renames --diff-filter=AM --raw --no-abbrev --relative"


class Revision:
    """A commit or, if `name` is None, the working tree on top of HEAD."""

    def __init__(self, lab: Path, name: str | None) -> None:
        self.lab, self.name = lab, name
        try:
            found = self._git("rev-parse", "--verify", "--end-of-options", f"{name or 'HEAD'}^0")
        except RepriseError:
            raise RepriseError(f"git knows no revision '{name or 'HEAD'}' in {lab}.") from None
        self.commit = found.decode().strip()

    def __str__(self) -> str:
        return self.name or "The working tree"

    def files(self, *places: str) -> Iterator[tuple[str, bytes]]:
        """The name and content of each file at or under these paths, unless git ignores it."""
        if self.name:
            yield from self._contents(self._tree(self.commit, places))
            return
        listed = self._fields("ls-files", "-z", "-co", "--exclude-standard", "--", *places)
        for name in listed:
            if (path := self.lab / name).is_file() and not path.is_symlink():
                yield name, path.read_bytes()

    def tracks(self, place: str) -> bool:
        """In any letter case, which some disks ignore."""
        names = self._fields("ls-files", "-z")
        return any(name.partition("/")[0].casefold() == place for name in names)

    def links(self) -> list[Path]:
        """The symbolic links that the repository supplies, which may point anywhere."""
        rows = (row.split("\t", 1) for row in self._fields("ls-files", "-sz"))
        return [self.lab / name for about, name in rows if about.startswith("120")]

    def ever_committed(self, place: str) -> Iterator[tuple[str, bytes]]:
        """Every version of every file under `place`, in this commit and its ancestors."""
        log = ("log", *_ADDITIONS.split(), "--no-show-signature", "--format=", "-z")
        fields = self._fields(*log, self.commit, "--", place)  # in turn, a change and a path
        changes = zip(fields[::2], fields[1::2], strict=True)
        return self._contents((name, change.split()[3]) for change, name in changes)

    def tagged(self, place: str, patterns: Iterable[str]) -> Iterator[tuple[str, str, bytes]]:
        """The tag, name and content of matching files, in this commit's and its ancestors' tags."""
        tags = self._git(
            "for-each-ref", "--format=%(refname)", "--merged", self.commit, "refs/tags"
        )
        for tag in os.fsdecode(tags).splitlines():
            tree = self._tree(tag, [place])
            chosen = (one for one in tree if any(map(Path(one[0]).match, patterns)))
            yield from ((tag.removeprefix("refs/tags/"), *one) for one in self._contents(chosen))

    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def _tree(self, commit: str, places: Iterable[str]) -> list[tuple[str, str]]:
        """The name and blob of each plain file."""
        rows = (row.split("\t", 1) for row in self._fields("ls-tree", "-rz", commit, "--", *places))
        return [(name, about.split()[2]) for about, name in rows if about.startswith("100")]

    def _contents(self, blobs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, bytes]]:
        listed = list(blobs)
        asked = "".join(f"{blob}\n" for _, blob in listed).encode()
        stream = io.BytesIO(self._git("cat-file", "--batch", stdin=asked))
        for name, _ in listed:
            size = int(stream.readline().split()[-1])
            yield name, stream.read(size + 1)[:-1]

    def _fields(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        command = ["git", "--literal-pathspecs", *arguments]
        done = subprocess.run(command, cwd=self.lab, input=stdin, capture_output=True, check=False)
        if done.returncode:
            raise RepriseError(f"git failed: {os.fsdecode(done.stderr).strip()}")
        return done.stdout
