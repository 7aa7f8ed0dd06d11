"""What an embedding's cosines mean, measured on a little synthetic speech that ships with the package."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from eigenturn.audio import read_samples
from eigenturn.errors import blaming
from eigenturn.features import WIDE_RATE
from eigenturn.neural.network import Network, failures
from eigenturn.numeric.arrays import Floats, unit_length

# All that is compared has one length, and so one noise. It is 200 of Kaldi's frames: some published models
# take no other number, and CAM++ pools over that many.
CLIP = 2.02  # seconds
CLIP_SAMPLES = round(CLIP * WIDE_RATE)

REFERENCE = Path(__file__).with_name("reference.opus")
REFERENCE_SHAPE = (2, 5, 2)  # groups of like pitch, voices in each, and clips of each
LEAST_DISTANCE = 1e-6
MOST_SEPARATION = 25.0  # conversations vary more than so little speech shows


@dataclass(frozen=True)
class Scale:
    """The mean log cosine distance between clips of the `same` voice, and of `different` but like ones.

    `separation` is d'² between the two, which is the inverse of a score's variance.
    """

    same: float
    different: float
    separation: float
    failure: str | None = None

    def scores(self, vectors: Floats) -> Floats:
        """For every two clips: about 1 if they have one voice, and 0 if two."""
        return (self.different - _log_distances(vectors)) / (self.different - self.same)


IDEAL = Scale(-1, 0, MOST_SEPARATION)


@lru_cache(maxsize=4)
def measure_scale(network: Network) -> Scale:
    groups, voices, _ = np.indices(REFERENCE_SHAPE).reshape(3, -1)
    clips = read_samples(REFERENCE, WIDE_RATE)[: len(groups) * CLIP_SAMPLES].reshape(len(groups), -1)
    with blaming("the embedding fails on 2 s of speech", Exception):
        vectors = network.embed(clips)
    usable = np.asarray(vectors.any(1))
    pairs = np.triu((groups[:, None] == groups) & usable[:, None] & usable, 1)
    distances, is_same = _log_distances(vectors)[pairs], (voices[:, None] == voices)[pairs]
    same, different = distances[is_same], distances[~is_same]
    if not len(same) or not len(different):
        return Scale(0, 0, 0, failures(vectors))
    gap, variance = max(different.mean() - same.mean(), 0), (same.var() + different.var()) / 2
    separation = min(gap**2 / (variance + LEAST_DISTANCE), MOST_SEPARATION)
    return Scale(same.mean(), different.mean(), separation, failures(vectors))


def _log_distances(vectors: Floats) -> Floats:
    directions = unit_length(vectors.astype(float))
    return np.log(np.maximum(1 - directions @ directions.T, LEAST_DISTANCE))
