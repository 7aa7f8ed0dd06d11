"""`eigenturn export`."""

from pathlib import Path
from typing import Annotated

import typer

from eigenturn.cli import options
from eigenturn.cli.batches import Terminal
from eigenturn.cli.terminal import emit
from eigenturn.exporting.manifests import Manifest
from eigenturn.exporting.selection import Selection


@options.diarizes
def export(
    inputs: options.Inputs,
    output_dir: Annotated[Path, typer.Option("--output-dir", "-o", help="Write the data set here.")],
    formats: Annotated[
        list[Manifest] | None, typer.Option("--format", help="All unless chosen. It can be repeated.")
    ] = None,
    clips: Annotated[
        bool, typer.Option("--clips", help="Write each segment to a file, in a Hugging Face audio folder.")
    ] = False,
    tracks: Annotated[
        bool, typer.Option("--tracks", help="Write a file of each speaker, as long as the recording.")
    ] = False,
    min_purity: Annotated[
        float, typer.Option(help="The least chance, 0 to 1, that a segment holds nobody else.")
    ] = Selection.min_purity,
    min_confidence: Annotated[
        float | None,
        typer.Option(
            help=f"The least chance that its speaker is right: {Selection.min_confidence}, or 0 with --rttm."
        ),
    ] = None,
    min_duration: Annotated[float, typer.Option(help="In seconds.")] = Selection.min_duration,
    max_duration: Annotated[
        float, typer.Option(help="In seconds. Longer speech is split at its pauses.")
    ] = Selection.max_duration,
    shared_names: Annotated[
        bool, typer.Option("--shared-names", help="A name in --rttm or --hints is one person everywhere.")
    ] = False,
    *,
    diarizing: options.Diarizing,
    link: options.Link = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Redo = False,
) -> None:
    """Cut recordings into single-speaker segments, with manifests for Lhotse, NeMo, Kaldi and SpeechBrain."""
    from eigenturn.exporting import folder  # here, so that the other commands start without it

    segments = folder.export(
        inputs,
        output_dir,
        formats=formats or tuple(Manifest),
        clips=clips,
        tracks=tracks,
        min_purity=min_purity,
        min_confidence=min_confidence,
        min_duration=min_duration,
        max_duration=max_duration,
        shared_names=shared_names,
        link=link,
        overwrite=overwrite,
        reporter=Terminal(),
        jobs=jobs,
        scheduler=scheduler,
        **diarizing.keywords(),
    )
    minutes = sum(segment.duration for segment in segments) / 60
    speakers = len({segment.speaker for segment in segments})
    emit(f"{len(segments)} segment(s) of {speakers} speaker(s), {minutes:.1f} minutes in all\n".encode())
