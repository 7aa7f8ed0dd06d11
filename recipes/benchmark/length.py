#!/usr/bin/env python3
"""Repeat a recording for hours, and report the command's time, peak memory and speaker count.

python recipes/benchmark/length.py AUDIO --hours 1 10 24 [--presets default pca]
"""

import argparse
import json
import tempfile
from pathlib import Path

from timing import run_command, write_repeated

from eigenturn.audio import read_samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10, 24])
    parser.add_argument("--rate", type=int, default=16000)
    parser.add_argument("--presets", nargs="+", default=["default"])
    options = parser.parse_args()

    samples = read_samples(options.audio, options.rate)
    print("| Preset | Hours | CPU seconds | Peak MB | Speakers found |")
    for hours in options.hours:
        with tempfile.TemporaryDirectory() as scratch:
            file = write_repeated(Path(scratch, "long.wav"), samples, options.rate, hours * 3600)
            for preset in options.presets:
                output, _, seconds, megabytes = run_command(
                    "diarize", file, "--format", "json", "--config", preset
                )
                speakers = len(json.loads(output)["speakers"])
                print(
                    f"| `{preset}` | {hours:g} | {seconds:.1f} | {megabytes:,.0f} | {speakers} |", flush=True
                )


if __name__ == "__main__":
    main()
