import io

import pytest

from reprise.errors import RepriseError
from reprise.scores.read import read_score
from reprise.scores.score import REST, Direction, Grace, Mark
from tests.scores.build import CASES, bar_lengths, musicxml, note, notes, score_of, write_zip
from tests.scores.oracles import heard

START, STOP = '<tie type="start"/>', '<tie type="stop"/>'
BACK = "<backup><duration>{}</duration></backup>"


def read(*parts, **options):
    return score_of(".xml", musicxml(*parts, **options))


@pytest.mark.parametrize("silence", [note("", 4), "<forward><duration>4</duration></forward>", ""])
def test_a_silent_part_fits_the_pickup(silence):
    score = read([silence, note("E4", 4)], [note("C4", 1), note("D4", 4)])
    assert (heard(score), bar_lengths(score)) == (notes("0 60 1, 1 62 4, 1 64 4"), [1, 4])


def test_a_part_that_omits_its_closing_rests_shortens_no_bar():
    score = read([note("C4", 4), note("D4", 1), note("E4", 4)], [note("", 4)] * 3)
    assert heard(score) == notes("0 60 4, 4 62 1, 8 64 4")


def test_a_whole_rest_fills_a_bar_of_three():
    score = read([note("", 4, "<type>whole</type>"), note("C4", 3)], beats=3)
    assert heard(score) == notes("3 60 3")
    assert score.notes[["pitch", "duration"]].tolist() == [(REST, 3), (60, 3)]


def test_the_halves_of_a_split_bar_share_a_number():
    measures = [('number="7"', note("C4", 3)), ('number="X1" implicit="yes"', note("D4", 1))]
    assert read([*measures, ('number="8a"', note("E4", 4))]).bars["number"].tolist() == [7, 7, 8]


def test_rounded_triplets_are_made_exact_and_counted():
    triplet = "<type>eighth</type><time-modification><actual-notes>3</actual-notes>"
    triplet += "<normal-notes>2</normal-notes></time-modification>"
    upper = note("C5", 85, triplet) * 3 + BACK.format(170) + note("C4", 85, triplet)
    score = read([upper], divisions=256, beats=1)
    assert heard(score) == notes("0 72 1/3, 1/3 60 1/3, 1/3 72 1/3, 2/3 72 1/3")
    assert score.repaired == {"rounded tuplet made exact": 4}


def test_a_cue_note_takes_time_but_does_not_sound():
    score = read([note("C4", 2, "<cue/>") + note("D4", 2)])
    assert (heard(score), score.left_out) == (notes("2 62 2"), {"cue note": 1})


def test_ties_in_unison_keep_to_their_own_voices():
    score = read(
        [note("C4", 2, START) + note("C4", 2, STOP)],
        [note("", 1) + note("C4", 1, START) + note("C4", 1, STOP)],
    )
    assert heard(score) == notes("0 60 4, 1 60 2")


def test_a_tie_does_not_jump_a_gap_but_needs_no_marked_end():
    assert heard(read([note("C4", 1, START) + note("", 1) + note("C4", 1, STOP)])) == notes(
        "0 60 1, 2 60 1"
    )
    assert heard(read([note("C4", 1, START) + note("C4", 1)])) == notes("0 60 2")


def test_spelling_and_key_are_the_sounding_ones():
    score = read_score(CASES / "transposing_clarinet.musicxml")
    assert (score.notes["fifths"].tolist(), score.bars["key"].tolist()) == ([0, 4], [0])


def test_endings_and_repeats_are_on_the_bars():
    bars = read_score(CASES / "repeat_with_endings.musicxml").bars
    assert bars[["volta", "repeat_end"]].tolist() == [(0, False), (1, True), (2, False)]


def test_marks_and_directions_are_kept_but_free_text_is_not():
    def direction(content):
        return f"<direction><direction-type>{content}</direction-type></direction>"

    marks = "<notations><fermata/><ornaments><trill-mark/></ornaments></notations>"
    first = direction("<dynamics><p/></dynamics>") + direction('<wedge type="crescendo"/>')
    second = direction('<wedge type="stop"/>') + direction("<words>poco dim.</words>")
    second += direction("<words>Eroica</words>")
    score = read([first + note("C4", 2, marks) + second + note("D4", 0, '<grace slash="yes"/>')])
    assert score.notes[["marks", "grace"]].tolist() == [
        (Mark.FERMATA | Mark.TRILL, Grace.NONE),
        (0, Grace.ACCIACCATURA),
    ]
    beat = score.ticks_per_quarter
    assert score.directions == (
        Direction(0, "dynamic", "p", 1, 0),
        Direction(0, "hairpin", "crescendo_start", 1, 0),
        Direction(2 * beat, "gradual", "diminuendo", 1, 0),
        Direction(2 * beat, "hairpin", "crescendo_stop", 1, 0),
    )


def test_a_timewise_score_is_read():
    measure = '<measure><part id="a">{}</part><part id="b">{}</part></measure>'
    text = measure.format(note("C4", 4), note("E4", 4)) + measure.format(note("D4", 4), "")
    score = score_of(".xml", f"<score-timewise>{text}</score-timewise>")
    assert heard(score) == notes("0 60 4, 0 64 4, 4 62 4")


def test_a_compressed_score_is_the_one_that_its_container_names():
    container = '<container><rootfiles><rootfile full-path="b.xml"/></rootfiles></container>'
    files = {"a.xml": "<a/>", "b.xml": musicxml([note("C4", 4)]).encode("utf-16")}
    packed = write_zip(io.BytesIO(), files | {"META-INF/container.xml": container})
    assert heard(score_of(".mxl", packed.getvalue())) == notes("0 60 4")
    with pytest.raises(RepriseError, match="names no score"):
        score_of(".mxl", write_zip(io.BytesIO(), files).getvalue())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html/>", "root is <html>"),
        (musicxml([note("H4", 1)]), "bar 1: 'H' is not a note name"),
        (musicxml([note("C4", -1)]), "negative"),
        (musicxml([note("C4", "1e999999999")]), "not a number"),
        (musicxml([note("C4", 1)], divisions=0), "must be positive"),
    ],
)
def test_damage_is_named(text, cause):
    with pytest.raises(RepriseError, match=cause):
        score_of(".xml", text)
