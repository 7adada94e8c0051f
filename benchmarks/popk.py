"""A stand-in for Pop-K, for timing only: its layout and size, from ComMU and POP909.

Like Pop-K, it is a small base set and many variations: each file is some eight-bar excerpt of
about 70 notes, transposed, with up to three notes changed.
"""

import io
import tarfile
from itertools import islice

import numpy as np
import symusic

from reprise.corpus.pieces import read_pieces
from reprise.corpus.settings import CorpusSettings
from reprise.scores.collection import entries
from reprise.scores.sources import SOURCES, fetch

VARIATIONS = 50
NOTES = 70


def write_archive(path, files):
    random = np.random.default_rng(0)
    bases = _bases(path.parent)
    bases = [bases[index] for index in random.permutation(len(bases))[: files // VARIATIONS]]
    with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.USTAR_FORMAT) as archive:
        for number in range(files):
            onset, pitch, duration = bases[random.integers(len(bases))].T
            pitch = pitch + random.integers(-5, 7)
            pitch[random.integers(len(pitch), size=random.integers(4))] += random.choice([-2, 1])
            data = _midi(onset, pitch.clip(0, 127), duration)
            member = tarfile.TarInfo(f"popk_dataset_{number + 1:06}.mid")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def _bases(folder):
    bases = []
    for name, files, grid in (("commu", None, 96), ("pop909", 900, 4)):
        found = islice(entries(fetch(SOURCES[name], folder), SOURCES[name]), files)
        settings = CorpusSettings(source=name, grid=grid, window_bars=8).resolved()
        for events in read_pieces(found, settings).events:
            notes = events[events[:, 1] >= 0][:NOTES] * np.array([96 // grid, 1, 96 // grid])
            bases += [notes] if len(notes) == NOTES else []
    return bases


def _midi(onset, pitch, duration):
    score, track = symusic.Score(96), symusic.Track()
    velocity = np.full(len(pitch), 80, np.int8)
    columns = onset.astype(np.int32), duration.astype(np.int32), pitch.astype(np.int8), velocity
    track.notes = symusic.Note.from_numpy(*columns)
    score.tracks.append(track)
    return score.dumps_midi()
