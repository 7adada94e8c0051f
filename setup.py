"""Packs the pipeline's files into the wheel for `reprise init`. The rest is in pyproject.toml."""

import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

INIT = runpy.run_path("src/reprise/lab/init.py")
PIPELINE = INIT["pipeline_files"](Path())


class BuildWithPipeline(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        for name in PIPELINE:
            target = Path(self.build_lib, "reprise", INIT["PACKAGED"], name)
            self.mkpath(str(target.parent))
            self.copy_file(str(name), str(target))

    def get_source_files(self) -> list[str]:
        """What a source distribution must hold, for a wheel to be built from it."""
        return [*super().get_source_files(), *map(str, PIPELINE)]


setup(cmdclass={"build_py": BuildWithPipeline})
