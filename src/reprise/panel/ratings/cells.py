"""From the text of cells, indexed by line number, to ratings and labels."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from reprise.errors import RepriseError
from reprise.evidence.declarations import unknown
from reprise.panel.ratings.options import Options
from reprise.stats.levels import Level

_NULLS = {"na", "nan", "null", "#n/a", "<na>"}  # as programs write them
MARKS = _NULLS | {
    "n/a",
    "n.a.",
    "none",
    "missing",
    "-",
    "--",
    "–",
    "—",
    ".",
    "?",
    "*",
}
_MISSING_CODES = (-9999, -999, -99, 99, 999, 9999)


def ratings_of(cells: pd.Series, level: Level, options: Options) -> np.ndarray:
    """A number for each cell, and NaN for a missing rating."""
    texts = cells[cells.ne("")].drop_duplicates()  # each once, under its first line
    marks = pd.Series(list(_NULLS if options.missing is None else options.missing), dtype=str)
    marked = texts.str.lower().isin(marks.str.lower())
    marked |= rough_numbers(texts).isin(_floats(marks).dropna())  # -99 as -99.0
    listed = texts.str.lower().isin([label.lower() for label in options.order])
    texts = texts[listed | ~marked]
    doubtful = texts.str.lower().isin(MARKS if options.missing is None else [])
    if options.order:
        values = _places(texts, options)
    elif level == "nominal" and _floats(texts[~doubtful]).isna().any():
        if (doubtful := doubtful & texts.str.lower().ne("none")).any():
            raise _maybe_missing(texts[doubtful])
        values = pd.factorize(labels_of(texts, options))[0]
    else:
        texts = texts[~doubtful]
        values = _numbers(texts, level, options)
    return cells.map(pd.Series(values, index=texts.to_numpy())).to_numpy(float)


def labels_of(cells: pd.Series, options: Options) -> pd.Series:
    """`C` and `c` may be a slip, or two keys, so only the user can say whether they are one."""
    spell = _loosely if options.spelling == "loose" else _exactly
    spelled = {text: spell(text) for text in cells.unique()}
    seen: dict[str, str] = {}
    for label in spelled.values() if options.spelling is None else ():
        if (twin := seen.setdefault(_loosely(label), label)) != label:
            raise RepriseError(
                f"'{twin}' and '{label}' are nearly the same. Give --spelling loose if they are "
                "one label, or --spelling exact if they are two."
            )
    return cells.map(spelled)


def rough_numbers(texts: Iterable[str]) -> pd.Series:
    """Good enough to tell numbers from words, with NaN for a word."""
    return _floats(pd.Series(texts, dtype=str).str.replace(",", "."))


def _exactly(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def _loosely(text: str) -> str:
    return unicodedata.normalize("NFKC", _exactly(text)).casefold().removesuffix(".")


def _places(texts: pd.Series, options: Options) -> np.ndarray:
    spell = _exactly if options.spelling == "exact" else _loosely
    order = {spell(label): place for place, label in enumerate(options.order)}
    if len(order) < len(options.order):
        raise RepriseError("--order has a label twice.")
    for line, text in texts.items():
        if spell(text) not in order:
            raise RepriseError(f"line {line}: {unknown('label', text, options.order)}")
    return texts.map(spell).map(order).to_numpy(float)


def _numbers(texts: pd.Series, level: Level, options: Options) -> np.ndarray:
    plain = texts.str.replace("−", "-")
    if options.decimal or plain.str.contains("[, \xa0\u202f']").any():
        decimal = options.decimal or _decimal_mark(texts)
        groups = f"[{',' if decimal == '.' else '.'} \xa0\u202f']"
        grouped = plain.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({groups}\d{{3}})+([{decimal}]\d*)?")
        plain = plain.mask(grouped, plain.str.replace(groups, "", regex=True))
        plain = plain.str.replace(decimal, ".")
    numbers = _floats(plain)
    for line, text in texts[~np.isfinite(numbers)].items():
        order = ", or list the scale's labels with --order" if level == "ordinal" else ""
        raise RepriseError(
            f"line {line}: '{text}' is not a number. Correct it, or name it with --missing{order}."
        )
    coded = numbers.isin(_MISSING_CODES)
    if options.missing is None and coded.any() and numbers[~coded].abs().max() <= 12:
        raise _maybe_missing(texts[coded])
    return numbers.to_numpy(float)


def _decimal_mark(texts: pd.Series) -> str:
    if texts.str.fullmatch(r"[^,]*,(\d{1,2}|\d{4,})|-?0,\d+|.*\..*,\d+").any():
        return ","
    if not texts.str.fullmatch(r".*\.\d+|[^,]*,\d+,.*").any():
        for line, text in texts[texts.str.fullmatch(r"[-+−]?\d+,\d{3}")].items():
            raise RepriseError(
                f"line {line}: the comma in '{text}' may mark decimals or thousands. "
                "Give --decimal , or --decimal ."
            )
    return "."


def _floats(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts, errors="coerce").astype(float)


def _maybe_missing(texts: pd.Series) -> RepriseError:
    return RepriseError(
        f"line {texts.index[0]}: '{texts.iloc[0]}' may be a rating or mark a missing one. "
        f"Give --missing='{texts.iloc[0]}' if it is missing, or --missing='' if it is a rating."
    )
