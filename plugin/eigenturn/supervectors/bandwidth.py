"""Keeping one voice one where a part of a recording has only the telephone band."""

from dataclasses import replace

import numpy as np

from eigenturn.features import UPPER_BANDS, Spectrogram
from eigenturn.numeric.arrays import TINY, Bools

BLOCK = 5.0  # seconds of speech; enough to hold a few fricatives
# In dB, of a block's loud frames in the upper bands, over its mean in the telephone band.
SURELY_WIDE = -10
MOST_NARROW = -12
DROP = 22  # below the widest blocks; voices and phonemes differ by less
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
    usual = spectrogram.telephone_power()[blocks].mean(1) / filterbank.narrow_bands
    levels = 10 * np.log10(loud / (usual + TINY) + TINY)
    narrow = levels < min(np.percentile(levels, 90) - DROP, MOST_NARROW)
    if min(narrow.sum(), (levels > SURELY_WIDE).sum()) < max(LEAST_BLOCKS, LEAST_SHARE * len(blocks)):
        return spectrogram
    centres = filterbank.edges[1:-1]
    return replace(
        spectrogram, power=spectrogram.power * ((centres > COMMON_BAND[0]) & (centres < COMMON_BAND[1]))
    )
