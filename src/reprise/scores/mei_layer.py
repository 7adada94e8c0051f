"""The layers of one MEI staff in one measure: their times, and their pitches as printed."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from xml.etree.ElementTree import Element

from reprise.errors import RepriseError
from reprise.scores import limits, pitch
from reprise.scores.draft import VALUES, Draft, Note, Time, dotted
from reprise.scores.markup import integer, ordinal
from reprise.scores.score import Grace, Mark, Tie

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_ACCIDENTALS = {"n": 0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "ns": 1, "nf": -1}
_ACCIDENTALS |= {"xs": 3, "sx": 3, "ts": 3, "tf": -3}
_TIES = {"i": Tie.START, "m": Tie.START | Tie.STOP, "t": Tie.STOP}
_GRACES = {None: Grace.NONE, "unacc": Grace.ACCIACCATURA, "acc": Grace.APPOGGIATURA}
_ARTICULATIONS = {
    "acc": Mark.ACCENT,
    "marc": Mark.MARCATO,
    "spicc": Mark.SPICCATO,
    "stacc": Mark.STACCATO,
    "stacciss": Mark.STACCATISSIMO,
    "ten": Mark.TENUTO,
}
_READINGS = ("lem", "corr", "reg", "expan", "add")  # preferred to their alternatives
_EDITORIAL = (*_READINGS, "rdg", "sic", "orig", "abbr", "supplied", "unclear", "damage", "restore")
_SHORTHAND = ("mRpt", "mRpt2", "multiRpt", "beatRpt", "halfmRpt", "ossia", "tabGrp")


@dataclass(slots=True)
class Staff:
    key: int  # as written
    shift: pitch.Interval = pitch.UNISON


def children(parent: Element) -> Iterator[Element]:
    """Seen through editorial markup. Of alternatives, the editor's choice or else the first."""
    for child in parent:
        if child.tag in _SHORTHAND or (child.get("copyof") and not len(child)):
            raise RepriseError(f"<{child.tag[:20]}> is a shorthand or copy; write its notes out")
        if child.tag in ("app", "choice", "subst"):
            for reading in sorted(child, key=lambda reading: reading.tag not in _READINGS)[:1]:
                yield from children(reading)
        elif child.tag in _EDITORIAL:
            yield from children(child)
        elif child.tag != "del":
            yield child


def key_of(element: Element) -> int | None:
    """The key signature that a definition or a <keySig> sets, if any."""
    signs = [element.get(name) for name in ("keysig", "key.sig", "sig")]
    for text in filter(None, signs + [sign.get("sig") for sign in element.findall("keySig")]):
        if not (match := re.fullmatch(r"(\d{1,2})([sf]?)", text)):
            raise RepriseError(
                f"the key signature {text[:20]!r} is not a number of sharps or flats"
            )
        return int(match[1]) * (-1 if match[2] == "f" else 1)
    if element.find("keyAccid") is not None or element.find("keySig/keyAccid") is not None:
        raise RepriseError("a key signature is not a number of sharps or flats")
    return None


class Layers:
    def __init__(self, draft: Draft, root: Element) -> None:
        self.draft = draft
        self.rows: dict[str, list[int]] = {}  # of each note and chord, by id
        self.tied_from = {_target(t, "endid"): _target(t, "startid") for t in root.iter("tie")}
        self.alters: dict[str, int] = {}  # by id
        self.open_ties: dict[tuple[int, str, int], int] = {}  # alterations, by staff and position
        self.spans = {_target(span, "startid"): span for span in root.iter("tupletSpan")}
        if "" in self.spans:
            raise RepriseError("a <tupletSpan> has no startid")
        sounding = root.find(".//note[@oct.ges]") is not None
        if root.find("music//octave") is not None and not sounding:
            raise RepriseError("it has octave lines, but no oct.ges to say how the notes sound")

    def read(self, element: Element, count: int, staff: Staff) -> None:
        self.staff = staff
        self.pending: list[tuple[Note, Element, int]] = []  # with the key signature in force
        layers = [layer for layer in children(element) if layer.tag == "layer"]
        for place, layer in enumerate(layers, 1):
            voice = ordinal(layer.get("n") or str(place), "a layer")
            self.at = Note(len(self.draft.bars) - 1, 0, 0, staff=count, voice=voice)
            self.open_spans: dict[str, Fraction] = {}  # ratios, by the id of their last note
            self._walk(layer, 1, None)
            bar = self.draft.bars[-1]
            bar.length = max(bar.length, self.at.offset)
        # An accidental holds for the rest of the bar in every layer, so pitches go in time order.
        printed: dict[tuple[str, int], int] = {}
        for note, source, key in sorted(self.pending, key=lambda pending: pending[0].offset):
            self._add(note, source, key, printed)

    def rows_of(self, reference: str | None) -> list[int]:
        return self.rows.get((reference or "").lstrip("#"), [])

    def amend(self, reference: str | None, tie: int = 0, marks: int = 0) -> None:
        for row in self.rows_of(reference):
            note = self.draft.notes[row]
            self.draft.notes[row] = note._replace(tie=note.tie | tie, marks=note.marks | marks)

    def _walk(self, parent: Element, ratio: Time, grace: str | None) -> None:
        for element in children(parent):
            match element.tag:
                case "note" | "chord" | "rest" | "space":
                    self._event(element, ratio, element.get("grace", grace))
                case "mRest" | "multiRest":
                    self.draft.bar_rests.append((self.at.bar, self.at.staff, self.at.voice))
                case "tuplet":
                    self._walk(element, ratio * _ratio(element), grace)
                case "fTrem":  # both notes are written with the whole tremolo's value
                    self._walk(element, ratio * Fraction(1, 2), grace)
                case "graceGrp":
                    self._walk(element, ratio, element.get("grace", "unknown"))
                case "keySig":
                    self.staff.key = key_of(element) or 0
                case _:
                    self._walk(element, ratio, grace)

    def _event(self, event: Element, ratio: Time, grace: str | None) -> None:
        notes = [note for note in children(event) if note.tag == "note"] or [event]
        names = [name for element in (event, *notes) if (name := element.get(_ID))]
        for span in (self.spans[name] for name in names if name in self.spans):
            self.open_spans[_target(span, "endid")] = _ratio(span)
            limits.check(len(self.open_spans), limits.NESTING, "levels of tuplets")
        ratio *= math.prod(self.open_spans.values())
        for name in names:
            self.open_spans.pop(name, None)
        timed = event if event.get("dur") else notes[0]
        if event.tag == "space" and not event.get("dur"):
            return
        duration = self.draft.time(_value(timed, grace) * (1 if grace else ratio))
        kind, chord_signs = _GRACES.get(grace, Grace.UNSPECIFIED), _signs(event, (0, 0))
        if event.tag == "rest":
            self.draft.add(self.at._replace(duration=duration))
        for note in notes if event.tag in ("note", "chord") else []:
            own = note.get("dur") and not grace
            length = self.draft.time(_value(note, None, event) * ratio) if own else duration
            note.set("chord", event.get(_ID, ""))
            tie, marks = _signs(note, chord_signs)
            row = self.at._replace(duration=length, grace=kind, tie=tie, marks=marks)
            self.pending.append((row, note, self.staff.key))
        if not grace:
            self.at = self.at._replace(offset=self.at.offset + duration)

    def _add(
        self, note: Note, source: Element, key: int, printed: dict[tuple[str, int], int]
    ) -> None:
        if not source.get("pname") or (source.get("cue") == "true" and not note.grace):
            self.draft.left_out["cue note" if source.get("pname") else "unpitched"] += 1
            return
        letter, octave = source.attrib["pname"].upper(), integer(source.get("oct"), "an octave")
        name = source.get(_ID, "")
        if (shown := _accidental(source, "accid")) is not None:
            printed[letter, octave] = shown
        carried = self.open_ties.get((note.staff, letter, octave)) if note.tie & Tie.STOP else None
        choices = (
            _accidental(source, "accid.ges"),
            shown,
            self.alters.get(self.tied_from.get(name, ""), carried) if name else carried,
            printed.get((letter, octave), pitch.signature(key).get(letter, 0)),
        )
        alter = next(choice for choice in choices if choice is not None)
        if name:
            self.alters[name] = alter
        if note.tie & Tie.START:
            self.open_ties[note.staff, letter, octave] = alter
        sounding_octave = integer(source.get("oct.ges", str(octave)), "an octave")
        number, fifths = pitch.spelled(letter, alter, sounding_octave, self.staff.shift)
        row = len(self.draft.notes)
        self.draft.add(note._replace(pitch=number, fifths=fifths))
        for reference in filter(None, {name, source.get("chord")}):
            self.rows.setdefault(reference, []).extend(range(row, len(self.draft.notes)))


def _target(element: Element, attribute: str) -> str:
    return element.get(attribute, "").lstrip("#")


def _ratio(tuplet: Element) -> Fraction:
    count = integer(tuplet.get("num", "3"), "a tuplet")
    usual = 3 if count in (2, 4) else 2 ** (abs(count).bit_length() - 1)
    span = integer(tuplet.get("numbase", str(usual)), "a tuplet")
    if count < 1 or span < 1:
        raise RepriseError(f"{count}:{span} is no tuplet")
    return Fraction(span, count)


def _value(element: Element, grace: str | None, chord: Element | None = None) -> Time:
    """In quarter notes."""
    name = element.get("dur", "8" if grace else "")
    value = VALUES.get(name) or Fraction(4, integer(name, "a duration (dur)") or -1)
    if value < 0:
        raise RepriseError(f"{name} is no duration")
    dots = element.get("dots") or (element if chord is None else chord).get("dots")
    return dotted(value, integer(dots, "dots") if dots else len(element.findall("dot")))


def _accidental(note: Element, attribute: str) -> int | None:
    for element in (note, *children(note)):
        if text := element.get(attribute):
            if text not in _ACCIDENTALS:
                raise RepriseError(f"the accidental {text[:20]!r} is a microtone, or unknown")
            return _ACCIDENTALS[text]
    return None


def _signs(event: Element, inherited: tuple[int, int]) -> tuple[int, int]:
    """The tie and marks of a chord or note."""
    tie, marks = inherited
    for element in (event, *event.findall("artic")):
        for sign in element.get("tie", "").split():
            tie |= _TIES.get(sign, 0)
        for sign in element.get("artic", "").split():
            marks |= _ARTICULATIONS.get(sign, 0)
        marks |= Mark.FERMATA if element.get("fermata") else 0
    return tie, marks
