"""`eigenturn confidence`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.batch.opening import open_batch
from eigenturn.cli import options
from eigenturn.cli.batches import Terminal
from eigenturn.cli.terminal import emit_json, figure, print_table
from eigenturn.errors import EigenturnError

COLUMNS = {
    "expected_error": "expected error",
    "expected_missed": "missed",
    "count_probability": "count right",
    "spectral_ratio": "spectral ratio",
    "eigenvalue_spread": "spread",
    "dunn": "Dunn",
    "davies_bouldin": "DB",
    "c_index": "C-index",
    "silhouette": "silhouette",
}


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
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Say how far to trust our diarization, or another system's. In a pipe, prints JSON lines."""
    if sum(map(bool, (rttm, spectral_only, num_speakers))) > 1:
        raise EigenturnError("--rttm, --spectral-only and --num-speakers exclude each other")
    diarizing = options.Diarizing(config, model, num_speakers, turns=rttm, speech=speech, channels=channels)
    table = []
    with open_batch(
        inputs,
        Terminal(),
        spectral_only=spectral_only,
        jobs=jobs,
        scheduler=scheduler,
        **diarizing.keywords(),
    ) as (batch, rows):
        for row, outcome in batch.accepted(rows):
            figures = outcome.facts.confidence
            if sys.stdout.isatty():
                table.append((row.recording.id, *(figure(getattr(figures, name), 3) for name in COLUMNS)))
                continue
            line = {"uri": row.recording.id, "confidence": asdict(figures)}
            if rttm and outcome.result:
                line["turns"] = outcome.result.to_dict()["turns"]
            emit_json(line)
        if table:
            print_table(("recording", *COLUMNS.values()), table)
