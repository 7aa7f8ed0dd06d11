"""Training the speech detector on simulated recordings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from eigenturn.data.acoustics import SOUND_LENGTH, Sounds
from eigenturn.data.noises import breaths, gusts, impacts, knocks, log_uniform, melody, tones
from eigenturn.data.scenes import analyse, random_scene, random_timing
from eigenturn.data.simulation import simulate
from eigenturn.data.voices import Voice, cleanest
from eigenturn.features import Filterbank, FrameMap
from eigenturn.numeric.arrays import moving_mean
from eigenturn.speech.trained import N_LEVELS, SUMMARY_REACHES, SpeechModel, detector_inputs, relative_levels
from eigenturn.training.parameters import GmmParameters, envelope_basis, random_weights, to_numpy

CLIP_SECONDS = 24
CROP_FRAMES = 300
NEAR = 20  # frames
FALSE_TURN_WEIGHT = 4
EVENTS = (gusts, impacts, knocks, melody, melody, tones, tones, tones)


class DetectorBatches:
    """Random crops of simulated clips, (n_crops, n_frames, n_inputs + 1). The last column marks speech."""

    def __init__(
        self, voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, clips: int, batch_size: int
    ) -> None:
        # A resumed run that has nothing left to do never simulates them.
        self._simulate = cache(lambda: detector_clips(voices, sounds, filterbank, clips))
        self.batch_size = batch_size

    def __call__(self, rng: np.random.Generator) -> Tensor:
        clips = self._simulate()
        picks = rng.integers(len(clips), size=self.batch_size)
        starts = rng.integers(clips.shape[1] - CROP_FRAMES + 1, size=self.batch_size)
        crops = [clips[i, start : start + CROP_FRAMES] for i, start in zip(picks, starts, strict=True)]
        return torch.stack(crops).float()


def detector_clips(voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, count: int) -> Tensor:
    """Talk of all kinds: with long pauses and with none, with quiet speakers, and no talk at all."""
    voices = cleanest(voices)
    n_frames = filterbank.clock.frames(CLIP_SECONDS)
    clips = torch.empty(count, n_frames, filterbank.narrow_bands + N_LEVELS + 1, dtype=torch.float16)
    for index in range(count):
        rng = np.random.default_rng([1, index])
        timing = replace(random_timing(rng), turn=log_uniform(rng, 0.7, 6), pause=log_uniform(rng, 0.25, 3))
        scene = replace(random_scene(rng), even_spectra=False, eq_spread=1.2, speed_spread=0.15)
        noise_snr = rng.uniform(-3, 15) if rng.random() < 0.35 else rng.uniform(15, 65)
        talkers = rng.choice(len(voices), min(8, len(voices)) * (rng.random() > 0.18), replace=False)
        scene = replace(
            scene,
            noise_snr=noise_snr if rng.random() < 0.95 else None,
            event_snr=rng.uniform(-3, 25) if rng.random() < (0.6 if len(talkers) else 0.9) else None,
            level_spread=rng.uniform(0, np.clip(noise_snr / 3.5, 1, 9)),
        )
        # A fixed stock of sounds would be learnt by heart, so most are made afresh.
        heard = sounds
        if rng.random() < 0.6:
            heard = replace(sounds, events=[EVENTS[rng.integers(len(EVENTS))](rng, SOUND_LENGTH)])
        conversation = simulate([voices[i] for i in talkers], CLIP_SECONDS, timing, scene, heard, rng)
        if rng.random() < 0.35:
            puffs = breaths(rng, len(conversation.samples))
            conversation.samples[:] += puffs / np.abs(puffs).max() * log_uniform(rng, 0.01, 0.5)
        power = analyse(conversation, filterbank).power[:, : filterbank.narrow_bands]
        speech = filterbank.clock.mask([(turn.start, turn.end) for turn in conversation.turns], len(power))
        rows = np.column_stack([detector_inputs(power, relative_levels(power.sum(1))), speech])
        clips[index] = torch.from_numpy(np.resize(rows, clips.shape[1:]))
    return clips


class DetectorTraining(nn.Module):
    """Called on a batch, gives the cross-entropy of the detector's log odds."""

    basis: Tensor

    def __init__(self, n_bands: int, features: int, sounds: int, summary: int, classes: int) -> None:
        super().__init__()
        n_inputs = n_bands + N_LEVELS
        basis = 2 * torch.eye(n_inputs)
        basis[:n_bands, :n_bands] = envelope_basis(n_bands)
        self.register_buffer("basis", basis)
        self.frame_weights = random_weights(n_inputs, features)
        self.bias = nn.Parameter(torch.zeros(features))
        self.background_weights = random_weights(n_inputs, features, scale=0.5)
        self.sounds = GmmParameters(sounds, features)
        self.summary = nn.Parameter(torch.randn(len(SUMMARY_REACHES), sounds, summary) / 2)
        self.classes = GmmParameters(2 * classes, len(SUMMARY_REACHES) * summary)

    @classmethod
    @torch.no_grad()
    def starting_from(cls, model: SpeechModel) -> Self:
        (n_inputs, features), (_, sounds, summary) = model.background.shape, model.summary.shape
        training = cls(n_inputs - N_LEVELS, features, sounds, summary, len(model.classes.weights) // 2)
        training.frame_weights.copy_(torch.linalg.solve(training.basis, torch.tensor(model.frames.weights)))
        training.background_weights.copy_(torch.linalg.solve(training.basis, torch.tensor(model.background)))
        training.bias.copy_(torch.tensor(model.frames.bias))
        training.summary.copy_(torch.tensor(model.summary) / 4)
        training.sounds.load(model.sounds)
        training.classes.load(model.classes)
        return training

    def model(self) -> SpeechModel:
        frames = FrameMap(self.basis @ self.frame_weights, self.bias)
        background = self.basis @ self.background_weights
        return SpeechModel(frames, background, self.sounds(), 4 * self.summary, self.classes())

    def forward(self, batch: Tensor) -> Tensor:
        log_odds = self.model().log_ratios(batch[..., :-1])
        # A false turn in music or typing does more harm than an edge that is slightly off.
        far_from_speech = moving_mean(batch[..., -1:], NEAR)[..., 0] == 0
        weights = 1 + (FALSE_TURN_WEIGHT - 1) * far_from_speech
        return nn.functional.binary_cross_entropy_with_logits(log_odds, batch[..., -1], weights.float())

    def export(self) -> SpeechModel:
        return to_numpy(self.model())
