"""All that a worker does for one run, on this machine or another."""

import time
from pathlib import Path
from typing import Any, NamedTuple

from reprise.corpus.sequences import Sequences
from reprise.evidence import files
from reprise.modeling import checkpoint
from reprise.modeling.settings import Run
from reprise.modeling.training import Training

_SECONDS_BETWEEN_REPORTS = 30


class Trained(NamedTuple):
    files: dict[str, bytes]
    bits: float
    cpu_seconds: float


def train(
    run: Run,
    training: Sequences,
    validation: Sequences,
    facts: dict[str, Any],
    resume: Path | None = None,
    threads: int = 1,
) -> Trained:
    """`facts` go into the checkpoint's record as they are."""
    started, reported = time.process_time(), time.monotonic()

    def report(share: float, bits: float) -> None:
        nonlocal reported
        if share < 1 and time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            print(f"        {run.name} is at {share:.0%}: {bits:.3f} bits", flush=True)
            reported = time.monotonic()

    session = Training(run, training, validation, threads)
    session.fit(resume, report)
    scores = session.learner.score(validation)
    learned = {"seed": run.seed, "curve": session.curve, "chosen": session.chosen}
    saved = checkpoint.save(session.learner, facts | learned | {"bits": scores.bits_per_event})
    saved["validation.json"] = files.json_bytes(scores.to_json(), compact=True)
    return Trained(saved, scores.bits_per_event, time.process_time() - started)
