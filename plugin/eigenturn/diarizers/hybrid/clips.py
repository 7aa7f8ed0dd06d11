"""The speech that goes through the neural embedding, in clips of one length made of whole segments."""

from collections.abc import Sequence

import numpy as np

from eigenturn.diarizers.hybrid.evidence import KNOWN, Evidence
from eigenturn.features import Samples
from eigenturn.neural.embedding import EmbeddingSource, load_embedding
from eigenturn.neural.network import failures, read_speech
from eigenturn.neural.scale import CLIP, CLIP_SAMPLES, IDEAL, Scale, measure_scale
from eigenturn.numeric.arrays import Floats, Ints, one_hot
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds

FULL = 1.75  # seconds at which a clip takes no further segment; what it lacks is repeated
SHORTEST = 1.0  # seconds; neural models say little of less


class Clips:
    """Those embedded so far, each as the numbers of its segments. `left` is how many more may be."""

    def __init__(
        self,
        embeddings: SegmentEmbeddings,
        samples: Sequence[Samples],
        source: EmbeddingSource | None,
        budget: Seconds,
    ) -> None:
        self._embeddings = embeddings
        self._samples = samples
        self._source = source
        self._scale = IDEAL  # measuring it takes time, so that waits for the first clip
        self._vectors: list[Floats] = []
        self.segments: list[Ints] = []
        self.left = int(budget / CLIP)

    def __len__(self) -> int:
        return len(self.segments)

    def add(self, clips: Sequence[Ints]) -> None:
        """Adds none, now or later, if the embedding is of no use."""
        self._scale = self._measure()
        if self._scale.separation <= KNOWN:
            self.left = 0
            return
        self._vectors.extend(self._embed(clips))
        self.segments.extend(clips)
        self.left -= len(clips)

    def members(self, labels: Ints) -> Floats:
        """(n_clusters, n_clips): 1 where a cluster has most of a clip. A clip that failed is in none."""
        members = np.zeros((labels.max() + 1, len(self)))
        for index, (clip, vector) in enumerate(zip(self.segments, self._vectors, strict=True)):
            members[np.bincount(labels[clip], self._embeddings.seconds[clip]).argmax(), index] = vector.any()
        return members

    def evidence(self, members: Floats, log_odds: Floats) -> Evidence:
        scores = self._scale.scores(np.array(self._vectors)) if len(self) else np.zeros((0, 0))
        return Evidence.of(scores, self._scale.separation, members, log_odds)

    def warnings(self) -> tuple[str, ...]:
        if self._scale.separation <= KNOWN:
            cause = self._scale.failure or "the embedding tells voices apart no better than supervectors do"
            return (f"{cause}; it was not used",)
        failure = failures(self._vectors)
        return (f"{failure}; supervectors alone were used there",) if failure else ()

    def _measure(self) -> Scale:
        return measure_scale(load_embedding(self._source))

    def _embed(self, clips: Sequence[Ints]) -> Floats:
        segments, clock = self._embeddings.segments, self._embeddings.clock
        regions = clock.hop * np.stack([segments.starts, segments.starts + segments.lengths], axis=1)
        speech = [read_speech(self._samples, regions[clip].tolist()) for clip in clips]
        return load_embedding(self._source).embed(
            np.stack([np.resize(samples, CLIP_SAMPLES) for samples in speech])
        )


def pack(segments: Ints, seconds: Floats) -> list[Ints]:
    """The segments in their order, as clips."""
    clips, first, length = [], 0, 0.0
    for index, own in enumerate(seconds[segments].tolist()):
        length += own
        if length >= FULL or (index == len(segments) - 1 and length >= SHORTEST):
            clips.append(segments[first : index + 1])
            first, length = index + 1, 0.0
    return clips


def typical_clips(embeddings: SegmentEmbeddings, labels: Ints) -> list[list[Ints]]:
    """Each cluster's speech as clips, from the least typical to the most: by Σ seconds × cosine with it."""
    seconds = embeddings.seconds
    fit = seconds * embeddings.cosines(labels)[np.arange(len(labels)), labels]

    def typicality(clip: Ints) -> float:
        return float(fit[clip].sum() / max(seconds[clip].sum(), FULL))

    return [sorted(pack(np.flatnonzero(own), seconds), key=typicality) for own in one_hot(labels)]
