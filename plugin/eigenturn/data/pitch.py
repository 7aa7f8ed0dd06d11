"""Raising or lowering a voice's pitch, while its formants stay."""

from functools import cache

import numpy as np
import scipy.fft

from eigenturn.data.voices import RATE
from eigenturn.numeric.arrays import Floats, sliding_windows

HOP = 256  # samples; frames are twice as long
BINS = np.arange(HOP + 1)
WINDOW = np.sqrt(np.hanning(2 * HOP + 1)[:-1]).astype(np.float32)
ENVELOPE_BLUR = 130  # Hz; enough to hide the harmonics of most voices


def shift_formants(samples: Floats, ratio: float) -> Floats:
    """Moves the spectral envelope by `ratio`. A change of speed by 1 / `ratio` then moves the pitch alone."""
    frames = sliding_windows(np.pad(samples, (HOP, 2 * HOP)), 2 * HOP, HOP)
    spectra = scipy.fft.rfft(frames * WINDOW)
    envelopes = np.abs(spectra) ** 2 @ _blur() + np.float32(1e-6)
    source = np.minimum(np.round(BINS / ratio), HOP).astype(int)
    spectra *= np.sqrt(np.clip(envelopes[:, source] / envelopes, 0.02, 50))
    frames = scipy.fft.irfft(spectra) * WINDOW
    return (frames[1:, :HOP] + frames[:-1, HOP:]).ravel()[: len(samples)]


@cache
def _blur() -> Floats:
    hertz = np.subtract.outer(BINS, BINS) * RATE / (2 * HOP)
    kernel = np.exp(-0.5 * np.minimum((hertz / ENVELOPE_BLUR) ** 2, 40))
    return (kernel / kernel.sum(0)).astype(np.float32)
