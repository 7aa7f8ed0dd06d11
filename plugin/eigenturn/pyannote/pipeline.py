"""What our pipelines share: they are called as the stock one is, and answer as it does."""

import math
from collections.abc import Callable
from typing import Any, Self, TypeAlias
from warnings import warn

import torch
from pyannote.audio import Pipeline
from pyannote.audio.pipelines.utils.diarization import SpeakerDiarizationMixin, set_num_speakers
from pyannote.audio.telemetry import track_pipeline_apply
from pyannote.audio.utils.reproducibility import fix_reproducibility

from eigenturn.pyannote.files import DURATION, File, prepared
from eigenturn.pyannote.output import ConfidentOutput, OutputErrorRate
from eigenturn.turns import SpeakerCount

Hook: TypeAlias = Callable[..., None]


class DiarizationPipeline(SpeakerDiarizationMixin, Pipeline):
    """A subclass gives `diarize`. With `legacy`, only the turns are returned."""

    legacy = False
    der_variant: dict[str, Any] | None = None

    def diarize(self, file: File, count: SpeakerCount, hook: Hook) -> ConfidentOutput:
        raise NotImplementedError

    def __call__(self, file: Any, preload: bool = False, **options: Any) -> Any:
        """In place of pyannote's, which reads the file itself, with torchcodec, for `preload` and telemetry.

        That one also passes a file's `pipeline_kwargs` twice under `Optimizer`, and takes no list in 4.0.
        """
        fix_reproducibility(getattr(self, "device", torch.device("cpu")))
        if not self.instantiated:
            self.instantiate(self.default_parameters())
        if isinstance(file, list):
            files = [prepared(one, self) for one in file]
            return ((one, self._apply_and_track(one, options)) for one in files)
        return self._apply_and_track(prepared(file, self), options)

    def apply(
        self,
        file: File,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
        hook: Hook | None = None,
        **unexpected: Any,
    ) -> Any:
        if unexpected:
            warn(f"Ignoring unexpected keyword arguments: {', '.join(unexpected)}", stacklevel=2)
        count = speaker_count(num_speakers, min_speakers, max_speakers)
        output = self.diarize(file, count, self.setup_hook(file, hook=hook))
        if reference := file.get("annotation"):
            _, names = self.optimal_mapping(reference, output.speaker_diarization, return_mapping=True)
            output = output.renamed(names)
        return output.speaker_diarization if self.legacy else output

    def freeze(self, params: dict[str, Any]) -> Self:
        """pyannote leaves a frozen parameter without a value, and would then reset all the others."""
        return super().freeze(params).instantiate(params)

    def get_metric(self) -> OutputErrorRate:
        return OutputErrorRate(**self.der_variant or {})

    def _apply_and_track(self, file: File, options: dict[str, Any]) -> Any:
        output = self.apply(file, **{**file.get("pipeline_kwargs", {}), **options})
        # Telemetry wants only the duration, so an empty tensor of that shape stands in for the audio.
        milliseconds = torch.empty(1, 1 + int(1000 * file.pop(DURATION, 0)), device="meta")
        track_pipeline_apply(self, {"waveform": milliseconds, "sample_rate": 1000}, **options)
        return output


def speaker_count(exactly: float | None, least: float | None, most: float | None) -> SpeakerCount:
    """By pyannote's rules: zero and infinity set no limit, and an exact number overrides the others."""
    bounds = [None if bound in (0, math.inf) else bound for bound in set_num_speakers(exactly, least, most)]
    return SpeakerCount.from_options(*(int(x) if isinstance(x, float) and x % 1 == 0 else x for x in bounds))


def count_options(count: SpeakerCount) -> dict[str, int | None]:
    if count.least == count.most:
        return {"num_speakers": count.least}
    return {"min_speakers": count.least, "max_speakers": count.most}
