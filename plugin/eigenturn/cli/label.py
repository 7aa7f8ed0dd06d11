"""`eigenturn label`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.api import diarize
from eigenturn.cli import options
from eigenturn.cli.terminal import complain, emit
from eigenturn.errors import EigenturnError
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.transcripts import read_transcript, who_speaks

SLACK = 30  # seconds; Whisper's last words may be placed anywhere in its last window


class Kind(StrEnum):
    SRT = "srt"
    VTT = "vtt"
    JSON = "json"


def label(
    audio: Annotated[Path, typer.Argument(readable=False, help="An audio or video file.")],
    transcript: Annotated[Path, typer.Argument(readable=False, help="Its SRT, WebVTT or Whisper JSON file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write, in place of standard output.")
    ] = None,
    format: Annotated[Kind | None, typer.Option(help="JSON can also become subtitles.")] = None,
    config: options.Config = "default",
    model: options.ModelPath = None,
    num_speakers: options.NumSpeakers = None,
    min_speakers: options.MinSpeakers = None,
    max_speakers: options.MaxSpeakers = None,
    embedding: options.Embedding = None,
    channels: options.Channels = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Put speakers on a transcript, word by word where it has word times."""
    text, ending = read_transcript(transcript), output.suffix.lower()[1:] if output else ""
    kind = format or (ending if ending in set(Kind) else text.kind)
    if text.kind not in (kind, Kind.JSON):
        raise EigenturnError(f"{transcript}: is {text.kind}, and only JSON can be turned into {kind}")
    folder = OutputFolder(output.parent, overwrite) if output else None
    if folder and output:
        folder.check(Path(output.name))
    result = diarize(
        audio,
        num_speakers=num_speakers,
        min_speakers=min_speakers,
        max_speakers=max_speakers,
        config=config,
        model=model,
        embedding=embedding,
        channels=options.channel_choice(channels),
    )
    if text.last_start > result.duration + SLACK:
        raise EigenturnError(
            f"{transcript}: goes on to {text.last_start:.0f} s, and {audio} ends at {result.duration:.0f} s"
        )
    for warning in (*result.warnings, *["no speech was found, so nothing is labelled"] * (not result.turns)):
        complain(f"{audio}: {warning}")
    content = text.labelled(who_speaks(result.turns), kind).encode()
    if folder and output:
        folder.write(Path(output.name), content)
    else:
        emit(content)
