"""What is done to each recording of a batch, in whichever process or machine."""

import os
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path

from eigenturn.audio import Channels, check_channels, open_audio
from eigenturn.batch.versions import release, stage_digest
from eigenturn.conversation import Conversation
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.hints import NO_HINTS, Hints
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import file_version
from eigenturn.formats.writers import Format
from eigenturn.model import BUNDLED, model_file
from eigenturn.neural.embedding import embedding_version
from eigenturn.presets import config_file, load_diarizer, preset_names
from eigenturn.result import Confidence, Diarization
from eigenturn.turns import Region, Seconds, SpeakerCount, Turn


@dataclass(frozen=True)
class Task:
    """`regions` replace the VAD. `judged` are another system's turns, which replace diarizing."""

    path: Path
    uri: str
    regions: list[Region] | None
    judged: list[Turn] | None
    hints: Hints = NO_HINTS


@dataclass(frozen=True)
class Facts:
    """What the summary says of a recording."""

    duration: Seconds | None = None
    speakers: int | None = None
    confidence: Confidence = field(default_factory=Confidence)
    warnings: tuple[str, ...] = ()
    error: str | None = None
    conversation: Conversation | None = None

    @classmethod
    def of(cls, result: Diarization) -> "Facts":
        duration, speakers = round(result.duration, 3), len(result.speakers)
        return cls(duration, speakers, result.confidence, result.warnings, conversation=result.conversation)


@dataclass(frozen=True)
class Outcome:
    """`content` is the result in the job's format; without a format, it is the result itself."""

    facts: Facts
    content: bytes | Diarization | None = None


@dataclass(frozen=True)
class Job:
    """Names its files rather than holding them, so that it is cheap to send to a worker."""

    config: str
    model: Path | None
    count: SpeakerCount
    channels: Channels
    embedding: str | None = None
    budget: float | None = None
    detector: str | None = None
    format: Format | None = None
    spectral_only: bool = False

    def diarizer(self) -> Diarizer:
        return load_diarizer(self.config, self.model, self.embedding, self.budget, self.detector)

    def check(self) -> None:
        check_channels(self.channels)
        self.diarizer().method.check(self.count)

    def absolute(self) -> "Job":
        """For workers, which may start in another folder."""
        model = self.model and self.model.absolute()
        embedding = (
            os.path.abspath(self.embedding)
            if self.embedding and Path(self.embedding).exists()
            else self.embedding
        )
        config = self.config if self.config in preset_names() else os.path.abspath(self.config)
        return replace(self, config=config, model=model, embedding=embedding)

    def fingerprint(self) -> str:
        """Changes with any setting, with the code, and with any file that the settings name."""
        embedding = getattr(self.diarizer().method, "embedding", None)
        files = [file_version(config_file(self.config)), file_version(model_file(self.model or BUNDLED))]
        neural = embedding_version(embedding) if isinstance(embedding, str) else None
        return repr((release(), stage_digest(self.diarizer()), astuple(self.absolute()), files, neural))

    def __call__(self, task: Task) -> Outcome:
        try:
            return self._run(task)
        except EigenturnError as error:
            return Outcome(Facts(error=str(error)))
        except Exception as error:  # one recording must not end a batch of thousands
            return Outcome(Facts(error=f"{task.path}: eigenturn failed on it: {error!r}"))

    def _run(self, task: Task) -> Outcome:
        diarizer = self.diarizer()
        with open_audio(task.path, channels=self.channels) as audio:
            if self.spectral_only:
                confidence = diarizer.confidence(audio, task.regions)
                return Outcome(Facts(confidence=confidence, warnings=tuple(audio.warnings)))
            if task.judged is None:
                result = diarizer(audio, task.uri, self.count, task.regions, task.hints)
            else:
                result = diarizer.judge(audio, task.uri, task.judged, task.regions)
        result = replace(result, source=task.path)
        return Outcome(
            Facts.of(result), result if self.format is None else result.render(self.format).encode()
        )
