#!/usr/bin/env python3
"""A preset's errors as means over time shifts, and how often a shift changes the labels. No count is given.

python recipes/benchmark/accuracy.py SET... [--model MODEL] [--shifts 0 0.01 0.1]

A shift is that many seconds of silence put in front. It flips a recording if it changes the speaker of over
a tenth of the speech.
"""

import argparse
from pathlib import Path

import numpy as np

import eigenturn
from eigenturn.audio import open_audio, read_samples
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.turns import Turn

FLIP = 10  # percent
FIGURES = ("DER", "miss", "false alarm", "SER", "count right")


def shifted_results(path: Path, options: argparse.Namespace) -> list[list[Turn]]:
    """The turns for each shift, on the recording's own clock."""
    with open_audio(path) as audio:
        rate = audio.rate
    samples, results = read_samples(path, rate), []
    for shift in options.shifts:
        result = eigenturn.diarize(
            np.pad(samples, (round(shift * rate), 0)),
            sample_rate=rate,
            config=options.config,
            model=options.model,
            embedding=options.embedding,
        )
        results.append(
            [Turn(max(t.start - shift, 0), max(t.end - shift, 0), t.speaker) for t in result.turns]
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--config", default="default")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--embedding")
    parser.add_argument("--shifts", type=float, nargs="+", default=[0, 0.01, 0.1])
    options = parser.parse_args()

    print(f"| Set | {' | '.join(FIGURES)} | Flipped |\n" + "|---" * (len(FIGURES) + 2) + "|")
    for folder in options.folders:
        items, total, flipped = referenced_items(folder), DerComponents(), 0
        for item in items:
            first, *others = results = shifted_results(item.path, options)
            total += sum(map(item.score, results), DerComponents())
            flipped += any((score(first, turns, collar=0).rates()["SER"] or 0) > FLIP for turns in others)
        cells = " | ".join(f"{total.rates()[name] or 0:.1f}" for name in FIGURES)
        print(f"| {folder.name} | {cells} | {flipped} of {len(items)} |", flush=True)


if __name__ == "__main__":
    main()
