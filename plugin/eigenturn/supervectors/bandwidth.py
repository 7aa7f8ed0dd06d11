"""Keeping one voice one where a part of a recording has only the telephone band."""

from dataclasses import replace

import numpy as np

from eigenturn.features import UPPER_BANDS, Spectrogram
from eigenturn.numeric.arrays import TINY, Bools

BLOCK = 5.0  # seconds of speech; enough to hold a few fricatives
# The loud frames' power in the upper bands, over the telephone band's mean.
SURELY_NARROW, SURELY_WIDE = 0.002, 0.05
LEAST_SHARE = 0.1  # of the blocks, of either kind; less is not worth the bands that all would lose
LEAST_BLOCKS = 2
COMMON_BAND = (300, 3300)  # Hz


def of_one_bandwidth(spectrogram: Spectrogram, speech: Bools) -> Spectrogram:
    """The spectrogram itself or, if its bandwidth changes, only the band that all of it has."""
    filterbank, size = spectrogram.filterbank, spectrogram.clock.frames(BLOCK)
    frames = np.flatnonzero(speech)
    blocks = frames[: len(frames) // size * size].reshape(-1, size)
    upper = spectrogram.power[:, filterbank.narrow_bands :][:, UPPER_BANDS]
    if len(blocks) < 2 * LEAST_BLOCKS or not upper[frames[::size]].any():
        return spectrogram
    loud = np.percentile((upper @ np.ones(upper.shape[1], np.float32))[blocks], 97, axis=1) / upper.shape[1]
    ratios = loud / (spectrogram.telephone_power()[blocks].mean(1) / filterbank.narrow_bands + TINY)
    fewer = min(np.count_nonzero(ratios < SURELY_NARROW), np.count_nonzero(ratios > SURELY_WIDE))
    if fewer < max(LEAST_BLOCKS, LEAST_SHARE * len(blocks)):
        return spectrogram
    centres = filterbank.edges[1:-1]
    return replace(
        spectrogram, power=spectrogram.power * ((centres > COMMON_BAND[0]) & (centres < COMMON_BAND[1]))
    )
