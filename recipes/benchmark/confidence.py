#!/usr/bin/env python3
"""How well the confidence ranks and predicts errors, on folders of audio with RTTM references.

python recipes/benchmark/confidence.py FOLDER... [--plot reliability.png] [--judge RTTM_FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from eigenturn.audio import open_audio
from eigenturn.confidence.gate import rank_key
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.evaluation.plots import new_figure
from eigenturn.formats.annotations import Annotations
from eigenturn.numeric.arrays import Floats
from eigenturn.presets import load_diarizer
from eigenturn.turns import SpeakerCount

BAD = 0.1  # the speaker error rate above which a recording should be flagged
BINS = 6
DOUBT, EXPECTED, CONFUSED, SCORED, RATIO = range(5)


def measure(item: Item, options: argparse.Namespace) -> list[float]:
    diarizer, file = load_diarizer(options.preset, embedding=options.embedding), item.path
    regions = item.speech if options.reference_speech else None
    with open_audio(file) as audio:
        if options.judge:
            turns = Annotations(options.judge, {item.name: file}).turns(item.name)
            result = diarizer.judge(audio, file.stem, turns, regions)
        else:
            result = diarizer(audio, file.stem, SpeakerCount(), regions)
    errors, figures = item.score(result.turns), result.confidence
    expected = np.nan if figures.expected_error is None else figures.expected_error
    scored = max(errors.speech - errors.missed, 1e-6)
    return [min(rank_key(figures), 1e6), expected, errors.confusion, scored, figures.spectral_ratio or 0]


def speaker_error(rows: Floats) -> float:
    return float(rows[:, CONFUSED].sum() / rows[:, SCORED].sum())


def plot(sets: dict[str, Floats], path: Path) -> None:
    """Sets whose names start with `real` are marked as real recordings."""
    figure, axes = new_figure(height=5)
    for kind, colour, marker in (("simulated", "#8fa8c8", "."), ("real", "#c8401e", "^")):
        if chosen := [rows for name, rows in sets.items() if name.startswith("real") == (kind == "real")]:
            rows = np.concatenate(chosen)
            expected, found = 100 * rows[:, EXPECTED], 100 * rows[:, CONFUSED] / rows[:, SCORED]
            axes.scatter(expected, found, c=colour, marker=marker, label=f"{kind} recording")
    rows = np.concatenate(list(sets.values()))
    groups = np.array_split(rows[np.argsort(rows[:, EXPECTED])], BINS)
    means = [(group[:, EXPECTED].mean(), (group[:, CONFUSED] / group[:, SCORED]).mean()) for group in groups]
    axes.plot(*100 * np.transpose(means), "ko-", label=f"mean of each of {BINS} equal groups")
    axes.plot([0, 50], [0, 50], "k:", label="perfect calibration")
    ticks = [0, 1, 2, 5, 10, 20, 30, 50]
    for set_scale in (axes.set_xscale, axes.set_yscale):
        set_scale("function", functions=(lambda x: np.sign(x) * np.abs(x) ** 0.5, lambda x: x * np.abs(x)))
    axes.set(xlabel="Expected error, %", ylabel="Speaker error rate, %", xticks=ticks, yticks=ticks)
    axes.set(xlim=(0, 55), ylim=(-0.02, 55))
    axes.legend(loc="upper left", fontsize="small")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--embedding")
    parser.add_argument("--reference-speech", action="store_true")
    parser.add_argument("--judge", type=Path, help="another system's RTTM files, in a subfolder for each set")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()

    print("set          expected      SER   without the most doubtful fifth")
    sets = {}
    for folder in options.folders:
        rows = np.array([measure(item, options) for item in referenced_items(folder)])
        kept = rows[np.argsort(rows[:, DOUBT])[: len(rows) - len(rows) // 5]]
        mean = np.average(rows[:, EXPECTED], weights=rows[:, SCORED])
        expected = "       -" if np.isnan(mean) else f"{mean:8.1%}"
        print(f"{folder.name:12} {expected:8} {speaker_error(rows):8.1%} {speaker_error(kept):8.1%}")
        sets[folder.name] = rows
    rows = np.concatenate(list(sets.values()))
    bad = rows[:, CONFUSED] > BAD * rows[:, SCORED]
    if 0 < bad.sum() < len(bad):
        by_doubt, by_ratio = roc_auc_score(bad, rows[:, DOUBT]), roc_auc_score(bad, -rows[:, RATIO])
        print(f"AUROC for the {bad.sum()} of {len(bad)} with SER above {BAD:.0%}: {by_doubt:.3f}")
        print(f"By the spectral ratio alone: {by_ratio:.3f}")
    if options.plot:
        plot(sets, options.plot)


if __name__ == "__main__":
    main()
