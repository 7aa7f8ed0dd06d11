#!/usr/bin/env python3
"""Time presets on one core, from WAV file to RTTM, against bare log-mel analysis in the same run.

python recipes/benchmark/speed.py FOLDER --rate 8000 --presets default pca
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.fft
from threadpoolctl import threadpool_limits

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.audio.wav import encode_wav
from eigenturn.numeric.arrays import Floats


def analysis_cost() -> float:
    """CPU seconds to window, transform and pool one second of 8 kHz audio: 100 frames of 256."""
    generator = np.random.default_rng(0)
    block, filters = generator.random((500, 256), np.float32), generator.random((129, 32), np.float32)
    repeats = 500
    began = time.process_time()
    for _ in range(repeats):
        bins = scipy.fft.rfft(block * block[0])
        np.log((bins.real**2 + bins.imag**2) @ filters)
    return (time.process_time() - began) / (5 * repeats)


def write_wav(path: Path, samples: Floats, rate: int) -> Path:
    path.write_bytes(encode_wav(samples, rate))
    return path


def diarizing_cost(files: list[Path], preset: str) -> float:
    """CPU seconds for one second of audio."""
    audio, began = 0.0, time.process_time()
    for file in files:
        result = eigenturn.diarize(file, config=preset)
        result.write(file.with_suffix(".rttm"))
        audio += result.duration
    return (time.process_time() - began) / audio


def command_seconds(clip: Path, preset: str, cache: Path) -> float:
    command = [sys.executable, "-m", "eigenturn", "diarize", str(clip), "--config", preset]
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)})
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rate", type=int, default=8000, help="of the WAV files made from the folder")
    parser.add_argument("--presets", nargs="+", default=["default", "pca", "spectral"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        scratch, rate = Path(name), options.rate
        sources = enumerate(files_below(options.folder))
        files = [write_wav(scratch / f"{i}.wav", read_samples(source, rate), rate) for i, source in sources]
        clip = write_wav(scratch / "clip.wav", read_samples(files[0], rate)[: 30 * rate], rate)
        print("preset      × real time   × analysis   30 s clip: first run   later runs")
        for preset in options.presets:
            diarizing_cost([clip], preset)
            rounds = [(diarizing_cost(files, preset), analysis_cost()) for _ in range(options.rounds)]
            speed = statistics.median(1 / cost for cost, _ in rounds)
            ratio = statistics.median(cost / floor for cost, floor in rounds)
            first, *later = (command_seconds(clip, preset, scratch / preset) for _ in range(4))
            print(
                f"{preset:10} {speed:12,.0f} {ratio:12.1f} {first:20.2f} s {statistics.median(later):10.2f} s"
            )


if __name__ == "__main__":
    main()
