import pandas as pd
import pytest
from great_expectations import expectations as gxe

from reprise.errors import FirewallError
from reprise.evidence import files
from reprise.evidence.lock import Lock
from reprise.evidence.suites import enforce

POSITIVE = {"x is positive": gxe.ExpectColumnValuesToBeBetween(column="x", min_value=1)}


def test_a_lock_says_what_changed():
    before, after = Lock({"a": "1", "b": "2", "c": "3"}), Lock({"a": "1", "b": "9", "d": "4"})
    assert before.changes(after) == ["b was changed", "c was removed", "d was added"]


def test_an_edited_lock_is_refused(tmp_path):
    path = tmp_path / "lock.json"
    Lock({"weights": "abc"}).write(path)
    assert Lock.read(path).entries == {"weights": "abc"}
    path.write_text(path.read_text().replace('"abc"', '"xyz"'))
    with pytest.raises(FirewallError, match="was edited"):
        Lock.read(path)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    def fill_the_disk():
        with files.replacing(tmp_path / "a") as draft:
            draft.write_text("half")
            raise OSError("No space left")

    files.write_bytes(tmp_path / "a", b"old")
    with pytest.raises(OSError, match="No space"):
        fill_the_disk()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_only_the_first_of_two_writers_wins(tmp_path):
    assert [files.write_once(tmp_path / "a", data) for data in (b"1", b"2")] == [True, False]
    assert (tmp_path / "a").read_bytes() == b"1"


@pytest.mark.parametrize(
    ("columns", "rules", "cause"),
    [
        ({"x": []}, POSITIVE, "no rows"),
        ({"x": [1]}, {}, "no rules"),
        ({"x": [None]}, POSITIVE, "values are missing"),
        ({"y": [1]}, POSITIVE, "could not be checked"),
        ({"x": ["one"]}, POSITIVE, "could not be checked"),
        ({"x": [1, 0]}, POSITIVE, r"x is positive \(1\)"),
    ],
)
def test_a_suite_never_passes_on_nothing(columns, rules, cause):
    with pytest.raises(FirewallError, match=cause):
        enforce("test", pd.DataFrame(columns), rules)
