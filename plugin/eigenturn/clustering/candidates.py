"""Which of a recording's speakers are in each stretch that may be overlapped.

Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from eigenturn.activity import NOBODY, Activity
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats, Ints, moving_mean, runs, slices, unit_length
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.numeric.viterbi import viterbi
from eigenturn.speech.overlap import Overlap
from eigenturn.supervectors.embedder import Embedder
from eigenturn.supervectors.segments import Segments

POSSIBLE, LIKELY = 0.2, 0.45  # probabilities of overlap
WINDOW = 16  # frames
WINDOWS_AT_ONCE = 72  # few enough for their posteriors to stay in the CPU's cache
REACHES = (25, 150)  # frames either side
MOST_SNR = 1e4
FAR = 3000  # frames
COSINE_WEIGHT = 8.0  # beside the log odds, in choosing the first speaker
SWITCH_COST = 2.0


@dataclass(frozen=True)
class Candidates:
    """`features` has a row for each speaker in each of the `windows`, by window and then by speaker."""

    windows: Segments
    features: FeatureTable

    @classmethod
    def of(
        cls, embedder: Embedder, spectrogram: Spectrogram, overlap: Overlap, labels: Ints, centres: Floats
    ) -> Self | None:
        """`labels` has NOBODY for each frame that is not `alone`. None if there is no such stretch."""
        if not (examined := _examined(overlap, spectrogram.hints)).any():
            return None
        windows = Segments.cut(examined, WINDOW, labels[examined] - NOBODY)
        middles = windows.starts + windows.lengths // 2
        stretches = np.cumsum(windows.after_pause) - 1
        firsts = np.flatnonzero(windows.after_pause)

        weighted = _embeddings(embedder, spectrogram, windows) * windows.lengths[:, None]
        of_stretch = unit_length(np.add.reduceat(weighted, firsts))[stretches]
        cosines, stretch_cosines = unit_length(weighted) @ centres.T, of_stretch @ centres.T
        before, after = _distances(labels, middles)
        talk = np.bincount(labels[overlap.alone])
        probabilities = np.add.reduceat(overlap.probability[windows.frames()], windows.offsets)
        near, around = (moving_mean(overlap.probability[:, None], reach)[middles, 0] for reach in REACHES)
        # Noise, or a rough voice, raises the probability everywhere; true overlap only in places.
        usual = np.median(overlap.probability[overlap.speech][::WINDOW])
        quiet, loud = np.quantile(spectrogram.power[::WINDOW, : embedder.n_bands].sum(1), [0.05, 0.8])
        of_windows = {
            "overlap": logit(np.clip(probabilities / windows.lengths, 0.01, 0.999)),
            "overlap_near": logit(np.clip(near, 0.01, 0.999)),
            "overlap_around": np.log(np.maximum(around, 0.01)),
            "log_stretch": np.log(np.add.reduceat(windows.lengths, firsts))[stretches],
            "best_cosine": stretch_cosines.max(1),
            "log_nearest_other": np.log1p(np.partition(np.minimum(before, after), 1)[:, 1]),
        }
        columns = {
            **{name: values[:, None] for name, values in of_windows.items()},
            "cosine": cosines,
            "cosine_lead": _lead(cosines, 1),
            "stretch_cosine_lead": _lead(stretch_cosines, 1),
            "stretch_cosine_rank": _lead(stretch_cosines, 2),
            "residual_cosine": _residual(cosines, centres),
            "stretch_residual_cosine": _residual(stretch_cosines, centres),
            "likeness_to_best": (centres @ centres.T)[stretch_cosines.argmax(1)],
            "log_nearer": np.log1p(np.minimum(before, after)),
            "log_further": np.log1p(np.maximum(before, after)),
            "log_share": np.log(talk / talk.sum()),
            "log_speakers": np.log(len(centres)),
            "usual_overlap": np.log(usual + 0.001),
            "log_snr": np.log((loud + TINY) / (quiet + loud / MOST_SNR + TINY)),
            "recording_overlap": np.log(overlap.probability.sum() / overlap.speech.sum()),
        }
        rows = {name: np.broadcast_to(values, cosines.shape).ravel() for name, values in columns.items()}
        return cls(windows, FeatureTable.of(cosines.size, rows))

    def log_odds(self, classifier: Classifier) -> Floats:
        """(n_windows, n_speakers): that the window is overlapped, and the speaker one of those in it."""
        return classifier.log_odds(self.features).reshape(len(self.windows), -1)

    def first_speakers(self, log_odds: Floats, labels: Ints, alone: Bools) -> Ints:
        """The labels of all frames, with those that are not `alone` decided anew."""
        scores = log_odds + COSINE_WEIGHT * self.features["cosine"].reshape(log_odds.shape)
        best = viterbi(scores, np.where(self.windows.after_pause, 0, SWITCH_COST))
        frames, decided = self.windows.frames(), labels.copy()
        decided[frames] = np.repeat(best, self.windows.lengths)
        return np.where(alone, labels, decided)

    def first_errors(self, log_odds: Floats, labels: Ints, probability: Floats) -> Floats:
        """For all frames, the chance of an overlap that the speaker in `labels` is not part of."""
        frames, errors = self.windows.frames(), np.zeros(len(labels))
        rows = np.repeat(np.arange(len(self.windows)), self.windows.lengths)
        errors[frames] = probability[frames] - expit(log_odds[rows, labels[frames]])
        return errors

    def second_speakers(self, log_odds: Floats, labels: Ints, threshold: float) -> Activity:
        """In each window the likeliest speaker but the one in `labels`, if above `threshold`."""
        is_first = labels[self.windows.starts, None] == np.arange(log_odds.shape[1])
        others = np.where(is_first, -np.inf, log_odds)
        sure = np.flatnonzero(others.max(1) > threshold)
        windows, others = self.windows[sure], others[sure]
        speakers, errors = (np.repeat(x, windows.lengths) for x in (others.argmax(1), expit(-others.max(1))))
        return Activity.of_entries(len(labels), windows.frames(), speakers, errors)


def _examined(overlap: Overlap, hints: Ints | None) -> Bools:
    """The frames that are masked, and stretches in which overlap is possible and somewhere likely."""
    possible = overlap.probability > POSSIBLE
    starts, stops = runs(possible)
    examined = np.repeat(np.maximum.reduceat(overlap.probability, starts) > LIKELY, stops - starts)
    examined |= overlap.speech & ~overlap.alone
    return examined if hints is None else examined & (hints == NOBODY)


def _embeddings(embedder: Embedder, spectrogram: Spectrogram, windows: Segments) -> Floats:
    grid, inside = windows.grid()
    frames = spectrogram.relative_log_power(grid, embedder.n_bands)
    parts = slices(len(windows), WINDOWS_AT_ONCE)
    return np.concatenate([embedder(frames[x], inside[x].astype(np.float32)).telephone for x in parts])


def _distances(labels: Ints, frames: Ints) -> Floats:
    """(2, n_frames, n_speakers): how far back, and how far on, each speaker's nearest label is."""
    distances = np.empty((2, len(frames), labels.max() + 1))
    for speaker in range(labels.max() + 1):
        own = np.concatenate([[-np.inf], np.flatnonzero(labels == speaker), [np.inf]])
        following = np.searchsorted(own, frames)
        distances[:, :, speaker] = frames - own[following - 1], own[following] - frames
    return np.minimum(distances, FAR)


def _residual(cosines: Floats, centres: Floats) -> Floats:
    """The cosines once the best speaker, who is the loudest, is projected out of all vectors."""
    likeness = (centres @ centres.T)[cosines.argmax(1)]
    return (cosines - likeness * cosines.max(1, keepdims=True)) / np.sqrt(np.maximum(1 - likeness**2, 0.01))


def _lead(cosines: Floats, rank: int) -> Floats:
    """Each speaker's cosine, less the `rank`th best of the others', or their worst."""
    ranked = -np.sort(-cosines)
    rank = min(rank, cosines.shape[1] - 1)
    rival, next_rival = ranked[:, rank - 1 : rank], ranked[:, rank : rank + 1]
    return cosines - np.where(cosines >= rival, next_rival, rival)
