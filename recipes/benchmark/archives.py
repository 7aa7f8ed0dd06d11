#!/usr/bin/env python3
"""The cost of many short files, of each input format, and of each writer.

python recipes/benchmark/archives.py AUDIO
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from timing import cpu_seconds, run_command, write_repeated

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.formats.writers import Format
from eigenturn.numeric.arrays import Floats

SHORT, MINUTES = 20, 5  # seconds of each file in the batch, and minutes of the other inputs
INPUTS = {
    "WAV, 8 kHz": ("wav", "pcm_s16le", 8000, 1),
    "WAV, μ-law": ("wav", "pcm_mulaw", 8000, 1),
    "WAV, 16 kHz": ("wav", "pcm_s16le", 16000, 1),
    "WAV, 48 kHz stereo, 24 bits": ("wav", "pcm_s24le", 48000, 2),
    "FLAC, 16 kHz": ("flac", "flac", 16000, 1),
    "MP3, 44.1 kHz": ("mp3", "libmp3lame", 44100, 1),
    "M4A, 44.1 kHz": ("m4a", "aac", 44100, 1),
    "Opus": ("opus", "libopus", 48000, 1),
}


def batches(samples: Floats, scratch: Path, counts: list[int]) -> None:
    print(f"| Files of {SHORT} s | Jobs | Files a second | Peak MB of a process | A rerun |")
    for count in counts:
        (folder := scratch / f"{count} files").mkdir()
        for number, start in enumerate(
            np.random.default_rng(0).integers(len(samples) - SHORT * 8000, size=count)
        ):
            write_repeated(folder / f"{number}.wav", samples[start : start + SHORT * 8000], 8000, SHORT)
        for jobs in (1, 2):
            command = ("diarize", folder, "--jobs", jobs, "-o", scratch / f"{count} by {jobs}")
            (_, seconds, _, megabytes), (_, again, *_) = run_command(*command), run_command(*command)
            print(
                f"| {count:,} | {jobs} | {count / seconds:.0f} | {megabytes:.0f} | {again:.1f} s |",
                flush=True,
            )


def encode(path: Path, source: Path, codec: str, rate: int, channels: int) -> Path:
    with av.open(source) as original, av.open(path, "w") as container:
        stream: Any = container.add_stream(codec, rate, layout=("mono", "stereo")[channels - 1])
        for frame in [*original.decode(audio=0), None]:
            container.mux(stream.encode(frame))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--files", type=int, nargs="+", default=[200, 2000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        batches(read_samples(options.audio, 8000), scratch, options.files)
        source = write_repeated(
            scratch / "source.wav", read_samples(options.audio, 16000), 16000, MINUTES * 60
        )
        print(f"\n| Input of {MINUTES} minutes | × real time |")
        for title, (ending, *settings) in INPUTS.items():
            file = encode(scratch / f"input.{ending}", source, *settings)  # type: ignore[arg-type]
            print(f"| {title} | {MINUTES * 60 / cpu_seconds(partial(eigenturn.diarize, file), 5):,.0f} |")
        print("\n| Writer | Milliseconds |")
        for format in Format:
            write = partial(eigenturn.diarize(source).write, scratch / f"result{format.ending}")
            print(f"| {format} | {1000 * cpu_seconds(write):.1f} |")


if __name__ == "__main__":
    main()
