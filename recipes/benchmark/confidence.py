#!/usr/bin/env python3
"""How well the confidence predicts and flags errors, on folders of audio with RTTM references.

python recipes/benchmark/confidence.py FOLDER... [--music FOLDER] [--plot FILE.png] [--judge RTTM_FOLDER]

With --music, each recording is also diarized with some of the nuisances of nuisances.py, taken in turn.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from nuisances import NUISANCES, Recording
from sklearn.metrics import roc_auc_score

import eigenturn
from eigenturn.audio import open_audio, read_samples
from eigenturn.audio.media import files_below
from eigenturn.confidence.gate import Gate, rank_key
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.plots import new_figure
from eigenturn.evaluation.scoring import DerComponents, score

GATE = Gate(max_expected_error=0.1)
BAD, GOOD = 15, 3  # percent
CLEAN = "none"
BINS = 6


@dataclass(frozen=True)
class Trial:
    folder: str
    nuisance: str
    confidence: eigenturn.Confidence
    errors: DerComponents

    def rate(self, name: str) -> float:
        return self.errors.rates()[name] or 0

    @property
    def is_bad(self) -> bool:
        return max(self.rate("SER"), self.rate("miss")) > BAD


def trials(options: argparse.Namespace) -> Iterator[Trial]:
    rng, nuisances = np.random.default_rng(0), cycle(NUISANCES)
    pieces = cycle(files_below(options.music)) if options.music else None
    settings = {"config": options.preset, "embedding": options.embedding, "model": options.model}
    for folder in options.folders:
        for item in referenced_items(folder):
            speech = item.speech if options.reference_speech else None
            result = eigenturn.diarize(item.path, speech=speech, turns=options.judge, **settings)
            yield Trial(folder.name, CLEAN, result.confidence, item.score(result.turns))
            if pieces is None:
                continue
            with open_audio(item.path) as audio:
                rate = audio.rate
            samples, music = read_samples(item.path, rate), read_samples(next(pieces), rate)
            clean = Recording(samples, rate, list(item.reference or ()), music * samples.std() / music.std())
            for nuisance in islice(nuisances, options.nuisances):
                spoilt = nuisance(clean, rng)
                result = eigenturn.diarize(spoilt.samples, sample_rate=rate, **settings)
                yield Trial(
                    folder.name, nuisance.__name__, result.confidence, score(spoilt.reference, result.turns)
                )


def pooled(group: Sequence[Trial], name: str) -> float:
    return sum((trial.errors for trial in group), DerComponents()).rates()[name] or 0


def expected(group: Sequence[Trial], figure: str, weights: Sequence[float]) -> float:
    return 100 * float(
        np.average([getattr(trial.confidence, figure) or 0 for trial in group], weights=weights)
    )


def flagged(group: Sequence[Trial]) -> str:
    return f"{sum(GATE.objection(trial.confidence) is not None for trial in group)} of {len(group)}"


def row(name: str, group: Sequence[Trial]) -> str:
    """Each expected figure before the real one, and then what the gate and the ranking make of them."""
    figures = [
        ("expected_error", "SER", [trial.errors.speech - trial.errors.missed + 1e-6 for trial in group]),
        ("expected_missed", "miss", [trial.errors.speech + 1e-6 for trial in group]),
        ("count_probability", "count right", [1.0] * len(group)),
    ]
    cells = [
        f"{expected(group, figure, weights):.1f} / {pooled(group, real):.1f}"
        for figure, real, weights in figures
    ]
    kept = sorted(group, key=lambda trial: rank_key(trial.confidence))[: len(group) - len(group) // 5]
    bad = [trial for trial in group if trial.is_bad]
    good = [trial for trial in group if not trial.is_bad and trial.rate("SER") < GOOD]
    return f"| {name} | {' | '.join(cells)} | {pooled(kept, 'SER'):.1f} | {flagged(bad)} | {flagged(good)} |"


def plot(found: Sequence[Trial], path: Path) -> None:
    """Sets whose names start with `real` are marked as real recordings."""
    figure, axes = new_figure(height=5)
    points = np.array([(100 * (trial.confidence.expected_error or 0), trial.rate("SER")) for trial in found])
    is_real = np.array([trial.folder.startswith("real") for trial in found])
    axes.scatter(*points[~is_real].T, c="#8fa8c8", marker=".", label="simulated recording")
    axes.scatter(*points[is_real].T, c="#c8401e", marker="^", label="real recording")
    means = [group.mean(0) for group in np.array_split(points[points[:, 0].argsort()], BINS)]
    axes.plot(*np.transpose(means), "ko-", label=f"mean of each of {BINS} equal groups")
    axes.plot([0, 50], [0, 50], "k:", label="perfect calibration")
    ticks = [0, 1, 2, 5, 10, 20, 30, 50]
    for set_scale in (axes.set_xscale, axes.set_yscale):
        set_scale("function", functions=(lambda x: np.sign(x) * np.abs(x) ** 0.5, lambda x: x * np.abs(x)))
    axes.set(xlabel="Expected error, %", ylabel="Speaker error rate, %", xticks=ticks, yticks=ticks)
    axes.set(xlim=(0, 55), ylim=(-0.02, 55))
    axes.legend(loc="upper left", fontsize="small")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--embedding")
    parser.add_argument("--reference-speech", action="store_true")
    parser.add_argument("--judge", type=Path, help="a folder with another system's RTTM files")
    parser.add_argument("--music", type=Path, help="a folder of music, for the nuisances")
    parser.add_argument("--nuisances", type=int, default=len(NUISANCES), help="for each recording")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()

    found = list(trials(options))
    clean = [trial for trial in found if trial.nuisance == CLEAN]
    groups = {f.name: [trial for trial in clean if trial.folder == f.name] for f in options.folders}
    if options.music:
        groups |= {
            f"{f.name}, with nuisances": [x for x in found if x.folder == f.name] for f in options.folders
        }
        groups |= {n.__name__: [trial for trial in found if trial.nuisance == n.__name__] for n in NUISANCES}
    print(
        "| | SER | Missed | Count right | SER of the best 80% | Bad flagged | Good flagged |\n"
        + "|---" * 7
        + "|"
    )
    print("\n".join(row(name, group) for name, group in (groups | {"all": found}).items() if group))
    is_bad = [trial.is_bad for trial in found]
    if 0 < sum(is_bad) < len(found):
        by_rank = roc_auc_score(is_bad, [min(rank_key(trial.confidence), 1e6) for trial in found])
        by_ratio = roc_auc_score(is_bad, [-(trial.confidence.spectral_ratio or 0) for trial in found])
        print(f"AUROC for the bad results: {by_rank:.3f}, and by the spectral ratio alone {by_ratio:.3f}")
    if options.plot:
        plot(clean, options.plot)


if __name__ == "__main__":
    main()
