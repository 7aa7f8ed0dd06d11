#!/usr/bin/env python3
"""What hints gain, and what they cost in time.

python recipes/benchmark/hints.py SET... [--draws 5] [--longest 2] [--share 1] [--spill 0] [--count]

A draw visits a speaker's stretches of unoverlapped reference speech in random order, and marks a random part
of each, of at most `--longest` seconds, until it has 5 s or no speech is left. It does so for a random
`--share` of the speakers, rounded up, and adds `--spill` seconds at each end of a hint. The SER outside
leaves the hinted seconds unscored, with and without hints.
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import eigenturn
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.numeric.arrays import runs
from eigenturn.turns import FrameClock, Seconds, Turn

HINTED = 5.0  # seconds for each speaker
SHORTEST = 0.3  # seconds; nobody marks less
CLOCK = FrameClock(0.01)


def draw_hints(
    reference: Sequence[Turn], longest: Seconds, share: float, rng: np.random.Generator
) -> list[Turn]:
    names = list(dict.fromkeys(turn.speaker for turn in reference))
    labels = CLOCK.labels(reference, CLOCK.frames(max(turn.end for turn in reference)))
    hints = []
    for speaker in rng.permutation(len(names))[: math.ceil(share * len(names))]:
        unmarked, left = labels == speaker, CLOCK.frames(HINTED)
        while left and (stretches := long_stretches(unmarked)):
            for start, stop in rng.permutation(stretches):
                if length := min(stop - start, CLOCK.frames(longest), left):
                    first = rng.integers(start, stop - length + 1)
                    hints.append(Turn(CLOCK.seconds(first), CLOCK.seconds(first + length), names[speaker]))
                    unmarked[first : first + length] = False
                    left -= length
    return sorted(hints)


def long_stretches(frames: np.ndarray) -> list[tuple[int, int]]:
    return [
        (a, b) for a, b in zip(*runs(frames), strict=True) if frames[a] and b - a >= CLOCK.frames(SHORTEST)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--config", default="default")
    parser.add_argument("--embedding")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--longest", type=float, default=2.0)
    parser.add_argument("--share", type=float, default=1.0)
    parser.add_argument("--spill", type=float, default=0.0)
    parser.add_argument("--count", action="store_true", help="also give the number of speakers")
    options = parser.parse_args()

    print("| Set | SER, no hints | Hints | Worst draw | Outside, none | Hints | Count, none | Hints | Time |")
    print("|---" * 9 + "|")
    for folder in options.folders:
        totals: dict[object, DerComponents] = defaultdict(DerComponents)
        seconds: dict[str, float] = defaultdict(float)
        items = referenced_items(folder)
        eigenturn.diarize(items[0].path, config=options.config, embedding=options.embedding)  # warms up
        for index, item in enumerate(items):
            reference = item.reference or []
            count = len({turn.speaker for turn in reference}) if options.count else None
            rngs = (np.random.default_rng([draw, index]) for draw in range(options.draws))
            draws = [draw_hints(reference, options.longest, options.share, rng) for rng in rngs]
            results = []
            spilt = [
                [(x.start - options.spill, x.end + options.spill, x.speaker) for x in own] for own in draws
            ]
            for given in [None, *spilt]:
                began = time.process_time()
                result = eigenturn.diarize(
                    item.path,
                    hints=given,
                    num_speakers=count,
                    config=options.config,
                    embedding=options.embedding,
                )
                seconds["without" if given is None else "with"] += time.process_time() - began
                results.append(result.exclusive_turns)
            for draw, hints in enumerate(draws):
                edges = [0, *(edge for hint in hints for edge in (hint.start, hint.end)), math.inf]
                outside = list(zip(edges[::2], edges[1::2], strict=True))
                for kind, turns in (("without", results[0]), ("with", results[1 + draw])):
                    totals[kind] += item.score(turns)
                    totals[kind, "outside"] += score(reference, turns, within=outside)
                totals[draw] += item.score(results[1 + draw])
        ser = {key: total.rates()["SER"] or 0 for key, total in totals.items()}
        worst = max(ser[draw] for draw in range(options.draws))
        errors = (ser["without"], ser["with"], worst, ser["without", "outside"], ser["with", "outside"])
        cells = [f"{error:.1f}" for error in errors]
        cells += [f"{totals[kind].rates()['count right']:.0f}" for kind in ("without", "with")]
        cells.append(f"{seconds['with'] / options.draws / seconds['without']:.2f}×")
        print(f"| {folder.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
