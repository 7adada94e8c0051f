"""One part of a MusicXML score: a cursor that walks through its measures."""

import math
from dataclasses import dataclass
from fractions import Fraction
from xml.etree.ElementTree import Element

from reprise.errors import RepriseError
from reprise.scores import limits, pitch
from reprise.scores.draft import QUARTER, VALUES, Bar, Draft, Note, Time, dotted
from reprise.scores.expression import direction_of
from reprise.scores.markup import integer, leading_integer, number, ordinal, within
from reprise.scores.score import Direction, Grace, Mark, Tie

_WHOLE = 4 * QUARTER  # a whole rest fills a shorter bar too
_TIES = {"start": Tie.START, "stop": Tie.STOP, "continue": Tie.START | Tie.STOP}
_GRACES = {"yes": Grace.ACCIACCATURA, "no": Grace.APPOGGIATURA}
_MARKS = {name.lower().replace("_", "-"): mark for name, mark in Mark.__members__.items()} | {
    "strong-accent": Mark.MARCATO,
    "detached-legato": Mark.PORTATO,
    "trill-mark": Mark.TRILL,
    "delayed-turn": Mark.TURN,
    "delayed-inverted-turn": Mark.INVERTED_TURN,
}


@dataclass(slots=True)
class Measure:
    """A bar as one part has it."""

    label: str | None
    implicit: bool
    bar: Bar  # its length leaves out whole-bar rests, which fit any bar
    notes_end: Time = 0
    rest_length: Time = 0  # of a whole-bar rest


class Part:
    def __init__(self, draft: Draft, staves_above: int) -> None:
        self.draft = draft
        self.measures: list[Measure] = []
        self.staves_above = staves_above
        self.last_staff = staves_above + 1
        self.transposes = False
        self.divisions: Time = 1
        self.metre = (4, 4)
        self.key = 0
        self.volta = 0
        self.repeat_next = False
        self.shifts = {0: pitch.UNISON}  # by staff; 0 is all of them
        self.wedges: dict[str, str] = {}

    def read(self, part: Element) -> None:
        for element in part.iterfind("measure"):
            limits.check(len(self.measures) + 1, limits.BARS, "bars")
            with within(f"bar {element.get('number', '?')[:20]}"):
                self._measure(element)

    def _measure(self, element: Element) -> None:
        self.index = len(self.measures)
        key = self._sounding_key()
        self.bar = Bar(0, self.metre, key, repeat_start=self.repeat_next, volta=self.volta)
        self.measure = Measure(element.get("number"), element.get("implicit") == "yes", self.bar)
        self.measures.append(self.measure)
        self.repeat_next = False
        # Divisions often round tuplets, so the file's own count is kept beside the exact time.
        self.counted: Time = 0
        self.cursor: Time = 0
        self.exact_at: dict[Time, Time] = {0: 0}
        self.onset: Time = 0  # of the chord at hand
        self.voice = 1
        for child in element:
            match child.tag:
                case "note":
                    self._note(child)
                case "backup":
                    self._jump(-self._duration(child))
                case "forward":
                    self._jump(self._duration(child))
                case "attributes":
                    self._attributes(child)
                case "direction":
                    self._direction(child)
                case "barline":
                    self._barline(child)

    def _duration(self, element: Element) -> Time:
        divisions = number(element.findtext("duration"), "a duration")
        if divisions < 0:
            raise RepriseError("a duration is negative")
        return self.draft.time(divisions, self.divisions)

    def _jump(self, distance: Time) -> None:
        self.counted = max(self.counted + distance, 0)
        self.cursor = self.exact_at.get(self.counted, self.counted)
        self.bar.length = max(self.bar.length, self.cursor if distance > 0 else 0)

    def _note(self, note: Element) -> None:
        grace = note.find("grace")
        in_chord = note.find("chord") is not None
        if not in_chord:
            self.onset = self.cursor
        self.voice = self._voice(note, self.voice if in_chord else 1)
        staff = self._staff(note)
        if grace is not None:
            kind = _GRACES.get(grace.get("slash", ""), Grace.UNSPECIFIED)
            self._pitched(note, self._written_value(note) or QUARTER // 2, staff, kind)
            return
        counted = self._duration(note)
        duration = self._unrounded(note, counted)
        if not in_chord:
            self.counted += counted
            self.cursor += duration
            self.exact_at[self.counted] = self.cursor
        if (rest := note.find("rest")) is not None:
            self._rest(note, rest, duration, staff)
        else:
            self.bar.length = max(self.bar.length, self.cursor)
            self.measure.notes_end = max(self.measure.notes_end, self.cursor)
            self._pitched(note, duration, staff, Grace.NONE)

    def _rest(self, note: Element, rest: Element, duration: Time, staff: int) -> None:
        shown = note.get("print-object") != "no" and note.find("cue") is None
        full = self.draft.full_length(self.metre)
        plain = note.findtext("type", "whole") == "whole" and full <= duration <= max(full, _WHOLE)
        if self.onset == 0 and (rest.get("measure") == "yes" or plain):
            self.measure.rest_length = max(self.measure.rest_length, full if plain else duration)
            if shown:
                self.draft.bar_rests.append((self.index, staff, self.voice))
            return
        self.bar.length = max(self.bar.length, self.cursor)
        if shown:
            row = Note(self.index, self.onset, duration, staff=staff, voice=self.voice)
            self.draft.add(row._replace(marks=self._notations(note, staff)[1]))

    def _pitched(self, note: Element, duration: Time, staff: int, grace: int) -> None:
        written = note.find("pitch")
        if written is None or note.find("cue") is not None:
            self.draft.left_out["unpitched" if written is None else "cue note"] += 1
            return
        alter = number(written.findtext("alter") or "0", "an alteration")
        if not isinstance(alter, int):
            raise RepriseError(f"a note is a microtone ({float(alter):+} semitones)")
        letter = written.findtext("step", "").strip().upper()
        octave = integer(written.findtext("octave"), "an octave")
        shift = self.shifts.get(staff - self.staves_above, self.shifts[0])
        key, fifths = pitch.spelled(letter, alter, octave, shift)
        tie, marks = self._notations(note, staff)
        self.draft.add(
            Note(
                self.index, self.onset, duration, key, fifths, staff, self.voice, tie, grace, marks
            )
        )

    def _notations(self, note: Element, staff: int) -> tuple[int, int]:
        """The tie and the marks."""
        tie = marks = 0
        for element in note.findall("tie"):
            tie |= _TIES.get(element.get("type", ""), 0)
        for notations in note.findall("notations"):
            for element in notations.iter():
                marks |= _MARKS.get(element.tag, 0)
                if element.tag == "tied":
                    tie |= _TIES.get(element.get("type", ""), 0)
                elif element.tag == "dynamics":
                    self._dynamics(element, self.onset, staff, self.voice)
        return tie, marks

    def _written_value(self, note: Element) -> Time:
        value = dotted(VALUES.get(note.findtext("type", "").strip(), 0), len(note.findall("dot")))
        actual = integer(note.findtext("time-modification/actual-notes", "1"), "a tuplet")
        normal = integer(note.findtext("time-modification/normal-notes", "1"), "a tuplet")
        return self.draft.time(value * normal, actual)

    def _unrounded(self, note: Element, counted: Time) -> Time:
        """A tuplet's written value, where the divisions were too coarse to say it."""
        if note.find("time-modification") is None:
            return counted
        value = self._written_value(note)
        error = max(value - counted, counted - value)
        if not value or not 0 < error * self.divisions < QUARTER:
            return counted
        if note.find("pitch") is not None:
            self.draft.repaired["rounded tuplet made exact"] += 1
        return value

    def _staff(self, element: Element) -> int:
        staff = self.staves_above + max(ordinal(element.findtext("staff") or "1", "a staff"), 1)
        if staff > self.last_staff:
            limits.check(staff, limits.STAVES, "staves")
            self.last_staff = staff
        return staff

    def _voice(self, element: Element, default: int) -> int:
        text = element.findtext("voice", "").strip()
        return max(ordinal(text, "a voice"), 1) if text.isdecimal() else default

    def _attributes(self, attributes: Element) -> None:
        if (text := attributes.findtext("divisions")) is not None:
            self.divisions = number(text, "<divisions>")
            if self.divisions <= 0:
                raise RepriseError(f"<divisions> is {text}, but must be positive")
        if (text := attributes.findtext("staves")) is not None:
            self.last_staff = max(self.last_staff, self.staves_above + ordinal(text, "<staves>"))
            limits.check(self.last_staff, limits.STAVES, "staves")
        for transpose in attributes.findall("transpose"):
            self._transpose(transpose)
        if (time := attributes.find("time")) is not None:
            self.metre = _metre(time) or self.metre
        key = attributes.find("key")
        if key is not None and key.get("number", "1") == "1":
            self.key = integer(key.findtext("fifths", "0"), "a key signature")
        if self.bar.length == self.measure.rest_length == 0:  # later, it tells on the next bar
            self.bar.metre, self.bar.key = self.metre, self._sounding_key()

    def _sounding_key(self) -> int:
        return self.key + self.shifts.get(1, self.shifts[0]).fifths

    def _transpose(self, transpose: Element) -> None:
        octaves = integer(transpose.findtext("octave-change", "0"), "a transposition")
        semitones = integer(transpose.findtext("chromatic", "0"), "a transposition")
        letters = transpose.findtext("diatonic")
        shift = pitch.interval(semitones, integer(letters, "a transposition") if letters else None)
        staff = leading_integer(transpose.get("number"), 0)
        if not staff:
            self.shifts.clear()
        self.shifts[staff] = shift._replace(semitones=semitones + 12 * octaves)
        self.transposes |= shift.fifths != 0

    def _direction(self, direction: Element) -> None:
        staff, voice = self._staff(direction), self._voice(direction, 0)
        nudge = number(direction.findtext("offset") or "0", "an offset")
        offset = max(self.cursor + self.draft.time(round(nudge), self.divisions), 0)
        for element in direction.iterfind("direction-type/*"):
            if element.tag == "dynamics":
                self._dynamics(element, offset, staff, voice)
            elif element.tag == "words":
                self._place(direction_of(element.text or "", staff, voice), offset)
            elif element.tag == "wedge" and (value := self._wedge(element)):
                self._place(Direction(0, "hairpin", value, staff, voice), offset)

    def _dynamics(self, dynamics: Element, offset: Time, staff: int, voice: int) -> None:
        for sign in dynamics:
            self._place(direction_of((sign.text or "").strip() or sign.tag, staff, voice), offset)

    def _wedge(self, wedge: Element) -> str | None:
        kind, name = wedge.get("type"), wedge.get("number", "1")
        if kind in ("crescendo", "diminuendo"):
            self.wedges[name] = kind
            return f"{kind}_start"
        return f"{self.wedges.pop(name)}_stop" if kind == "stop" and name in self.wedges else None

    def _place(self, direction: Direction | None, offset: Time) -> None:
        self.draft.place(direction, self.index, offset)

    def _barline(self, barline: Element) -> None:
        on_right = barline.get("location", "right") == "right"
        repeats = {repeat.get("direction") for repeat in barline.findall("repeat")}
        self.bar.repeat_end |= "backward" in repeats
        if "forward" in repeats and on_right and self.cursor:
            self.repeat_next = True
        elif "forward" in repeats:
            self.bar.repeat_start = True
        self.bar.double_bar |= on_right and barline.findtext("bar-style") == "light-light"
        for ending in barline.findall("ending"):
            if ending.get("type") == "start":
                self.volta = self.bar.volta = leading_integer(ending.get("number"), 1)
            else:
                self.volta = 0


def _metre(time: Element) -> tuple[int, int] | None:
    """3+2/8 is 5/8, and 3/8 + 2/4 is 7/8. None is free time."""
    counts = [
        sum(number(term, "a time signature") for term in (beats.text or "").split("+"))
        for beats in time.findall("beats")[:16]
    ]
    units = [integer(unit.text, "a time signature") for unit in time.findall("beat-type")[:16]]
    if not counts or len(counts) != len(units) or min(units) <= 0:
        return None
    whole_notes = sum(map(Fraction, counts, units), Fraction())
    unit = math.lcm(*units, whole_notes.denominator)
    return int(whole_notes * unit), unit
