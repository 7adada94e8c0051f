"""A study's preflight and collection, up to the seal."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from reprise import home
from reprise.errors import RepriseError
from reprise.panel import bundles, prompts, protocol
from reprise.panel.collection import preflight
from reprise.panel.collection.collector import collect
from reprise.panel.collection.journal import Journal
from reprise.panel.collection.terms import Terms
from reprise.panel.record import require_record
from reprise.panel.study import Study


def preflight_study(study: Study, terms: Terms) -> None:
    from reprise.panel.validation import preflight_faults  # Great Expectations is slow to import

    _require_models(study)
    calls = prompts.preflight_calls(study)
    preflight.run(study.folder.root, calls, partial(preflight_faults, study), terms)


def collect_study(study: Study, terms: Terms, *, give_up: bool = False) -> Path:
    """Collect what is left and seal it. Returns the file by which DVC pins the bundles."""
    _require_models(study)
    folder, pin = study.folder.record / "bundles", study.folder.record / "bundles.dvc"
    journal = Journal(study.name, study.version, require_record(study).lock.digest)
    restorable = journal.replies.exists() and not folder.exists()
    if bundles.is_sealed(study) and pin.exists() and not restorable:
        return pin
    frozen = protocol.frozen(study)
    calls = frozen.calls()
    if bundles.is_sealed(study) and any(journal.state(call.slot) != "done" for call in calls):
        raise RepriseError(f"{study.name} is sealed, but its ledger and {pin.name} are missing.")
    habits = preflight.habits(study.folder.root, prompts.preflight_calls(study))
    bundles.seal(frozen, collect(calls, journal, terms, habits=habits, give_up=give_up))
    _pin(folder)
    return pin


def _require_models(study: Study) -> None:
    if study.replay:
        raise RepriseError(f"{study.name} was collected elsewhere, and can only be replayed.")
    if not study.models:
        raise RepriseError(f"{study.name} calls no model. Its analysts run in `dvc repro panel`.")


def _pin(folder: Path) -> None:
    command = [sys.executable, "-m", "dvc", "add", str(folder)]
    done = subprocess.run(command, cwd=home.lab_root(), capture_output=True, text=True, check=False)
    if done.returncode:
        raise RepriseError(
            f"The replies are sealed, but DVC could not pin them. Run this again once that is "
            f"mended.\n{done.stderr.strip()}"
        )
