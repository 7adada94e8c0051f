"""A study's sheets for doubtful guesses."""

from pathlib import Path

from reprise.panel.adjudication import Adjudication, adjudicate, write_sheets
from reprise.panel.analysis import judge_all, valid
from reprise.panel.gather import gather
from reprise.panel.study import Study


def start_sheets(study: Study) -> tuple[Adjudication, list[Path]]:
    collected = gather(study).collected
    guesses = valid(judge_all(study, collected, ["identification"]), "identification")
    adjudication = adjudicate(collected, guesses)
    return adjudication, write_sheets(study, adjudication)
