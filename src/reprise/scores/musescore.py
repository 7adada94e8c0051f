"""The rests of a DCML score, which no table has, from its MuseScore 3 or 4 file."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from reprise.errors import RepriseError
from reprise.scores import limits
from reprise.scores.draft import VALUES, Draft, Note, Time, dotted
from reprise.scores.markup import integer, number, ordinal, xml_root

_GRACES = ("acciaccatura", "appoggiatura", "grace")
_METADATA = {
    "workTitle": "title",
    "workNumber": "work_number",
    "movementTitle": "movement",
    "movementNumber": "movement_number",
    "composer": "composer",
}


def add_rests(draft: Draft, data: bytes) -> None:
    """Also the title and composer."""
    root = xml_root(data)
    for tag in root.iterfind("Score/metaTag"):
        if tag.text and tag.get("name") in _METADATA:
            draft.metadata[_METADATA[tag.attrib["name"]]] = tag.text
    for staff in root.iterfind("Score/Staff"):
        measures = staff.findall("Measure")
        if len(measures) != len(draft.bars):
            raise RepriseError(f"it has {len(measures)} measures, and the tables {len(draft.bars)}")
        for index, measure in enumerate(measures):
            voices = measure.findall("voice")
            limits.check(len(voices), limits.STAVES, "voices")
            for count, voice in enumerate(voices, 1):
                rest = Note(index, 0, 0, staff=ordinal(staff.get("id"), "a staff"), voice=count)
                _walk(draft, voice, rest)


def _walk(draft: Draft, voice: Element, rest: Note) -> None:
    cursor: Time = 0
    ratios: list[Time] = [1]  # of the open tuplets, multiplied up
    for element in voice:
        if element.tag == "location":
            cursor += draft.time(4 * number(element.findtext("fractions", "0"), "a location"))
        elif element.tag == "Tuplet":
            normal = integer(element.findtext("normalNotes"), "a tuplet")
            actual = integer(element.findtext("actualNotes"), "a tuplet")
            ratios.append(ratios[-1] * Fraction(normal, max(actual, 1)))
            limits.check(len(ratios), limits.NESTING, "levels of tuplets")
        elif element.tag == "endTuplet" and len(ratios) > 1:
            ratios.pop()
        elif element.findtext("durationType") == "measure":
            draft.bar_rests.append((rest.bar, rest.staff, rest.voice))
            cursor += draft.bars[rest.bar].length
        elif element.tag in ("Rest", "Chord") and not _is_grace(element):
            duration = draft.time(_value(element) * ratios[-1])
            if element.tag == "Rest":
                draft.add(rest._replace(offset=cursor, duration=duration))
            cursor += duration


def _is_grace(chord: Element) -> bool:
    return any(child.tag.startswith(_GRACES) for child in chord)


def _value(element: Element) -> Time:
    name = element.findtext("durationType", "")
    if name not in VALUES:
        raise RepriseError(f"{name[:20]!r} is not a note value")
    if (whole_notes := element.findtext("duration")) is not None:  # as in a two-note tremolo
        return 4 * number(whole_notes, "a duration")
    return dotted(VALUES[name], integer(element.findtext("dots", "0"), "<dots>"))
