"""Viterbi resegmentation with a MAP-adapted GMM for each speaker."""

from dataclasses import dataclass

import numpy as np

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.numeric.viterbi import viterbi
from eigenturn.supervectors.frame_model import FrameModel
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.statistics import AlignedFrames
from eigenturn.turns import FrameClock, Seconds


def after_pause(frames: Ints) -> Bools:
    """For each of the numbered speech frames, whether a pause comes just before it."""
    return np.diff(frames, prepend=-2) > 1


@dataclass(frozen=True)
class TurnModel:
    """What a change of speaker costs, in log-likelihood, inside speech and at a pause."""

    switch_cost: float
    pause_switch_cost: float
    min_turn: Seconds

    def decode(self, scores: Floats, pauses: Bools, clock: FrameClock) -> Ints:
        costs = np.where(pauses, self.pause_switch_cost, self.switch_cost)
        return viterbi(scores, costs, clock.frames(self.min_turn))


@dataclass(frozen=True)
class Resegmentation:
    """Alternates training speaker models with decoding; stops before a speaker would vanish."""

    turns: TurnModel
    passes: int = 3
    relevance: float = 16.0

    def __call__(
        self,
        aligned: AlignedFrames,
        labels: Ints,
        pauses: Bools,
        clock: FrameClock,
        prior: Floats | float = 0,
    ) -> Ints:
        """`prior` is other evidence for each speaker, (n_frames, n_speakers), in log-likelihood."""
        for _ in range(self.passes if labels.any() else 0):
            offsets = aligned.by_label(labels).offsets(aligned.ubm, self.relevance)
            decoded = self.turns.decode(aligned.log_ratios(offsets) + prior, pauses, clock)
            if not np.bincount(decoded, minlength=len(offsets)).all() or (decoded == labels).all():
                break
            labels = decoded
        return labels

    def of_segments(
        self, model: FrameModel, spectrogram: Spectrogram, segments: Segments, labels: Ints, priors: Floats
    ) -> Ints:
        """A speaker for each frame of labelled segments. Every frame takes its segment's row of `priors`."""
        present, labels = np.unique(labels, return_inverse=True)
        labels = np.repeat(labels, segments.lengths)
        if len(present) > 1:
            frames = segments.frames()
            aligned = model.align(spectrogram, frames).recentred()
            prior = np.repeat(priors[:, present], segments.lengths, axis=0)
            labels = self(aligned, labels, after_pause(frames), spectrogram.clock, prior)
        return present[labels]
