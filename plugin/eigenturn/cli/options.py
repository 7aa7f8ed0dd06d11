"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from eigenturn.audio import check_channels
from eigenturn.presets import DETECTORS, preset_names

Inputs = Annotated[
    list[Path],
    typer.Argument(
        metavar="AUDIO_OR_FOLDER", readable=False, help="Audio or video files, or folders of them."
    ),
]
Config = Annotated[
    str, typer.Option(metavar="PRESET_OR_YAML", help=f"{', '.join(preset_names())}, or a hyperpyyaml file.")
]
ModelPath = Annotated[
    Path | None, typer.Option(help="A trained model's file or folder, in place of the bundled one.")
]
Speech = Annotated[
    Path | None,
    typer.Option(metavar="RTTM_OR_FOLDER", help="Your own speech regions, in place of the VAD."),
]
Hints = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE_OR_FOLDER",
        help="RTTM or Audacity labels that mark a few seconds of some or all speakers, and name them.",
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that eigenturn did not write.")
]
NumSpeakers = Annotated[int | None, typer.Option(help="The number of speakers, if known.")]
MinSpeakers = Annotated[int | None, typer.Option(help="At least this many speakers.")]
MaxSpeakers = Annotated[int | None, typer.Option(help="At most this many speakers.")]
Embedding = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="For --config hybrid: an ONNX file, a SpeechBrain or pyannote model, or hf://owner/name.",
    ),
]
Budget = Annotated[
    float | None,
    typer.Option(help="The largest share of a recording, 0 to 1, that goes through the embedding."),
]
Detector = Annotated[
    str | None, typer.Option(help=f"A VAD in place of the preset's: {', '.join(DETECTORS)}.")
]
Channels = Annotated[
    str,
    typer.Option(
        help="auto: apart where they hold different voices. separate: always. mix: never. "
        "A number, from 0: only that channel."
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Recordings at once; by default, one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, which sees the same files.")
]


def channel_choice(text: str) -> str | int:
    choice = int(text) if text.isdecimal() else text
    check_channels(choice)
    return choice
