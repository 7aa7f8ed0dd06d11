"""Judging a model, or a part of one in training, on recordings that it was not fitted on."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.stats import t as student
from sklearn.metrics import roc_curve

from eigenturn.activity import NOBODY
from eigenturn.audio import open_audio
from eigenturn.clustering.ahc import condensed_distances, first_merges
from eigenturn.data.datasets import Item
from eigenturn.evaluation.scoring import DerComponents
from eigenturn.features import Filterbank, Spectrogram
from eigenturn.model import FILE_NAME, Model
from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, runs
from eigenturn.numeric.matching import partners
from eigenturn.presets import load_diarizer
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.supervectors.bandwidth import of_one_bandwidth
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.examples import SEGMENT
from eigenturn.turns import SpeakerCount, Turn

TRIAL_SECONDS = 3  # of speech on each side of a trial
ALL_SEGMENTS = 12_000  # are shared out among the recordings, so that an epoch's validation takes seconds
MOST_SEGMENTS = 1000  # of one recording; its trials grow with their square
BY_CHANCE = 0.1  # how often a model that is no better may pass for better

Rates = dict[str, float]
"""Errors in percent. The first is the one to choose by."""


class Scores(NamedTuple):
    """For each recording, the errors of its result, and the speaker error that was expected of it."""

    errors: list[DerComponents]
    expected: list[float | None]

    def rates(self) -> dict[str, float | None]:
        return sum(self.errors, DerComponents()).rates()

    def wrong_seconds(self) -> Floats:
        return np.array([own.missed + own.false_alarm + own.confusion for own in self.errors])

    def surprises(self) -> Floats:
        """How many seconds the expected speaker error is off by."""
        pairs = zip(self.errors, self.expected, strict=True)
        return np.abs([own.confusion - (share or 0) * (own.speech - own.missed) for own, share in pairs])


@dataclass(frozen=True)
class Validation:
    """`items` have references."""

    items: Sequence[Item]
    filterbank: Filterbank

    def of_extractor(self, speakers: SpeakerModel) -> Rates:
        """The EER of trials within a recording, and the DER of AHC given the speech and the count.

        Neither needs a merge model, which is fitted only once the extractor is trained.
        """
        trials: dict[bool, list[Floats]] = {False: [], True: []}
        wrong = total = 0.0
        most = min(ALL_SEGMENTS // len(self.items) + 2, MOST_SEGMENTS)
        for item, spectrogram in zip(self.items, self._spectrograms, strict=True):
            labels = spectrogram.clock.labels(item.reference or [], len(spectrogram.power))
            speech = labels != NOBODY
            segments = Segments.cut(speech, spectrogram.clock.frames(SEGMENT), labels[speech])[:most]
            if len(segments) < 2:
                continue
            spectrogram = of_one_bandwidth(spectrogram, speech)
            embeddings = SegmentEmbeddings.extract(speakers, spectrogram, segments)
            if speakers.encoder:
                embeddings = embeddings.refined(speakers.encoder, spectrogram)
            truth = gapless(labels[segments.starts])
            trials[embeddings.wide].append(_trials(embeddings, truth))
            wrong += _confused_seconds(embeddings, truth)
            total += float(embeddings.seconds.sum())
        return {"EER": _equal_error_rate(trials.values()), "DER": 100 * wrong / total if total else np.nan}

    def of_detector(self, speech: SpeechModel) -> Rates:
        """The DER that the VAD would leave if no speaker were confused."""
        detector, total = TrainedDetector(speech), DerComponents()
        for item, spectrogram in zip(self.items, self._spectrograms, strict=True):
            found, seconds = detector(spectrogram), spectrogram.clock.seconds
            stretches = zip(*runs(found), strict=True)
            total += item.score([Turn(seconds(i), seconds(j), "") for i, j in stretches if found[i]])
        miss, false_alarm = (total.rates()[name] or 0 for name in ("miss", "false alarm"))
        return {"DER": miss + false_alarm, "miss": miss}

    def of_model(self, model: Model, preset: str = "default") -> Scores:
        """As users would run it, with the count found."""
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, FILE_NAME))
            diarizer = load_diarizer(preset, folder)
        scores = Scores([], [])
        for item in self.items:
            with open_audio(item.path) as audio:
                result = diarizer(audio, item.name, SpeakerCount())
            scores.errors.append(item.score(result.turns))
            scores.expected.append(result.confidence.expected_error)
        return scores

    @cached_property
    def _spectrograms(self) -> list[Spectrogram]:
        return [spectrogram_of(item, self.filterbank) for item in self.items]


def spectrogram_of(item: Item, filterbank: Filterbank) -> Spectrogram:
    with open_audio(item.path) as audio:
        return filterbank(audio)


def is_wideband(item: Item, filterbank: Filterbank) -> bool:
    spectrogram = spectrogram_of(item, filterbank)
    speech = np.flatnonzero(spectrogram.clock.mask(item.speech, len(spectrogram.power)))
    return len(speech) > 0 and spectrogram.is_wideband(speech)


def is_surely_less(errors: Floats, others: Floats) -> bool:
    """By a paired t-test over the recordings."""
    gains = others - errors
    if len(gains) < 2:
        return False
    margin = student.isf(BY_CHANCE, len(gains) - 1) * gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > margin)


def _trials(embeddings: SegmentEmbeddings, truth: Ints) -> Floats:
    """(3, n_trials): whether two stretches have one speaker, their cosine, and a weight.

    By the weights a recording counts for its length, and not for its number of pairs.
    """
    said_so_far = np.cumsum(one_hot(truth) * embeddings.seconds, axis=1)[truth, np.arange(len(truth))]
    stretches = gapless((said_so_far // TRIAL_SECONDS).astype(int) * (truth.max() + 1) + truth)
    is_whole = np.bincount(stretches, embeddings.seconds) > TRIAL_SECONDS - SEGMENT
    centres = embeddings.centres(stretches)[is_whole]
    speakers = truth[np.unique(stretches, return_index=True)[1]][is_whole]
    first, second = np.triu_indices(len(centres), 1)
    weights = np.ones(len(first)) / len(centres)
    return np.stack([speakers[first] == speakers[second], (centres @ centres.T)[first, second], weights])


def _equal_error_rate(bands: Iterable[list[Floats]]) -> float:
    """Each band has an embedder of its own, and so a threshold."""
    rates, sizes = [], []
    for trials in bands:
        same, cosines, weights = np.concatenate([np.zeros((3, 0)), *trials], axis=1)
        if same.any() and not same.all():
            accepted, found, _ = roc_curve(same, cosines, sample_weight=weights)
            rates.append(np.maximum(accepted, 1 - found).min())
            sizes.append(weights.sum())
    return 100 * float(np.average(rates, weights=sizes)) if rates else np.nan


def _confused_seconds(embeddings: SegmentEmbeddings, truth: Ints) -> float:
    labels = first_merges(linkage(condensed_distances(embeddings.blended()), "ward"), truth.max() + 1)
    shared = one_hot(labels) * embeddings.seconds @ one_hot(truth).T
    right = sum(shared[cluster, speaker] for cluster, speaker in enumerate(partners(shared)) if speaker >= 0)
    return float(shared.sum() - right)
