"""Spingarn, Mousazadeh and Cohen's detector for speech among knocks, typing and ticks."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from eigenturn.features import Mfcc, Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats, repeat_edges, slices, sliding_windows, with_margin
from eigenturn.numeric.jit import compiled
from eigenturn.speech.pyramid import Pyramid
from eigenturn.speech.smoothing import Smoothing

HOP = 0.02  # seconds
BANDS = 24
NOISE_SPAN = 151  # frames over which the minimum is taken
NOISE_BIAS = 1.5  # how far that lies below the mean
FLOOR = 1e-6  # of the mean power, so that digital silence is a background like any other
PRIOR_SMOOTHING = 0.98
CONTEXT = 2  # frames either side


@dataclass(frozen=True)
class FrameFeatures:
    """Cepstra, faded where the likelihood ratio is under `softness`, with each `stride`-th neighbour's."""

    coefficients: int
    absolute: bool
    softness: float
    stride: int

    def __call__(self, power: Floats, ratios: Floats) -> Floats:
        weighted = (
            Mfcc(self.coefficients, absolute=self.absolute)(power)
            * -np.expm1(-ratios / self.softness)[:, None]
        )
        span = sliding_windows(repeat_edges(weighted, CONTEXT * self.stride).T, 2 * CONTEXT * self.stride + 1)
        return span[..., :: self.stride].transpose(1, 2, 0).reshape(len(power), -1)


@dataclass(frozen=True)
class TransientModel:
    """`pyramid` extends the log odds of speech, learnt in a spectral embedding of training frames."""

    features: FrameFeatures
    pyramid: Pyramid


@dataclass(frozen=True)
class TransientDetector:
    model: TransientModel
    threshold: float = -0.8  # tuned on simulated clips; it leans against speech
    smoothing: Smoothing = field(default_factory=Smoothing)

    def __call__(self, spectrogram: Spectrogram) -> Bools:
        return self.smoothing(
            np.clip(self.log_ratios(spectrogram) - self.threshold, -4, 4), spectrogram.clock
        )

    def log_ratios(self, spectrogram: Spectrogram) -> Floats:
        if not len(spectrogram.power):
            return np.zeros(0, np.float32)
        power = coarse_power(spectrogram)
        ratios, log_odds = likelihood_ratios(power), np.empty(len(power), np.float32)
        for part in slices(len(power), 4096):
            wider, inner = with_margin(part, CONTEXT * self.model.features.stride)
            log_odds[part] = self.model.pyramid(self.model.features(power[wider], ratios[wider])[inner])
        return on_clock(log_odds, spectrogram)


def coarse_power(spectrogram: Spectrogram) -> Floats:
    """The telephone band in the same bands and frames, whichever preset's filterbank made it."""
    bands, step = spectrogram.filterbank.narrow_bands, max(round(HOP / spectrogram.clock.hop), 1)
    positions = np.arange(1, bands + 1) * (BANDS + 1) / (bands + 1)
    filters = np.maximum(1 - np.abs(positions[:, None] - np.arange(1, BANDS + 1)), 0).astype(np.float32)
    power = spectrogram.power[:, :bands] @ (filters / filters.sum(0))
    power = np.add.reduceat(power, np.arange(0, len(power), step))
    return power / (power.mean() + TINY) + np.float32(FLOOR)


def on_clock(values: Floats, spectrogram: Spectrogram) -> Floats:
    """From the frames of `coarse_power` back to the spectrogram's."""
    return np.repeat(values, max(round(HOP / spectrogram.clock.hop), 1))[: len(spectrogram.power)]


def likelihood_ratios(power: Floats) -> Floats:
    """Λ: the mean log-likelihood ratio of speech against steady noise (Sohn, Kim and Sung, 1999)."""
    noise = NOISE_BIAS * minimum_filter1d(uniform_filter1d(power, 9, axis=0), NOISE_SPAN, axis=0)
    posterior = power / np.maximum(noise, FLOOR)
    prior = _decision_directed(posterior)
    return np.maximum((posterior * prior / (1 + prior) - np.log1p(prior)).mean(1), 0)


@compiled
def _decision_directed(posterior: Floats) -> Floats:
    prior, clean = np.empty_like(posterior), np.zeros(posterior.shape[1])
    for t in range(len(posterior)):
        for band in range(len(clean)):
            snr = PRIOR_SMOOTHING * clean[band] + (1 - PRIOR_SMOOTHING) * max(posterior[t, band] - 1, 0)
            prior[t, band], clean[band] = snr, (snr / (1 + snr)) ** 2 * posterior[t, band]
    return prior
