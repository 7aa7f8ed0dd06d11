"""Between pyannote's arrays for overlapping chunks and our frames."""

from typing import Any

import numpy as np
from pyannote.core import SlidingWindow, SlidingWindowFeature

from eigenturn.activity import Activity
from eigenturn.diarizers.segmentation import Segmentation
from eigenturn.features import Spectrogram
from eigenturn.model import Model
from eigenturn.numeric.arrays import Array, Floats
from eigenturn.presets import load_diarizer
from eigenturn.pyannote.files import File, open_file
from eigenturn.runtime import one_thread
from eigenturn.supervectors.masked import generative_vectors, trained_vectors
from eigenturn.turns import FrameClock

MIN_CLEAN = 0.2  # seconds of a speaker alone in a chunk, below which their overlaps are embedded too


def on_our_frames(
    binary: SlidingWindowFeature, spectrogram: Spectrogram, frames: SlidingWindow | None = None
) -> Segmentation:
    """`frames` is the model's receptive field. Without it, the frames are taken to divide a chunk evenly."""
    clock, chunks, (n_chunks, n_theirs, _) = spectrogram.clock, binary.sliding_window, binary.data.shape
    if frames is None:
        frames = SlidingWindow(chunks.duration / n_theirs, chunks.duration / n_theirs)
    centres = (np.arange(clock.frames(chunks.duration)) + 0.5) * clock.hop
    theirs = np.rint((centres - frames[0].middle) / frames.step).clip(0, n_theirs - 1).astype(int)
    starts = np.array([clock.frames(chunks[index].start) for index in range(n_chunks)])
    return Segmentation(starts, (binary.data > 0.5)[:, theirs].transpose(0, 2, 1), len(spectrogram.power))


def by_frame(rows: Array, clock: FrameClock) -> SlidingWindowFeature:
    return SlidingWindowFeature(rows, SlidingWindow(clock.hop, clock.hop))


def discrete(activity: Activity, clock: FrameClock) -> SlidingWindowFeature:
    speaking = np.zeros((activity.n_frames, activity.n_speakers), np.uint8)
    speaking[activity.frames, activity.speakers] = 1
    return by_frame(speaking, clock)


def chunk_supervectors(
    model: Model | None, file: File, binary: SlidingWindowFeature, exclude_overlap: bool
) -> Floats:
    """(n_chunks, n_local_speakers, n_dimensions), or NaN. Without a model, from the file's own UBM."""
    published: Any = None if model else load_diarizer("spectral")
    with one_thread(), open_file(file) as audio:
        spectrogram = (model or published).filterbank(audio)
        segmentation = on_our_frames(binary, spectrogram)
        starts, masks = segmentation.starts, segmentation.masks
        if exclude_overlap:
            clean = masks & (masks.sum(1, keepdims=True) == 1)
            masks = np.where(clean.sum(2, keepdims=True) >= spectrogram.clock.frames(MIN_CLEAN), clean, masks)
        if model:
            vectors = trained_vectors(model.speakers, spectrogram, starts, masks)
        else:
            vectors = generative_vectors(published.method.extractor, spectrogram, starts, masks)
    return np.where(vectors.any(2, keepdims=True), vectors, np.nan)
