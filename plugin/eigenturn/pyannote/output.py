"""What our pipelines return, and the metric that reads it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from pyannote.audio.pipelines.speaker_diarization import DiarizeOutput
from pyannote.core import Annotation
from pyannote.metrics.diarization import GreedyDiarizationErrorRate

from eigenturn.numeric.arrays import Floats
from eigenturn.result import Confidence


@dataclass
class ConfidentOutput(DiarizeOutput):
    """pyannote's output, with eigenturn's confidence. `escalated` says that a gate's fallback made it."""

    confidence: Confidence = field(default_factory=Confidence)
    escalated: bool = False

    def serialize(self) -> dict[str, Any]:
        return {**super().serialize(), "confidence": asdict(self.confidence), "escalated": self.escalated}


def embedding_rows(embeddings: Mapping[str, Floats], turns: Annotation, dimension: int) -> Floats:
    """As `speaker_embeddings`: a row for each of the annotation's labels, in their order."""
    rows = [embeddings[label] for label in turns.labels()]
    return np.stack(rows) if rows else np.zeros((0, dimension), np.float32)


class OutputErrorRate(GreedyDiarizationErrorRate):
    """`Optimizer` hands a metric the pipeline's whole output."""

    def __call__(self, reference: Annotation, hypothesis: DiarizeOutput | Annotation, **options: Any) -> Any:
        return super().__call__(reference, getattr(hypothesis, "speaker_diarization", hypothesis), **options)
