"""Supervectors of many overlapping, masked stretches of one recording, from one pass over its frames."""

import numpy as np

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, unit_length
from eigenturn.supervectors.embedder import WINDOW, pool, purity_weights
from eigenturn.supervectors.extractor import SupervectorExtractor
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.statistics import Statistics
from eigenturn.supervectors.trained import SpeakerModel


def trained_vectors(model: SpeakerModel, spectrogram: Spectrogram, starts: Ints, masks: Bools) -> Floats:
    """`masks` is (n_stretches, n_masks, n_frames), from the frames `starts` on. Unit vectors, or zero."""
    masks, index, speech = _within(spectrogram, starts, masks)
    if not speech.any():
        return np.zeros((*masks.shape[:2], model.telephone.dimension), np.float32)
    segments = Segments.cut(speech, WINDOW)
    vectors = SegmentEmbeddings.extract(model, spectrogram, segments).vectors
    segment_of_frame = np.maximum(np.searchsorted(segments.starts, np.arange(len(speech)), "right") - 1, 0)
    pooled = []
    for frames, own in zip(index, masks, strict=True):
        covered, firsts = np.unique(segment_of_frame[frames], return_index=True)
        own_frames = np.add.reduceat(own, firsts, axis=1, dtype=np.float32)
        pooled.append(pool(vectors[covered], purity_weights(own_frames, segments.lengths[covered])))
    return np.array(pooled, np.float32)


def generative_vectors(
    extractor: SupervectorExtractor, spectrogram: Spectrogram, starts: Ints, masks: Bools
) -> Floats:
    """The same from MAP supervectors, whose UBM may be the recording's own."""
    masks, index, speech = _within(spectrogram, starts, masks)
    if not speech.any():
        return np.zeros((*masks.shape[:2], 1), np.float32)
    aligned = extractor.align(spectrogram.power, speech)
    position = np.maximum(np.cumsum(speech) - 1, 0)  # of each frame among the aligned ones
    supervectors = []
    for frames, own in zip(position[index], masks, strict=True):
        statistics = Statistics.of(aligned.frames[frames], aligned.posteriors[frames] * own[..., None])
        supervectors.append(statistics.supervectors(aligned.ubm, extractor.relevance))
    vectors = np.array(supervectors)
    used = masks.any(2)
    vectors[used] = extractor.finish(vectors[used])
    return unit_length(vectors)


def _within(spectrogram: Spectrogram, starts: Ints, masks: Bools) -> tuple[Bools, Ints, Bools]:
    """The masks cut to the recording, their frames' numbers, and the frames that any mask holds."""
    n_frames = len(spectrogram.power)
    index = starts[:, None] + np.arange(masks.shape[2])
    masks = masks & (index < n_frames)[:, None]
    speech = np.zeros(n_frames, bool)
    speech[index[masks.any(1)]] = True
    return masks, np.minimum(index, n_frames - 1), speech
