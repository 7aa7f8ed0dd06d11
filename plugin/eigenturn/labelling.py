"""Putting speakers on the transcript of a recording, or on those of a folder of recordings."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from eigenturn.api import diarize
from eigenturn.audio import Audio, AudioSource
from eigenturn.audio.media import files_below
from eigenturn.batch.folder import fill_folder
from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Diarize, Facts, Outcome, Task
from eigenturn.batch.layout import output_name
from eigenturn.batch.opening import PathLike, Reporter, open_batch
from eigenturn.errors import EigenturnError, chosen
from eigenturn.formats import transcripts
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.text import verbatim_bytes
from eigenturn.formats.transcript_format import TranscriptFormat
from eigenturn.formats.transcripts.paragraphs import paragraphs_of
from eigenturn.formats.transcripts.parts import Part, Transcript
from eigenturn.result import Diarization

ENDINGS = (".json", ".vtt", ".srt")  # Whisper writes them all, and the first have word times


@dataclass(frozen=True)
class LabelledTranscript:
    """`warnings` are about the transcript. The `diarization` has its own."""

    transcript: Transcript = field(repr=False)
    diarization: Diarization
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, transcript: Transcript, result: Diarization, turns_were_given: bool) -> Self:
        warnings = transcripts.add_speakers(
            transcript, result.exclusive_turns, result.duration, result.sound_start, turns_were_given
        )
        return cls(transcript, result, tuple(warnings))

    @property
    def paragraphs(self) -> list[Part]:
        """Each has a `speaker`, `start`, `end` and `text`."""
        return paragraphs_of(self.transcript.segments)

    def render(self, format: str | None = None) -> str:
        """By default, in the transcript's own format."""
        return transcripts.render(self.transcript, transcripts.output_format(self.transcript, None, format))

    def write(self, path: PathLike, format: str | None = None, *, overwrite: bool = False) -> None:
        """By default, in the format that the ending names. Only `overwrite` replaces a file not ours."""
        path = Path(path)
        text = self.render(transcripts.output_format(self.transcript, path, format))
        OutputFolder(path.parent, overwrite).write(Path(path.name), verbatim_bytes(text))


def label(audio: AudioSource, transcript: PathLike | Transcript, **options: Any) -> LabelledTranscript:
    """Put speakers on a transcript. The names that are in it stay, and act as hints.

    Args:
        audio: The recording, as for `diarize`.
        transcript: Its SRT, WebVTT or Whisper JSON file.
        options: Those of `diarize`.

    Raises:
        EigenturnError: The audio, the transcript or an option cannot be used.
    """
    if isinstance(transcript, str | os.PathLike):
        transcript = transcripts.read_transcript(Path(transcript))
    result = diarize(audio, transcript=transcript, **options)
    return LabelledTranscript.of(transcript, result, options.get("turns") is not None)


def label_folder(
    audio_dir: PathLike,
    transcript_dir: PathLike,
    output_dir: PathLike,
    *,
    formats: str | Iterable[str] = (),
    overwrite: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> None:
    """Label the transcript of each recording of a folder, going on from where an earlier run stopped.

    Args:
        audio_dir: The recordings.
        transcript_dir: Their transcripts, named after them. It may be the same folder.
        output_dir: Where to write.
        formats: Any of srt, vtt, json, txt and md. By default, each transcript's own.
        overwrite: Redo every result, and replace files that eigenturn did not write.
        reporter: Where messages go, in place of Python's warnings.
        options: `jobs`, `scheduler`, and those of `diarize`. Turns, hints and speech come from files.

    Raises:
        EigenturnError: An option cannot be used; or a recording failed, and the others have been done.
    """
    product = _Labelling(tuple(chosen(TranscriptFormat, formats)))
    reporter, source, output = reporter or Reporter(), Path(transcript_dir), Path(output_dir)
    if not (files := files_below(source, frozenset(ENDINGS), output)):
        raise EigenturnError(f"{source}: not a folder with {', '.join(ENDINGS)} files")
    with open_batch([Path(audio_dir)], reporter, product, leave_out=output, **options) as (batch, rows):
        for row, file in zip(rows, _matched([row.recording for row in rows], files, source), strict=True):
            row.recording = replace(row.recording, transcript=file and file.absolute())
            if file is None:
                batch.settle(row, Facts(error=f"{row.recording.path}: has no transcript in {source}"))
        ready = [row for row in rows if row.recording.transcript]
        fill_folder(batch, ready, OutputFolder(output, overwrite), reporter.say)


@dataclass(frozen=True)
class _Labelling:
    formats: tuple[TranscriptFormat, ...] = field(repr=False)

    def outputs(self, recording: Recording) -> dict[str, Path]:
        return {ending: output_name(recording, ending) for ending in self._endings(self.companion(recording))}

    def companion(self, recording: Recording) -> Path:
        assert recording.transcript
        return recording.transcript

    def __call__(self, task: Task, audio: Audio, diarize: Diarize) -> Outcome:
        assert task.companion
        transcript = transcripts.read_transcript(task.companion)
        result = diarize(audio, replace(task, transcript=transcript))
        labelled = LabelledTranscript.of(transcript, result, task.judged is not None)
        texts = map(labelled.render, self.formats or [transcript.format])
        files = dict(zip(self._endings(task.companion), map(verbatim_bytes, texts), strict=True))
        return Outcome(replace(Facts.of(result), warnings=result.warnings + labelled.warnings), files)

    def _endings(self, transcript: Path) -> list[str]:
        return [f".{format}" for format in self.formats] or [transcript.suffix.lower()]


def _matched(recordings: Sequence[Recording], files: Sequence[Path], folder: Path) -> list[Path | None]:
    """Each one's transcript is in the same place below the folder; or at its top, if that is not ambiguous.

    It is named as `call.json`, or as whisper.cpp's `call.wav.json`.
    """
    best_last = sorted(files, key=lambda file: ENDINGS.index(file.suffix.lower()), reverse=True)
    by_name = {file.relative_to(folder).with_suffix(""): file for file in best_last}
    uses = Counter(recording.path.stem for recording in recordings)
    found = []
    for recording in recordings:
        path, name = recording.path, recording.name
        names = [name.with_name(path.name), name, name.with_name(path.stem)]
        if uses[path.stem] == 1:
            names += [Path(path.name), Path(path.stem)]
        found.append(next((by_name[own] for own in names if own in by_name), None))
    return found
