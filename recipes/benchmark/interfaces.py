#!/usr/bin/env python3
"""Time each way in, and each preset, on one core: as multiples of real time, from 16 kHz WAV files.

python recipes/benchmark/interfaces.py AUDIO [--embedding campplus.onnx]

AUDIO is cut or repeated to each length. Only the command's figures include starting up.
"""

import argparse
import math
import runpy
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import torch
from timing import cpu_seconds, run_command, write_repeated

import eigenturn
from eigenturn.audio import open_audio, read_samples
from eigenturn.numeric.arrays import slices
from eigenturn.presets import HPARAMS, preset_names
from eigenturn.runtime import switch_off_telemetry

RATE = 16000
Way = Callable[[Path], object]


def streamed(path: Path) -> None:
    stream = eigenturn.Stream(RATE)
    with open_audio(path) as audio:
        for block in audio.blocks(RATE):
            for part in slices(len(block), RATE // 10):
                stream.feed(block[part])
    stream.finish()


def recipe(path: Path) -> None:
    """With a reference to score against."""
    script = Path(__file__).parent.parent / "diarize" / "diarize.py"
    sys.argv = [
        str(script),
        str(HPARAMS / "recipes/diarize.yaml"),
        f"--data_folder={path.parent}",
        f"--output_folder={path.parent / 'out'}",
    ]
    with redirect_stdout(sys.stderr):
        runpy.run_path(str(script), run_name="__main__")


def ways(embedding: str | None) -> dict[str, Way]:
    from eigenturn.pyannote import ConfidenceGate, SupervectorDiarization
    from eigenturn.speechbrain import SupervectorEncoder

    encoder, presets = (
        SupervectorEncoder.bundled(),
        [name for name in preset_names() if name not in ("default", "hybrid")],
    )
    return {
        "`eigenturn.diarize`": eigenturn.diarize,
        "`SupervectorDiarization`": SupervectorDiarization(),
        "`ConfidenceGate`": ConfidenceGate(),
        "`SupervectorEncoder.diarize_file`": encoder.diarize_file,
        "`SupervectorEncoder.encode_batch`": lambda path: encoder.encode_batch(
            torch.from_numpy(read_samples(path, RATE))
        ),
        "The diarize recipe, with scoring": recipe,
        "`Stream`, in chunks of 100 ms": streamed,
        "The transient detector": partial(eigenturn.diarize, detector="transient"),
        **(
            {"`hybrid`": partial(eigenturn.diarize, config="hybrid", embedding=embedding)}
            if embedding
            else {}
        ),
        **{f"`{name}`": partial(eigenturn.diarize, config=name) for name in presets},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--embedding")
    parser.add_argument("--seconds", type=float, nargs="+", default=[10, 300, 3600, 10800])
    options = parser.parse_args()
    switch_off_telemetry()
    torch.set_num_threads(1)

    with tempfile.TemporaryDirectory() as scratch:
        samples, files = read_samples(options.audio, RATE), {}
        for seconds in options.seconds:
            (folder := Path(scratch, str(seconds))).mkdir()
            files[seconds] = write_repeated(folder / "talk.wav", samples, RATE, seconds)
            eigenturn.diarize(files[seconds]).write(folder / "talk.rttm")
        print("| |", *(f"{seconds:g} s |" for seconds in files))
        print(
            "| The command |",
            *(f"{seconds / run_command('diarize', file)[2]:,.0f} |" for seconds, file in files.items()),
        )
        timed = ways(options.embedding)
        costs = {(name, seconds): math.inf for name in timed for seconds in files}
        for seconds, file in files.items():
            # The ways take turns, and the best round counts, so that the machine's moods favour none.
            for _ in range(5 if seconds < 1000 else 1):
                for name, way in timed.items():
                    costs[name, seconds] = min(costs[name, seconds], cpu_seconds(partial(way, file), 1))
        for name in timed:
            print(f"| {name} |", *(f"{seconds / costs[name, seconds]:,.0f} |" for seconds in files))


if __name__ == "__main__":
    main()
