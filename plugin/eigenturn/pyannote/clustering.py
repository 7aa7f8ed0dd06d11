"""Our clusterings as the `clustering` of a pyannote pipeline."""

from typing import Any

import numpy as np
from pyannote.audio.pipelines.clustering import BaseClustering
from pyannote.core import SlidingWindow, SlidingWindowFeature
from pyannote.pipeline.parameter import Uniform

from eigenturn.clustering import embeddings as methods
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import TINY, Floats, Ints, unit_length
from eigenturn.pyannote.chunks import on_our_frames
from eigenturn.pyannote.files import ConfigPath, File, open_file
from eigenturn.pyannote.pipeline import speaker_count
from eigenturn.pyannote.preset import TunablePreset
from eigenturn.pyannote.thresholds import CHUNK_NEIGHBOURS
from eigenturn.runtime import one_thread

COSINE_WEIGHT = 0.5  # beside a share of frames


class LearntClustering(TunablePreset, BaseClustering):
    """The default preset's segments, merge model and resegmentation, which it runs on the file's audio.

    In the stock pipeline, each local speaker goes to whoever has most of their frames.
    """

    expects_num_clusters = False

    def __init__(self, config: ConfigPath = "default", model: ConfigPath | None = None) -> None:
        super().__init__()
        self.load_preset(("speaker_threshold", "switch_cost"), config, model)
        if not isinstance(self.diarizer.method, TrainedMethod):
            raise EigenturnError(f"{config}: has no learnt clustering; use default, hybrid, or a copy of one")

    def __call__(
        self,
        embeddings: Floats,
        segmentations: SlidingWindowFeature,
        num_clusters: int | None = None,
        min_clusters: int | None = None,
        max_clusters: int | None = None,
        *,
        file: File,
        frames: SlidingWindow | None = None,
        **_: Any,
    ) -> tuple[Ints, Floats, Floats]:
        count, diarizer = speaker_count(num_clusters, min_clusters, max_clusters), self.tuned_diarizer()
        with one_thread(), open_file(file) as audio:
            spectrogram, vad = diarizer.features_and_vad(audio, None)
            segmentation = on_our_frames(segmentations, spectrogram, frames)
            shares = segmentation.shares(segmentation.identify(diarizer, spectrogram, vad, count).activity)
        vectors = np.nan_to_num(embeddings)
        centroids = np.einsum("csk,csd->kd", shares, vectors) / np.maximum(shares.sum((0, 1)), TINY)[:, None]
        # The embeddings decide for a local speaker who is only ever overlapped.
        soft = shares + COSINE_WEIGHT * unit_length(vectors) @ unit_length(centroids).T
        return soft.argmax(2), soft, centroids


class CosineClustering(BaseClustering):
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
        count = speaker_count(num_clusters, min_clusters, max_clusters)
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


class SpectralClustering(CosineClustering):
    """Any number of speakers. Its parameters are `same_voice` and `neighbours`."""

    def __init__(self, metric: str = "cosine", constrained_assignment: bool = True) -> None:
        super().__init__(metric, constrained_assignment)
        self.same_voice, self.neighbours = Uniform(-0.2, 1), Uniform(0.02, 0.4)
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, float]:
        return {"same_voice": methods.NEURAL_SAME_VOICE, "neighbours": CHUNK_NEIGHBOURS}

    def method(self) -> methods.SpectralClustering:
        return methods.SpectralClustering(self.same_voice, self.neighbours)


class PCAClustering(CosineClustering):
    """Exactly two speakers. It has no parameters."""

    def default_parameters(self) -> dict[str, float]:
        return {}

    def method(self) -> methods.PcaClustering:
        return methods.PcaClustering()
