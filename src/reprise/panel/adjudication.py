"""Levels for the guesses: by rule where that is certain, else by two people who work apart.

Their sheets are masked: an item shows a guess and the key, but no system, run or confidence.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from reprise.errors import RepriseError
from reprise.evidence import digests
from reprise.panel.cases import Case
from reprise.panel.identity import LEVELS, Guess, Level, level_of
from reprise.panel.protocol import Collected
from reprise.panel.schedule import Slot
from reprise.panel.sheets import read_sheet, write_sheet
from reprise.panel.study import Study

ADJUDICATORS = ("first", "second")
RECONCILED = "reconciled"
_SPELLINGS = {
    spelling: level for level in LEVELS for spelling in (level, level[1], f"{level[1]}.0")
}


class Item(NamedTuple):
    id: str
    slot: Slot
    case: Case
    guess: Guess


class Adjudication(NamedTuple):
    levels: dict[Slot, Level]
    doubtful: list[Item]
    disputed: list[Item]  # the adjudicators differ, whether or not it was reconciled since

    @property
    def pending(self) -> list[Item]:
        return [item for item in self.doubtful if item.slot not in self.levels]


def adjudicate(collected: Collected, replies: Mapping[Slot, Any]) -> Adjudication:
    study = collected.protocol.study
    levels, doubtful, disputed = {}, [], []
    for item in packet(collected, replies):
        level = level_of(item.guess, item.case)
        # A lookup names a piece exactly or not at all, so there is nothing to interpret.
        if level or item.slot.system not in study.models:
            levels[item.slot] = level or "L0"
        else:
            doubtful.append(item)
    first, second, final = (_read(study, name, doubtful) for name in (*ADJUDICATORS, RECONCILED))
    for item in doubtful:
        if item.id in first and item.id in second:
            agree = first[item.id] == second[item.id]
            disputed += [] if agree else [item]
            if level := first[item.id] if agree else final.get(item.id):
                levels[item.slot] = level
    return Adjudication(levels, doubtful, disputed)


def packet(collected: Collected, replies: Mapping[Slot, Any]) -> list[Item]:
    """The guesses, in an order that says nothing about who made them."""
    cases = {case.id: case for case in collected.protocol.cases}
    order = sorted(replies, key=lambda slot: digests.of_bytes((collected.lock + slot.key).encode()))
    return [
        Item(
            f"J-{number:04}",
            slot,
            cases[slot.case],
            Guess(*(replies[slot]["identification"][field] for field in Guess._fields)),
        )
        for number, slot in enumerate(order, start=1)
    ]


def write_sheets(study: Study, adjudication: Adjudication) -> list[Path]:
    """Start the sheets that are due, and return those. A sheet that exists is never touched."""
    due = dict.fromkeys(ADJUDICATORS, adjudication.doubtful)
    answered = [_read(study, name, adjudication.doubtful) for name in ADJUDICATORS]
    if all(len(sheet) == len(adjudication.doubtful) for sheet in answered):
        due[RECONCILED] = adjudication.disputed
    written = []
    for name, items in due.items():
        if items and not _files(study, name):
            shown = dict(zip(ADJUDICATORS, answered, strict=True)) if name == RECONCILED else {}
            path = folder(study) / f"{name}.csv"
            write_sheet(path, pd.DataFrame([_row(item, shown) for item in items]))
            written.append(path)
    return written


def folder(study: Study) -> Path:
    return study.folder.find(f"versions/{study.version}/adjudication")


def _row(item: Item, verdicts: Mapping[str, Mapping[str, Level]]) -> dict[str, str]:
    return {
        "item": item.id,
        "case": item.case.id,
        **{f"guessed_{field}": text or "" for field, text in item.guess._asdict().items()},
        **{f"true_{field}": " | ".join(item.case.names(field)) for field in Guess._fields},
        **{name: levels[item.id] for name, levels in verdicts.items()},
        "level": "",
        "reason": "",
    }


def _files(study: Study, name: str) -> list[Path]:
    """A sheet may come back in another format, beside the blank one that went out."""
    return [
        path
        for path in sorted(folder(study).glob("*"))
        if path.stem.lower() == name and path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx")
    ]


def _read(study: Study, name: str, doubtful: Sequence[Item]) -> dict[str, Level]:
    cases = {item.id: item.case.id for item in doubtful}
    levels: dict[str, Level] = {}
    for path in _files(study, name):
        for line, row in read_sheet(path, columns=("item", "level")).iterrows():
            item, typed = row["item"].upper(), row["level"].upper().replace(" ", "")
            if not typed:
                continue
            where = f"{path}, line {line}"
            if item not in cases or (row.get("case") or cases[item]).upper() != cases[item]:
                raise RepriseError(f"{where}: '{row['item']}' is not an item of this packet.")
            if typed not in _SPELLINGS:
                raise RepriseError(f"{where}: '{row['level']}' is not a level. Use L0, L1 or L2.")
            if levels.setdefault(item, _SPELLINGS[typed]) != _SPELLINGS[typed]:
                raise RepriseError(f"{where}: {item} was already given the level {levels[item]}.")
    return levels
