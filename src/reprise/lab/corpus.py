"""From `corpus.source`, a pinned source's name or a path, to an ingested corpus."""

from pathlib import Path
from typing import Any

from reprise import home
from reprise.corpus.settings import CorpusSettings, SplitSettings
from reprise.errors import RepriseError
from reprise.evidence import digests, files
from reprise.evidence.declarations import unknown
from reprise.scores.sources import SOURCES, fetch

CORPORA = [name for name in SOURCES if name != "pilot"]


def source_digest(source: str) -> str:
    if source in CORPORA:
        return digests.of_json(repr(SOURCES[source]))
    path = own_path(source, home.workspace_root())
    if path.is_file():
        return digests.of_file(path)
    from reprise.scores.collection import entries

    return digests.of_json([[entry.name, entry.digest()] for entry in entries(path)])


def fetch_source(source: str, folder: Path) -> None:
    """Keep a pinned source's archive and its credit. The user's own files stay where they are."""
    record = {"source": source, "digest": source_digest(source)}
    if source in CORPORA:
        pinned = SOURCES[source]
        fetch(pinned, folder)
        record |= {"licence": pinned.licence, "citation": pinned.citation}
        print(f"{source}: {pinned.description}\nLicence: {pinned.licence}\nCite: {pinned.citation}")
    files.write_json(folder / "source.json", record)


def ingest_source(
    corpus: CorpusSettings, split: SplitSettings, out: Path, fetched: Path, base: Path
) -> dict[str, Any]:
    """A pinned source is taken from `fetched`, or fetched there; a path starts from `base`."""
    from reprise.corpus.ingest import describe, held_out, ingest
    from reprise.scores.collection import entries

    if corpus.source in CORPORA:
        pinned = SOURCES[corpus.source]
        archive = fetched / f"{pinned.name}.tar.gz"
        found = entries(archive if archive.is_file() else fetch(pinned, fetched), pinned)
    else:
        found = entries(own_path(corpus.source, base))
    memory = home.scratch("tests") / digests.of_json(split.model_dump())[:16]
    earlier = set(memory.read_text().split()) if memory.exists() else set()
    report = ingest(found, out, corpus, split, earlier)
    files.write_bytes(memory, "\n".join(sorted(earlier | held_out(out))).encode())
    print(describe(report))
    return report


def own_path(source: str, base: Path) -> Path:
    path = base / Path(source).expanduser()
    if not source or not path.exists():
        raise RepriseError(
            f"corpus.source: {unknown('source', source, CORPORA)} "
            f"A folder or archive is accepted too, but there is none at {path}."
        )
    return path
