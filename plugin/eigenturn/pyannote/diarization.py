"""Any preset as a pyannote pipeline."""

from typing import Any

from eigenturn.pyannote.files import DURATION, ConfigPath, File, open_file
from eigenturn.pyannote.output import ConfidentOutput
from eigenturn.pyannote.pipeline import DiarizationPipeline, Hook
from eigenturn.pyannote.preset import TUNABLE, TunablePreset
from eigenturn.turns import SpeakerCount


class SupervectorDiarization(TunablePreset, DiarizationPipeline):
    """The first five arguments are those of `eigenturn.diarize`, and the others the stock pipeline's."""

    def __init__(
        self,
        config: ConfigPath = "default",
        model: ConfigPath | None = None,
        embedding: ConfigPath | None = None,
        budget: float | None = None,
        detector: str | None = None,
        token: str | bool | None = None,
        cache_dir: ConfigPath | None = None,
        legacy: bool = False,
        der_variant: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.legacy, self.der_variant = legacy, der_variant
        self.load_preset(TUNABLE, config, model, embedding, budget, detector)
        self.diarizer.method.check(SpeakerCount())

    def diarize(self, file: File, count: SpeakerCount, hook: Hook) -> ConfidentOutput:
        # The steps have the stock pipeline's names, by which WhisperX moves its progress bar.
        hook("segmentation", None, completed=0, total=1)
        with open_file(file) as audio:
            result = self.tuned_diarizer()(audio, file.get("uri", "audio"), count)
        file[DURATION] = result.duration
        output = ConfidentOutput.of_result(result, self.trained.speakers.telephone.dimension)
        hook("segmentation", output.speaker_diarization, completed=1, total=1)
        hook("embeddings", None, completed=0, total=1)
        hook("embeddings", output.speaker_embeddings, completed=1, total=1)
        return output
