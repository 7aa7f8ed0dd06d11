"""Spingarn's experiments: spectral clustering against its rivals, in steady and transient noise."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from conversations import TRANSIENTS, Cast, Noises
from sklearn.metrics import roc_auc_score, roc_curve

from eigenturn.activity import NOBODY
from eigenturn.audio import open_audio
from eigenturn.clustering.affinity import kl_distances
from eigenturn.clustering.manifolds import Lpp, Pca
from eigenturn.data.simulation import Conversation
from eigenturn.data.voices import RATE
from eigenturn.diarizers.method import Method
from eigenturn.evaluation.plots import new_figure
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.evaluation.tables import Section, markdown, rate_cells, with_interval
from eigenturn.features import Mfcc, Spectrogram
from eigenturn.model import load_model
from eigenturn.numeric.arrays import TINY
from eigenturn.presets import load_diarizer
from eigenturn.speech.trained import TrainedDetector
from eigenturn.speech.transient import TransientDetector, coarse_power, likelihood_ratios, on_clock
from eigenturn.stages import with_setting
from eigenturn.turns import SpeakerCount

RIVALS = ("spectral", "spectral-pca", "spectral-lpp", "spectral-npe", "spectral-lle", "ning", "bic")
KL_WIDTH = 0.4  # tuned as the cosine kernel's was
Results = dict[str, list[DerComponents]]


class Bench:
    """Every system gets the same speech, as the transient-robust VAD finds it, and finds the count."""

    def __init__(self, casts: Sequence[Cast], noises: Noises, model: str | None) -> None:
        self.casts, self.noises, self.model = casts, noises, load_model(model)
        self.diarizer = replace(load_diarizer("spectral"), detector=TransientDetector(self.model.transient))
        self.rivals = {name: load_diarizer(name).method for name in RIVALS}

    def talks(self, fixed_order: bool = False, **snrs: float) -> Iterator[Conversation]:
        return (self.noises.added(cast.talk(fixed_order), cast.seed, **snrs) for cast in self.casts)

    def features_and_vad(self, talk: Conversation) -> tuple[Spectrogram, Any]:
        with open_audio(talk.samples, RATE) as audio:
            return self.diarizer.features_and_vad(audio, None)

    def run(self, methods: Mapping[str, Method], talks: Iterator[Conversation]) -> Results:
        results: Results = {name: [] for name in methods}
        for talk in talks:
            spectrogram, speech = self.features_and_vad(talk)
            for name, method in methods.items():
                frames = replace(self.diarizer, method=method).label(spectrogram, speech, SpeakerCount())
                results[name].append(score(talk.turns, frames.result(name).turns))
        return results


def sections(casts: Sequence[Cast], noises: Noises, hparams: dict[str, Any]) -> Iterator[Section]:
    bench, usual = Bench(casts, noises, hparams["model_file"]), hparams["usual_snr"]
    kl = with_setting(
        with_setting(bench.rivals["spectral"], "distances", kl_distances), "kernel_width", KL_WIDTH
    )
    methods = bench.rivals | {"spectral, KL": kl}
    by_snr = {snr: bench.run(methods, bench.talks(white=snr)) for snr in sorted({*hparams["snrs"], usual})}
    yield _sweep("DER and purity by SNR", "SNR, dB", by_snr)

    counts = np.array([len(cast.turns) for cast in casts])
    by_count = {
        int(count): {
            name: [own[i] for i in np.flatnonzero(counts == count)] for name, own in by_snr[usual].items()
        }
        for count in np.unique(counts)
    }
    yield _sweep("DER and purity by speaker count", "Speakers", by_count)
    rates = ["DER", "SER", "purity", "count right"]
    rows = [[name, *rate_cells(own, rates)] for name, own in by_snr[usual].items()]
    yield f"Embeddings and kernels at {usual} dB", markdown(["System", *rates], rows), None

    noisy = {kind: {"babble": usual, kind: hparams["transient_snr"]} for kind in TRANSIENTS}
    by_noise = [bench.run(bench.rivals, bench.talks(False, **snrs)) for snrs in noisy.values()]
    rows = [[name, *(rate_cells(results[name], ["DER"])[0] for results in by_noise)] for name in RIVALS]
    yield "DER with transients over babble", markdown(["System", *TRANSIENTS], rows), None
    yield _deltas(bench, usual)
    yield from _pictures(bench, usual)
    yield _detectors(bench, noisy)


def _sweep(title: str, quantity: str, sweep: Mapping[Any, Results]) -> Section:
    (figure, panels), rows = new_figure(1, 2, width=5), []
    for axes, rate in zip(panels, ("DER", "purity"), strict=True):
        for name in next(iter(sweep.values())):
            rates = [sum(results[name], DerComponents()).rates()[rate] for results in sweep.values()]
            axes.plot(list(sweep), rates, marker=".", label=name, linewidth=3 if name == "spectral" else 1.2)
            rows.append([rate, name, *(rate_cells(results[name], [rate])[0] for results in sweep.values())])
        axes.set(xlabel=quantity, ylabel=f"{rate}, %", xticks=list(sweep))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return title, markdown(["Rate", f"System, by {quantity}", *map(str, sweep)], rows), figure


def _deltas(bench: Bench, snr: float) -> Section:
    """Without resegmentation, as published, since that would mend much of what the deltas break."""
    plain = with_setting(bench.rivals["spectral"], "resegmentation", None)
    features = {
        "signed MFCCs": plain,
        "absolute MFCCs": with_setting(plain, "extractor.mfcc", Mfcc(13, 2, absolute=True)),
    }
    methods = {
        f"{name}, {'with' if deltas else 'no'} deltas": with_setting(method, "extractor.deltas", deltas)
        for name, method in features.items()
        for deltas in (False, True)
    }
    orders = [bench.run(methods, bench.talks(fixed, white=snr)) for fixed in (True, False)]
    rows = [[name, *(rate_cells(results[name], ["SER"])[0] for results in orders)] for name in methods]
    return (
        "SER with and without supervector deltas",
        markdown(["Supervectors", "Fixed order", "Random order"], rows),
        None,
    )


def _pictures(bench: Bench, snr: float) -> Iterator[Section]:
    """Of the longest conversation of each count; the scatter is of the one nearest to four speakers."""
    method: Any = bench.rivals["spectral"]
    longest = {len(c.turns): c for c in sorted(bench.casts, key=lambda cast: min(map(len, cast.turns)))}
    (spectra, axes), (scatters, panels) = new_figure(), new_figure(1, 3, width=3.6, height=3.4)
    for count, cast in sorted(longest.items()):
        talk = bench.noises.added(cast.talk(), cast.seed, white=snr)
        with open_audio(talk.samples, RATE) as audio:
            spectrogram, speech = bench.diarizer.features_and_vad(
                audio, [(turn.start, turn.end) for turn in talk.turns]
            )
        scatter = method.scatter(spectrogram, speech)
        values, vectors = method.spectrum(scatter.vectors)
        (line,) = axes.plot(
            np.arange(len(values[:12])) + 1, values[:12], marker=".", label=f"{count} speakers"
        )
        axes.plot(
            [count], values[count - 1 : count], "o", color=line.get_color(), fillstyle="none", markersize=11
        )
        if count == min(longest, key=lambda n: abs(n - 4)):
            truth = spectrogram.clock.labels(talk.turns, len(speech))[speech][scatter.frames]
            views = {
                "PCA": Pca()(scatter.vectors, 2),
                "LPP": Lpp()(scatter.vectors, 2),
                "spectral": vectors[:, 1:3],
            }
            for panel, (name, points) in zip(panels, views.items(), strict=True):
                panel.scatter(points[:, 0], points[:, -1], c=truth, cmap="tab10", vmin=0, vmax=9, s=18)
                panel.set(title=f"{name}, {len(points)} utterances", xticks=[], yticks=[])
    axes.set(xlabel="Rank; the true count is ringed", ylabel="Eigenvalue of the normalised affinity")
    axes.legend()
    yield "Eigenvalue spectra", "", spectra
    yield "Scatter plots", "Each colour is a true speaker.\n", scatters


def _detectors(bench: Bench, conditions: Mapping[str, Mapping[str, float]]) -> Section:
    """Frame scores before any smoothing. Our own trained detector is no part of the publication."""
    transient, trained = TransientDetector(bench.model.transient), TrainedDetector(bench.model.speech)
    figure, panels = new_figure(1, len(conditions), width=3.6, height=3.6)
    rows: dict[str, list[str]] = {}
    for axes, (kind, snrs) in zip(panels, conditions.items(), strict=True):
        truths, scores = [], []
        for talk in bench.talks(False, **snrs):
            with open_audio(talk.samples, RATE) as audio:
                spectrogram = bench.model.filterbank(audio)
            power = coarse_power(spectrogram)
            truths.append(spectrogram.clock.labels(talk.turns, len(spectrogram.power)) != NOBODY)
            scores.append(
                {
                    "energy": on_clock(np.log(power.sum(1) + TINY), spectrogram),
                    "likelihood ratio": on_clock(likelihood_ratios(power), spectrogram),
                    "transient-robust": transient.log_ratios(spectrogram),
                    "trained (ours)": trained.log_ratios(spectrogram),
                }
            )
        for name in scores[0]:
            false, found, _ = roc_curve(np.concatenate(truths), np.concatenate([own[name] for own in scores]))
            axes.plot(100 * false, 100 * found, label=name)
            areas = np.array(
                [100 * roc_auc_score(t, own[name]) for t, own in zip(truths, scores, strict=True)]
            )
            means = np.random.default_rng(0).choice(areas, (1000, len(areas))).mean(1)
            rows.setdefault(name, [name]).append(
                with_interval(areas.mean(), *np.percentile(means, [2.5, 97.5]))
            )
        axes.set(title=f"{kind} over babble", xlabel="False alarms, %", ylabel="Speech found, %")
    panels[0].legend(loc="lower right")
    return "VADs", markdown(["Mean area under the ROC curve", *conditions], rows.values()), figure
