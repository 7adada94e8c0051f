"""MusicXML, plain or compressed: the document, and the bars that its parts share."""

import io
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from reprise.errors import RepriseError
from reprise.scores import archives, limits
from reprise.scores.draft import Bar, Draft, Time
from reprise.scores.markup import leading_integer, xml_root
from reprise.scores.musicxml_part import Measure, Part
from reprise.scores.score import Score

_CONTAINER = "META-INF/container.xml"
_METADATA = {
    "title": "work/work-title",
    "work_number": "work/work-number",
    "movement": "movement-title",
    "movement_number": "movement-number",
    "composer": "identification/creator[@type='composer']",
}


def read(data: bytes) -> Score:
    root = xml_root(_unzipped(data) if data.startswith(b"PK") else data)
    draft = Draft(metadata=_metadata(root))
    parts: list[Part] = []
    for element in _parts(root):
        part = Part(draft, staves_above=parts[-1].last_staff if parts else 0)
        part.read(element)
        parts.append(part)
    # A transposing part, a horn's above all, often goes without the key signature.
    parts.sort(key=lambda part: part.transposes)
    for index in range(max((len(part.measures) for part in parts), default=0)):
        _add_bar(draft, [part.measures[index] for part in parts if index < len(part.measures)])
    return draft.finish()


def _unzipped(data: bytes) -> bytes:
    with archives.open_zip(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if _CONTAINER in names:
            container = xml_root(archives.unzip(archive, _CONTAINER))
            names = [file.get("full-path", "") for file in container.iterfind(".//{*}rootfile")][:1]
        else:
            names = [name for name in names if name.lower().endswith((".xml", ".musicxml"))]
        if len(names) != 1:
            raise RepriseError(f"it is a zip file whose {_CONTAINER} names no score")
        return archives.unzip(archive, names[0])


def _metadata(root: Element) -> dict[str, str]:
    found = {name: root.findtext(path, "").strip() for name, path in _METADATA.items()}
    return {name: text for name, text in found.items() if text}


def _parts(root: Element) -> list[Element]:
    if root.tag == "score-partwise":
        parts = root.findall("part")
    elif root.tag == "score-timewise":
        by_id: dict[str | None, Element] = defaultdict(lambda: Element("part"))
        for measure in root.iterfind("measure"):
            for part in measure.iterfind("part"):
                SubElement(by_id[part.get("id")], "measure", measure.attrib).extend(part)
        parts = list(by_id.values())
    else:
        raise RepriseError(f"it is XML, but not a MusicXML score: its root is <{root.tag[:60]}>")
    limits.check(len(parts), limits.STAVES, "parts")
    return parts


def _add_bar(draft: Draft, measures: list[Measure]) -> None:
    """One bar from each part's view of it."""
    first = measures[0].bar
    previous = draft.bars[-1].number if draft.bars else 0
    number = leading_integer(measures[0].label, previous + (not measures[0].implicit))
    draft.add_bar(
        Bar(
            number,
            first.metre,
            first.key,
            _length(measures, draft.full_length(first.metre)),
            any(measure.bar.repeat_start for measure in measures),
            any(measure.bar.repeat_end for measure in measures),
            any(measure.bar.double_bar for measure in measures),
            max(measure.bar.volta for measure in measures),
        )
    )


def _length(measures: list[Measure], full: Time) -> Time:
    """Long enough for every note. Rests and spacers may pad it, but only up to the metre."""
    sounding = max(measure.notes_end for measure in measures)
    lengths = {measure.bar.length for measure in measures if measure.bar.length}
    if not lengths:
        return max(measure.rest_length for measure in measures)
    return full if full in lengths and sounding <= full else max(lengths)
