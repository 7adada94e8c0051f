"""Every arm's training step and evaluation against its plain counterpart, at 70 events a song."""

from benchmarks.train import side_by_side, songs
from tests.modeling.arms import PARAMS


def measure():
    batch = songs(70)
    return {
        f"{arm} {name}": side_by_side(arm, batch, work, repeats=1)
        for arm in PARAMS.arms
        for name, work in (
            ("step", lambda stepper, batch: stepper.step(batch)),
            ("evaluation", lambda stepper, batch: stepper.evaluate(batch)),
        )
    }
