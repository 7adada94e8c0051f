"""Does a guess name the work? Scored by fixed rules, with doubt passed on to people.

L2 is the right work and movement with nothing that contradicts them; L1 the right composer, work
or set of works; L0 anything else.
"""

import re
import unicodedata
from typing import Literal, NamedTuple

from reprise.panel.cases import Case

Level = Literal["L0", "L1", "L2"]
LEVELS: tuple[Level, ...] = ("L0", "L1", "L2")

_CATALOGUE = re.compile(
    r"\b(?:(kv|k|bwv|hwv|d|woo) (\d+)(?: ([a-z])\b(?! (?:flat|sharp|major|minor|dur|moll)))?"
    r"|(wq|op|opus) (\d+)(?: (?:no|nr|number))?(?: (\d+))?"
    r"|(hob) ([ivx]+[a-z]?) (\d+))\b"
)
_SAME_CATALOGUE = {"kv": "k", "opus": "op"}
_TONALITY = re.compile(r"\b[a-g](?: flat| sharp)? (?:major|minor)\b")
_NUMBERED = re.compile(r"\b(?:no|nr|number) (\d+)\b")
_GENERIC = {
    "concerto", "flat", "keyboard", "major", "minor", "movement", "number", "opus", "piano",
    "piece", "quartet", "score", "sharp", "sonata", "string", "suite", "symphony", "trio",
}  # fmt: skip
_NUMERALS = (
    ("i", "first"), ("ii", "second"), ("iii", "third"), ("iv", "fourth"), ("v", "fifth"),
    ("vi", "sixth"), ("vii", "seventh"), ("viii", "eighth"), ("ix", "ninth"), ("x", "tenth"),
)  # fmt: skip
_ORDINALS = {word: n for n, words in enumerate(_NUMERALS, 1) for word in (*words, str(n))}


class Guess(NamedTuple):
    composer: str | None
    work: str | None
    movement: str | None


def level_of(guess: Guess, case: Case) -> Level | None:
    """The level, or None where it depends on a person's judgment."""
    composer, work, movement = (normalised(text or "") for text in guess)
    is_composer = _is_composer(composer, _accepted(case, "composer"))
    by_another = is_composer is False and bool(composer)
    is_work = _is_work(work, _accepted(case, "work"), by_another)
    is_movement = _is_movement(movement, _accepted(case, "movement"))
    hedges = "or" in f"{composer} {work} {movement}".split()
    levels = {
        _level(right_composer, right_work, right_movement and not hedges, bool(composer))
        for right_composer in _possible(is_composer)
        for right_work in _possible(is_work)
        for right_movement in _possible(is_movement)
    }
    if "L0" in levels and not by_another and _is_same_set(work, _accepted(case, "work")):
        levels = levels - {"L0"} | {"L1"}
    return levels.pop() if len(levels) == 1 else None


def normalised(text: str) -> str:
    """Lower case, without accents or punctuation, and with numbers set apart from letters."""
    text = text.replace("♭", " flat ").replace("♯", " sharp ")
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", "".join(letters).lower()))


def catalogue_numbers(work: str) -> set[tuple[str, ...]]:
    """In a normalised title: ("k", "545"), ("op", "59", "1") and the like."""
    found = ([part for part in match.groups() if part] for match in _CATALOGUE.finditer(work))
    return {(_SAME_CATALOGUE.get(name, name), *numbers) for name, *numbers in found}


def distinctive_words(title: str) -> set[str]:
    return {word for word in title.split() if len(word) > 3 and word.isalpha()} - _GENERIC


def _level(composer: bool, work: bool, movement: bool, names_a_composer: bool) -> Level:
    if work and movement and (composer or not names_a_composer):
        return "L2"
    return "L1" if composer or work else "L0"


def _possible(answer: bool | None) -> tuple[bool, ...]:
    return (True, False) if answer is None else (answer,)


def _accepted(case: Case, field: str) -> list[str]:
    return [normalised(name) for name in case.names(field)]


def _is_composer(guess: str, accepted: list[str]) -> bool | None:
    if guess in accepted:
        return True
    words = guess.split()
    surname = accepted[0].split()[-1:] if accepted else []
    if not surname or surname[0] not in words:
        return False
    # A namesake has given names of his own. Any other use of the surname may be a hit.
    initials = {word[0] for word in words if word != surname[0]}
    known = {word[0] for name in accepted for word in name.split()}
    is_full_name = words[-1:] == surname and len(words) > 2 and "or" not in words
    return False if is_full_name and not initials & known else None


def _is_work(guess: str, accepted: list[str], by_another: bool) -> bool | None:
    if not guess:
        return False
    if guess in accepted:
        return True
    guessed = catalogue_numbers(guess)
    known = set().union(*map(catalogue_numbers, accepted))
    if guessed and guessed <= known:
        return None if by_another or _contradicts(guess, accepted) else True
    if by_another:  # yet a title such as "Prussian sonatas" may name the family
        shared = distinctive_words(guess) & distinctive_words(" ".join(accepted))
        return None if shared and not guessed else False
    if any(_overlap(one, other) for one in guessed for other in known):
        return None  # several numbers, or an opus without its number
    if all(number[-1].isalpha() for number in guessed):
        return None  # no number, or one from a revised catalogue, such as K. 205b
    return False if {n[0] for n in guessed} & {n[0] for n in known} else None


def _is_same_set(guess: str, accepted: list[str]) -> bool:
    """As Op. 59 No. 1 is with Op. 59 No. 2."""
    known = {number[:2] for name in accepted for number in catalogue_numbers(name)}
    return any(n[:2] in known for n in catalogue_numbers(guess) if n[0] in ("op", "wq"))


def _overlap(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))


def _contradicts(guess: str, accepted: list[str]) -> bool:
    """Whether it states a key or a number in a series other than the ones accepted."""
    for pattern in (_TONALITY, _NUMBERED):
        known = {found for name in accepted for found in pattern.findall(name)}
        if known and set(pattern.findall(guess)) - known:
            return True
    return False


def _is_movement(guess: str, accepted: list[str]) -> bool | None:
    if guess in accepted or not accepted:  # a work in one movement has none to name
        return True
    if not guess:
        return False
    number, known = _ordinal(guess), {_ordinal(name) for name in accepted} - {None}
    return number in known if number and known else None


def _ordinal(movement: str) -> int | None:
    words = [word for word in movement.split() if word not in ("movement", "mvt", "mov", "the")]
    return _ORDINALS.get(words[0]) if words else None
