#!/usr/bin/env python3
"""How many of the exported segments hold another speaker, and how much of the speech they keep.

python recipes/benchmark/clean_segments.py SET... [--min-purity 0.9 0.98] [--model MODEL]

A segment is polluted if anyone but its main speaker has over 0.3 s of it in the reference. Sets whose names
start with `real` are also pooled.
"""

import argparse
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import eigenturn
from eigenturn.confidence.purity import MOST_OF_OTHERS
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.exporting.selection import Selection
from eigenturn.turns import FrameClock

CLOCK = FrameClock(0.01)


def measure(item: Item, min_purity: float, model: Path | None) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of recordings that give no segment
        segments = eigenturn.export(item.path, folder, formats="nemo", min_purity=min_purity, model=model)
    reference = item.reference or []
    said = CLOCK.activity(reference, CLOCK.frames(max(turn.end for turn in reference)))
    truth = np.stack([said.column(person) for person in range(said.n_speakers)])
    totals = Counter(segments=len(segments), speech=int(truth.any(0).sum()))
    for segment in segments:
        within = truth[:, CLOCK.frames(segment.start) : CLOCK.frames(segment.end)]
        others = np.delete(within, within.sum(1).argmax(), axis=0).any(0)
        totals["polluted"] += int(CLOCK.seconds(others.sum()) > MOST_OF_OTHERS)
        totals["kept"] += int(within.any(0).sum())
    return totals


def row(name: str, min_purity: float, totals: Counter[str]) -> str:
    polluted = 100 * totals["polluted"] / max(totals["segments"], 1)
    kept = 100 * totals["kept"] / totals["speech"]
    return f"| {name} | {min_purity} | {totals['segments']} | {polluted:.1f} | {kept:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--min-purity", type=float, nargs="+", default=[Selection.min_purity])
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()

    print("| Set | Least purity | Segments | Polluted | Speech kept |\n" + "|---" * 5 + "|")
    for min_purity in options.min_purity:
        real: Counter[str] = Counter()
        for folder in options.folders:
            items = referenced_items(folder)
            totals = sum((measure(item, min_purity, options.model) for item in items), Counter[str]())
            print(row(folder.name, min_purity, totals), flush=True)
            if folder.name.startswith("real"):
                real += totals
        if real:
            print(row("The real sets", min_purity, real))


if __name__ == "__main__":
    main()
