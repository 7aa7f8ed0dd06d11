"""The confidence gate around any pyannote pipeline."""

import os
from copy import deepcopy
from typing import Any

from pyannote.audio import Pipeline
from pyannote.audio.pipelines.utils.getter import get_pipeline
from pyannote.core import Annotation

from eigenturn.confidence.gate import Gate
from eigenturn.pyannote.annotations import annotation, turns_of
from eigenturn.pyannote.diarization import SupervectorDiarization
from eigenturn.pyannote.files import ConfigPath, File, TakesEachArgumentOnce, rewound
from eigenturn.pyannote.output import ConfidentOutput, OutputErrorRate
from eigenturn.turns import exclusive

COUNTS = ("num_speakers", "min_speakers", "max_speakers")


class ConfidenceGate(TakesEachArgumentOnce):
    """Judges each recording first, then runs `pipeline`, or `fallback` if there is one and the gate objects.

    Each is a pipeline, its config, or a path to that. `pipeline` is our default preset unless given.
    """

    def __init__(
        self,
        pipeline: Any = None,
        fallback: Any = None,
        max_expected_error: float | None = 0.1,
        min_spectral_ratio: float | None = None,
        model: ConfigPath | None = None,
        token: str | None = None,
        cache_dir: Any = None,
    ) -> None:
        super().__init__()
        self.gate = Gate(max_expected_error, min_spectral_ratio)
        self.pipeline = (
            SupervectorDiarization(model=model) if pipeline is None else _load(pipeline, token, cache_dir)
        )
        self.fallback = None if fallback is None else _load(fallback, token, cache_dir)
        ours = isinstance(self.pipeline, SupervectorDiarization) and self.pipeline.diarizer.method.calibrated
        # Held in a tuple, because a pipeline as an attribute would add its parameters to ours.
        self.judges = (self.pipeline if ours else SupervectorDiarization(model=model),)
        self.gate.check(self.judges[0].diarizer.method.calibrated)

    def default_parameters(self) -> dict[str, Any]:
        children = {"pipeline": self.pipeline, "fallback": self.fallback}
        return {
            name: child.parameters(instantiated=True) if child.instantiated else child.default_parameters()
            for name, child in children.items()
            if child is not None
        }

    def get_metric(self) -> OutputErrorRate:
        return OutputErrorRate()

    def apply(self, file: File, **options: Any) -> ConfidentOutput:
        (judge,) = self.judges
        shared = (
            options if judge is self.pipeline else {name: options[name] for name in options.keys() & COUNTS}
        )
        first = judge.apply(file, **shared)
        confidence = first.confidence
        rejected = confidence.spectral_ratio is not None and self.gate.objection(confidence) is not None
        escalated = rejected and self.fallback is not None
        chosen: Any = self.fallback if escalated else self.pipeline
        if chosen is judge:
            return first
        output = chosen.apply(chosen.prepare_one(rewound(file)), **options)
        if isinstance(output, Annotation):
            return ConfidentOutput(
                output, annotation(exclusive(turns_of(output)), output.uri), None, confidence, escalated
            )
        turns = output.speaker_diarization, output.exclusive_speaker_diarization
        return ConfidentOutput(*turns, getattr(output, "speaker_embeddings", None), confidence, escalated)


def _load(source: Any, token: str | None, cache_dir: Any) -> Pipeline:
    if isinstance(source, dict):
        source = deepcopy(source)  # pyannote writes into a config as it loads it
    return get_pipeline(os.fspath(source) if isinstance(source, os.PathLike) else source, token, cache_dir)
