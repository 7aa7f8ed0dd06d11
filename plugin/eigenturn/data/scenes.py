"""Random conversations in random conditions, to train on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from eigenturn.audio import open_audio
from eigenturn.data.acoustics import Sounds
from eigenturn.data.noises import log_uniform
from eigenturn.data.simulation import Conversation, Timing, simulate
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import RATE, Voice
from eigenturn.features import Filterbank, Spectrogram

COUNT_ODDS = (11, 18, 14, 16, 11, 10, 6, 5, 3, 3, 2, 2)  # of 1, 2, 3... speakers
SHORT_CLIP = 6  # seconds


def random_timing(rng: Generator) -> Timing:
    return Timing(
        turn=log_uniform(rng, 2, 6) if rng.random() < 0.65 else log_uniform(rng, 6, 40),
        turn_spread=rng.uniform(0.3, 1.0),
        pause=log_uniform(rng, 0.25, 1.2),
        no_pause=rng.choice([0, 0.15, 0.3, 0.6]),
        replies=rng.uniform(0, 0.3),
        dominance=rng.uniform(0, 1.2),
        interjections=rng.choice([0, 0, 0.1, 0.25, 0.6]),
    )


def random_scene(rng: Generator) -> Scene:
    telephone, noisy = rng.random() < 0.35, rng.random() < 0.3
    # Talk varies more than the reading that the voices come from.
    lively = rng.random() < 0.55
    edited = not telephone and rng.random() < 0.18
    return Scene(
        room=rng.random() < (0.1 if telephone else 0.35 if noisy else 0.65),
        telephone=telephone,
        noise_snr=rng.uniform(0, 15) if noisy and not edited else rng.uniform(15, 45),
        event_snr=rng.uniform(8, 28) if rng.random() < 0.25 else None,
        music_snr=rng.uniform(5, 20) if rng.random() < 0.1 else None,
        level_spread=rng.uniform(0, 2 if noisy else 4),
        eq_spread=rng.uniform(0, 0.8 if telephone or rng.random() < 0.2 else 0.1),
        even_spectra=rng.random() < 0.8,
        speed_spread=0.04,
        liveliness=rng.uniform(0, 2 if lively else 0.3),
        pitch_spread=rng.uniform(0.01, 0.09) if lively else 0,
        moves=rng.uniform(0.05, 0.8) if edited else 0,
        band_change=not telephone and rng.random() < 0.08,
        overdrive=rng.uniform(3, 20) if rng.random() < 0.04 else None,
    )


def harsher(scene: Scene, rng: Generator) -> Scene:
    """With one or more of: loud noise, far voices, shouting, a radio, and heavy clipping."""
    radio = rng.random() < 0.4
    return replace(
        scene,
        noise_snr=rng.uniform(-14, 8) if rng.random() < (0.3 if radio else 0.7) else scene.noise_snr,
        event_snr=rng.uniform(-12, 10) if rng.random() < 0.25 else scene.event_snr,
        level_spread=rng.uniform(0, 12) if rng.random() < 0.4 else scene.level_spread,
        pitch=rng.uniform(0.2, 0.9) if rng.random() < 0.15 else 0,
        radio=radio,
        relays=int(rng.integers(3)) if radio else 0,
        telephone=scene.telephone or radio,
        overdrive=rng.uniform(10, 50) if rng.random() < (0.7 if radio else 0.2) else None,
    )


def cast(voices: Sequence[Voice], count: int, seconds: float, rng: Generator) -> list[Voice]:
    """Voices long enough to fill the time, more often than not of similar pitch."""
    odds = np.minimum([voice.speech_seconds * count / seconds for voice in voices], 1) ** 3
    if rng.random() < 0.75:
        pitches = np.log([voice.pitch for voice in voices])
        odds *= np.exp(-0.5 * ((pitches - rng.choice(pitches, p=odds / odds.sum())) / 0.13) ** 2) + 1e-3
    return [voices[i] for i in rng.choice(len(voices), min(count, len(voices)), False, odds / odds.sum())]


def analyse(conversation: Conversation, filterbank: Filterbank) -> Spectrogram:
    with open_audio(conversation.samples, RATE) as audio:
        return filterbank(audio)


def random_conversation(
    voices: Sequence[Voice], sounds: Sounds, rng: Generator, harsh: bool = False
) -> Conversation:
    """From 2 s to 7 minutes, with 1 to 12 people."""
    seconds = log_uniform(rng, 2, 120) if rng.random() < 0.65 else rng.uniform(120, 420)
    scene = random_scene(rng)
    if harsh:
        scene = harsher(scene, rng)
    odds = np.array(COUNT_ODDS)[: max(2, int(seconds / 4))]
    if scene.telephone:
        odds[:2] *= (10, 30)  # nearly all calls have two parties, or are a message left
    if seconds < SHORT_CLIP:
        odds[0] *= 10  # most are one person's sentence
    count = 1 + rng.choice(len(odds), p=odds / odds.sum())
    timing, guests = random_timing(rng), rng.choice([0, 0, 0.6, 1]) if count > 2 else 0
    timing = replace(timing, turn=min(timing.turn, seconds / count / 2), guests=guests)
    return simulate(cast(voices, count, seconds, rng), seconds, timing, scene, sounds, rng)


def random_discussion(voices: Sequence[Voice], sounds: Sounds, rng: Generator) -> Conversation:
    """Up to 3 minutes of a call or a meeting, in which people may never overlap, or half of the time."""
    seconds, scene = log_uniform(rng, 25, 180), random_scene(rng)
    count = 2 if scene.telephone else min(rng.choice([1, 2, 2, 3, 3, 4, 4, 4, 5, 6]), int(seconds / 8))
    eagerness = rng.choice([0, 0.15, 0.4, 0.8])
    timing = replace(
        random_timing(rng),
        turn=min(log_uniform(rng, 1.5, 10), seconds / count / 2),
        interjections=eagerness * rng.uniform(0.3, 1.2),
        interruptions=eagerness * rng.uniform(0.2, 1),
    )
    return simulate(cast(voices, count, seconds, rng), seconds, timing, scene, sounds, rng)


def random_programme(voices: Sequence[Voice], sounds: Sounds, rng: Generator) -> Conversation:
    """A panel or a broadcast of 10 to 30 minutes. Many of its 4 to 36 people are there for a while only."""
    seconds = rng.uniform(600, 1800)
    count = round(seconds / log_uniform(rng, 50, 150))
    scene = random_scene(rng)
    scene = replace(
        scene,
        room=rng.random() < 0.6,
        telephone=rng.random() < 0.1,
        moves=log_uniform(rng, 0.005, 0.1) if rng.random() < 0.45 else 0,
        band_change=False,
    )
    timing = replace(random_timing(rng), turn=log_uniform(rng, 3, 20), guests=rng.uniform(0.4, 1))
    return simulate(cast(voices, count, seconds, rng), seconds, timing, scene, sounds, rng)
