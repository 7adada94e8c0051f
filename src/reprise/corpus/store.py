"""Sequences on disk, a row each: Parquet to keep and share, Arrow to map into memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reprise.corpus.sequences import ONSET, Ragged, Sequences, locate
from reprise.errors import FirewallError
from reprise.evidence.files import replacing

FORMAT = "1"
ROWS_AT_ONCE = 16_384

_EVENT_COLUMNS = ("onset", "pitch", "duration")
_BAR_COLUMNS = ("bar_number", "bar_start", "bar_lead", "bar_length", "bar_beats")
_WHOLE_NUMBERS = pa.large_list(pa.int32())
_PARQUET = pa.schema(
    [
        ("sequence", pa.int64()),
        *((name, _WHOLE_NUMBERS) for name in (*_EVENT_COLUMNS, "bar")),
        ("beat", pa.large_list(pa.float32())),
        *((name, _WHOLE_NUMBERS) for name in _BAR_COLUMNS),
    ]
)


def write_parquet(path: Path, parts: Iterable[Sequences], grid: int) -> None:
    schema = _PARQUET.with_metadata({"format": FORMAT, "grid": str(grid)})
    with replacing(path) as draft, pq.ParquetWriter(draft, schema) as writer:
        for part in parts:
            events, bars = part.events, part.bars
            place = locate(Ragged(events.rows[:, ONSET], events.offsets), bars)
            per_event = (*events.rows.T, place.bar, place.beat.astype(np.float32))
            columns = [
                pa.array(part.ids),
                *(_lists(events, pa.array(column)) for column in per_event),
                *(_lists(bars, pa.array(column)) for column in bars.rows.T),
            ]
            writer.write_batch(pa.record_batch(columns, schema=schema))


def read_parquet(path: Path) -> Iterator[Sequences]:
    """The file's sequences, a part at a time."""
    try:
        file = pq.ParquetFile(path)
    except pa.ArrowInvalid as error:
        raise FirewallError(f"{path} is not a Parquet file: {error}") from error
    metadata = file.schema_arrow.metadata or {}
    if not file.schema_arrow.equals(_PARQUET) or metadata.get(b"format") != FORMAT.encode():
        raise FirewallError(f"{path} does not have the schema of event format {FORMAT}.")
    for batch in file.iter_batches(ROWS_AT_ONCE):
        events, bars = _stack(batch, _EVENT_COLUMNS, path), _stack(batch, _BAR_COLUMNS, path)
        yield Sequences(batch["sequence"].to_numpy(), events, bars, int(metadata[b"grid"]))


def read_whole_parquet(path: Path) -> Sequences:
    parts = list(read_parquet(path))
    if not parts:
        raise FirewallError(f"{path} holds no sequence.")
    events = Ragged.joined([part.events for part in parts])
    bars = Ragged.joined([part.bars for part in parts])
    return Sequences(np.concatenate([part.ids for part in parts]), events, bars, parts[0].grid)


def write_arrow(path: Path, sequences: Sequences) -> None:
    """One uncompressed batch, so that each column maps to one NumPy array."""
    columns = {"sequence": pa.array(sequences.ids)}
    for name, tables in (("events", sequences.events), ("bars", sequences.bars)):
        rows = pa.FixedSizeListArray.from_arrays(
            pa.array(tables.rows.ravel()), tables.rows.shape[1]
        )
        columns[name] = _lists(tables, rows)
    batch = pa.record_batch(columns, metadata={"format": FORMAT, "grid": str(sequences.grid)})
    with replacing(path) as draft, pa.ipc.new_file(str(draft), batch.schema) as writer:
        writer.write_batch(batch)


def map_arrow(path: Path) -> Sequences:
    batch = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)

    def tables(lists: pa.Array) -> Ragged:
        rows = lists.values.values.to_numpy().reshape(len(lists.values), -1)
        return Ragged(rows, lists.offsets.to_numpy())

    grid = int(batch.schema.metadata[b"grid"])
    return Sequences(
        batch["sequence"].to_numpy(), tables(batch["events"]), tables(batch["bars"]), grid
    )


def _stack(batch: pa.RecordBatch, names: tuple[str, ...], path: Path) -> Ragged:
    lists = [batch[name] for name in names]
    if any(not one.offsets.equals(lists[0].offsets) or one.values.null_count for one in lists):
        raise FirewallError(f"{path}: the columns {names} have gaps or unequal lengths.")
    rows = np.column_stack([one.values.to_numpy() for one in lists])
    return Ragged(rows, lists[0].offsets.to_numpy())


def _lists(like: Ragged, values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(pa.array(like.offsets), values)
