"""The vectors in which a method sees a recording, and the measures that are read from them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.confidence.spectral_ratio import MOST_AXES, any_count_ratio, eigenvalue_spread
from eigenturn.confidence.validity import validity_indices
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.result import Confidence, Projection
from eigenturn.supervectors.axes import principal_axes
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

MOST_POINTS = 300


@dataclass(frozen=True)
class Scatter:
    """`vectors` are centred; `frames` says which speech frame lies in the middle of each.

    `eigenvalues` are the largest of their covariance, falling.
    """

    vectors: Floats
    frames: Ints
    eigenvalues: Floats
    spectral_ratio: float | None

    @classmethod
    def of(cls, embeddings: SegmentEmbeddings) -> Self:
        centred, uncentred = embeddings.eigenvalues
        vectors = embeddings.vectors - np.average(embeddings.vectors, axis=0, weights=embeddings.seconds)
        ratio = any_count_ratio(centred, len(embeddings), uncentred)
        return cls(vectors, middles(embeddings.segments.lengths), centred[:MOST_AXES], ratio)

    @classmethod
    def of_stretches(cls, centred: Floats, lengths: Ints) -> Self:
        """One vector for each of consecutive stretches of speech frames."""
        eigenvalues = principal_axes(centred, MOST_AXES)[0]
        return cls(centred, middles(lengths), eigenvalues, any_count_ratio(eigenvalues, len(centred)))

    def confidence(
        self,
        labels: Ints | None = None,
        error_probability: Floats | None = None,
        count_probability: float | None = None,
    ) -> Confidence:
        """The arrays have an entry for each speech frame. Without them, it needs no diarization."""
        count, dimensions = self.vectors.shape
        variance = float(np.einsum("nd,nd->", self.vectors, self.vectors)) / count
        figures = {
            "spectral_ratio": self.spectral_ratio,
            "eigenvalue_spread": eigenvalue_spread(self.eigenvalues[0], variance, min(count - 1, dimensions)),
            "expected_error": None if error_probability is None else error_probability.mean(),
            "count_probability": count_probability,
            **({} if labels is None else validity_indices(self.vectors, labels[self.frames])),
        }
        return Confidence.from_dict(
            {name: round(float(x), 4) for name, x in figures.items() if x is not None}
        )

    def projection(self, labels: Ints, names: Mapping[int, str]) -> Projection | None:
        if len(self.vectors) < 3 or self.eigenvalues[0] <= 0:
            return None
        step = math.ceil(len(self.vectors) / MOST_POINTS)
        points = self.vectors[::step] @ principal_axes(self.vectors[::step], 2, iterations=2)[1]
        speakers = tuple(names.get(label, "") for label in labels[self.frames[::step]].tolist())
        return Projection(self.eigenvalues, points, speakers)


def middles(lengths: Ints) -> Ints:
    """The middle frame of each of consecutive stretches."""
    return np.cumsum(lengths) - (lengths + 1) // 2
