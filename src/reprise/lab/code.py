"""Digests of the source that each part of the pipeline runs.

Stages depend on these rather than on `src/`, so one dvc.yaml serves a checkout and an installed
package alike, and an edit reruns only what it can change.
"""

from pathlib import Path

import reprise
from reprise import home
from reprise.errors import RepriseError
from reprise.evidence import digests
from reprise.modeling.settings import Arm

_PACKAGE = Path(reprise.__file__).parent
_PARTS = {
    "corpus": ("scores/**/*.py", "corpus/*.py", "evidence/suites.py", "lab/corpus.py"),
    "training": (
        "modeling/*.py",
        "modeling/carriers/*.py",
        "modeling/hints/*.py",
        "modeling/kernels/*.py",
        "corpus/sequences.py",
    ),
    "comparison": ("stats/paired.py", "lab/compare.py", "lab/seal.py", "lab/params.py"),
    "generation": ("modeling/uses/*.py", "lab/uses*.py", "render/*.py", "corpus/*.py"),
    "panel": ("panel/**/*", "scores/**/*.py", "stats/*.py", "evidence/*.py", "lab/panel*.py"),
    "context": ("modeling/context/*.py", "corpus/*.py", "stats/paired.py", "lab/context.py"),
    "report": ("report/**/*", "lab/report.py", "lab/presentation.py"),
}


def digest(part: str) -> str:
    paths = {path for pattern in _PARTS[part] for path in _PACKAGE.glob(pattern)}
    sources = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return digests.of_json(
        {path.relative_to(_PACKAGE).as_posix(): digests.of_file(path) for path in sources}
    )


def own_digest(arm: Arm) -> str:
    """Of the user's file that defines an arm, if one does."""
    if not arm.file:
        return ""
    if not (path := home.lab_root() / arm.file).is_file():
        raise RepriseError(f"An arm in params.yaml names {arm.file}, but there is no such file.")
    return digests.of_file(path)
