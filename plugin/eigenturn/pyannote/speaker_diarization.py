"""The stock pipeline's segmentation, with our ways to tell its speakers apart."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, cast
from warnings import warn

import numpy as np
from pyannote.audio import pipelines
from pyannote.audio.core.plda import PLDA
from pyannote.audio.pipelines.clustering import Clustering
from pyannote.audio.pipelines.utils.getter import get_model
from pyannote.audio.utils.signal import binarize
from pyannote.core import SlidingWindowFeature
from pyannote.pipeline.parameter import Uniform

from eigenturn.confidence.doubts import Options, doubts
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.embedded import EmbeddingMethod, FusedVectors, NeuralVectors, Supervectors, Vectors
from eigenturn.diarizers.hybrid import HybridMethod
from eigenturn.diarizers.resegmented import ResegmentedMethod
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Floats, fuse
from eigenturn.pyannote.choices import (
    COSINE_CLUSTERINGS,
    LEARNT,
    VBX,
    VBX_MEND,
    clustering_name,
    embedding_kind,
)
from eigenturn.pyannote.chunks import by_frame, chunk_supervectors, discrete, on_our_frames
from eigenturn.pyannote.clustering import (
    CosineClustering,
    LearntClustering,
)
from eigenturn.pyannote.embedding import SupervectorEmbedding
from eigenturn.pyannote.files import ConfigPath, DecodedFile, File, open_file, resolved
from eigenturn.pyannote.neural import network_of, neural_vectors
from eigenturn.pyannote.output import ConfidentOutput, speaker_embeddings
from eigenturn.pyannote.pipeline import DiarizationPipeline, Hook, count_options
from eigenturn.pyannote.thresholds import SUPERVECTOR_WEIGHT, suited
from eigenturn.runtime import one_thread
from eigenturn.stages import extended
from eigenturn.turns import SpeakerCount

STOCK = {"checkpoint": "pyannote/speaker-diarization-community-1"}  # pyannote 4.0 takes no None for it
SPECTRAL_PARAMETERS = ("same_voice", "neighbours", "supervector_weight")


class NoPlda(PLDA):
    """The stock constructor downloads a PLDA unless it is given one, whatever the clustering."""

    def __init__(self) -> None:
        pass


class SpeakerDiarization(DiarizationPipeline, pipelines.SpeakerDiarization):
    """Takes the stock arguments. Without an `embedding` it uses supervectors, from one pass of features.

    Our clusterings work on our own short segments, and pyannote's on the chunks' local speakers.

    Args:
        clustering: Also LearntClustering, SpectralClustering or PCAClustering.
        fuse: Use supervectors and the neural `embedding` together.
        ubm: `trained`, or `recording` for a UBM fitted on each recording, which embeds the local speakers.
        model: A trained model's file or folder, in place of the bundled one.
        config: A preset in place of the default one, such as a tuned copy.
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
        config: ConfigPath = "default",
    ) -> None:
        if isinstance(embedding, Mapping):
            embedding = get_model(dict(embedding), token, cache_dir)
        kind = embedding_kind(embedding, fuse, ubm)
        clustering = clustering_name(clustering, plda, kind, ubm)
        is_stock = clustering in Clustering.__members__
        weights = None if model is None else resolved(model)
        learnt = LearntClustering(config, weights)
        if embedding_exclude_overlap is None:
            embedding_exclude_overlap = embedding is None
        super().__init__(
            legacy,
            STOCK | {"subfolder": "segmentation"} if segmentation is None else segmentation,
            segmentation_step,
            SupervectorEmbedding(weights) if embedding is None else embedding,
            embedding_exclude_overlap,
            (plda or STOCK | {"subfolder": "plda"}) if clustering == VBX else NoPlda(),
            clustering if is_stock else "AgglomerativeClustering",
            embedding_batch_size,
            segmentation_batch_size,
            der_variant,
            token,
            cache_dir,
        )
        self.kind, self.ubm, self.clustering_name = kind, ubm, clustering
        self.diarizer, self.trained = learnt.diarizer, learnt.trained
        self._neural = network_of(getattr(self, "_embedding", None))  # oracle clustering has none
        self._suited = suited(clustering, kind, ubm, self._neural)
        if not is_stock:
            self.clustering = learnt if clustering == LEARNT else COSINE_CLUSTERINGS[clustering]()
        if clustering == VBX:
            self._check_plda()
        if fuse and clustering != LEARNT:
            self.supervector_weight = Uniform(0, 1)
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, Any]:
        stock, parameters = super().default_parameters(), self.parameters()
        if isinstance(self.clustering, LearntClustering):
            clustering = self.clustering.default_parameters()
        else:
            clustering = stock["clustering"] if self.clustering_name == VBX else dict(self._suited)
        threshold = {"threshold": 0.5} if "threshold" in parameters["segmentation"] else {}
        fusion = {"supervector_weight": SUPERVECTOR_WEIGHT} if "supervector_weight" in parameters else {}
        return {"segmentation": stock["segmentation"] | threshold, "clustering": clustering, **fusion}

    def instantiate(self, params: dict[str, Any]) -> Self:
        return super().instantiate(self._migrated(params))

    def freeze(self, params: dict[str, Any]) -> Self:
        return super().freeze(self._migrated(params))

    def diarize(self, file: File, count: SpeakerCount, hook: Hook) -> ConfidentOutput:
        if isinstance(self.clustering, CosineClustering):
            self.clustering.method().check(count)
        decoded = DecodedFile(file, self.diarizer)
        if self.ubm == "trained" and isinstance(self.clustering, LearntClustering | CosineClustering):
            return self._diarize_segments(file, decoded, count, hook)
        stock = pipelines.SpeakerDiarization.apply(self, decoded, **count_options(count), hook=hook)
        output = ConfidentOutput.of_stock(stock)
        if self.kind not in ("neural", "model"):
            output.speaker_embeddings = speaker_embeddings(self.trained, decoded, output.speaker_diarization)
        return output

    def get_embeddings(
        self,
        file: File,
        binary_segmentations: SlidingWindowFeature,
        exclude_overlap: bool = False,
        hook: Hook | None = None,
    ) -> Floats:
        if self.kind in ("neural", "model"):
            return super().get_embeddings(file, binary_segmentations, exclude_overlap, hook)
        model = self.trained if self.ubm == "trained" else None
        if self.kind == "fused":
            neural = super().get_embeddings(file, binary_segmentations, exclude_overlap, hook)
            ours = chunk_supervectors(model, file, binary_segmentations, exclude_overlap=True)
            return fuse(ours, neural, self._supervector_weight())
        report = self.setup_hook(file, hook)
        report("embeddings", None, total=1, completed=0)
        vectors = chunk_supervectors(model, file, binary_segmentations, exclude_overlap)
        report("embeddings", vectors, total=1, completed=1)
        return vectors

    def _diarize_segments(
        self, file: File, decoded: File, count: SpeakerCount, hook: Hook
    ) -> ConfidentOutput:
        """The hook gets the stock pipeline's steps."""
        local_speakers = self.get_segmentations(decoded, hook=hook)
        hook("segmentation", local_speakers)
        model = self._segmentation.model
        if not model.specifications.powerset:
            local_speakers = binarize(local_speakers, onset=self.segmentation.threshold, initial_state=False)
        diarizer = self._swapped_diarizer()
        with one_thread(), open_file(file) as audio:
            spectrogram, vad = diarizer.features_and_vad(audio, None)
            segmentation = on_our_frames(local_speakers, spectrogram, model.receptive_field)
            hook("speaker_counting", by_frame(segmentation.talkers[:, None], spectrogram.clock))
            hook("embeddings", None, total=1, completed=0)
            frames = segmentation.identify(diarizer, spectrogram, vad, count)
            hook("embeddings", frames.labelling.speaker_embeddings, total=1, completed=1)
        frames = segmentation.retimed(frames, self.segmentation.min_duration_off)
        hook("discrete_diarization", discrete(frames.activity, frames.clock))
        result = frames.result(decoded["uri"])
        found = doubts(result.confidence, frames.labelling.causes, Options(count=count.least != count.most))
        result = replace(result, confidence=replace(result.confidence, doubts=found))
        if count.least > max(len(result.speakers), 1):
            warn(f"{result.uri}: too little speech for {count.least} speakers", stacklevel=2)
        if self.kind in ("trained", "fused"):
            return ConfidentOutput.of_result(result, self.trained.speakers.telephone.dimension)
        result = replace(result, speaker_embeddings=neural_vectors(self._neural, spectrogram.samples, result))
        return ConfidentOutput.of_result(result, self._embedding.dimension)

    def _swapped_diarizer(self) -> Diarizer:
        """The preset, with this pipeline's embedding and clustering."""
        if isinstance(self.clustering, LearntClustering):
            diarizer = self.clustering.tuned_diarizer()
            if self.kind == "trained":
                return diarizer
            return replace(diarizer, method=extended(diarizer.method, HybridMethod, embedding=self._neural))
        same_voice = getattr(self.clustering, "same_voice", 0)
        ours = Supervectors(self.trained.speakers, same_voice)
        neural = NeuralVectors(self._neural, same_voice)
        vectors: Vectors = ours if self.kind == "trained" else neural
        if self.kind == "fused":
            vectors = FusedVectors(ours, neural, self._supervector_weight())
        first_pass = EmbeddingMethod(vectors, self.clustering.method())
        trained = cast(TrainedMethod, self.diarizer.method)  # LearntClustering has checked it
        return replace(self.diarizer, method=ResegmentedMethod(first_pass, trained))

    def _supervector_weight(self) -> float:
        """It is no parameter where the clustering was assigned in place of the learnt one."""
        return getattr(self, "supervector_weight", SUPERVECTOR_WEIGHT)

    def _migrated(self, params: dict[str, Any]) -> dict[str, Any]:
        """A config that names no clustering was tuned by release 0.1.0 for spectral clustering."""
        names = {*params, *params.get("clustering", ())}
        if names.isdisjoint(SPECTRAL_PARAMETERS) or not isinstance(self.clustering, LearntClustering):
            return params
        warn(
            "LearntClustering is now the default, so the parameters of SpectralClustering are left out; "
            "remove them, or set `clustering: SpectralClustering`",
            stacklevel=3,
        )
        return {name: value for name, value in params.items() if name == "segmentation"}

    def _check_plda(self) -> None:
        try:
            self.clustering.plda(np.ones((1, self._embedding.dimension)))
        except ValueError as error:
            raise EigenturnError(VBX_MEND) from error
