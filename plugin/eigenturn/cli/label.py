"""`eigenturn label`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.cli import options
from eigenturn.cli.batches import Terminal
from eigenturn.cli.terminal import complain, emit
from eigenturn.errors import EigenturnError
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.text import verbatim_bytes
from eigenturn.formats.transcript_format import TranscriptFormat


@options.diarizes
def label(
    audio: Annotated[Path, typer.Argument(readable=False, help="An audio or video file, or a folder.")],
    transcript: Annotated[
        Path, typer.Argument(readable=False, help="Its SRT, WebVTT or Whisper JSON file, or a folder.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "--output-dir", "-o", help="The file to write, or a folder for several."),
    ] = None,
    formats: Annotated[
        list[TranscriptFormat] | None,
        typer.Option("--format", help="txt and md are to read. By default, as the output's ending says."),
    ] = None,
    *,
    diarizing: options.Diarizing,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Redo = False,
) -> None:
    """Put speakers on a transcript, word by word where it has word times."""
    formats = list(dict.fromkeys(formats or []))
    if not output and (transcript.is_dir() or len(formats) > 1):
        raise EigenturnError("a folder of transcripts, or several formats, need an --output folder")
    if output and transcript.is_dir():
        from eigenturn.labelling import label_folder  # here, so that the other commands start without it

        label_folder(
            audio,
            transcript,
            output,
            formats=formats,
            overwrite=overwrite,
            reporter=Terminal(),
            jobs=jobs,
            scheduler=scheduler,
            **diarizing.keywords(),
        )
    else:
        _label_one(audio, transcript, output, formats, diarizing, overwrite)


def _label_one(
    audio: Path,
    transcript: Path,
    output: Path | None,
    formats: Sequence[TranscriptFormat],
    diarizing: options.Diarizing,
    overwrite: bool,
) -> None:
    from eigenturn import labelling
    from eigenturn.formats.transcripts import BY_ENDING, output_format, read_transcript

    text = read_transcript(transcript)
    asked = formats[0] if formats else None
    if output and (output.is_dir() or (len(formats) > 1 and output.suffix.lower() not in BY_ENDING)):
        files = {output / f"{transcript.stem}.{own}": own for own in formats or [text.format]}
    elif len(formats) > 1:
        raise EigenturnError(f"{output}: several formats need a folder, not a file")
    else:
        files = {output: output_format(text, output, asked)} if output else {}
    for own in formats:  # whatever can be refused is, before the work
        output_format(text, None, own)
    for path in files:
        OutputFolder(path.parent, overwrite).check(Path(path.name))

    labelled = labelling.label(audio, text, **diarizing.keywords())
    for source, warnings in ((audio, labelled.diarization.warnings), (transcript, labelled.warnings)):
        for warning in warnings:
            complain(f"{source}: {warning}")
    for path, format in files.items():
        labelled.write(path, format, overwrite=overwrite)
    if not output:
        content = verbatim_bytes(labelled.render(asked))
        # A terminal gets text, not an old encoding's bytes.
        emit(content.decode(errors="replace").encode() if sys.stdout.isatty() else content)
