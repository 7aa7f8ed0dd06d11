"""Simulated sessions in which the same people turn up again, in other company and other conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from eigenturn.data.acoustics import Sounds, filtered, random_eq
from eigenturn.data.scenes import random_scene
from eigenturn.data.simulation import Conversation, Timing, simulate
from eigenturn.data.voices import RATE, Voice
from eigenturn.identity.matcher import LEAST_SPEECH
from eigenturn.turns import Seconds

MOST_STRETCHES = 8  # of one voice
COMPANY = 4  # people in a session
LENGTH_JITTER = 0.2  # in log seconds; people of about equal length meet, so that all get to the end
DAY_PITCH = 0.04  # the deviation of log pitch from one session to another
TIME_PER_SPEECH = 2  # ample, since a talk ends when its voices run out
TURN: Seconds = 5.0


def stretches_of(voices: Sequence[Voice], seconds: Seconds) -> list[Voice]:
    """Two or more parts of each voice that has enough: about that long, and each from one file."""
    stretches = []
    for voice in voices:
        files, parts = np.unique(voice.files), []
        for file in files:
            phrases = voice.phrases[voice.files == file]
            total = np.diff(phrases).sum() / RATE
            count = min(max(round(total / seconds), 1 if len(files) > 1 else 2), len(phrases))
            for rank, own in enumerate(np.array_split(phrases, count)):
                parts.append((rank, replace(voice, phrases=own, files=np.full(len(own), file))))
        parts.sort(key=lambda part: part[0])
        kept = [part for _, part in parts if part.speech_seconds > LEAST_SPEECH][:MOST_STRETCHES]
        stretches += kept if len(kept) > 1 else []
    return stretches


def sessions(
    stretches: Sequence[Voice], passes: int, sounds: Sounds, rng: Generator
) -> Iterator[tuple[dict[str, int], Conversation]]:
    """Each with the index of every speaker's stretch. A pass uses every stretch once."""
    lengths = np.log([stretch.speech_seconds for stretch in stretches])
    for _ in range(passes):
        waiting = np.argsort(rng.normal(lengths, LENGTH_JITTER)).tolist()
        while waiting:
            cast: dict[str, int] = {}
            for index in waiting:
                if len(cast) < COMPANY:
                    cast.setdefault(stretches[index].name, index)
            waiting = [index for index in waiting if index not in cast.values()]
            yield cast, _session([stretches[index] for index in cast.values()], sounds, rng)


def _session(voices: Sequence[Voice], sounds: Sounds, rng: Generator) -> Conversation:
    scene = replace(
        random_scene(rng),
        speed_spread=0,  # it would make other people of them
        moves=0,
        band_change=False,
        eq_spread=rng.uniform(0, 1),
        pitch=rng.normal(0, DAY_PITCH),
        even_spectra=rng.random() < 0.5,
    )
    seconds = [voice.speech_seconds for voice in voices]
    timing = Timing(turn=min(TURN, min(seconds) / 2), turn_spread=0.3, dominance=0, replies=0)
    talk = simulate(voices, TIME_PER_SPEECH * sum(seconds), timing, scene, sounds, rng)
    samples = filtered(talk.samples, random_eq(rng, rng.uniform(0, 1)))[0]
    return replace(talk, samples=samples[: len(talk.samples)])
