"""The confidence gate around any pyannote pipeline."""

import math
import os
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from pyannote.audio import Pipeline
from pyannote.audio.pipelines.utils.getter import get_pipeline
from pyannote.pipeline.parameter import Uniform

from eigenturn.confidence.gate import Gate
from eigenturn.presets import preset_names
from eigenturn.pyannote.diarization import SupervectorDiarization
from eigenturn.pyannote.files import ConfigPath, DecodedFile, File, prepared, resolved
from eigenturn.pyannote.output import ConfidentOutput, speaker_embeddings
from eigenturn.pyannote.pipeline import DiarizationPipeline, Hook, count_options
from eigenturn.result import Confidence
from eigenturn.turns import SpeakerCount


class ConfidenceGate(DiarizationPipeline):
    """Judges each recording first, then runs `pipeline`, or `fallback` if there is one and the gate objects.

    Each is a preset's name, a pipeline, its config, or a path to that. `config` is the preset that judges,
    and also the `pipeline` unless that is given. `model` goes to the presets, and `embedding` to `hybrid`.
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
        config: ConfigPath = "default",
        embedding: ConfigPath | None = None,
        legacy: bool = False,
        der_variant: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.legacy, self.der_variant = legacy, der_variant

        def load(source: Any) -> Pipeline:
            if isinstance(source, str) and source in preset_names():
                return SupervectorDiarization(source, model, embedding if source == "hybrid" else None)
            return _load(source, token, cache_dir)

        self.pipeline = SupervectorDiarization(config, model) if pipeline is None else load(pipeline)
        self.fallback = None if fallback is None else load(fallback)
        ours = isinstance(self.pipeline, SupervectorDiarization) and self.pipeline.diarizer.method.calibrated
        # Held in a tuple, because a pipeline as an attribute would add its parameters to ours.
        self.judges = (self.pipeline if ours else SupervectorDiarization(config, model),)
        Gate(max_expected_error, min_spectral_ratio).check(self.judges[0].diarizer.method.calibrated)
        self.limits = {"min_spectral_ratio": min_spectral_ratio or 0.0}
        self.min_spectral_ratio = Uniform(0, max(4, self.limits["min_spectral_ratio"]))
        self.max_expected_error = None if max_expected_error is None else Uniform(0, 1)
        if max_expected_error is not None:
            self.limits["max_expected_error"] = max_expected_error
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, Any]:
        children = {"pipeline": self.pipeline, "fallback": self.fallback}
        return self.limits | {
            name: child.parameters(instantiated=True) if child.instantiated else child.default_parameters()
            for name, child in children.items()
            if child is not None
        }

    def diarize(self, file: File, count: SpeakerCount, hook: Hook) -> ConfidentOutput:
        (judge,) = self.judges
        first = judge.diarize(file, count, hook if judge is self.pipeline else self.setup_hook(file))
        escalated = self.fallback is not None and self._rejects(first.confidence)
        chosen: Any = self.fallback if escalated else self.pipeline
        if chosen is judge:
            return first
        file = prepared(file, chosen)
        if isinstance(chosen, DiarizationPipeline):
            output = chosen.diarize(file, count, hook)
        else:
            file = DecodedFile(file, judge.diarizer)
            output = ConfidentOutput.of_stock(chosen.apply(file, **count_options(count), hook=hook))
        if self.fallback is not None:  # or the embeddings' space would change from file to file
            output.speaker_embeddings = speaker_embeddings(judge.trained, file, output.speaker_diarization)
        return replace(output, confidence=first.confidence, escalated=escalated)

    def _rejects(self, confidence: Confidence) -> bool:
        if confidence.spectral_ratio is None:  # too little speech to divide; only misses count
            confidence = replace(confidence, expected_error=0, spectral_ratio=math.inf)
        gate = Gate(self.max_expected_error, self.min_spectral_ratio or None)
        return gate.objection(confidence) is not None


def _load(source: Any, token: str | None, cache_dir: Any) -> Pipeline:
    if isinstance(source, dict) and source.get("subfolder") and Path(source["checkpoint"]).is_dir():
        source = resolved(source)  # pyannote 4.0 loads no pipeline from a subfolder
    if isinstance(source, dict):
        source = deepcopy(source)  # pyannote writes into a config as it loads it
    return get_pipeline(os.fspath(source) if isinstance(source, os.PathLike) else source, token, cache_dir)
