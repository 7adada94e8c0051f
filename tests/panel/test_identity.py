import pytest

from reprise.errors import FirewallError
from reprise.panel.cases import Case
from reprise.panel.firewall import enforce_anonymity
from reprise.panel.identity import Guess, level_of


def case(composer, work, movement, /, **aliases):
    names = {"composer": composer, "work": work, "movement": movement, "aliases": aliases}
    return Case.model_validate({"id": "CASE-BBBB", "dossier": "x"} | names)


HUNT = case("Wolfgang Amadeus Mozart", 'Quartet in B-flat major, K. 458, "The Hunt"', "1")
BACH = case("Carl Philipp Emanuel Bach", "Prussian Sonata in E major, Wq 48/3", "iii")
OPUS = case("Antonín Dvořák", "String Quartet, Op. 59 No. 2", "IV", composer=["Dvorak"])


@pytest.mark.parametrize(
    ("key", "composer", "work", "movement", "level"),
    [
        (HUNT, "WOLFGANG AMADEUS MOZART", "KV458", "I. Allegro vivace", "L2"),
        (HUNT, None, "Quartet in B♭ major, K 458", "the first movement", "L2"),
        (HUNT, None, "K. 458", "1st", "L2"),
        (HUNT, None, "K. 458", "IV", "L1"),
        (HUNT, None, "K. 458", None, "L1"),
        (HUNT, None, "K. 458", "I or IV", "L1"),
        (HUNT, "Wolfgang Amadeus Mozart", "K. 45", "I", "L1"),
        (HUNT, "Wolfgang Amadeus Mozart", None, None, "L1"),
        (HUNT, "Joseph Haydn", "Quartet, Op. 33 No. 2", "I", "L0"),
        (HUNT, None, None, None, "L0"),
        (HUNT, "Wolfgang Amadeus Mozart", "The Hunt", "I", None),
        (HUNT, "Wolfgang Amadeus Mozart", "K. 458", "Allegro vivace", None),
        (HUNT, "Wolfgang Amadeus Mozart", "Quartet in D major, K. 458", "I", None),
        (HUNT, "Wolfgang Amadeus Mozart", "K. 421b", "I", None),
        (HUNT, "Mozart (probably)", "K. 458", "I", None),
        (HUNT, "Domenico Scarlatti", "K. 458", "I", None),
        (BACH, "J. S. Bach", "BWV 774", "III", "L0"),
        (BACH, None, "Wq. 48 No. 3", "3", "L2"),
        (BACH, None, "Wq 48/4", "3", "L1"),
        (BACH, None, "Wq 48", "3", None),
        (BACH, "Bach", None, None, None),
        (BACH, "Johann Sebastian Bach", "One of the Prussian sonatas", None, None),
        (OPUS, "Dvořák", "Opus 59, no. 2", "fourth", "L2"),
        (OPUS, "Dvořák", "Op. 59 No. 1", "IV", "L1"),
    ],
)
def test_levels_and_doubts(key, composer, work, movement, level):
    assert level_of(Guess(composer, work, movement), key) == level


def test_the_firewall_finds_each_planted_name_and_quotes_none():
    clean = "A string quartet in B-flat major, in sonata form. V1 D5:1 E001, movement 1."
    cases = [HUNT, BACH, OPUS]
    assert enforce_anonymity({"clean": clean}, cases)["rows"] == 1
    for leak in ("MOZART's", "Mozartian", "Dvorak", "(Bach)", "kv458", "CASE-K458", "the Hunt"):
        with pytest.raises(FirewallError, match=r"\(leaky\)") as error:
            enforce_anonymity({"clean": clean, "leaky": f"{clean}\n{leak}"}, cases)
        assert leak not in str(error.value)
    for leak in ("Mozart", "K156"):  # as a file's metadata gives them
        with pytest.raises(FirewallError, match="leaky"):
            enforce_anonymity({"leaky": leak}, [case("W. A. Mozart K. 156", "Quartett", None)])
    with pytest.raises(FirewallError, match="catalogue number"):
        enforce_anonymity({"leaky": "from opus 59"}, cases)


def test_the_firewall_cannot_pass_on_an_empty_key():
    with pytest.raises(FirewallError, match="needs the `composer` and `work` of CASE-BBBB"):
        enforce_anonymity({"prompt": "Mozart"}, [case(None, None, None)])
