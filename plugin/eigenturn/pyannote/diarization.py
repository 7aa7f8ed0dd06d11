"""Any preset as a pyannote pipeline."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any
from warnings import warn

from pyannote.pipeline.parameter import Uniform

from eigenturn.model import load_model
from eigenturn.presets import load_diarizer, model_warnings
from eigenturn.pyannote.annotations import annotation
from eigenturn.pyannote.files import ConfigPath, File, TakesEachArgumentOnce, open_file, resolved
from eigenturn.pyannote.output import ConfidentOutput, OutputErrorRate, embedding_rows
from eigenturn.stages import has_setting, with_setting
from eigenturn.turns import SpeakerCount, exclusive

TUNABLE = {
    "speaker_threshold": ("method.clustering.threshold", -4, 4),
    "speech_threshold": ("detector.threshold", -3, 2),
    "min_pause": ("detector.smoothing.min_pause", 0, 1.5),
    "switch_cost": ("method.resegmentation.turns.switch_cost", 10, 80),
    "kernel_width": ("method.kernel_width", 0.1, 1.5),
}
"""Each parameter's place in a diarizer, and its range. A pipeline has those that its preset has."""


class SupervectorDiarization(TakesEachArgumentOnce):
    """The arguments are those of `eigenturn.diarize`. pyannote passes the last two to every pipeline."""

    def __init__(
        self,
        config: ConfigPath = "default",
        model: ConfigPath | None = None,
        embedding: ConfigPath | None = None,
        budget: float | None = None,
        detector: str | None = None,
        token: str | bool | None = None,
        cache_dir: ConfigPath | None = None,
    ) -> None:
        super().__init__()
        weights, neural = (None if path is None else resolved(path) for path in (model, embedding))
        preset = resolved(config)
        self.diarizer = load_diarizer(preset, weights, neural, budget, detector)
        for warning in model_warnings(preset, weights, detector):
            warn(warning, stacklevel=2)
        self.dimension = load_model(weights).speakers.telephone.dimension
        self.diarizer.method.check(SpeakerCount())
        self.paths = {name: path for name, (path, *_) in TUNABLE.items() if has_setting(self.diarizer, path)}
        for name in self.paths:
            setattr(self, name, Uniform(*TUNABLE[name][1:]))
        self.instantiate(self.default_parameters())

    def default_parameters(self) -> dict[str, Any]:
        return {name: float(attrgetter(path)(self.diarizer)) for name, path in self.paths.items()}

    def get_metric(self) -> OutputErrorRate:
        return OutputErrorRate()

    def apply(
        self,
        file: File,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        hook: Callable[..., None] | None = None,
    ) -> ConfidentOutput:
        count, diarizer = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers), self.diarizer
        for name, path in self.paths.items():
            diarizer = with_setting(diarizer, path, getattr(self, name))
        # The steps have the stock pipeline's names, by which WhisperX moves its progress bar.
        report = self.setup_hook(file, hook=hook)
        report("segmentation", None, completed=0, total=1)
        with open_file(file) as audio:
            result = diarizer(audio, file.get("uri", "audio"), count)
        for warning in result.warnings:
            warn(f"{result.uri}: {warning}", stacklevel=2)
        turns = annotation(result.turns, result.uri)
        report("segmentation", turns, completed=1, total=1)
        report("embeddings", None, completed=0, total=1)
        vectors = embedding_rows(result.speaker_embeddings, turns, self.dimension)
        report("embeddings", vectors, completed=1, total=1)
        return ConfidentOutput(
            turns, annotation(exclusive(result.turns), result.uri), vectors, result.confidence
        )
