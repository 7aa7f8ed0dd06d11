"""What is done to each recording of a batch, in whichever process or machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

from eigenturn.api import with_names
from eigenturn.audio import Audio, Channels, Microphones, check_channels, open_audio
from eigenturn.batch.inputs import Recording
from eigenturn.batch.layout import output_name
from eigenturn.batch.versions import release, stage_digest
from eigenturn.conversation import Conversation
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.hints import NO_HINTS, Hints
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import file_version
from eigenturn.formats.writers import Format, render
from eigenturn.identity.known import KnownVoices
from eigenturn.model import BUNDLED, hub_address, model_file
from eigenturn.neural.embedding import embedding_version
from eigenturn.presets import config_file, load_diarizer, preset_names
from eigenturn.result import Confidence, Diarization
from eigenturn.turns import Region, Seconds, SpeakerCount, Turn

if TYPE_CHECKING:
    from eigenturn.formats.transcripts.parts import Transcript


@dataclass(frozen=True)
class Task:
    """`regions` replace the VAD. `judged` are another system's turns, which replace diarizing."""

    path: Path
    uri: str
    regions: list[Region] | None
    judged: list[Turn] | None
    hints: Hints = NO_HINTS
    companion: Path | None = None  # as the job's product names it
    microphones: Microphones | None = field(default=None, repr=False)
    transcript: "Transcript | None" = None  # whose names act as hints
    finished: Diarization | None = None  # a result that only remains to be written

    @property
    def source(self) -> Path | Microphones:
        return self.microphones or self.path

    @property
    def files(self) -> tuple[Path, ...]:
        return self.microphones.files if self.microphones else (self.path,)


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
    """`files` holds what the job's product made, by ending. A job without a product gives the `result`.

    `attachments` are too large to send: each is a draft on disk, under its name in the output folder.
    """

    facts: Facts
    files: dict[str, bytes] = field(default_factory=dict)
    result: Diarization | None = None
    attachments: dict[Path, Path] = field(default_factory=dict)


Diarize: TypeAlias = Callable[[Audio, Task], Diarization]


class Product(Protocol):
    """What a job makes of a recording. Its `repr` has every setting that changes a file's content."""

    def outputs(self, recording: Recording) -> dict[str, Path]:
        """Its files' names in the output folder, by ending."""

    def companion(self, recording: Recording) -> Path | None:
        """A file that it reads or names, so that its work is stale once that is changed or moved."""

    def __call__(self, task: Task, audio: Audio, diarize: Diarize) -> Outcome: ...


@dataclass(frozen=True)
class Rendering:
    """The result in each of these formats."""

    formats: tuple[Format, ...] = field(repr=False)
    is_indexed: bool = False  # whether a report will lie in a folder with an index
    vectors: bool = False

    def outputs(self, recording: Recording) -> dict[str, Path]:
        return {format.ending: output_name(recording, format.ending) for format in self.formats}

    def companion(self, recording: Recording) -> None:
        return None

    def __call__(self, task: Task, audio: Audio, diarize: Diarize) -> Outcome:
        result = diarize(audio, task)
        files = {
            own.ending: render(result, own, self.is_indexed, self.vectors).encode() for own in self.formats
        }
        return Outcome(Facts.of(result), files)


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
    product: Product | None = None
    spectral_only: bool = False
    channel_names: tuple[str, ...] = ()
    voices: KnownVoices | None = field(default=None, repr=False)  # enrolled once, and sent whole

    def diarizer(self) -> Diarizer:
        return load_diarizer(self.config, self.model, self.embedding, self.budget, self.detector)

    def check(self) -> None:
        check_channels(self.channels)
        self.diarizer().method.check(self.count)

    def absolute(self) -> "Job":
        """For workers, which may start in another folder."""
        model = self.model and (self.model if hub_address(self.model) else self.model.absolute())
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
        stages = stage_digest((self.diarizer(), self.voices and (self.voices.names, self.voices.voiceprints)))
        return repr((release(), stages, self.absolute(), files, neural))

    def __call__(self, task: Task) -> Outcome:
        try:
            return self._run(task)
        except EigenturnError as error:
            return Outcome(Facts(error=str(error)))
        except Exception as error:  # one recording must not end a batch of thousands
            return Outcome(Facts(error=f"{task.path}: eigenturn failed on it: {error!r}"))

    def _run(self, task: Task) -> Outcome:
        with open_audio(task.source, channels=self.channels, names=self.channel_names) as audio:
            if self.spectral_only:
                confidence = self.diarizer().confidence(audio, task.regions)
                return Outcome(Facts(confidence=confidence, warnings=tuple(audio.warnings)))
            if self.product:
                return self.product(task, audio, self._diarize)
            result = self._diarize(audio, task)
        return Outcome(Facts.of(result), result=result)

    def _diarize(self, audio: Audio, task: Task) -> Diarization:
        diarizer = self.diarizer()
        if task.finished:
            result = task.finished
        elif task.judged is None:
            hints = with_names(task.hints, task.transcript, audio, diarizer, self.count)
            result = diarizer(audio, task.uri, self.count, task.regions, hints)
        else:
            result = diarizer.judge(audio, task.uri, task.judged, task.regions)
        if self.voices and not task.finished:
            result = self.voices.name(result, self.count)
        return replace(result, source=task.source, sound_start=audio.start)
