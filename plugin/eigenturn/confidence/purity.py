"""The chance that a stretch of a result holds nobody but its speaker.

Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from eigenturn.activity import NOBODY, Activity
from eigenturn.numeric.arrays import Floats, Ints, runs
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.turns import FrameClock, Turn

MOST_OF_OTHERS = 0.3  # seconds that a pure stretch may hold
STRIDE = 4  # frames
REACHES = {"at_a_change": 0.3, "near_a_change": 2.0, "in_dialogue": 12.0}  # seconds
LEAST_SECONDS = 0.003


@dataclass(frozen=True)
class PurityEvidence:
    """Running totals of what hints at another voice, in seconds, so that any stretch costs the same."""

    clock: FrameClock
    totals: dict[str, Floats]

    @classmethod
    def of(
        cls, activity: Activity, overlap_probability: Floats, clock: FrameClock, apart: bool = False
    ) -> Self:
        """`overlap_probability` is for each frame. Speakers who are `apart` have a channel each."""
        steps = FrameClock(STRIDE * clock.hop)
        sampled = activity.every(STRIDE)
        counts = sampled.counts()
        overlap = np.maximum(overlap_probability[::STRIDE], counts > 1)
        errors = np.zeros(sampled.n_frames)
        if sampled.error_probability is not None:
            errors[sampled.frames] = sampled.error_probability
        # Several at once count as yet another speaker.
        labels = np.where(counts > 1, sampled.n_speakers, sampled.labels())
        distances = np.full(len(labels), np.inf) if apart else _distances_to_others(labels) * steps.hop
        columns = {
            "speech": counts > 0,
            "shared": counts > 1,
            "overlap": overlap,
            "clear_overlap": overlap**3,
            "error": errors,
            "clear_error": errors**3,
            **{name: np.exp(-distances / reach) for name, reach in REACHES.items()},
        }
        return cls(steps, {name: np.cumsum(np.append(0, x)) * steps.hop for name, x in columns.items()})

    def features(self, turns: Sequence[Turn]) -> FeatureTable:
        edges = np.reshape([(turn.start, turn.end) for turn in turns], (-1, 2))
        speech = self.totals["speech"]
        first, stop = np.clip(np.round(edges / self.clock.hop), 0, len(speech) - 1).astype(int).T
        columns = {name: np.log(x[stop] - x[first] + LEAST_SECONDS) for name, x in self.totals.items()}
        for name in ("overlap", "error", "at_a_change"):
            columns[f"recording_{name}"] = np.log(self.totals[name][-1] / (speech[-1] + 1) + LEAST_SECONDS)
        return FeatureTable.of(len(turns), columns)


@dataclass(frozen=True)
class Purity:
    """Gives any stretches of one recording their purity."""

    classifier: Classifier
    evidence: PurityEvidence

    def __call__(self, turns: Sequence[Turn]) -> tuple[Turn, ...]:
        features = self.evidence.features(turns)
        # The classifier seldom met a clear overlap amid sure labels, and may explain one away as babble.
        ceiling = np.exp(1 - np.exp(features["clear_overlap"]) / MOST_OF_OTHERS)
        purities = np.minimum(expit(self.classifier.log_odds(features)), ceiling).round(3).tolist()
        return tuple(
            Turn(turn.start, turn.end, turn.speaker, turn.confidence, purity)
            for turn, purity in zip(turns, purities, strict=True)
        )


def _distances_to_others(labels: Ints) -> Floats:
    """In frames, from each one that has a speaker to the nearest of another's. Infinite for the rest."""
    distances = np.full(len(labels), np.inf)
    frames = np.flatnonzero(labels != NOBODY)
    starts, stops = runs(labels[frames])
    padded = np.concatenate([[-np.inf], frames, [np.inf]])
    before, after = np.repeat(padded[[starts, stops + 1],], stops - starts, axis=1)
    distances[frames] = np.minimum(frames - before, after - frames)
    return distances
