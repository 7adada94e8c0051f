"""Which of a lab's checkpoints to use, and what the lab knows of a user's score."""

from collections.abc import Iterator
from pathlib import Path

from reprise.errors import FirewallError, RepriseError
from reprise.evidence.declarations import unknown
from reprise.evidence.lock import Lock
from reprise.lab.layout import Layout
from reprise.modeling.uses.loading import Checkpoint, Record, open_checkpoint, read_record
from reprise.scores.score import Score

_UNTRAINED = "Run `dvc repro arms` or `dvc pull`, or name a checkpoint's folder with --model."


def choose_checkpoint(lab: Layout, model: str | None = None, trusted: bool = False) -> Checkpoint:
    """`model` is a folder, a locked run, or an arm for its best seed. By default, the best run."""
    if model and Path(model).expanduser().is_dir():
        return open_checkpoint(Path(model).expanduser(), trusted)
    runs = locked_runs(lab)
    if model:
        names = [name for name in runs if model in (name, name.rpartition("-")[0])]
        if not names:
            raise RepriseError(
                f"--model: there is no such folder, and {unknown('run', model, runs)}"
            )
    elif not (names := [name for name, record in runs.items() if is_ranked(record, trusted)]):
        raise RepriseError(
            "The locked runs all transpose their music or run code of your own, so none is "
            f"chosen for you. Name one with --model: {', '.join(runs)}."
        )
    return open_checkpoint(lab.models / names[0], trusted)


def locked_runs(lab: Layout) -> dict[str, Record]:
    """By their bits on validation, best first."""
    if not lab.lock.is_file():
        raise RepriseError(f"There is no locked checkpoint here. {_UNTRAINED}")
    runs = {}
    for entry, digest in Lock.read(lab.lock).entries.items():
        kind, _, name = entry.partition("/")
        if kind != "weights":
            continue
        if not (lab.models / name).is_dir():
            raise RepriseError(f"The locked run {name} is not in models/. {_UNTRAINED}")
        runs[name] = read_record(lab.models / name)
        if runs[name].weights != digest:
            raise FirewallError(f"models/{name} is not the run that was locked. {_UNTRAINED}")
    return dict(sorted(runs.items(), key=lambda run: run[1].bits))


def is_ranked(record: Record, trusted: bool = False) -> bool:
    """F and G are scored on transposed music, so their bits are not comparable."""
    return record.arm.shift == "none" and (trusted or not record.arm.file)


def run_marked(lab: Layout, mark: bytes) -> str | None:
    """The locked run that wrote a compressed file, which may no longer be the best."""
    runs = locked_runs(lab).items()
    return next((name for name, record in runs if record.identity.startswith(mark.hex())), None)


def remarks(lab: Layout, score: Score, tallies: dict[str, int], grid: int) -> Iterator[str]:
    """What a user should know of how the model met their score."""
    changes = {
        name: tallies[name] for name in ("onsets moved", "durations changed", "durations cut")
    }
    changes["grace notes left out"] = int((score.notes["grace"] > 0).sum())
    changes |= {f"left out ({cause})": count for cause, count in score.left_out.items()}
    if told := [f"{name} {count:,}" for name, count in changes.items() if count]:
        yield f"On the model's grid of {grid} to a quarter note: {'; '.join(told)}."
    if (split := _split_of(lab, score)) == "train":
        yield "This piece is in this lab's training set, so its models may know it by heart."
    elif split == "test":
        yield "This piece is in this lab's test set. Choose nothing by how a model does on it."


def _split_of(lab: Layout, score: Score) -> str | None:
    import pyarrow.parquet as pq

    from reprise.corpus.fingerprints import content
    from reprise.scores.sounding import sounding_notes

    if not (listing := lab.corpus / "pieces.parquet").is_file():
        return None
    own = f"{content(sounding_notes(score), score.ticks_per_quarter):016x}"
    table = pq.ParquetFile(listing).read(["content", "split"]).to_pydict()
    return dict(zip(table["content"], table["split"], strict=True)).get(own)
