"""Training the VAD on simulated recordings."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from eigenturn.data.acoustics import Sounds
from eigenturn.data.voices import Voice
from eigenturn.features import Filterbank, FrameMap, cosine_basis
from eigenturn.numeric.arrays import moving_mean
from eigenturn.speech.trained import N_LEVELS, SUMMARY_REACHES, SpeechModel
from eigenturn.training.detector_clips import detector_clips
from eigenturn.training.parameters import (
    BlockParameters,
    GmmParameters,
    envelope_basis,
    random_weights,
    to_numpy,
)

CROP_FRAMES = 300
UNLABELLED = -1  # in place of a frame's mark
NEAR = 20  # frames
FALSE_TURN_WEIGHT = 4
MOST_SHIFT = 2  # bands
CROP_EQ = 0.15  # in relative log power, of which 1 is 13 dB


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
        batch = torch.stack(crops).float()
        # Each crop is moved in frequency and coloured afresh, or the network would learn the clips by heart.
        n_bands = batch.shape[2] - N_LEVELS - 1
        for crop, shift in zip(batch, rng.integers(-MOST_SHIFT, MOST_SHIFT + 1, len(batch)), strict=True):
            eq = cosine_basis(n_bands)[:, 1:9] @ rng.normal(0, CROP_EQ * np.sqrt(n_bands / 8), 8)
            bands = np.clip(np.arange(n_bands) + shift, 0, n_bands - 1)
            crop[:, :n_bands] = crop[:, bands] + torch.from_numpy(eq).float()
        return batch


class DetectorTraining(nn.Module):
    """Called on a batch, gives the cross-entropy of the VAD's log odds. `hidden` sizes its blocks."""

    basis: Tensor

    def __init__(
        self, n_bands: int, features: int, sounds: int, summary: int, classes: int, hidden: Sequence[int] = ()
    ) -> None:
        super().__init__()
        n_inputs = n_bands + N_LEVELS
        basis = 2 * torch.eye(n_inputs)
        basis[:n_bands, :n_bands] = envelope_basis(n_bands)
        self.register_buffer("basis", basis)
        self.frame_weights = random_weights(n_inputs, features)
        self.bias = nn.Parameter(torch.zeros(features))
        self.background_weights = random_weights(n_inputs, features, scale=0.5)
        self.blocks = nn.ModuleList(BlockParameters(features, size) for size in hidden)
        self.sounds = GmmParameters(sounds, features)
        self.summary = nn.Parameter(torch.randn(len(SUMMARY_REACHES), sounds, summary) / 2)
        self.classes = GmmParameters(2 * classes, len(SUMMARY_REACHES) * summary)

    @classmethod
    @torch.no_grad()
    def starting_from(cls, model: SpeechModel) -> Self:
        (n_inputs, features), (_, sounds, summary) = model.background.shape, model.summary.shape
        hidden = [len(block.output) for block in model.blocks]
        training = cls(
            n_inputs - N_LEVELS, features, sounds, summary, len(model.classes.weights) // 2, hidden
        )
        parameters: Any = training.blocks
        for own, block in zip(parameters, model.blocks, strict=True):
            own.load(block)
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
        blocks = tuple(block() for block in self.blocks)
        return SpeechModel(frames, background, self.sounds(), 4 * self.summary, self.classes(), blocks)

    def forward(self, batch: Tensor) -> Tensor:
        log_odds = self.model().log_ratios(batch[..., :-1])
        # A false turn in music or typing does more harm than an edge that is slightly off.
        marks = batch[..., -1]
        far_from_speech = moving_mean(marks.abs()[..., None], NEAR)[..., 0] == 0
        weights = torch.where(far_from_speech, FALSE_TURN_WEIGHT, 1).masked_fill(marks == UNLABELLED, 0)
        return nn.functional.binary_cross_entropy_with_logits(log_odds, marks, weights.float())

    def export(self) -> SpeechModel:
        return to_numpy(self.model())
