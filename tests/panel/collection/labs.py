"""A lab with the repository's own pipeline, driven as a user drives it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.panel.collection.making import git
from tests.panel.studies import REPOSITORY

_PIPELINE = (
    "run",
    "dvc.yaml",
    "params.yaml",
    ".gitignore",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)


def install_pipeline(lab):
    (lab / ".dvc").mkdir()
    for name in _PIPELINE:
        shutil.copy(REPOSITORY / name, lab / name)
    parameters = (lab / "params.yaml").read_text()
    (lab / "params.yaml").write_text(parameters.replace("study: quartets", "study: dances"))
    (lab / "src").symlink_to(REPOSITORY / "src")
    (lab / ".venv").symlink_to(sys.prefix)


def commit(message):
    git("add", "-A")
    git("commit", "-m", message)


def start(*command):
    """`./run COMMAND` in the working folder, with output and errors together."""
    environment = os.environ | {"DVC_SITE_CACHE_DIR": str(Path.cwd().parent / "dvc site")}
    return subprocess.Popen(
        ["sh", "run", *map(str, command)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
    )


def finish(process, succeeds=True):
    output, _ = process.communicate(timeout=600)
    assert (process.returncode == 0) == succeeds, output
    assert "Traceback" not in output, output
    return output


def run(*command, succeeds=True):
    return finish(start(*command), succeeds)
