"""Fitting the expected missed speech on the VAD's failures in simulated recordings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from eigenturn.confidence.missed_speech import BLOCK, Detection, miss_features
from eigenturn.data.acoustics import Sounds, any_of, looped
from eigenturn.data.noises import log_uniform
from eigenturn.data.scenes import analyse, harsher, random_scene, random_timing
from eigenturn.data.simulation import Conversation, simulate
from eigenturn.data.voices import RATE, Voice, cleanest
from eigenturn.features import Filterbank
from eigenturn.numeric.feature_table import Classifier
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.training.examples import COLLAR
from eigenturn.training.regression import fit_rows
from eigenturn.turns import Turn

SEED = 9
TALKERS = 6
FRAMES_PER_CLIP = 60
HARSH = 0.4  # the share of clips in conditions that the VAD may fail in
WITHOUT_TALK = 0.12
NOISELESS = 0.05
WITH_INTERLUDE = 0.25


def fit_misses(
    speech: SpeechModel,
    voices: Sequence[Voice],
    sounds: Sounds,
    filterbank: Filterbank,
    clips: int,
    penalty: float,
) -> Classifier | None:
    """Whether a frame that the VAD left out is speech. None if it never missed any."""
    detector, voices, rows = TrainedDetector(speech), cleanest(voices), []
    for index in range(clips):
        rng = np.random.default_rng([SEED, index])
        conversation = _clip(voices, sounds, rng)
        detection = Detection.by(detector, analyse(conversation, filterbank))
        turns = (turn for turn in conversation.turns if turn.duration > 2 * COLLAR)
        cores = [(turn.start + COLLAR, turn.end - COLLAR) for turn in turns]
        is_speech = filterbank.clock.mask(cores, len(detection.speech))
        picked = rng.permutation(np.flatnonzero(~detection.speech))[:FRAMES_PER_CLIP]
        importance = np.full(len(picked), np.mean(~detection.speech))  # so that every clip counts the same
        rows.append((miss_features(detection).rows(picked // BLOCK), is_speech[picked], importance))
    return fit_rows(rows, penalty)


def _clip(voices: Sequence[Voice], sounds: Sounds, rng: Generator) -> Conversation:
    timing = replace(random_timing(rng), pause=log_uniform(rng, 0.25, 3))
    count = 0 if rng.random() < WITHOUT_TALK else min(TALKERS, len(voices))
    talkers = [voices[i] for i in rng.choice(len(voices), count, replace=False)]
    scene = random_scene(rng)
    if rng.random() < HARSH:
        scene = harsher(scene, rng)
        if sounds.music and rng.random() < 0.3:
            sounds = replace(sounds, stationary_noises=sounds.music)
    elif rng.random() < NOISELESS:
        scene = replace(scene, noise_snr=None)
    conversation = simulate(talkers, log_uniform(rng, 6, 60), timing, scene, sounds, rng)
    if sounds.music and rng.random() < WITH_INTERLUDE:
        return _with_interlude(conversation, sounds, rng)
    return conversation


def _with_interlude(conversation: Conversation, sounds: Sounds, rng: Generator) -> Conversation:
    """After music or another sound that hides no talk, as an intro or a wait on hold does not."""
    seconds = rng.uniform(4, 40)
    sound = any_of(sounds.music if rng.random() < 0.7 else sounds.events, rng)
    level = np.float32(conversation.samples.std() * log_uniform(rng, 0.1, 2))
    samples = np.concatenate([level * looped(sound, round(seconds * RATE), rng), conversation.samples])
    turns = (Turn(turn.start + seconds, turn.end + seconds, turn.speaker) for turn in conversation.turns)
    return Conversation(samples, tuple(turns))
