"""The stock pipeline, with what a `Model` alone cannot give it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from pyannote.audio import pipelines
from pyannote.audio.core.plda import PLDA
from pyannote.audio.pipelines.clustering import Clustering
from pyannote.audio.pipelines.utils.getter import get_model
from pyannote.core import SlidingWindow, SlidingWindowFeature
from pyannote.pipeline.parameter import Uniform

from eigenturn.errors import EigenturnError
from eigenturn.features import WIDE_RATE
from eigenturn.model import load_model
from eigenturn.numeric.arrays import Floats, fuse
from eigenturn.presets import load_diarizer
from eigenturn.pyannote.clustering import PCAClustering, SpectralClustering
from eigenturn.pyannote.embedding import SupervectorEmbedding
from eigenturn.pyannote.files import ConfigPath, DecodedFile, File, open_file, resolved
from eigenturn.pyannote.output import ConfidentOutput, speaker_embeddings
from eigenturn.pyannote.pipeline import DiarizationPipeline, Hook, count_options
from eigenturn.runtime import one_thread
from eigenturn.supervectors.masked import generative_vectors, trained_vectors
from eigenturn.turns import SpeakerCount

OUR_CLUSTERINGS = {"SpectralClustering": SpectralClustering, "PCAClustering": PCAClustering}
UBMS = ("trained", "recording")
SUPERVECTOR_WEIGHT = 0.3
TUNED = {
    "trained": {"same_voice": 0.8, "threshold": 0.3},
    "recording": {"same_voice": 0.0, "threshold": 1.1},
    "neural": {"same_voice": 0.72, "threshold": 0.45},
    "fused": {"same_voice": 0.76, "threshold": 0.4},
}
"""For each kind of embedding, on chunks: where spectral and agglomerative clustering stop merging."""
STOCK_SEGMENTATION = {"checkpoint": "pyannote/speaker-diarization-community-1", "subfolder": "segmentation"}
VBX_MEND = (
    "the PLDA of VBxClustering does not fit this embedding; "
    "set `clustering: SpectralClustering`, and remove `clustering` from the top-level params"
)
MIN_CLEAN = 0.2  # seconds of a speaker alone in a chunk, below which their overlaps are embedded too


class NoPlda(PLDA):
    """The stock constructor downloads a PLDA unless it is given one, whatever the clustering."""

    def __init__(self) -> None:
        pass


class SpeakerDiarization(DiarizationPipeline, pipelines.SpeakerDiarization):
    """Takes the stock arguments. Without an `embedding` it uses supervectors, from one pass of features.

    Args:
        clustering: Also SpectralClustering, the default unless a `plda` is given, or PCAClustering.
        fuse: Put supervectors beside the neural `embedding`, with a tunable `supervector_weight`.
        ubm: `trained`, or `recording` for a UBM fitted on each recording, which needs no trained model.
        model: A trained model's file or folder, in place of the bundled one.
    """

    def __init__(
        self,
        legacy: bool = False,
        segmentation: Any = None,
        segmentation_step: float = 0.1,
        embedding: Any = None,
        embedding_exclude_overlap: bool | None = None,
        plda: Any = None,
        clustering: str | None = None,
        embedding_batch_size: int = 1,
        segmentation_batch_size: int = 32,
        der_variant: dict[str, Any] | None = None,
        token: str | None = None,
        cache_dir: Any = None,
        fuse: bool = False,
        ubm: str = "trained",
        model: ConfigPath | None = None,
    ) -> None:
        clustering = clustering or ("SpectralClustering" if plda is None else "VBxClustering")
        if isinstance(embedding, Mapping):
            embedding = get_model(dict(embedding), token, cache_dir)
        kind = _kind(embedding, fuse, ubm)
        weights = None if model is None else resolved(model)
        super().__init__(
            legacy,
            STOCK_SEGMENTATION.copy() if segmentation is None else segmentation,
            segmentation_step,
            SupervectorEmbedding(weights) if embedding is None else embedding,
            embedding is None if embedding_exclude_overlap is None else embedding_exclude_overlap,
            _plda(plda, clustering, kind),
            "AgglomerativeClustering" if clustering in OUR_CLUSTERINGS else clustering,
            embedding_batch_size,
            segmentation_batch_size,
            der_variant,
            token,
            cache_dir,
        )
        self.kind, self.ubm, self.trained, self.clustering_name = kind, ubm, load_model(weights), clustering
        self.guide = load_diarizer("default", weights)  # it chooses among a recording's channels
        if clustering in OUR_CLUSTERINGS:
            self.clustering = OUR_CLUSTERINGS[clustering]()
        if clustering == "VBxClustering":
            self._check_plda()
        if fuse:
            self.supervector_weight = Uniform(0, 1)
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, Any]:
        tuned = TUNED["trained" if self.kind == "model" else self.kind]
        stock = super().default_parameters()
        clustering = {
            "SpectralClustering": SpectralClustering().default_parameters()
            | {"same_voice": tuned["same_voice"]},
            "AgglomerativeClustering": {
                "method": "average",
                "min_cluster_size": 4,
                "threshold": tuned["threshold"],
            },
            "VBxClustering": stock["clustering"],
        }.get(self.clustering_name, {})
        threshold = {"threshold": 0.5} if "threshold" in self.parameters()["segmentation"] else {}
        fusion = {"supervector_weight": SUPERVECTOR_WEIGHT} if self.kind == "fused" else {}
        return {"segmentation": stock["segmentation"] | threshold, "clustering": clustering, **fusion}

    def diarize(self, file: File, count: SpeakerCount, hook: Hook) -> ConfidentOutput:
        if self.clustering_name in OUR_CLUSTERINGS:
            self.clustering.method().check(count)
        file = DecodedFile(file, self.guide)
        output = ConfidentOutput.of_stock(
            pipelines.SpeakerDiarization.apply(self, file, **count_options(count), hook=hook)
        )
        if self.kind not in ("neural", "model") and not self.legacy:
            output.speaker_embeddings = speaker_embeddings(self.trained, file, output.speaker_diarization)
        return output

    def get_embeddings(
        self,
        file: dict[str, Any],
        binary_segmentations: SlidingWindowFeature,
        exclude_overlap: bool = False,
        hook: Callable[..., None] | None = None,
    ) -> Floats:
        if self.kind in ("neural", "model"):
            return super().get_embeddings(file, binary_segmentations, exclude_overlap, hook)
        if self.kind == "fused":
            neural = super().get_embeddings(file, binary_segmentations, exclude_overlap, hook)
            return fuse(self._supervectors(file, binary_segmentations, True), neural, self.supervector_weight)
        report = hook or (lambda *_, **__: None)
        report("embeddings", None, total=1, completed=0)
        vectors = self._supervectors(file, binary_segmentations, exclude_overlap)
        report("embeddings", vectors, total=1, completed=1)
        return vectors

    def _check_plda(self) -> None:
        """The embedding's dimension is not public, so embed a second of noise."""
        file = {"waveform": torch.rand(1, WIDE_RATE, generator=torch.Generator()), "sample_rate": WIDE_RATE}
        speaking = SlidingWindowFeature(np.ones((1, 50, 1)), SlidingWindow(duration=1, step=1))
        vector = self.get_embeddings(file, speaking)[0]
        try:
            self.clustering.plda(vector)
        except ValueError as error:
            raise EigenturnError(VBX_MEND) from error

    def _supervectors(self, file: File, segmentations: SlidingWindowFeature, exclude_overlap: bool) -> Floats:
        published: Any = load_diarizer("spectral") if self.ubm == "recording" else None
        filterbank = published.filterbank if published else self.trained.filterbank
        clock, chunks, active = filterbank.clock, segmentations.sliding_window, segmentations.data > 0.5
        length = clock.frames(chunks.duration)
        masks = active[:, (2 * np.arange(length) + 1) * active.shape[1] // (2 * length)].transpose(0, 2, 1)
        if exclude_overlap:
            clean = masks & (masks.sum(1, keepdims=True) == 1)
            masks = np.where(clean.sum(2, keepdims=True) >= clock.frames(MIN_CLEAN), clean, masks)
        starts = np.array([clock.frames(chunks[index].start) for index in range(len(masks))])
        with one_thread(), open_file(file) as audio:
            if published:
                vectors = generative_vectors(published.method.extractor, filterbank(audio), starts, masks)
            else:
                vectors = trained_vectors(self.trained.speakers, filterbank(audio), starts, masks)
        return np.where(vectors.any(2, keepdims=True), vectors, np.nan)


def _kind(embedding: Any, fuse: bool, ubm: str) -> str:
    if ubm not in UBMS:
        raise EigenturnError(f"ubm is {ubm!r}; it must be {' or '.join(UBMS)}")
    if embedding is None and fuse:
        raise EigenturnError("fuse needs a neural `embedding` to put the supervectors beside")
    if embedding is not None and not fuse and ubm == "recording":
        raise EigenturnError("a recording's UBM makes supervectors: remove `embedding`, or set `fuse: true`")
    if embedding is None or fuse:
        return "fused" if fuse else ubm
    return "model" if isinstance(embedding, SupervectorEmbedding) else "neural"


def _plda(plda: Any, clustering: str, kind: str) -> Any:
    if clustering not in (names := [*OUR_CLUSTERINGS, *Clustering.__members__]):
        raise EigenturnError(f"clustering is {clustering!r}; it must be one of {', '.join(names)}")
    if clustering != "VBxClustering":
        return NoPlda()
    if kind != "neural":
        raise EigenturnError(VBX_MEND)
    return plda
