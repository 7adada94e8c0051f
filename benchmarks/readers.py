"""CPU time per file of Reprise's readers and of the usual libraries, side by side.

    REPRISE_MIRROR=FOLDER ./run python benchmarks/readers.py [FILES]

Reprise is timed from the archive to sounding notes. The libraries only parse bytes that are
already in memory, or a file in music21's corpus. FILES is the size of the Pop-K stand-in, an
archive that repeats the 15 examples; the real one has 305,815.
"""

import io
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import mido
import music21

from reprise.errors import RepriseError
from reprise.scores.collection import Entry, entries
from reprise.scores.sounding import sounding_notes
from reprise.scores.sources import SOURCES, fetch

SAMPLE = 20  # files that a library is timed on, evenly spaced


def main(count: int) -> None:
    print(f"{'Corpus':12}{'Files':>8}{'Reprise, µs':>14}{'Library, µs':>14}{'Ratio':>8}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archives = {
            "Pop-K size": stand_in(fetch(SOURCES["popk-examples"], folder), count),
            "ComMU": fetch(SOURCES["commu"], folder),
            "POP909": fetch(SOURCES["pop909"], folder),
        }
        for corpus, archive in archives.items():
            compare_midi(corpus, archive)
        corpus_folder = fetch(SOURCES["chorales"], folder)
    for corpus, composer in (("MusicXML", "bach"), ("kern", "palestrina"), ("ABC", "ryansMammoth")):
        compare_notation(corpus, corpus_folder / composer)


def compare_midi(corpus: str, archive: Path) -> None:
    hear(next(entries(archive)))  # loads the compiled scan
    start = time.process_time()
    count = sum(hear(entry) for entry in entries(archive))
    ours = (time.process_time() - start) / count
    sample = spaced(list(entries(archive)), 15 * SAMPLE if ours < 2e-4 else SAMPLE)
    theirs = per_entry(lambda entry: mido.MidiFile(file=io.BytesIO(entry.data)), sample)
    report(corpus, count, ours, theirs)


def compare_notation(corpus: str, folder: Path) -> None:
    def parse(entry: Entry) -> None:
        music21.converter.parse(folder / entry.name, forceSource=True, storePickle=False)

    sample = spaced(list(entries(folder)), SAMPLE)
    hear(sample[0])
    report(corpus, len(sample), per_entry(hear, sample), per_entry(parse, sample))


def hear(entry: Entry) -> int:
    with suppress(RepriseError):  # a refusal takes its time too
        sounding_notes(entry.read())
    return 1


def per_entry(work: Callable[[Entry], object], sample: Sequence[Entry]) -> float:
    start = time.process_time()
    for entry in sample:
        work(entry)
    return (time.process_time() - start) / len(sample)


def spaced(found: list[Entry], count: int) -> list[Entry]:
    return [found[index * (len(found) - 1) // count] for index in range(count)]


def stand_in(examples: Path, count: int) -> Path:
    files = [entry.data for entry in entries(examples)]
    path = examples.with_name("stand-in.tar.gz")
    with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as archive:
        for index in range(count):
            data = files[index % len(files)]
            member = tarfile.TarInfo(f"popk_dataset_{index + 1:06}.mid")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def report(corpus: str, count: int, ours: float, theirs: float) -> None:
    print(f"{corpus:12}{count:8}{ours * 1e6:14,.0f}{theirs * 1e6:14,.0f}{theirs / ours:8.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30_000)
