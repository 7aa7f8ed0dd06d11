"""Supervectors of many overlapping, masked stretches of one recording, from one pass over its frames."""

import numpy as np

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, slices, unit_length
from eigenturn.supervectors.extractor import SupervectorExtractor
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.statistics import Statistics
from eigenturn.supervectors.trained import WINDOW, SpeakerModel

PURITY = 3  # the power to which a window's share inside the mask is raised


def trained_vectors(model: SpeakerModel, spectrogram: Spectrogram, starts: Ints, masks: Bools) -> Floats:
    """`masks` is (n_stretches, n_masks, n_frames), from the frames `starts` on. Unit vectors, or zero."""
    masks, index, speech = _within(spectrogram, starts, masks)
    if not speech.any():
        return np.zeros((*masks.shape[:2], model.narrow.projection.shape[1]), np.float32)
    segments = Segments.cut(speech, WINDOW)
    wide, vectors = model.is_wideband(spectrogram.power, segments), []
    for part in slices(len(segments), 48):
        grid, inside = segments[part].grid()
        vectors.append(model.embed(model.frames(spectrogram.power, grid, wide), inside, wide))
    windows = np.concatenate(vectors)
    window_of = np.maximum(np.searchsorted(segments.starts, np.arange(len(speech)), "right") - 1, 0)
    sums = []
    for frames, own in zip(index, masks, strict=True):
        heard, firsts = np.unique(window_of[frames], return_index=True)
        counts = np.add.reduceat(own, firsts, axis=1, dtype=np.float32)
        sums.append((counts * (counts / segments.lengths[heard]) ** (PURITY - 1)) @ windows[heard])
    return unit_length(np.array(sums, np.float32))


def generative_vectors(
    extractor: SupervectorExtractor, spectrogram: Spectrogram, starts: Ints, masks: Bools
) -> Floats:
    """The same from MAP supervectors, whose UBM may be the recording's own."""
    masks, index, speech = _within(spectrogram, starts, masks)
    if not speech.any():
        return np.zeros((*masks.shape[:2], 1), np.float32)
    aligned, position = extractor.align(spectrogram.power, speech), np.maximum(np.cumsum(speech) - 1, 0)
    supervectors = []
    for frames, own in zip(position[index], masks, strict=True):
        statistics = Statistics.of(aligned.frames[frames], aligned.posteriors[frames] * own[..., None])
        supervectors.append(statistics.supervectors(aligned.ubm, extractor.relevance))
    vectors, used = np.array(supervectors), masks.any(2)
    vectors[used] = extractor.finish(vectors[used])
    return unit_length(vectors)


def _within(spectrogram: Spectrogram, starts: Ints, masks: Bools) -> tuple[Bools, Ints, Bools]:
    """The masks cut to the recording, their frames' numbers, and the frames that any mask holds."""
    index, count = starts[:, None] + np.arange(masks.shape[2]), len(spectrogram.power)
    masks, speech = masks & (index < count)[:, None], np.zeros(count, bool)
    speech[index[masks.any(1)]] = True
    return masks, np.minimum(index, count - 1), speech
