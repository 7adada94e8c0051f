"""No prompt may hold the name, an alias or a catalogue number of any work in the study."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from great_expectations import expectations as gxe

from reprise.errors import FirewallError
from reprise.evidence import suites
from reprise.panel.cases import Case
from reprise.panel.identity import catalogue_numbers, distinctive_words, normalised


def enforce_anonymity(prompts: Mapping[str, str], cases: Sequence[Case]) -> dict[str, Any]:
    """Stop if a prompt names a work. The message says which prompt, and never the name."""
    if nameless := [case.id for case in cases if not (case.composer and case.work)]:
        raise FirewallError(
            f"The name firewall needs the `composer` and `work` of {', '.join(nameless)}."
        )
    composers = {pattern for case in cases for pattern in _composer_patterns(case)}
    works = {pattern for case in cases for pattern in _title_patterns(case)}
    numbers = {number for case in cases for number in _numbers(case)}
    texts = [normalised(prompt) for prompt in prompts.values()]
    frame = pd.DataFrame(
        {"text": texts, "numbers": [len(catalogue_numbers(text) & numbers) for text in texts]},
        index=list(prompts),
    )
    rules = {
        "a prompt is not empty": gxe.ExpectColumnValueLengthsToBeBetween(
            column="text", min_value=1
        ),
        "a prompt names no composer": _without(composers),
        "a prompt holds no catalogue number": gxe.ExpectColumnValuesToBeBetween(
            column="numbers", max_value=0
        ),
    }
    if works:
        rules["a prompt holds no title or alias"] = _without(works)
    return suites.enforce("names", frame, rules)


def _composer_patterns(case: Case) -> Iterator[str]:
    """Each part of the name by itself, and a long one with any ending, as in "Mozartian"."""
    for name in map(normalised, case.names("composer")):
        if not name:
            raise FirewallError(f"A name of the composer of {case.id} has no letters.")
        yield _as_words(name)
        surname = [word for word in name.split() if word.isalpha() and len(word) > 2][-1:]
        for word in distinctive_words(name).union(surname):
            yield rf"\b{word}" if len(word) > 4 else _as_words(word)


def _title_patterns(case: Case) -> Iterator[str]:
    """Whole titles and nicknames. A bare "Sonata" or "1" names nothing, and prompts need both."""
    for name in case.names("work"):
        nicknames = re.findall(r"[\"“„«]([^\"“”»]+)[\"“”»]", name)
        for title in map(normalised, (name, *nicknames)):
            if distinctive_words(title) or len(title.split()) > 2:
                yield _as_words(title)


def _numbers(case: Case) -> Iterator[tuple[str, ...]]:
    for name in (*case.names("work"), *case.names("composer"), *case.names("movement")):
        for number in catalogue_numbers(normalised(name)):
            is_like_a_pitch = number[0] == "d" and len(number[1]) == 1
            if not is_like_a_pitch:
                yield from (number, number[:2])


def _as_words(phrase: str) -> str:
    return rf"\b{phrase}\b"


def _without(patterns: set[str]) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToNotMatchRegex(column="text", regex="|".join(sorted(patterns)))
