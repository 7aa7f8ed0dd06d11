"""Cutting speech into segments short enough to have one speaker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Bools, Ints, runs


@dataclass(frozen=True)
class Segments:
    """First frames and lengths, in order. No segment spans a pause."""

    starts: Ints
    lengths: Ints

    @classmethod
    def cut(cls, speech: Bools, longest: int, labels: Ints | None = None) -> Self:
        """Each stretch of speech, or of one label among its frames, becomes segments of equal length."""
        kinds = speech.astype(np.int32)
        if labels is not None:
            kinds[speech] += labels
        starts, stops = runs(kinds)
        starts, lengths = starts[speech[starts]], (stops - starts)[speech[starts]]
        counts = np.ceil(lengths / longest).astype(int)
        stretch = np.repeat(np.arange(len(counts)), counts)
        index = np.arange(len(stretch)) - (np.cumsum(counts) - counts)[stretch]
        begin = index * lengths[stretch] // counts[stretch]
        end = (index + 1) * lengths[stretch] // counts[stretch]
        return cls(starts[stretch] + begin, end - begin)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([p.starts for p in parts]), np.concatenate([p.lengths for p in parts]))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, part: slice | Ints) -> Self:
        return type(self)(self.starts[part], self.lengths[part])

    @property
    def after_pause(self) -> Bools:
        return np.diff(self.starts + self.lengths, prepend=-1) > self.lengths

    @property
    def offsets(self) -> Ints:
        """Where each segment starts among all their `frames`."""
        return np.cumsum(self.lengths) - self.lengths

    def frames(self) -> Ints:
        """The number of every frame in a segment."""
        return np.repeat(self.starts - self.offsets, self.lengths) + np.arange(self.lengths.sum())

    def grid(self) -> tuple[Ints, Bools]:
        """Frame numbers as (n_segments, longest), and which of them are not padding."""
        steps = np.arange(self.lengths.max())
        inside = steps < self.lengths[:, None]
        return self.starts[:, None] + steps * inside, inside
