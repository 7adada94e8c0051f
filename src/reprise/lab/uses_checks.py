"""An arm's checks, on a lab's own events or on any scores."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reprise.corpus.pieces import read_pieces
from reprise.corpus.sequences import Ragged, Sequences
from reprise.corpus.store import read_whole_parquet
from reprise.errors import RepriseError
from reprise.evidence.declarations import unknown
from reprise.lab.layout import Layout
from reprise.lab.params import Params
from reprise.modeling.settings import Arm
from reprise.modeling.uses.checks import check_arm
from reprise.scores.collection import entries


def check(lab: Layout, params: Params, name: str, scores: Path | None) -> Iterator[str]:
    """`name` is an arm in params.yaml or a Python file."""
    if name in params.representations:
        arm = params.representations[name]
    elif Path(name).is_file():
        arm = Arm(carrier="own", file=str(Path(name).resolve()))
    else:
        raise RepriseError(
            f"There is no such file, and {unknown('arm', name, params.representations)}"
        )
    return check_arm(arm, params.train, _read(scores, params) if scores else _ingested(lab))


def _ingested(lab: Layout) -> Sequences:
    paths = [lab.corpus / f"{split}.parquet" for split in ("train", "validation")]
    if not all(path.is_file() for path in paths):
        raise RepriseError("No corpus is ingested here. Run `dvc repro ingest`, or give --scores.")
    parts = [read_whole_parquet(path) for path in paths]
    events = Ragged.joined([part.events for part in parts])
    bars = Ragged.joined([part.bars for part in parts])
    return Sequences(np.arange(len(events)), events, bars, parts[0].grid)


def _read(scores: Path, params: Params) -> Sequences:
    settings = params.corpus.resolved()
    pieces = read_pieces(entries(scores), settings)
    if not pieces.files:
        causes = "".join(f" {one.file}: {one.cause}." for one in pieces.skipped[:1])
        raise RepriseError(f"{scores} holds no usable score.{causes}")
    return Sequences(np.arange(len(pieces.events)), pieces.events, pieces.bars, int(settings.grid))
