"""Toledo-Ronen and Aronowitz's experiments: the speaker error of the calls that a confidence keeps."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenturn.audio import open_audio, read_samples
from eigenturn.data.datasets import Item
from eigenturn.evaluation.plots import new_figure
from eigenturn.evaluation.scoring import score
from eigenturn.evaluation.tables import Section, markdown, with_interval
from eigenturn.features import NARROW_RATE
from eigenturn.numeric.arrays import Floats
from eigenturn.presets import load_diarizer
from eigenturn.result import Confidence
from eigenturn.turns import SpeakerCount

TWO = SpeakerCount(2, 2)
DISCARDED = np.arange(10) / 10
BETTER = {
    "spectral_ratio": 1,
    "eigenvalue_spread": 1,
    "dunn": 1,
    "davies_bouldin": -1,
    "c_index": -1,
    "silhouette": -1,
}
RESAMPLES = 1000


@dataclass(frozen=True)
class Trial:
    """One system on every call: the seconds confused and scored, and the confidences."""

    confused: Floats
    scored: Floats
    confidences: Sequence[Confidence]

    @classmethod
    def run(cls, preset: str, calls: Sequence[Item], seconds: float, model: str | None) -> "Trial":
        diarizer, rows = load_diarizer(preset, model), []
        for call in calls:
            samples = read_samples(call.path, NARROW_RATE)[: round(seconds * NARROW_RATE)]
            with open_audio(samples, NARROW_RATE) as audio:
                result = diarizer(audio, call.name, TWO)
            errors = score(call.reference or [], result.turns, within=[(0, result.duration)])
            rows.append((errors.confusion, errors.speech - errors.missed + 1e-9, result.confidence))
        confused, scored, confidences = zip(*rows, strict=True)
        return cls(np.array(confused), np.array(scored), confidences)

    def merit(self, measure: str) -> Floats:
        """High is good. A call that has no figure ranks last."""
        if measure == "oracle":
            return -self.confused / self.scored
        values = [getattr(confidence, measure) for confidence in self.confidences]
        return np.array([-np.inf if value is None else BETTER[measure] * value for value in values])

    def curves(self, merit: Floats | None) -> Floats:
        """SER for each share `DISCARDED`: of the calls, then of each resample. None ranks at random."""
        rng, count = np.random.default_rng(0), len(self.scored)
        picks = np.vstack([np.arange(count), rng.integers(count, size=(RESAMPLES, count))])
        keys = rng.random(picks.shape) if merit is None else -merit[picks]
        ranked = np.take_along_axis(picks, np.argsort(keys, axis=1, kind="stable"), axis=1)
        kept = np.maximum(np.round(count * (1 - DISCARDED)).astype(int), 1) - 1
        curves = 100 * self.confused[ranked].cumsum(1)[:, kept] / self.scored[ranked].cumsum(1)[:, kept]
        if merit is None:
            curves[0] = curves[1:].mean(0)
        return curves


def sections(calls: Sequence[Item], hparams: dict[str, Any]) -> Iterator[Section]:
    lengths = {f"{seconds} s": seconds for seconds in hparams["prefixes"]} | {"whole call": 86400}
    trials = {
        name: Trial.run("pca", calls, seconds, hparams["model_file"]) for name, seconds in lengths.items()
    }
    whole, shortest = trials["whole call"], next(iter(trials))
    yield _by_prefix(trials)
    yield _by_measure({"whole call": whole, shortest: trials[shortest]})

    ratio, bic = (
        whole.merit("spectral_ratio"),
        Trial.run("bic", calls, lengths["whole call"], hparams["model_file"]),
    )
    rows = [[name, *map(_cell, trial.curves(ratio).T[:6])] for name, trial in (("PCA", whole), ("BIC", bic))]
    yield (
        "PCA against BIC",
        markdown(["SER after discarding", *(f"{x:.0%}" for x in DISCARDED[:6])], rows),
        None,
    )
    yield _time_saved(calls, hparams["model_file"])


def _cell(draws: Floats) -> str:
    return with_interval(draws[0], *np.percentile(draws[1:], [2.5, 97.5]))


def _by_prefix(trials: dict[str, Trial]) -> Section:
    (figure, axes), rows = new_figure(), []
    for name, trial in trials.items():
        curves = trial.curves(trial.merit("spectral_ratio"))
        axes.plot(100 - 100 * DISCARDED, curves[0], marker=".", label=name)
        reduction = 100 - 100 * curves[:, 2] / np.maximum(curves[:, 0], 1e-9)
        rows.append([name, _cell(curves[:, 0]), _cell(curves[:, 2]), _cell(reduction)])
    axes.set(xlabel="Calls kept by the spectral ratio, %", ylabel="SER, %", ylim=(0, None))
    axes.legend(title="Prefix")
    return "SER by prefix", markdown(["Prefix", "SER", "Best 80%", "Relative reduction"], rows), figure


def _by_measure(trials: dict[str, Trial]) -> Section:
    figure, panels = new_figure(1, len(trials), width=5)
    rows = {measure: [measure] for measure in [*BETTER, "random", "oracle"]}
    for axes, (name, trial) in zip(panels, trials.items(), strict=True):
        for measure, row in rows.items():
            curves = trial.curves(None if measure == "random" else trial.merit(measure))
            style = {"random": "k:", "oracle": "k--"}.get(measure, ".-")
            axes.plot(100 - 100 * DISCARDED, curves[0], style, label=measure.replace("_", " "))
            row += [_cell(curves[:, share]) for share in (2, 5, 9)]
        axes.set(title=name, xlabel="Calls kept, %", ylabel="SER, %", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    header = ["Measure", *(f"{name}, best {kept}%" for name in trials for kept in (80, 50, 10))]
    return "SER by measure", markdown(header, rows.values()), figure


def _time_saved(calls: Sequence[Item], model: str | None) -> Section:
    diarizer, times = load_diarizer("pca", model), []
    for call in calls:
        samples, marks = read_samples(call.path, NARROW_RATE), [time.process_time()]
        with open_audio(samples, NARROW_RATE) as audio:
            diarizer.confidence(audio)
        marks.append(time.process_time())
        with open_audio(samples, NARROW_RATE) as audio:
            diarizer(audio, call.name, TWO)
        times.append(np.diff([*marks, time.process_time()]))
    picks = np.vstack(
        [np.arange(len(times)), np.random.default_rng(0).integers(len(times), size=(RESAMPLES, len(times)))]
    )
    alone, full = np.array(times)[picks].sum(1).T
    return (
        "Time saved",
        markdown(
            ["By the spectral ratio alone, against diarizing and the validity measures"],
            [[_cell(100 - 100 * alone / full)]],
        ),
        None,
    )
