"""What our pipelines return, and the metric that reads it."""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self
from warnings import warn

import numpy as np
from pyannote.audio.pipelines.speaker_diarization import DiarizeOutput
from pyannote.core import Annotation
from pyannote.metrics.diarization import GreedyDiarizationErrorRate

from eigenturn.model import Model
from eigenturn.numeric.arrays import Floats
from eigenturn.pyannote.annotations import annotation, turns_of
from eigenturn.pyannote.files import File, open_file
from eigenturn.result import Confidence, Diarization
from eigenturn.runtime import one_thread
from eigenturn.supervectors.speakers import SpeakerEmbedder
from eigenturn.turns import exclusive


@dataclass
class ConfidentOutput(DiarizeOutput):
    """pyannote's output, with eigenturn's confidence. `escalated` says that a gate's fallback made it."""

    confidence: Confidence = field(default_factory=Confidence)
    escalated: bool = False

    @classmethod
    def of_result(cls, result: Diarization, dimension: int) -> Self:
        """Its warnings become Python's."""
        for warning in result.warnings:
            warn(f"{result.uri}: {warning}", stacklevel=2)
        turns = annotation(result.turns, result.uri)
        vectors = embedding_rows(result.speaker_embeddings, turns, dimension)
        return cls(turns, annotation(result.exclusive_turns, result.uri), vectors, result.confidence)

    @classmethod
    def of_stock(cls, output: DiarizeOutput | Annotation) -> Self:
        if isinstance(output, Annotation):
            return cls(output, annotation(exclusive(turns_of(output)), output.uri))
        vectors = getattr(output, "speaker_embeddings", None)
        return cls(output.speaker_diarization, output.exclusive_speaker_diarization, vectors)

    def renamed(self, names: Mapping[Hashable, Hashable]) -> Self:
        """As in the stock pipeline, a speaker who gets no name has a number."""
        labels = self.speaker_diarization.labels()
        names = {label: names.get(label, number) for number, label in enumerate(labels)}
        turns = self.speaker_diarization.rename_labels(names)
        rows = [list(names.values()).index(name) for name in turns.labels()]
        vectors = None if self.speaker_embeddings is None else self.speaker_embeddings[rows]
        exclusive_turns = self.exclusive_speaker_diarization.rename_labels(names)
        return type(self)(turns, exclusive_turns, vectors, self.confidence, self.escalated)

    def serialize(self) -> dict[str, Any]:
        return {**super().serialize(), "confidence": asdict(self.confidence), "escalated": self.escalated}


def embedding_rows(embeddings: Mapping[str, Floats], turns: Annotation, dimension: int) -> Floats:
    """As `speaker_embeddings`: a row for each of the annotation's labels, in their order."""
    rows = [embeddings[label] for label in turns.labels()]
    return np.stack(rows) if rows else np.zeros((0, dimension), np.float32)


def speaker_embeddings(model: Model, file: File, turns: Annotation) -> Floats:
    """The rows for anyone's turns, in the model's space."""
    embedder = SpeakerEmbedder(model.filterbank, model.speakers)
    with one_thread(), open_file(file) as audio:
        embeddings = embedder(model.filterbank(audio), turns_of(turns))
    return embedding_rows(embeddings, turns, model.speakers.telephone.dimension)


class OutputErrorRate(GreedyDiarizationErrorRate):
    """`Optimizer` hands a metric the pipeline's whole output."""

    def __call__(self, reference: Annotation, hypothesis: DiarizeOutput | Annotation, **options: Any) -> Any:
        return super().__call__(reference, getattr(hypothesis, "speaker_diarization", hypothesis), **options)
