"""`eigenturn label`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.audio import open_audio, uri_of
from eigenturn.cli import options
from eigenturn.cli.terminal import complain, emit
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.transcript_format import TranscriptFormat
from eigenturn.presets import load_diarizer, model_warnings
from eigenturn.turns import SpeakerCount


def label(
    audio: Annotated[Path, typer.Argument(readable=False, help="An audio or video file.")],
    transcript: Annotated[Path, typer.Argument(readable=False, help="Its SRT, WebVTT or Whisper JSON file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write, in place of standard output.")
    ] = None,
    format: Annotated[
        TranscriptFormat | None,
        typer.Option(help="JSON can also become subtitles. By default, what the output's ending says."),
    ] = None,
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
    from eigenturn.formats import transcripts  # here, so that the other commands start without it

    count = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers)
    text = transcripts.read_transcript(transcript)
    format = transcripts.output_format(text, output, format)
    folder = OutputFolder(output.parent, overwrite) if output else None
    if folder and output:
        folder.check(Path(output.name))

    diarizer = load_diarizer(config, model, embedding)
    for warning in model_warnings(config, model, None):
        complain(warning)
    with open_audio(audio, channels=options.channel_choice(channels)) as opened:
        result = diarizer(opened, uri_of(audio), count, None)
    for warning in result.warnings:
        complain(f"{audio}: {warning}")
    for warning in transcripts.add_speakers(text, result.exclusive_turns, result.duration, opened.start):
        complain(f"{transcript}: {warning}")

    content = transcripts.render(text, format)
    if folder and output:
        folder.write(Path(output.name), content)
    elif sys.stdout.isatty():
        emit(content.decode(errors="replace").encode())  # a terminal gets text, not an old encoding's bytes
    else:
        emit(content)
