"""`eigenturn stream`."""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.audio import open_live_audio
from eigenturn.cli import options
from eigenturn.cli.terminal import complain, emit_json
from eigenturn.presets import load_diarizer
from eigenturn.stream import Stream
from eigenturn.turns import Turn


def stream(
    source: Annotated[
        Path,
        typer.Argument(metavar="AUDIO_OR_-", readable=False, help="A file or pipe; - is standard input."),
    ],
    latency: Annotated[
        float, typer.Option(help="Seconds of audio past a moment before it is labelled.")
    ] = 2.0,
    num_speakers: options.NumSpeakers = None,
    raw_rate: Annotated[
        int | None, typer.Option(min=1, help="Read headerless mono 16-bit little-endian PCM at this rate.")
    ] = None,
    model: options.ModelPath = None,
) -> None:
    """Diarize audio as it arrives. Prints a JSON line for each stretch of speech once it is final."""
    is_stdin = str(source) == "-"
    opener = partial(open_live_audio, sys.stdin.buffer if is_stdin else source, raw_rate)
    is_whole = not is_stdin and source.is_file()
    with load_diarizer("default", model).speech_channels(opener) if is_whole else opener() as audio:
        live = Stream(audio.rate, latency=latency, num_speakers=num_speakers, model=model)
        try:
            for block in audio.blocks(audio.rate):
                _print(live.feed(block))
        finally:
            # Ctrl-C is how a microphone's stream ends, and the audio so far is still owed its labels.
            _print(live.finish())
    for warning in audio.warnings:
        complain(f"{audio.name}: {warning}")


def _print(turns: Iterable[Turn]) -> None:
    for turn in turns:
        emit_json({"start": turn.start, "end": turn.end, "speaker": turn.speaker})
