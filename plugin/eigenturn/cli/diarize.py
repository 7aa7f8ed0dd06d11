"""`eigenturn diarize`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.audio import open_audio
from eigenturn.batch.inputs import Recording
from eigenturn.batch.outputs import OutputFolder
from eigenturn.cli import options
from eigenturn.cli.terminal import complain, figure, for_each_recording, print_table
from eigenturn.confidence.gate import Gate
from eigenturn.formats.regions import RttmFiles
from eigenturn.presets import load_diarizer
from eigenturn.result import Diarization, Format
from eigenturn.turns import SpeakerCount


def diarize(
    inputs: options.Inputs,
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", "-o", help="Write a file for each recording here.")
    ] = None,
    format: Annotated[Format | None, typer.Option(help="rttm unless chosen; on a terminal, a table.")] = None,
    config: options.Config = "default",
    model: options.ModelPath = None,
    num_speakers: options.NumSpeakers = None,
    min_speakers: Annotated[int | None, typer.Option(help="At least this many speakers.")] = None,
    max_speakers: Annotated[int | None, typer.Option(help="At most this many speakers.")] = None,
    speech: options.Speech = None,
    detector: options.Detector = None,
    embedding: options.Embedding = None,
    budget: options.Budget = None,
    max_expected_error: Annotated[
        float | None, typer.Option(help="Reject recordings with a higher expected error, from 0 to 1.")
    ] = None,
    min_spectral_ratio: Annotated[
        float | None, typer.Option(help="Reject recordings with a lower spectral ratio.")
    ] = None,
    keep_best: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Reject all but the most trusted recordings.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find who spoke when."""
    count = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers)
    diarizer = load_diarizer(config, model, embedding, budget, detector)
    diarizer.method.check(count)
    gate = Gate(max_expected_error, min_spectral_ratio, keep_best)
    gate.check(diarizer.method.calibrated)
    speech_files = RttmFiles(speech) if speech else None
    folder = OutputFolder(output_dir, overwrite) if output_dir else None
    chosen = format or Format.RTTM
    waiting: list[tuple[Recording, Diarization]] = []

    def work(recording: Recording) -> None:
        output = Path(f"{recording.name}.{chosen}")
        if folder:
            folder.check(output)
        with open_audio(recording.path) as audio:
            regions = recording.regions(speech_files)
            result = diarizer(audio, recording.uri(own_file=folder is not None), count, regions)
        for warning in result.warnings:
            complain(f"{recording.path}: {warning}")
        if keep_best is None:
            deliver(recording, result, gate.objection(result.confidence))
        else:
            waiting.append((recording, result))

    def deliver(recording: Recording, result: Diarization, objection: str | None) -> None:
        output = Path(f"{recording.name}.{chosen}")
        if objection:
            complain(f"{recording.path}: rejected: {objection}")
            if folder:
                folder.remove(output)
        elif folder:
            folder.write(output, result.render(chosen).encode())
        elif format is None and sys.stdout.isatty():
            _show(result)
        else:
            print(result.render(chosen), end="", flush=True)

    try:
        for_each_recording(inputs, work)
    finally:
        objections = gate.objections([result.confidence for _, result in waiting])
        for (recording, result), objection in zip(waiting, objections, strict=True):
            deliver(recording, result, objection)


def _show(result: Diarization) -> None:
    error, ratio = result.confidence.expected_error, result.confidence.spectral_ratio
    title = f"{result.uri}: {len(result.speakers)} speaker(s) in {result.duration:.1f} s"
    title += "" if error is None else f", expected error {error:.1%}"
    title += "" if ratio is None else f", spectral ratio {ratio:.2f}"
    title += f", {result.neural_seconds:.0f} s heard by the embedding" if result.neural_seconds else ""
    rows = (
        (t.speaker, *(figure(value, 2) for value in (t.start, t.end, t.confidence))) for t in result.turns
    )
    print_table(("speaker", "start", "end", "confidence"), rows, title)
