"""The generative supervector extractor of both publications."""

from dataclasses import dataclass

import numpy as np

from eigenturn.features import Mfcc
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.axes import nuisance_axes, remove_axes
from eigenturn.supervectors.statistics import AlignedFrames


@dataclass(frozen=True)
class RecordingUbm:
    """Stands in for a UBM trained beforehand: EM on up to `max_frames` of the recording itself."""

    components: int = 32
    frames_per_component: int = 400
    iterations: int = 10
    max_frames: int = 20_000

    def fit(self, frames: Floats) -> Gmm:
        sample = frames[:: 1 + len(frames) // self.max_frames]
        # With too many Gaussians for the speech, each speaker gets their own and none has to adapt.
        components = max(1, min(self.components, len(frames) // self.frames_per_component))
        return Gmm.scattered(sample, components).refit(sample, self.iterations)


@dataclass(frozen=True)
class RecordingNap:
    """Stands in for a NAP trained beforehand: fitted on differences between supervectors `lag` apart."""

    rank: int = 5
    lag: int = 1


@dataclass(frozen=True)
class SupervectorExtractor:
    """MAP-adapts a UBM to windows or utterances of a recording's speech.

    `nap` holds the nuisance axes as columns. `deltas` appends the first and second differences
    between successive supervectors.
    """

    mfcc: Mfcc
    ubm: Gmm | RecordingUbm
    relevance: float = 4.0
    nap: Floats | RecordingNap | None = None
    deltas: bool = False

    def align(self, power: Floats, speech: Bools) -> AlignedFrames:
        frames = speech_frames(self.mfcc, power, speech)
        ubm = self.ubm.fit(frames) if isinstance(self.ubm, RecordingUbm) else self.ubm
        return AlignedFrames.of(frames, ubm)

    def windows(self, aligned: AlignedFrames, step: int, steps_per_window: int) -> Floats:
        """(n_windows, n_dimensions), centred on their mean."""
        return self.finish(aligned.window_supervectors(step, steps_per_window, self.relevance))

    def utterances(self, aligned: AlignedFrames, utterance_of_frame: Ints) -> Floats:
        """(n_utterances, n_dimensions), centred on their mean."""
        statistics = aligned.by_label(utterance_of_frame)
        return self.finish(statistics.supervectors(aligned.ubm, self.relevance))

    def finish(self, supervectors: Floats) -> Floats:
        """Centre a recording's supervectors, in place, and apply NAP and deltas."""
        supervectors -= supervectors.mean(0)
        if isinstance(self.nap, RecordingNap):
            axes = nuisance_axes(supervectors, self.nap.rank, self.nap.lag)
            supervectors = remove_axes(supervectors, axes)
        elif self.nap is not None:
            supervectors = remove_axes(supervectors, self.nap)
        return with_deltas(supervectors) if self.deltas else supervectors


def speech_frames(mfcc: Mfcc, power: Floats, speech: Bools) -> Floats:
    """The features of a recording's speech, less their mean, which is mostly the channel."""
    frames: Floats = mfcc(power)[speech]
    frames -= frames.mean(0)
    return frames


def with_deltas(supervectors: Floats) -> Floats:
    """Differences that lack a predecessor are zero."""
    first, second = np.zeros_like(supervectors), np.zeros_like(supervectors)
    first[1:] = np.diff(supervectors, axis=0)
    second[2:] = np.diff(supervectors, 2, axis=0)
    return np.concatenate([supervectors, first, second], axis=1)
