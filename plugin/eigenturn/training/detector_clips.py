"""Simulated clips of speech and of everything else, from which the VAD learns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from eigenturn.data.acoustics import SOUND_LENGTH, Sounds, any_of, babble, filtered, looped, random_eq
from eigenturn.data.noises import breaths, gusts, impacts, knocks, log_uniform, melody, tones
from eigenturn.data.scenes import analyse, random_scene, random_timing
from eigenturn.data.simulation import simulate
from eigenturn.data.talkers import Scene
from eigenturn.data.voices import RATE, Voice, cleanest
from eigenturn.features import Filterbank
from eigenturn.numeric.arrays import Floats
from eigenturn.speech.trained import N_LEVELS, detector_inputs, relative_levels

CLIP_SECONDS = 24
EVENTS = (gusts, impacts, knocks, melody, tones, tones, tones)


def detector_clips(voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, count: int) -> Tensor:
    """(count, n_frames, n_inputs + 1). The last column marks speech."""
    voices = cleanest(voices)
    n_frames = filterbank.clock.frames(CLIP_SECONDS)
    clips = torch.empty(count, n_frames, filterbank.narrow_bands + N_LEVELS + 1, dtype=torch.float16)
    for index in range(count):
        rows = _clip(voices, sounds, filterbank, np.random.default_rng([1, index]))
        clips[index] = torch.from_numpy(np.resize(rows, clips.shape[1:]))
    return clips


def _clip(voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, rng: Generator) -> Floats:
    """Talk of all kinds: with long pauses and with none, quiet or shouted, and no talk at all."""
    timing = replace(random_timing(rng), turn=log_uniform(rng, 0.7, 6), pause=log_uniform(rng, 0.25, 3))
    has_talk = rng.random() > 0.2
    talkers = [voices[i] for i in rng.choice(len(voices), min(8, len(voices)), replace=False) if has_talk]
    scene = _scene(has_talk, rng)
    # A fixed stock of sounds would be learnt by heart, so most are made afresh.
    if rng.random() < 0.25:
        sounds = replace(sounds, events=[_remixed(sounds.music, rng)])
    elif rng.random() < 0.6:
        sounds = replace(sounds, events=[EVENTS[rng.integers(len(EVENTS))](rng, SOUND_LENGTH)])
    if has_talk and rng.random() < 0.15:  # a few people talk further off, as in an office
        office = babble(voices, (2, 7), sounds.rooms, rng) + 0.4 * looped(
            any_of(sounds.stationary_noises, rng), SOUND_LENGTH, rng
        )
        sounds = replace(sounds, stationary_noises=[office])
        scene = replace(scene, noise_snr=rng.uniform(15, 32), level_spread=min(scene.level_spread, 2))
    # A voice is raised by speeding it up. A shorter hop slows it down again, and draws its vowels out.
    slowing = np.exp(max(scene.pitch * rng.uniform(0.7, 1.3), rng.normal(0, 0.12), 0))
    filterbank = replace(filterbank, hop=round(filterbank.hop * RATE / slowing) / RATE)

    conversation = simulate(talkers, CLIP_SECONDS / slowing, timing, scene, sounds, rng)
    if rng.random() < 0.35:
        puffs = breaths(rng, len(conversation.samples))
        conversation.samples[:] += puffs / np.abs(puffs).max() * log_uniform(rng, 0.01, 0.5)
    power = analyse(conversation, filterbank).power[:, : filterbank.narrow_bands]
    speech = filterbank.clock.mask([(turn.start, turn.end) for turn in conversation.turns], len(power))
    return np.column_stack([detector_inputs(power, relative_levels(power.sum(1))), speech])


def _scene(has_talk: bool, rng: Generator) -> Scene:
    noise_snr = rng.uniform(-3, 15) if rng.random() < 0.3 else rng.uniform(15, 65)
    radio = rng.random() < 0.08
    scene = random_scene(rng)
    return replace(
        scene,
        noise_snr=noise_snr if rng.random() < 0.95 else None,
        event_snr=rng.uniform(-3, 25) if rng.random() < (0.6 if has_talk else 0.95) else None,
        level_spread=rng.uniform(0, np.clip(noise_snr / 3.5, 1, 9)),
        even_spectra=False,
        eq_spread=1.2,
        speed_spread=0.15,
        pitch=rng.uniform(0.1, 0.7) if has_talk and rng.random() < 0.2 else 0,
        pitch_spread=0.12 if rng.random() < 0.2 else 0,
        moves=0,
        radio=radio,
        telephone=scene.telephone or radio,
        overdrive=rng.uniform(3, 40) if rng.random() < (0.7 if radio else 0.12) else None,
    )


def _remixed(music: Sequence[Floats], rng: Generator) -> Floats:
    """One or two excerpts, each in another key and tempo."""
    mix = np.zeros(SOUND_LENGTH, np.float32)
    for _ in range(rng.integers(1, 3)):
        excerpt = filtered(any_of(music, rng), random_eq(rng, 2), speed=log_uniform(rng, 0.7, 1.8))[0]
        mix += looped(excerpt / (excerpt.std() + 1e-9), SOUND_LENGTH, rng)
    return mix
