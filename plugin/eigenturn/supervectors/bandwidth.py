"""Keeping one voice one where a part of a recording has a narrower band."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from eigenturn.features import UPPER_BANDS, Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats, runs, slices
from eigenturn.numeric.viterbi import viterbi

# In blocks, each a second of speech.
SMOOTHING = 11
SHORTEST_PART = 8
SHORTEST_WITHOUT_PITCH = 20  # a shorter part may be one turn of a high voice
USUAL_PART = 30  # many shorter ones are people on different lines, which helps to tell them apart
LEAST_SHARE = 0.08  # of either kind; less is not worth what all would lose
SWITCH_COST = 3.5
PRESENCE_WEIGHT = 3  # a wide line may carry a voice that lacks a band, but a narrow one never adds it

# In Hz.
CORE = (500, 2800)  # which every line passes
PITCH_BAND = (80, 260)

# In dB. Voices and phonemes differ by less than the drops.
UPPER_DROP = 22
PITCH_DROP = 12
INAUDIBLE = -45  # below the core
MOST_BOOST = 6  # of the narrow part, whose noise comes up too; the wide part is cut by the rest
FLOOR = 1e-9  # in power, of the core's


def of_one_bandwidth(spectrogram: Spectrogram, speech: Bools) -> Spectrogram:
    """The spectrogram itself or, if its bandwidth changes, with the edges of the band evened out.

    Cutting them off would be simpler, but the extractor leans on the lowest harmonics.
    """
    filterbank, size = spectrogram.filterbank, spectrogram.clock.frames(1)
    frames = np.flatnonzero(speech)
    blocks = frames[: len(frames) // size * size].reshape(-1, size)
    if len(blocks) < 2 * SHORTEST_PART:
        return spectrogram
    centres = filterbank.edges[1:-1]
    is_core = (centres > CORE[0]) & (centres < CORE[1])
    spectra = np.concatenate(
        [spectrogram.power[blocks[part, ::2]].sum(1) for part in slices(len(blocks), 64)]
    )
    spectra = spectra / (spectra[:, is_core].mean(1, keepdims=True) + TINY) + FLOOR
    levels = 10 * np.log10(spectra)

    is_wide_band = np.arange(filterbank.n_bands) >= filterbank.narrow_bands
    upper = np.maximum(levels[:, is_wide_band][:, UPPER_BANDS].mean(1), INAUDIBLE)
    pitch = 10 * np.log10(spectra[:, (centres > PITCH_BAND[0]) & (centres < PITCH_BAND[1])].mean(1))
    without_upper = _narrow_blocks(upper, UPPER_DROP, SHORTEST_PART)
    is_narrow = (
        without_upper if without_upper.any() else _narrow_blocks(pitch, PITCH_DROP, SHORTEST_WITHOUT_PITCH)
    )
    if not is_narrow.any():
        return spectrogram

    drops = levels[~is_narrow].mean(0) - levels[is_narrow].mean(0)
    drops = np.where(is_core, 0, np.maximum(drops - drops[is_core].mean(), 0))
    boosts = np.minimum(drops, MOST_BOOST)
    gains = 10 ** (np.stack([boosts - drops, boosts]) / 10)  # for the wide part, and the narrow one
    gains[:, is_wide_band] = 0 if without_upper.any() else 1
    block_of_frame = np.searchsorted(blocks[1:, 0], np.arange(len(speech)), "right")
    power = gains.astype(np.float32)[is_narrow[block_of_frame].astype(int)]
    power *= spectrogram.power
    return replace(spectrogram, power=power)


def _narrow_blocks(levels: Floats, drop: float, shortest: int) -> Bools:
    """The lasting parts in which a band's level is `drop` lower than in the others, if there are any."""
    low, high = np.quantile(median_filter(levels, SMOOTHING), [LEAST_SHARE, 1 - LEAST_SHARE])
    if high - low >= drop:
        wide_scores = np.clip((levels - low) / (high - low), 0, 1) - 0.5
        wide_scores[wide_scores > 0] *= PRESENCE_WEIGHT
        is_narrow = viterbi(np.column_stack([wide_scores, -wide_scores]), SWITCH_COST) == 1
        lesser = min(is_narrow.sum(), (~is_narrow).sum())
        is_lasting = len(runs(is_narrow)[0]) <= max(3, len(levels) / USUAL_PART)
        if is_lasting and lesser >= max(shortest, LEAST_SHARE * len(levels)):
            return is_narrow
    return np.zeros(len(levels), bool)
