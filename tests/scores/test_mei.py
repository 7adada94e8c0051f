import pytest

from reprise.errors import RepriseError
from reprise.scores.score import Direction, Mark
from tests.scores.build import notes, score_of
from tests.scores.oracles import heard


def mei(section, staff=""):
    head = f'<scoreDef meter.count="2" meter.unit="4"><staffDef n="1" {staff}/></scoreDef>'
    return f"<mei><music><score>{head}<section>{section}</section></score></music></mei>"


def measure(*layers, after="", attributes=""):
    inner = "".join(f"<layer>{layer}</layer>" for layer in layers)
    return f'<measure {attributes}><staff n="1">{inner}</staff>{after}</measure>'


def note(name, more='dur="4"'):
    return f'<note pname="{name}" oct="4" {more}/>'


TIED = note("c", 'tie="i"')
SHARP = note("f", 'dur="4" accid="s" xml:id="a"')


MUSIC = [
    (measure(SHARP + note("f")) + measure(note("f")), "0 66 1, 1 66 1, 2 65 1"),
    (measure('<space dur="4"/>' + note("f"), SHARP), "0 66 1, 1 66 1"),
    (
        measure(SHARP, after='<tie startid="#a" endid="#b"/>')
        + measure(note("f", 'dur="4" xml:id="b"') + note("f")),
        "0 66 2, 2 65 1",
    ),
    (
        measure(f'<chord dur="4" dots="1">{TIED}{note("e", "")}</chord>')
        + measure(note("c", 'dur="8" tie="t"')),
        "0 60 2, 0 64 3/2",
    ),
    (
        measure(f'<tuplet num="3" numbase="2"><beam>{note("c") * 3}</beam></tuplet>'),
        "0 60 2/3, 2/3 60 2/3, 4/3 60 2/3",
    ),
    (
        measure(
            SHARP + note("g", 'dur="2" xml:id="b"') + note("a"),
            after='<tupletSpan num="3" numbase="2" startid="#a" endid="#b"/>',
        ),
        "0 66 2/3, 2/3 67 4/3, 2 69 1",
    ),
    (measure(note("d", 'grace="acc"') + note("c")), "0 60 1"),
    (measure("<mRest/>") + measure('<multiRest num="2"/>') + measure(note("c")), "6 60 1"),
    (measure(f"<app><rdg>{note('c')}</rdg><lem>{note('d')}</lem></app>"), "0 62 1"),
    (measure(note("f")) + '<scoreDef keysig="1s"/>' + measure(note("f")), "0 65 1, 1 66 1"),
]


@pytest.mark.parametrize(("section", "expected"), MUSIC)
def test_music(section, expected):
    assert heard(score_of(".mei", mei(section))) == notes(expected)


def test_a_transposing_staff_gives_its_sounding_pitch_and_key():
    staff = 'key.sig="2s" trans.semi="-2" trans.diat="-1"'
    score = score_of(".mei", mei(measure(note("f")), staff))
    assert (heard(score), score.bars["key"].tolist()) == (notes("0 64 1"), [0])


def test_endings_marks_and_dynamics():
    after = '<trill startid="#a"/><dynam staff="1" tstamp="2">p</dynam>'
    first = measure(SHARP + note("g"), after=after, attributes='n="9" right="rptend"')
    score = score_of(".mei", mei(f'<ending n="1">{first}</ending>'))
    assert score.bars[["number", "volta", "repeat_end"]].tolist() == [(9, 1, True)]
    assert score.notes["marks"].tolist() == [Mark.TRILL, 0]
    assert score.directions == (Direction(1, "dynamic", "p", 1, 0),)


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ("", "with measures"),
        (measure("<mRpt/>"), "write its notes out"),
        (measure(note("c", "")), "duration"),
        (measure(note("c", 'dur="4" accid="1qs"')), "microtone"),
    ],
)
def test_damage_is_named(section, cause):
    with pytest.raises(RepriseError, match=cause):
        score_of(".mei", mei(section))
