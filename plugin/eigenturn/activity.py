"""Speaker activity: who speaks in each frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Bools, Floats, Ints, runs

NOBODY = -1
"""The label of a frame without speech."""


@dataclass(frozen=True)
class Activity:
    """A boolean matrix, (n_frames, n_speakers), in which any number of speakers may share a frame.

    It is held as the coordinates of its true entries, by speaker and then by frame, so its size does not
    grow with the number of speakers. `error_probability` is each entry's chance of naming the wrong one.
    """

    n_frames: int
    frames: Ints
    speakers: Ints
    error_probability: Floats | None = None

    @classmethod
    def of_entries(
        cls, n_frames: int, frames: Ints, speakers: Ints, error_probability: Floats | None = None
    ) -> Self:
        """In any order. Of an entry that is given twice, the first counts."""
        order = np.unique(speakers.astype(np.int64) * n_frames + frames, return_index=True)[1]
        errors = None if error_probability is None else error_probability[order]
        return cls(n_frames, frames[order], speakers[order], errors)

    @classmethod
    def of_speech(cls, speech: Bools, labels: Ints, error_probability: Floats | None = None) -> Self:
        """From one speaker for each frame of `speech`."""
        return cls.of_entries(len(speech), np.flatnonzero(speech), labels, error_probability)

    @classmethod
    def of_labels(cls, labels: Ints) -> Self:
        """From a speaker, or NOBODY, for every frame."""
        speech = labels != NOBODY
        return cls.of_speech(speech, labels[speech])

    @classmethod
    def of_columns(cls, n_frames: int, columns: Sequence[Ints]) -> Self:
        """From the numbers of each speaker's frames."""
        speakers = np.repeat(np.arange(len(columns)), [len(frames) for frames in columns])
        return cls.of_entries(n_frames, np.concatenate([np.zeros(0, int), *columns]), speakers)

    @classmethod
    def union(cls, parts: Sequence[Self]) -> Self:
        """It has error probabilities if all the parts do."""
        errors = [part.error_probability for part in parts if part.error_probability is not None]
        return cls.of_entries(
            parts[0].n_frames,
            np.concatenate([part.frames for part in parts]),
            np.concatenate([part.speakers for part in parts]),
            np.concatenate(errors) if len(errors) == len(parts) else None,
        )

    def every(self, stride: int) -> Self:
        """Only frame 0, frame `stride`, and so on."""
        kept = np.flatnonzero(self.frames % stride == 0)
        errors = None if self.error_probability is None else self.error_probability[kept]
        return type(self)(
            math.ceil(self.n_frames / stride), self.frames[kept] // stride, self.speakers[kept], errors
        )

    @property
    def n_speakers(self) -> int:
        return int(self.speakers.max(initial=NOBODY)) + 1

    def column(self, speaker: int) -> Bools:
        speaks = np.zeros(self.n_frames, bool)
        speaks[self.frames[self.speakers == speaker]] = True
        return speaks

    def counts(self) -> Ints:
        """How many speak in each frame."""
        return np.bincount(self.frames, minlength=self.n_frames)

    def labels(self) -> Ints:
        """Each frame's speaker, or NOBODY where nobody speaks, or several do."""
        labels = np.full(self.n_frames, NOBODY)
        labels[self.frames] = self.speakers
        return np.where(self.counts() == 1, labels, NOBODY)

    def stretches(self) -> list[slice]:
        """The entries of each unbroken stretch of one speaker's frames, in the order in which they start."""
        # Frame less entry number is constant just while the frames are consecutive.
        offsets = self.frames - np.arange(len(self.frames))
        starts = np.union1d(runs(offsets)[0], runs(self.speakers)[0])
        stops = np.append(starts[1:], len(self.frames))
        order = np.argsort(self.frames[starts], kind="stable")
        return list(map(slice, starts[order].tolist(), stops[order].tolist()))
