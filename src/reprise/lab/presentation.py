"""The metrics on disk, as a figure and as what `./run` prints at its end."""

from reprise.errors import RepriseError
from reprise.evidence import files
from reprise.lab import panel_inputs
from reprise.lab.layout import Layout
from reprise.report.arms_table import arms_table

_NEXT = """\
Figures are in reports/. Try next:
  ./run dvc exp run -S corpus.source=path/to/scores -S 'arms=[A,D]'   your own music
  ./run dvc metrics diff                                              what that changed
  ./run dvc exp run -S panel.study=pilot panel                        replay the LLM pilot
  ./run reprise unseal                                                open the test, once"""


def table(lab: Layout, split: str) -> str:
    if not lab.comparison.exists():
        raise RepriseError("There are no results yet. Run `dvc repro` first.")
    return arms_table(files.read_json(lab.arms), files.read_json(lab.comparison), split)


def summary(lab: Layout) -> str:
    validation = table(lab, "validation")
    sealed = files.read_json(lab.comparison)["test"] == "sealed"
    test = "The test is sealed." if sealed else table(lab, "test")
    return "\n\n".join(["\n" + validation, test, panel_inputs.summary(), _NEXT])


def draw_arms(lab: Layout) -> None:
    import pandas as pd

    from reprise.report.arms_figure import arms_figure

    arms, comparison = files.read_json(lab.arms), files.read_json(lab.comparison)
    figure = arms_figure(arms, comparison, pd.read_csv(lab.curves, keep_default_na=False))
    with files.replacing(lab.figures / "arms.png") as draft:
        figure.savefig(draft, format="png", dpi=150)
