"""`eigenturn confidence`."""

import sys
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, Any

import typer

from eigenturn.audio import open_audio
from eigenturn.batch.inputs import Recording
from eigenturn.cli import options
from eigenturn.cli.terminal import complain, emit_json, figure, print_table, progress_bar, recordings_in
from eigenturn.errors import EigenturnError
from eigenturn.formats.regions import RttmFiles
from eigenturn.presets import load_diarizer
from eigenturn.result import Confidence
from eigenturn.turns import SpeakerCount

HEADER = ("recording", "spectral ratio", "expected error", "spread", "Dunn", "DB", "C-index", "silhouette")


def confidence(
    inputs: options.Inputs,
    rttm: Annotated[
        Path | None, typer.Option(metavar="RTTM_OR_FOLDER", help="Judge these turns, from another system.")
    ] = None,
    spectral_only: Annotated[
        bool, typer.Option("--spectral-only", help="Give only the figures that need no diarization.")
    ] = False,
    config: options.Config = "default",
    model: options.ModelPath = None,
    num_speakers: options.NumSpeakers = None,
    speech: options.Speech = None,
    channels: options.Channels = "auto",
) -> None:
    """Say how far to trust our diarization, or another system's. In a pipe, prints JSON lines."""
    if sum(map(bool, (rttm, spectral_only, num_speakers))) > 1:
        raise EigenturnError("--rttm, --spectral-only and --num-speakers exclude each other")
    diarizer, count = load_diarizer(config, model), SpeakerCount.from_options(num_speakers, None, None)
    diarizer.method.check(count)
    speech_files, judged_files = (RttmFiles(path) if path else None for path in (speech, rttm))
    rows = []

    def measure(recording: Recording, uri: str) -> tuple[Confidence, dict[str, Any]]:
        with open_audio(recording.path, channels=options.channel_choice(channels)) as audio:
            regions = recording.regions(speech_files)
            if spectral_only:
                return diarizer.confidence(audio, regions), {}
            if not judged_files:
                return diarizer(audio, uri, count, regions).confidence, {}
            result = diarizer.judge(audio, uri, recording.turns(judged_files), regions)
        for warning in result.warnings:
            complain(f"{recording.path}: {warning}")
        return result.confidence, {"turns": result.to_dict()["turns"]}

    recordings, complete = recordings_in(inputs)
    with progress_bar(len(recordings)) as advance:
        for recording in recordings:
            uri = recording.uri(own_file=False)
            try:
                figures, more = measure(recording, uri)
            except EigenturnError as error:
                complain(error)
                complete = False
            else:
                if sys.stdout.isatty():
                    rows.append((uri, *(figure(value, 3) for value in astuple(figures))))
                else:
                    emit_json({"uri": uri, "confidence": asdict(figures), **more})
            advance()
    if rows:
        print_table(HEADER, rows)
    if not complete:
        raise typer.Exit(1)
