"""What clustering knows about a recording's segments of speech."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from eigenturn.activity import NOBODY
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats, Ints, fuse, one_hot, slices, unit_length
from eigenturn.supervectors.embedder import pool, purity_weights
from eigenturn.supervectors.encoder import Encoder
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import FrameClock

SEGMENTS_AT_ONCE = 24  # few enough for their posteriors to stay in the CPU's cache
SEGMENTS_ENCODED = 96  # enough to find others of each length among
BAND_SAMPLE = 100  # segments by which the band is judged

BACKGROUND_SMOOTHING = 5  # frames
BACKGROUND_SPAN = 301  # frames
LOUD = 0.6  # of `relative_log_power`: about 10 dB below the surrounding level
QUIET_WEIGHT = np.float32(1e-3)  # so that a segment with no loud frame still has a spectrum

NEIGHBOUR_WEIGHT = 0.5
LEAST_SQUARED_LENGTH = 1e-3  # of a cluster's sum, which is empty once its only segment is left out

REPLAY_DISTANCE = 0.06  # a cosine distance below any between two utterances, even of one speaker
NEAR_PERCENTILE = 15  # of a segment's distances to the others; about that to its own speaker's
REPLAY_SHARE = 0.25  # of that distance
DISTANCE_SAMPLE = 100  # segments


@dataclass(frozen=True)
class SegmentEmbeddings:
    """A row for each segment. `wide` says whether the bands above the telephone band were used."""

    segments: Segments
    vectors: Floats  # of unit length
    telephone: Floats  # the same, in the space that all recordings share
    spectra: Floats  # the mean relative log power of the loud frames, by band
    levels: Floats  # log power
    backgrounds: Floats  # the log power of the quietest moment nearby
    wide: bool
    clock: FrameClock
    hints: Ints | None = field(default=None, kw_only=True)  # as in the spectrogram

    @classmethod
    def extract(
        cls, model: SpeakerModel, spectrogram: Spectrogram, segments: Segments, wide: bool | None = None
    ) -> Self:
        if wide is None:
            wide = spectrogram.is_wideband(segments[:: 1 + len(segments) // BAND_SAMPLE].frames())
        embedder = model.embedder(wide)
        embedded, spectra = [], []
        for part in slices(len(segments), SEGMENTS_AT_ONCE):
            grid, inside = segments[part].grid()
            frames = spectrogram.relative_log_power(grid, embedder.n_bands)
            embedded.append(embedder(frames, inside.astype(np.float32)))
            spectra.append(_mean_spectra(frames, inside, spectrogram.filterbank.narrow_bands))
        vectors = np.concatenate([part.vectors for part in embedded])
        telephone = np.concatenate([part.telephone for part in embedded])
        levels, backgrounds = _levels(spectrogram, segments)
        return cls(
            segments,
            vectors,
            telephone,
            np.concatenate(spectra),
            levels,
            backgrounds,
            wide,
            spectrogram.clock,
            hints=None if spectrogram.hints is None else spectrogram.hints[segments.starts],
        )

    def refined(self, encoder: Encoder, spectrogram: Spectrogram) -> Self:
        """With the encoder's embeddings beside the others."""
        encoded = []
        for part in slices(len(self), SEGMENTS_ENCODED):
            grid, inside = self.segments[part].grid()
            frames = spectrogram.relative_log_power(grid, spectrogram.filterbank.n_bands)
            encoded.append(encoder(frames, inside, self.wide))
        return replace(self, vectors=fuse(self.vectors, np.concatenate(encoded), 1 - encoder.weight))

    @property
    def is_refined(self) -> bool:
        return self.vectors.shape[1] > self.telephone.shape[1]

    @cached_property
    def unrefined(self) -> Self:
        linear = self.vectors[:, : self.telephone.shape[1]]
        return replace(self, vectors=unit_length(linear)) if self.is_refined else self

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in first._rows()
            if name != "segments"
        }
        return replace(first, segments=Segments.concatenate([part.segments for part in parts]), **arrays)

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, part: slice | Ints) -> Self:
        return replace(self, **{name: rows[part] for name, rows in self._rows().items()})

    def delayed(self, frames: int) -> Self:
        return replace(self, segments=Segments(self.segments.starts + frames, self.segments.lengths))

    def sections(self, longest: int) -> list[slice]:
        """As few stretches of at most `longest` segments as cover all, of about equal length."""
        count = math.ceil(len(self) / longest)
        return list(slices(len(self), math.ceil(len(self) / count)))

    def stretches(self, labels: Ints) -> Ints:
        """Numbers each run of one speaker's segments between two pauses."""
        return np.cumsum(self.after_pause | (np.diff(labels, prepend=-1) != 0)) - 1

    def blended(self) -> Floats:
        """Steadier unit vectors: each segment with a share of the neighbours that no pause parts it from."""
        shares = np.where(self.after_pause[1:, None], 0, NEIGHBOUR_WEIGHT)
        blended = self.weighted.copy()
        blended[1:] += shares * self.weighted[:-1]
        blended[:-1] += shares * self.weighted[1:]
        return unit_length(blended)

    def first_occurrences(self) -> Ints:
        """For each segment, the first segment with the same audio: itself, unless it is a replay.

        Announcements and jingles are replayed, and each of their seconds would pass for a speaker.
        A replay is far nearer to its original than segments of one speaker are to each other.
        """
        first = np.arange(len(self))
        for part in slices(len(self), 512):
            distances = 1 - self.vectors[part] @ self.vectors.T
            sample = distances[:, :: 1 + len(self) // DISTANCE_SAMPLE]
            near = np.percentile(sample, NEAR_PERCENTILE, axis=1, keepdims=True)
            same = distances <= np.maximum(REPLAY_SHARE * near, REPLAY_DISTANCE)
            first[part] = np.minimum(same.argmax(1), first[part])
        while (first[first] != first).any():  # a replay of a replay
            first = first[first]
        return first

    def centres(self, labels: Ints) -> Floats:
        """A unit vector for each cluster."""
        return pool(self.weighted, one_hot(labels))

    def cosines(self, labels: Ints) -> Floats:
        """(n_segments, n_clusters): with each cluster's centre, leaving a segment out of its own.

        With s the sum of a cluster's weighted vectors, and v one of them with weight w,
        v·(s - wv) = v·s - w and |s - wv|² = |s|² - 2w v·s + w².
        """
        sums = one_hot(labels) @ self.weighted
        products = self.vectors @ sums.T
        squares = np.tile((sums * sums).sum(1), (len(labels), 1))
        own = (np.arange(len(labels)), labels)
        squares[own] += self.seconds**2 - 2 * self.seconds * products[own]
        products[own] -= self.seconds
        return products / np.sqrt(np.maximum(squares, LEAST_SQUARED_LENGTH))

    def frames_by_speaker(self, frame_labels: Ints) -> Floats:
        """(n_speakers, n_segments), from a speaker or NOBODY for each frame in a segment."""
        segment_of_frame = np.repeat(np.arange(len(self)), self.segments.lengths)
        shape = (frame_labels.max() + 1, len(self))
        known = frame_labels != NOBODY
        cells = np.ravel_multi_index((frame_labels[known], segment_of_frame[known]), shape)
        return np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(np.float32)

    def speaker_embeddings(self, frame_labels: Ints) -> Floats:
        """A unit vector of the telephone band for each speaker."""
        lengths = self.segments.lengths.astype(np.float32)
        return pool(self.telephone, purity_weights(self.frames_by_speaker(frame_labels), lengths))

    @cached_property
    def eigenvalues(self) -> tuple[Floats, Floats]:
        """Of the vectors about their mean, and about zero, falling. Each segment counts for its length."""
        weights = self.seconds / self.seconds.sum()
        mean = weights @ self.vectors
        moments = ((self.vectors.T * weights) @ self.vectors).astype(float)
        centred, uncentred = np.linalg.eigvalsh([moments - np.outer(mean, mean), moments])[:, ::-1]
        return centred, uncentred

    @cached_property
    def seconds(self) -> Floats:
        return (self.segments.lengths * self.clock.hop).astype(np.float32)

    @cached_property
    def weighted(self) -> Floats:
        return self.vectors * self.seconds[:, None]

    @cached_property
    def after_pause(self) -> Bools:
        return self.segments.after_pause

    def _rows(self) -> dict[str, Any]:
        """The parts that have an entry for each segment."""
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: part for name, part in parts.items() if isinstance(part, np.ndarray | Segments)}


def _mean_spectra(frames: Floats, inside: Bools, narrow_bands: int) -> Floats:
    """Over each segment's loud frames, because the quiet ones show the background."""
    loud = frames[..., :narrow_bands].mean(-1) > LOUD
    weights = np.select([inside & loud, inside], [1 + QUIET_WEIGHT, QUIET_WEIGHT], np.float32(0))
    return (weights[:, None] @ frames)[:, 0] / weights.sum(1, keepdims=True)


def _levels(spectrogram: Spectrogram, segments: Segments) -> tuple[Floats, Floats]:
    """The log power of each segment, and of its background."""
    power = spectrogram.telephone_power()
    energies = np.add.reduceat(power[segments.frames()], segments.offsets)
    quietest = minimum_filter1d(uniform_filter1d(power, BACKGROUND_SMOOTHING), BACKGROUND_SPAN)
    return np.log(energies / segments.lengths + TINY), np.log(np.maximum(quietest[segments.starts], TINY))
