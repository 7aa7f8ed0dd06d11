"""Arguments that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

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
    Path | None,
    typer.Option(help="A trained model's file, folder or hf://owner/name, in place of the bundled one."),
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
Voices = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", help="Ada.wav or Ada/*.wav for each person whom you want labelled by name."
    ),
]
Link = Annotated[
    bool, typer.Option("--link", help="Give each person one label in all recordings. It stores voice data.")
]
Rttm = Annotated[
    Path | None,
    typer.Option(
        "--rttm", metavar="RTTM_OR_FOLDER", help="Your own or corrected turns, in place of diarizing."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that eigenturn did not write.")
]
Redo = Annotated[
    bool, typer.Option("--overwrite", help="Redo every result, and replace files that are not eigenturn's.")
]
NumSpeakers = Annotated[int | None, typer.Option(help="The number of speakers, if known.")]
MinSpeakers = Annotated[int | None, typer.Option(help="At least this many speakers.")]
MaxSpeakers = Annotated[int | None, typer.Option(help="At most this many speakers.")]
Embedding = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="For --config hybrid, in place of CAM++: an ONNX, SpeechBrain or pyannote model, or hf://owner/name.",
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
ChannelNames = Annotated[
    str | None, typer.Option(metavar="NAME,NAME", help="Who is on each channel, as in agent,customer.")
]
Microphones = Annotated[
    bool,
    typer.Option(
        "--microphones",
        help="The files, or those of each folder, are one recording's microphones, and name its speakers.",
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Recordings at once; by default, one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, which sees the same files.")
]


@dataclass(frozen=True)
class Diarizing:
    """The options of every command that diarizes, under the names that Python has for them."""

    config: Config = "default"
    model: ModelPath = None
    num_speakers: NumSpeakers = None
    min_speakers: MinSpeakers = None
    max_speakers: MaxSpeakers = None
    voices: Voices = None
    hints: Hints = None
    turns: Rttm = None
    speech: Speech = None
    detector: Detector = None
    embedding: Embedding = None
    budget: Budget = None
    channels: Channels = "auto"
    channel_names: ChannelNames = None
    microphones: Microphones = False

    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"channels": channel_choice(self.channels)}


def diarizes(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options, so the command's `diarizing` parameter is spelt out for it."""
    shared = inspect.signature(Diarizing).parameters

    @wraps(command)
    def spelt_out(*arguments: Any, **options: Any) -> None:
        diarizing = Diarizing(**{name: options.pop(name) for name in shared if name in options})
        command(*arguments, diarizing=diarizing, **options)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for parameter in (shared.values() if own.name == "diarizing" else [own])
    ]
    spelt_out.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spelt_out.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spelt_out


def channel_choice(text: str) -> str | int:
    choice = int(text) if text.isdecimal() else text
    check_channels(choice)
    return choice
