"""Our clusterings as the `clustering` of a pyannote pipeline."""

from typing import Any

import numpy as np
from pyannote.audio.pipelines.clustering import BaseClustering
from pyannote.core import SlidingWindowFeature
from pyannote.pipeline.parameter import Uniform

from eigenturn.clustering import embeddings as methods
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.turns import SpeakerCount


class _Clustering(BaseClustering):
    expects_num_clusters = False

    def __init__(self, metric: str = "cosine", constrained_assignment: bool = True) -> None:
        super().__init__(metric, constrained_assignment)

    def method(self) -> methods.VectorClustering:
        raise NotImplementedError

    def __call__(
        self,
        embeddings: Floats,
        segmentations: SlidingWindowFeature,
        num_clusters: int | None = None,
        min_clusters: int | None = None,
        max_clusters: int | None = None,
        **_: Any,
    ) -> tuple[Ints, Floats, Floats]:
        most = None if max_clusters in (None, np.inf) else max_clusters
        count = SpeakerCount(num_clusters or min_clusters or 1, num_clusters or most)
        self.method().check(count)
        # The stock filter leaves nothing of a short clip, and drops whoever only ever says a few words.
        vectors, chunks, speakers = self.filter_embeddings(embeddings, segmentations, min_active_ratio=0.1)
        if len(vectors) < max(count.least, 2):
            vectors, chunks, speakers = self.filter_embeddings(embeddings, segmentations, min_active_ratio=0)
        if not len(vectors):
            shape = embeddings.shape
            return np.zeros(shape[:2], int), np.ones((*shape[:2], 1)), np.zeros((1, shape[2]))
        labels = self.method()(vectors, count)
        # Two local speakers can be kept apart only where there are clusters enough.
        constrained = self.constrained_assignment and labels.any()
        hard, soft, centroids = self.assign_embeddings(embeddings, chunks, speakers, labels, constrained)
        return np.where(hard < 0, np.nan_to_num(soft).argmax(2), hard), soft, centroids


class SpectralClustering(_Clustering):
    """Any number of speakers. Its parameters are `same_voice` and `neighbours`."""

    def __init__(self, metric: str = "cosine", constrained_assignment: bool = True) -> None:
        super().__init__(metric, constrained_assignment)
        self.same_voice, self.neighbours = Uniform(-0.2, 1), Uniform(0.02, 0.4)
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, float]:
        # Many neighbours, because chunks overlap, so the nearest are all but copies.
        return {"same_voice": methods.NEURAL_SAME_VOICE, "neighbours": 0.2}

    def method(self) -> methods.SpectralClustering:
        return methods.SpectralClustering(self.same_voice, self.neighbours)


class PCAClustering(_Clustering):
    """Exactly two speakers. It has no parameters."""

    def default_parameters(self) -> dict[str, float]:
        return {}

    def method(self) -> methods.PcaClustering:
        return methods.PcaClustering()
