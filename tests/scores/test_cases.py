"""Awkward files with known answers, through the library and the command."""

import json

import numpy as np
import pytest

from reprise.errors import RepriseError
from reprise.scores.read import read_score
from tests.scores.build import CASES
from tests.scores.oracles import heard

EXPECTED = json.loads((CASES / "expected.json").read_text())
CAUSES = {
    "smpte_division.mid": "SMPTE",
    "controller_over_127.mid": "above 127",
    "type2_sequences.mid": "type 2",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_case_gives_its_notes_or_its_refusal(name):
    if EXPECTED[name]["notes"] == "refuse":
        with pytest.raises(RepriseError, match=f"{name}: .*{CAUSES[name]}"):
            read_score(CASES / name)
    else:
        found = np.array(heard(read_score(CASES / name)), float)
        np.testing.assert_allclose(found, EXPECTED[name]["notes"])


@pytest.mark.parametrize(
    ("name", "left_out", "repaired"),
    [
        ("zero_length_note.mid", {"no duration": 1}, {}),
        ("drums_channel10.mid", {"drum": 1}, {}),
        ("missing_note_off.mid", {}, {"never released": 1}),
    ],
)
def test_what_is_dropped_or_altered_is_counted(name, left_out, repaired):
    score = read_score(CASES / name)
    assert (dict(score.left_out), dict(score.repaired)) == (left_out, repaired)


@pytest.mark.parametrize(
    "name", ["nested_spine_split.krn", "accidental_carries.abc", "endings.notes.tsv"]
)
@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_a_byte_order_mark_line_ends_and_capitals_change_nothing(name, line_end, tmp_path):
    path = tmp_path / f"é {name.upper()}"
    path.write_bytes(b"\xef\xbb\xbf" + (CASES / name).read_bytes().replace(b"\n", line_end))
    assert heard(read_score(path)) == heard(read_score(CASES / name))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.mid", None, "no such file"),
        ("a.mid", b"", "empty"),
        ("a.mscz", b"PK", r"not supported.*\.musicxml"),
        ("a.mid", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.krn", "**kern".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_is_no_score_is_refused(name, content, cause, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(RepriseError, match=cause):
        read_score(tmp_path / name)


def test_notes_prints_exact_fractions(reprise):
    done = reprise("notes", CASES / "grace_and_triplet.musicxml")
    assert done.stdout == "onset,pitch,duration\n0,72,1\n1,74,1/3\n4/3,76,1/3\n5/3,77,1/3\n"


def test_notes_says_what_it_left_out(reprise):
    assert reprise("notes", CASES / "drums_channel10.mid").stderr == "Left out: 1 (drum)\n"
