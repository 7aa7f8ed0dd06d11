"""The usual neural recipe, for any embedding and any clustering: embed short windows, and cluster them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eigenturn.clustering.embeddings import NEURAL_SAME_VOICE, SUPERVECTOR_SAME_VOICE, VectorClustering
from eigenturn.clustering.spectral import nearest_cluster
from eigenturn.confidence.scatter import Scatter
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.neural.embedding import EmbeddingSource, embed_stretch
from eigenturn.neural.network import failures
from eigenturn.numeric.arrays import Bools, Floats, Ints, fuse, unit_length
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import Seconds, SpeakerCount

SHORTEST_CLUSTERED = 0.8  # seconds; shorter windows only join the nearest cluster


class Vectors(Protocol):
    """An embedding of windows. `same_voice` is the cosine above which two of its clusters are one speaker."""

    @property
    def same_voice(self) -> float: ...

    @property
    def needs_samples(self) -> bool: ...

    def __call__(self, spectrogram: Spectrogram, windows: Segments) -> Floats: ...


@dataclass(frozen=True)
class Supervectors:
    speakers: SpeakerModel
    same_voice: float = SUPERVECTOR_SAME_VOICE
    needs_samples = False

    def __call__(self, spectrogram: Spectrogram, windows: Segments) -> Floats:
        return SegmentEmbeddings.extract(self.speakers, spectrogram, windows).vectors


@dataclass(frozen=True)
class NeuralVectors:
    embedding: EmbeddingSource
    same_voice: float = NEURAL_SAME_VOICE
    needs_samples = True

    def __call__(self, spectrogram: Spectrogram, windows: Segments) -> Floats:
        starts = windows.starts * spectrogram.clock.hop
        ends = (windows.starts + windows.lengths) * spectrogram.clock.hop
        spans = zip(starts, ends, strict=True)
        vectors = [embed_stretch(self.embedding, spectrogram.samples, *span) for span in spans]
        if failure := failures(vectors):
            raise EigenturnError(failure)
        return np.array(vectors)


@dataclass(frozen=True)
class FusedVectors:
    """`weight` is the supervectors' share of a cosine."""

    supervectors: Vectors
    neural: Vectors
    weight: float = 0.3
    needs_samples = True

    @property
    def same_voice(self) -> float:
        return self.weight * self.supervectors.same_voice + (1 - self.weight) * self.neural.same_voice

    def __call__(self, spectrogram: Spectrogram, windows: Segments) -> Floats:
        return fuse(self.supervectors(spectrogram, windows), self.neural(spectrogram, windows), self.weight)


@dataclass(frozen=True)
class EmbeddingMethod(Method):
    """Each window of speech gets its cluster's label. Nothing is resegmented."""

    vectors: Vectors
    clustering: VectorClustering
    window: Seconds = 1.5

    @property
    def needs_samples(self) -> bool:
        return self.vectors.needs_samples

    def check(self, count: SpeakerCount) -> None:
        self.clustering.check(count)

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        windows, vectors = self.embed(spectrogram, speech)
        return Scatter.of_stretches(vectors - vectors.mean(0), windows.lengths)

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        windows, vectors = self.embed(spectrogram, speech)
        labels = self.cluster(vectors, windows.lengths * spectrogram.clock.hop, count)
        scatter = Scatter.of_stretches(vectors - vectors.mean(0), windows.lengths)
        neural_seconds = round(float(speech.sum()) * spectrogram.clock.hop, 2) if self.needs_samples else 0.0
        return Labelling(np.repeat(labels, windows.lengths), scatter, neural_seconds=neural_seconds)

    def embed(self, spectrogram: Spectrogram, speech: Bools) -> tuple[Segments, Floats]:
        windows = Segments.cut(speech, spectrogram.clock.frames(self.window))
        return windows, unit_length(self.vectors(spectrogram, windows))

    def cluster(self, vectors: Floats, seconds: Floats, count: SpeakerCount) -> Ints:
        clustering = self.clustering.for_embedding(self.vectors.same_voice)
        long = seconds >= SHORTEST_CLUSTERED
        if long.sum() < max(count.least, 2):
            long[:] = True
        clustered = clustering(vectors[long], count)
        labels = nearest_cluster(vectors, vectors[long], clustered)
        labels[long] = clustered
        return labels
