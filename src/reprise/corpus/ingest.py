"""From a folder or archive of scores to split events in Parquet, with an account of it all."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reprise.corpus import fingerprints, store
from reprise.corpus.pieces import Pieces, Skipped, read_pieces
from reprise.corpus.sequences import PITCH, Sequences
from reprise.corpus.settings import CorpusSettings, SplitSettings
from reprise.corpus.split import SPLITS, Split, split_pieces, telling
from reprise.errors import RepriseError
from reprise.evidence import digests, files
from reprise.scores.collection import Entry
from reprise.scores.score import REST

UNQUANTISED_SHARE = 0.35  # of onsets; played music is far above it, notated music far below


def ingest(
    entries: Iterable[Entry],
    out: Path,
    corpus: CorpusSettings,
    rule: SplitSettings,
    earlier_test: Iterable[str] = (),
) -> dict[str, Any]:
    """Write a Parquet file per split, `pieces.parquet`, `skipped.csv` and `report.json`."""
    corpus = corpus.resolved()
    pieces = read_pieces(entries, corpus)
    _write_skipped(out / "skipped.csv", pieces.skipped)
    if not pieces.files:
        raise RepriseError(f"{corpus.source} holds no usable score.{_causes(pieces.skipped)}")
    shapes = fingerprints.shapes(pieces.events.rows, pieces.events.offsets)
    held = np.array([int(content, 16) for content in earlier_test], np.uint64)
    try:
        split = split_pieces(pieces, shapes, rule, held)
    except RepriseError as error:
        raise RepriseError(f"{error}{_causes(pieces.skipped)}") from None

    grid = int(corpus.grid)
    everything = Sequences(np.arange(len(shapes)), pieces.events, pieces.bars, grid)
    of_window = np.repeat(split.splits, pieces.window_counts)
    for index, name in enumerate(SPLITS):
        chosen = np.flatnonzero(of_window == index)
        groups = np.split(chosen, range(store.ROWS_AT_ONCE, len(chosen), store.ROWS_AT_ONCE))
        store.write_parquet(out / f"{name}.parquet", map(everything.take, groups), grid)
    with files.replacing(out / "pieces.parquet") as draft:
        pq.write_table(_listing(pieces, shapes, split), draft)

    report = _report(pieces, split, corpus, rule)
    report["sha256"] = {
        name: digests.of_file(out / f"{name}.parquet") for name in ("pieces", *SPLITS)
    }
    files.write_json(out / "report.json", report)
    return report


def held_out(out: Path) -> set[str]:
    """The contents of the test's pieces, read from the listing alone."""
    listing = pq.read_table(
        out / "pieces.parquet", columns=["content"], filters=[("split", "=", "test")]
    )
    return set(listing["content"].to_pylist())


def describe(report: dict[str, Any]) -> str:
    """The report in a few lines."""
    counts, families = report["files"], report["families"]
    lines = [
        f"{counts['read']:,} files read, {counts['refused']:,} refused, "
        f"{counts['filtered']:,} filtered out by metre",
        *(f"  {example}" for example in report["refused_examples"]),
        *(["  skipped.csv lists them all"] if counts["refused"] + counts["filtered"] else []),
        "; ".join(f"{name} {count:,}" for name, count in report["notes"].items()),
        f"{families['count']:,} families, the largest of {families['largest']:,} pieces",
        *(
            f"  {name:<11}{size['families']:>8,} families{size['sequences']:>9,} sequences"
            f"{size['targets']:>12,} events"
            for name, size in report["splits"].items()
        ),
        *(f"Warning: {warning}" for warning in report["warnings"]),
    ]
    return "\n".join(lines)


def _listing(pieces: Pieces, shapes: np.ndarray, split: Split) -> pa.Table:
    piece = np.repeat(np.arange(len(pieces.files)), pieces.window_counts)
    # A family is named after its lowest content hash, which no renaming or reordering changes.
    lowest = np.full(split.families.max() + 1, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(lowest, split.families, pieces.contents)
    return pa.table(
        {
            "sequence": np.arange(len(piece)),
            "file": pa.array(pieces.files).take(piece),
            "first_bar": pieces.first_bars,
            "events": pieces.events.sizes,
            "lineage": _hexadecimal(lowest).take(split.families[piece]),
            "split": pa.array(SPLITS).take(split.splits[piece]),
            "content": _hexadecimal(pieces.contents).take(piece),
            "shape": shapes,
            "telling": telling(pieces.events, pieces.window_counts),
        },
        metadata={"format": store.FORMAT},
    )


def _hexadecimal(hashes: np.ndarray) -> pa.Array:
    return pa.array([f"{value:016x}" for value in hashes.tolist()])


def _report(
    pieces: Pieces, split: Split, corpus: CorpusSettings, rule: SplitSettings
) -> dict[str, Any]:
    outcomes = Counter(skipped.outcome for skipped in pieces.skipped)
    sizes = np.bincount(split.families)
    of_window = np.repeat(split.splits, pieces.window_counts)
    tallies = pieces.tallies + Counter(rests=int((pieces.events.rows[:, PITCH] == REST).sum()))
    return {
        "format": store.FORMAT,
        "corpus": corpus.model_dump(mode="json"),
        "split": rule.model_dump(),
        "files": {"read": len(pieces.files)} | {k: outcomes[k] for k in ("refused", "filtered")},
        "refused_examples": _examples([one for one in pieces.skipped if one.outcome == "refused"]),
        "notes": dict(tallies),
        "families": {
            "count": len(sizes),
            "largest": int(sizes.max()),
            "by_size": {str(size): n for size, n in sorted(Counter(sizes.tolist()).items())},
        },
        "splits": {
            name: {
                "families": len(np.unique(split.families[split.splits == index])),
                "pieces": int((split.splits == index).sum()),
                "sequences": int((of_window == index).sum()),
                "targets": int((pieces.events.sizes[of_window == index] + 1).sum()),
            }
            for index, name in enumerate(SPLITS)
        },
        "warnings": _warnings(tallies, split),
    }


def _warnings(tallies: Counter[str], split: Split) -> list[str]:
    warnings = []
    if (share := tallies["onsets off the beat"] / tallies["notes"]) > UNQUANTISED_SHARE:
        warnings.append(
            f"this corpus looks unquantised: {share:.0%} of its onsets lie on no plain division of "
            "the beat, so its bars and beats may mean nothing. Align it, or try a coarser grid."
        )
    if split.remembered is not None:
        warnings.append(
            "families are so large that each drew a single lot, and earlier test pieces are kept "
            f"there from this lab's memory ({split.remembered:,} families). See docs/corpus.md."
        )
    return warnings


def _examples(skipped: list[Skipped]) -> list[str]:
    """The commonest causes, each with its first file."""
    first = {one.cause: one.file for one in reversed(skipped)}
    return [
        f"{first[cause]}{f' and {count - 1:,} more' if count > 1 else ''}: {cause}"
        for cause, count in Counter(one.cause for one in skipped).most_common(3)
    ]


def _causes(skipped: list[Skipped]) -> str:
    lines = "".join(f"\n  {example}" for example in _examples(skipped))
    return f"\nFiles skipped: {len(skipped)}, such as{lines}" if skipped else ""


def _write_skipped(path: Path, skipped: list[Skipped]) -> None:
    with files.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(Skipped._fields)
        # The leading ./ keeps a spreadsheet from reading a file's name as a formula.
        writer.writerows((f"./{one.file}", one.outcome, one.cause) for one in skipped)
