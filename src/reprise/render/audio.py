"""A Score as a WAV file, on a plain struck tone that needs no sound font."""

import io
import wave

import numpy as np

from reprise.errors import RepriseError
from reprise.scores.score import Score
from reprise.scores.sounding import sounding_notes

SAMPLE_RATE = 22_050
LONGEST_SECONDS = 3600
PARTIALS = (1.0, 0.45, 0.2, 0.1, 0.04)

_ATTACK_SECONDS, _DECAY_SECONDS, _RELEASE_SECONDS = 0.005, 0.9, 0.06
_PEAK = 0.9 * 32767


def to_wav(score: Score, quarters_per_minute: float = 120) -> bytes:
    """Mono, 16 bits, scaled so that it never clips."""
    sounds = sounding_notes(score)
    tick_seconds = 60 / quarters_per_minute / score.ticks_per_quarter
    seconds = (sounds["onset"] + sounds["duration"]).max(initial=0) * tick_seconds
    if seconds > LONGEST_SECONDS:
        raise RepriseError(f"The music lasts {seconds:,.0f} s; the limit is {LONGEST_SECONDS:,}.")
    mix = np.zeros(int((seconds + _RELEASE_SECONDS) * SAMPLE_RATE) + 2, np.float32)
    for pitch, duration in set(sounds[["pitch", "duration"]].tolist()):
        tone = _tone(pitch, duration * tick_seconds)
        for onset in sounds["onset"][(sounds["pitch"] == pitch) & (sounds["duration"] == duration)]:
            start = int(onset * tick_seconds * SAMPLE_RATE)
            mix[start : start + len(tone)] += tone
    samples = mix * (_PEAK / (np.abs(mix).max() or 1))
    with io.BytesIO() as file:
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
            writer.writeframes(samples.astype(np.int16).tobytes())
        return file.getvalue()


def _tone(pitch: int, seconds: float) -> np.ndarray:
    time = np.arange(int((seconds + _RELEASE_SECONDS) * SAMPLE_RATE)) / SAMPLE_RATE
    hertz = 440 * 2 ** ((pitch - 69) / 12)
    tone = np.zeros_like(time)
    for number, level in enumerate(PARTIALS, start=1):
        if number * hertz < SAMPLE_RATE / 2:
            tone += level * np.sin(2 * np.pi * number * hertz * time)
    corners = [0, min(_ATTACK_SECONDS, seconds), seconds, seconds + _RELEASE_SECONDS]
    return tone * np.interp(time, corners, [0, 1, 1, 0]) * np.exp(-time / _DECAY_SECONDS)
