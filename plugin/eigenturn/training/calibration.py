"""Fitting the expected error on the mistakes made in simulated conversations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from eigenturn.clustering.pruning import PruningClustering
from eigenturn.confidence.calibration import Calibration
from eigenturn.confidence.confidence_features import confidence_features, second_opinion
from eigenturn.data.noises import log_uniform
from eigenturn.numeric.arrays import Bools, Ints, gapless, one_hot
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.numeric.logistic import QuadraticLogistic
from eigenturn.numeric.matching import partners
from eigenturn.training.examples import Example
from eigenturn.training.regression import fit_logistic
from eigenturn.turns import SpeakerCount

SEGMENTS_PER_LABELLING = 40
STREAMED = 0.15  # the share of cases that are never refined, as in a stream

Case = tuple[Example, Ints, FeatureTable]
"""A conversation, labels for its segments, and their features."""


def fit_calibration(
    examples: Sequence[Example],
    clustering: PruningClustering,
    penalty: float,
    initial: Calibration | None = None,
) -> Calibration:
    rng = np.random.default_rng(0)
    own = _fit(_own_cases(examples, clustering, rng), penalty, rng, initial.own if initial else None)
    # Other systems' labels are judged on plain embeddings, and the hybrid preset's on refined ones.
    mixed = (example.unrefined() if index % 3 else example for index, example in enumerate(examples))
    labellings = ((example, someone_elses_labels(example, clustering.quick(), rng)) for example in mixed)
    cases = ((x, labels, second_opinion(x.embeddings, labels, clustering, own)) for x, labels in labellings)
    return Calibration(own, _fit(cases, penalty, rng, initial.other if initial else None))


def mistakes(example: Example, labels: Ints) -> Bools:
    """The segments in which their cluster's speaker says less than someone else."""
    speakers = partners(one_hot(labels) @ example.scored)[labels]
    said = np.where(speakers >= 0, example.scored[np.arange(len(labels)), speakers], 0)
    return said < 0.9 * example.scored.max(1)


def someone_elses_labels(example: Example, clustering: PruningClustering, rng: Generator) -> Ints:
    """What other diarizers give: the truth, or our clusters for some count, with faults of their kinds."""
    embeddings, count = example.embeddings, example.spoken.shape[1]
    labels = example.spoken.argmax(1)
    if rng.random() < 0.25:
        count = max(1, count + rng.choice([-1, 0, 1, 2]))
        labels = clustering(embeddings, SpeakerCount(count, count))
    stretch, victim = embeddings.stretches(labels), labels == rng.choice(labels)
    if rng.random() < 0.15:  # two people merged
        labels = np.where(victim, rng.choice(labels), labels)
    if rng.random() < 0.15:  # one person split, from some moment on or at random
        split = np.arange(len(labels)) > rng.integers(len(labels))
        if rng.random() < 0.5:
            split = (rng.random(len(labels)) < rng.uniform(0.05, 0.5))[stretch]
        labels = np.where(victim & split, labels.max() + 1, labels)
    if rng.random() < 0.4:  # stretches given to anyone
        strayed = rng.random(len(labels)) < log_uniform(rng, 0.01, 1)
        labels = np.where(strayed[stretch], rng.choice(labels, len(labels))[stretch], labels)
    return gapless(labels)


def _own_cases(examples: Sequence[Example], clustering: PruningClustering, rng: Generator) -> Iterator[Case]:
    """Each conversation is diarized with a free count, and with a given one that is sometimes wrong."""
    for example in examples:
        given = max(1, example.spoken.shape[1] + rng.choice([-1, 0, 0, 0, 0, 0, 1]))
        for count in (SpeakerCount(), SpeakerCount(given, given)):
            plain = example.unrefined().embeddings
            if example.embeddings.is_refined and rng.random() > STREAMED:
                embeddings, result = clustering.refining(plain, partial(replace, example.embeddings), count)
            else:
                embeddings, result = plain, clustering.quick().weigh(plain, count)
            table = confidence_features(embeddings, result, clustering, count == SpeakerCount())
            yield example, result.labels, table


def _fit(
    cases: Iterable[Case], penalty: float, rng: Generator, initial: Classifier | None
) -> QuadraticLogistic:
    rows = []
    for example, labels, table in cases:
        speech = example.scored.max(1)
        picked = rng.permutation(np.flatnonzero(speech > 0))[:SEGMENTS_PER_LABELLING]
        rows.append((table.rows(picked), mistakes(example, labels)[picked], speech[picked]))
    tables, wrong, seconds = zip(*rows, strict=True)
    return fit_logistic(
        FeatureTable.concatenate(tables), np.concatenate(wrong), np.concatenate(seconds), penalty, initial
    )
