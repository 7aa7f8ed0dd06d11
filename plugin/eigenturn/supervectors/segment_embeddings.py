"""What clustering knows about a recording's segments of speech."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, one_hot, slices, unit_length
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import FrameClock

REPLAY = 0.06  # a cosine distance below any between two utterances, even of one speaker
BACKGROUND_SPAN = 301  # frames
LOUD = 0.6  # of `relative_log_power`: about 10 dB below the surrounding level


@dataclass(frozen=True)
class SegmentEmbeddings:
    """For each segment, a unit vector, a mean log spectrum, a log power, and that of the background.

    `wide` says whether the wide band was heard.
    """

    segments: Segments
    vectors: Floats
    spectra: Floats
    levels: Floats
    backgrounds: Floats
    wide: bool
    clock: FrameClock

    @classmethod
    def extract(
        cls, model: SpeakerModel, spectrogram: Spectrogram, segments: Segments, wide: bool | None = None
    ) -> Self:
        power = spectrogram.power
        wide = model.is_wideband(power, segments) if wide is None else wide
        narrow = power[:, : len(model.narrow.frames.weights)]
        total = narrow @ np.ones(narrow.shape[1], np.float32)
        energy = np.add.reduceat(total[segments.frames()], np.cumsum(segments.lengths) - segments.lengths)
        levels = np.log(energy / segments.lengths + 1e-20)
        quietest = minimum_filter1d(uniform_filter1d(total, 5), BACKGROUND_SPAN)[segments.starts]
        backgrounds = np.log(np.maximum(quietest, 1e-20))
        vectors, spectra = [], []
        for part in slices(len(segments), 24):
            grid, inside = segments[part].grid()
            frames = model.frames(power, grid, wide)
            vectors.append(model.embed(frames, inside, wide))
            loud = inside * (np.float32(1e-3) + (frames[..., : narrow.shape[1]].mean(-1) > LOUD))
            spectra.append((loud[:, None] @ frames)[:, 0] / loud.sum(1, keepdims=True))
        return cls(
            segments,
            np.concatenate(vectors),
            np.concatenate(spectra),
            levels,
            backgrounds,
            wide,
            spectrogram.clock,
        )

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, part: slice | Ints) -> Self:
        return replace(self, **{name: rows[part] for name, rows in self._rows().items()})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        first = parts[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in first._rows()
            if name != "segments"
        }
        return replace(first, segments=Segments.concatenate([part.segments for part in parts]), **arrays)

    def parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _rows(self) -> dict[str, Any]:
        """The parts that have an entry for each segment."""
        return {name: part for name, part in self.parts().items() if isinstance(part, np.ndarray | Segments)}

    def delayed(self, frames: int) -> Self:
        return replace(self, segments=Segments(self.segments.starts + frames, self.segments.lengths))

    def sections(self, longest: int) -> list[slice]:
        """Equal stretches of at most `longest` segments."""
        return list(slices(len(self), -(-len(self) // -(-len(self) // longest))))

    def stretches(self, labels: Ints) -> Ints:
        """Numbers each run of one speaker's segments between two pauses."""
        return np.cumsum(self.after_pause | (np.diff(labels, prepend=-1) != 0)) - 1

    def blended(self) -> Floats:
        """Steadier unit vectors: each segment with half of its neighbours in the same breath."""
        blended, joined = self.weighted.copy(), 0.5 * ~self.after_pause[1:, None]
        blended[1:] += joined * self.weighted[:-1]
        blended[:-1] += joined * self.weighted[1:]
        return unit_length(blended)

    def first_hearings(self) -> Ints:
        """For each segment, the first segment with the same audio: itself, unless it is a replay.

        Announcements and jingles are replayed, and each of their seconds would pass for a speaker.
        """
        first = np.arange(len(self))
        for part in slices(len(self), 512):
            distances = 1 - self.vectors[part] @ self.vectors.T
            near = np.percentile(distances[:, :: 1 + len(self) // 100], 15, axis=1, keepdims=True)
            same = distances <= np.maximum(near / 4, REPLAY)
            first[part] = np.minimum(same.argmax(1), first[part])
        while (first[first] != first).any():
            first = first[first]
        return first

    def cosines(self, labels: Ints) -> Floats:
        """(n_segments, n_clusters): with each cluster's centre, leaving a segment out of its own."""
        sums, own = one_hot(labels) @ self.weighted, (np.arange(len(labels)), labels)
        products = self.vectors @ sums.T
        squares = np.tile((sums * sums).sum(1), (len(labels), 1))
        squares[own] += self.seconds**2 - 2 * self.seconds * products[own]
        products[own] -= self.seconds
        return products / np.sqrt(np.maximum(squares, 1e-3))

    @cached_property
    def eigenvalues(self) -> tuple[Floats, Floats]:
        """Of the vectors about their mean, and about zero, falling. Each segment counts for its length."""
        weights = self.seconds / self.seconds.sum()
        mean, moments = weights @ self.vectors, ((self.vectors.T * weights) @ self.vectors).astype(float)
        centred, uncentred = np.linalg.eigvalsh([moments - np.outer(mean, mean), moments])[:, ::-1]
        return centred, uncentred

    def redundancy(self, labels: Ints) -> Floats:
        """What evidence beyond the supervectors adds to each cluster's log odds of being redundant."""
        return np.zeros(labels.max() + 1)

    @cached_property
    def seconds(self) -> Floats:
        return (self.segments.lengths * self.clock.hop).astype(np.float32)

    @cached_property
    def weighted(self) -> Floats:
        return self.vectors * self.seconds[:, None]

    @cached_property
    def after_pause(self) -> Bools:
        return self.segments.after_pause
