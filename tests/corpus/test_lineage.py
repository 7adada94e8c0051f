from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from reprise.corpus.families import NEAR_COUNT, NEAR_SHARE, Families
from reprise.corpus.ingest import ingest
from reprise.corpus.sequences import Ragged
from reprise.corpus.settings import CorpusSettings, SplitSettings
from reprise.errors import RepriseError
from reprise.lab.corpus import ingest_source
from reprise.scores.collection import Entry
from tests.music import entries_of, midi, tune, tunes, write_files

ORIGINAL = tune(0)
EXACT = {
    "copy": midi(ORIGINAL),
    "transposed": midi([(at, pitch + 5, length) for at, pitch, length in ORIGINAL]),
    "resolution": midi(ORIGINAL, resolution=96),
    "tracks": midi(ORIGINAL[1::2], ORIGINAL[::2]),
    "silence": midi([(at + 6, pitch, length) for at, pitch, length in ORIGINAL]),
}
NEAR = {
    "excerpt": midi(ORIGINAL[20:40]),
    "edited": midi([(a, p + (i % 20 == 9), d) for i, (a, p, d) in enumerate(ORIGINAL)]),
    "thinned": midi([note for index, note in enumerate(ORIGINAL) if index % 20 != 9]),
    "doubled": midi(ORIGINAL, ORIGINAL),
    "rounded": midi(ORIGINAL, resolution=100),
    "all at once": midi([(at + 3, p - 2, d) for at, p, d in ORIGINAL[25:]], resolution=120),
}


@pytest.fixture
def listing(tmp_path):
    def ingested(files, extra=(), window_bars=8, **split):
        corpus = CorpusSettings(source="test", window_bars=window_bars)
        ingest([*entries_of(files), *extra], tmp_path, corpus, SplitSettings(**split))
        return pd.read_parquet(tmp_path / "pieces.parquet")

    return ingested


def family_of(pieces, file):
    lineage = pieces.loc[pieces["file"] == file, "lineage"].iloc[0]
    return set(pieces.loc[pieces["lineage"] == lineage, "file"])


@pytest.mark.parametrize("name", EXACT | NEAR)
def test_a_planted_relative_joins_its_original_and_nothing_else_does(listing, name):
    pieces = listing(tunes(40) | {"planted.mid": (EXACT | NEAR)[name]})
    assert family_of(pieces, "planted.mid") == {"0.mid", "planted.mid"}
    assert pieces["lineage"].nunique() == 40
    assert (pieces.groupby("lineage")["split"].nunique() == 1).all()


def test_versions_of_a_song_are_one_family_whatever_their_notes(listing):
    song = [
        Entry("s/s.mid", midi(tune(100)), origin="s"),
        Entry("s/versions/v1.mid", midi(tune(101)), origin="s"),
    ]
    assert family_of(listing(tunes(40), song), "s/s.mid") == {"s/s.mid", "s/versions/v1.mid"}


def test_the_papers_rule_has_exact_counts_and_no_near_duplicates(listing):
    planted = {"exact.mid": EXACT["transposed"], "near.mid": NEAR["edited"]}
    pieces = listing(tunes(40) | planted, window_bars=64, rule="paper", validation=5, test=7)
    assert pieces["split"].value_counts().to_dict() == {"train": 30, "test": 7, "validation": 5}
    assert family_of(pieces, "0.mid") == {"0.mid", "exact.mid"}


def test_growth_never_moves_a_test_piece_even_when_it_bridges_families(listing):
    before = listing(tunes(60)).groupby("file")["split"].first()
    test, train = (before.index[before == split] for split in ("test", "train"))
    bridges = {}
    for held, other in zip(test, train, strict=False):
        first, second = (tune(int(name.removesuffix(".mid"))) for name in (held, other))
        bridges[f"bridge {held}"] = midi(first, [(at + 200, p, d) for at, p, d in second])
    after = listing(tunes(40, start=60) | bridges | tunes(60)).groupby("file")["split"].first()
    assert set(after[test]) == {"test"}
    assert set(after[train[: len(test)]]) == {"test"}
    assert set(after[train[len(test) :]]) == {"train"}


def test_large_families_do_not_crowd_the_test_and_growth_still_moves_nothing(lab):
    def splits(files):
        corpus = CorpusSettings(source=str(write_files(lab / "scores", files)))
        ingest_source(corpus, SplitSettings(), lab / "out", lab, lab)
        return pd.read_parquet(lab / "out/pieces.parquet").groupby("file")["split"].first()

    before = splits(tunes(40, length=30))
    excerpts = {
        f"{seed} from {start}.mid": midi(tune(seed, 30)[start:])
        for seed in range(40)
        for start in range(1, 15)
    }
    after = splits(excerpts)
    assert set(after[before.index[before == "test"]]) == {"test"}
    assert (after == "train").mean() > 0.5


@given(st.integers(0, 10**6), st.integers(12, 80))
def test_the_search_finds_what_comparing_every_pair_finds(seed, alphabet):
    random = np.random.default_rng(seed)
    prints = [random.integers(alphabet, size=random.integers(25), dtype="u8") for _ in range(30)]
    near = np.zeros((30, 30), bool)
    for (i, one), (j, other) in combinations(enumerate(map(set, prints)), 2):
        near[i, j] = len(one & other) >= max(NEAR_COUNT, NEAR_SHARE * min(len(one), len(other)))
    expected = connected_components(near, directed=False)[1]
    families = Families(30)
    families.join_near_duplicates(Ragged.of(prints))
    assert np.array_equal(np.unique(families.labels, return_inverse=True)[1], expected)


def test_a_giant_family_is_refused(listing):
    with pytest.raises(RepriseError, match="giant family of 41 pieces"):
        listing(tunes(20) | {f"copy {n}.mid": EXACT["copy"] for n in range(40)})


def test_too_few_pieces_are_refused(listing):
    with pytest.raises(RepriseError, match="Too few pieces: 6 form 6 families"):
        listing(tunes(6))


def test_counts_need_the_papers_rule():
    with pytest.raises(ValueError, match="counts need `rule: paper`"):
        SplitSettings(test=100)
