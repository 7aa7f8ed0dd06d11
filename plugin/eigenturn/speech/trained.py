"""The trained voice activity detector (VAD)."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from eigenturn.features import LEVEL_REACH, FrameMap, Spectrogram, relative_log_power
from eigenturn.numeric.arrays import (
    TINY,
    Array,
    Bools,
    Floats,
    moving_mean,
    namespace,
    runs,
    slices,
    softmax,
    with_margin,
)
from eigenturn.numeric.convolution import ResidualBlock
from eigenturn.numeric.feature_table import Classifier
from eigenturn.numeric.gmm import Gmm
from eigenturn.speech.smoothing import Smoothing
from eigenturn.turns import FrameClock

BACKGROUND_REACH = 50  # frames
SUMMARY_REACHES = (2, 8, 25, 75)
PEAK_SPANS, DIP_SPANS = (25, 251, 1501), (25, 151, 751)
N_LEVELS = len(PEAK_SPANS) + len(DIP_SPANS)
FLOOR = 1e-9  # of the loudest power nearby
MARGIN = LEVEL_REACH + BACKGROUND_REACH + max(SUMMARY_REACHES) + 10


@dataclass(frozen=True)
class SpeechModel:
    """Two GMMs in a row. The first sorts frames, after any convolutional `blocks`, into `sounds`.

    How often each sound occurs around a frame, over spans from 0.1 to 3 s, is what tells speech
    from music and typing. `classes` models that summary: its first half speech, its second the rest.
    `misses` judges whether what the VAD left out is speech after all.
    """

    frames: FrameMap
    background: Array
    sounds: Gmm
    summary: Array
    classes: Gmm
    blocks: tuple[ResidualBlock, ...] = ()
    misses: Classifier | None = None

    def log_ratios(self, inputs: Array) -> Array:
        """(..., n_frames, n_inputs) to the log odds of speech, (..., n_frames)."""
        xp = namespace(inputs)
        frames = self.frames(inputs) - moving_mean(inputs @ self.background, BACKGROUND_REACH)
        for block in self.blocks:
            frames = block(frames)
        sounds = self.sounds.posteriors(frames)
        spans = [moving_mean(sounds @ self.summary[i], reach) for i, reach in enumerate(SUMMARY_REACHES)]
        shares = softmax(self.classes.log_joint(xp.concat(spans, axis=-1)), axis=-2)
        half = shares.shape[-2] // 2
        speech, other = xp.sum(shares[..., :half, :], axis=-2), xp.sum(shares[..., half:, :], axis=-2)
        return xp.log(speech + 1e-12) - xp.log(other + 1e-12)


@dataclass(frozen=True)
class TrainedDetector:
    """Speech is where the model's log odds stay above `threshold`, and somewhere reach `peak`.

    It uses the telephone band only.
    """

    model: SpeechModel
    threshold: float = -0.7  # below zero, since training and smoothing both lean against speech
    peak: float = 2.0
    smoothing: Smoothing = field(default_factory=Smoothing)

    def __call__(self, spectrogram: Spectrogram) -> Bools:
        return self.decide(self.log_ratios(spectrogram), spectrogram.clock)

    def decide(self, ratios: Floats, clock: FrameClock) -> Bools:
        speech = self.smoothing(np.clip(ratios - self.threshold, -4, 4), clock)
        starts, stops = runs(speech)
        return np.repeat(speech[starts] & (np.maximum.reduceat(ratios, starts) > self.peak), stops - starts)

    def log_ratios(self, spectrogram: Spectrogram) -> Floats:
        power = spectrogram.power[:, : len(self.model.background) - N_LEVELS]
        total = power @ np.ones(power.shape[1], np.float32)
        # Against digital silence any sound stands out as speech does, so give it a faint background.
        floor = FLOOR * maximum_filter1d(total, PEAK_SPANS[-1])
        levels = relative_levels(total + floor)
        ratios = np.empty(len(power), np.float32)
        for part in slices(len(power), 3072):
            wider, inner = with_margin(part, MARGIN)
            floored = power[wider] + floor[wider, None] / power.shape[1]
            ratios[part] = self.model.log_ratios(detector_inputs(floored, levels[wider]))[inner]
        return ratios


def detector_inputs(power: Floats, levels: Floats) -> Floats:
    return np.concatenate([relative_log_power(power, power.shape[1]), levels], axis=1)


def relative_levels(total_power: Floats) -> Floats:
    """(n_frames, N_LEVELS): each frame's level against the loudest and quietest sounds around it."""
    level = np.log(total_power + TINY)
    lasting = minimum_filter1d(level, 5)  # a click is not a loud sound
    steady = uniform_filter1d(level, 5)
    peaks = [maximum_filter1d(lasting, size) for size in PEAK_SPANS]
    dips = [minimum_filter1d(steady, size) for size in DIP_SPANS]
    return np.clip(level - np.stack(peaks + dips), -12, 12).T / 3
