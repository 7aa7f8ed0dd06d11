"""How much likelier two speaker embeddings are to be one person's than two people's."""

import math
from dataclasses import dataclass

import numpy as np

from eigenturn.numeric.arrays import TINY, Floats, unit_length
from eigenturn.turns import Seconds

LEAST_SPEECH: Seconds = 2.0  # less says too little of a voice to compare it with another
DISTANCE_FLOOR = 0.02  # added to a cosine distance, so that the same audio has a finite ratio
LEAST_LOG_ODDS = math.log(4)  # to call two speakers one person, since a wrong name is worse than none
STRANGERS = 20  # how many people a speaker may be beside the candidates, however few those are


@dataclass(frozen=True)
class Matcher:
    """Log-likelihood ratios for speakers of different recordings.

    `mean` and `projection` weigh each direction by how little a room, a line or a day moves a voice along it.
    The ratio falls by `slope` with the log of the cosine distance there, and each speaker adds an offset:
    `weights` times their `terms`.
    """

    mean: Floats
    projection: Floats
    moments: Floats  # the second moments of the training voices' directions
    slope: float
    weights: Floats

    def directions(self, embeddings: Floats) -> Floats:
        return unit_length((embeddings - self.mean) @ self.projection)

    def terms(self, directions: Floats, seconds: Floats) -> Floats:
        """A constant, the shortness of the speech, and how common such a voice is.

        The last is the variance of its scores against a cohort, for which no voice has to be stored.
        """
        variances = ((directions @ self.moments) * directions).sum(1)
        return np.column_stack([np.ones(len(seconds)), seconds**-0.5, np.log(variances + TINY)])

    def voiceprints(self, embeddings: Floats, seconds: Floats) -> Floats:
        """A row for each speaker, scaled by the offset, so that `distances` is one product."""
        directions = self.directions(embeddings)
        scales = np.exp(-self.terms(directions, seconds) @ self.weights / self.slope)
        constant = np.full(len(seconds), np.sqrt(1 + DISTANCE_FLOOR))
        return (scales[:, None] * np.column_stack([constant, directions])).astype(np.float32)

    def log_ratios(self, distances: Floats) -> Floats:
        return -self.slope * np.log(distances)


def distances(voiceprints: Floats, others: Floats) -> Floats:
    """(n, m), as scaled cosine distances. Between means of voiceprints, it is their mean distance."""
    flipped = -voiceprints
    flipped[:, 0] = voiceprints[:, 0]
    return flipped @ others.T


def log_prior_odds(candidates: int) -> float:
    """That a speaker is a given one of the candidates, against being none of them."""
    return -math.log(candidates + STRANGERS)
