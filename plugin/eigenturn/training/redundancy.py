"""Fitting the logistic merge model, or recalibrating a trained merge model of either kind."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from eigenturn.clustering.merge_model import MergeModel, PairModel
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Bools, Floats, Ints, one_hot
from eigenturn.numeric.feature_table import FeatureTable
from eigenturn.training.examples import PITCH_BANDS, SEGMENT, Example
from eigenturn.training.pairs import recalibrated
from eigenturn.training.regression import fit_logistic

CONTENDERS = 3  # clusters learnt from at each step; the others are not close to being chosen


class _ByCosine:
    """Enough to find the clusters that the first round learns from."""

    def log_odds(self, table: FeatureTable) -> Floats:
        return table["cosine"] - 0.7


def fit_redundancy(
    examples: Sequence[Example],
    clustering: Callable[[MergeModel | PairModel], PruningClustering],
    rounds: int,
    penalty: float,
    initial: MergeModel | PairModel | None = None,
) -> MergeModel | PairModel:
    """Each round prunes with the model so far, and learns from the clusters that it meets on the way."""
    if isinstance(initial, PairModel):
        return recalibrated(examples, clustering(initial), initial, penalty)
    rng = np.random.default_rng(0)
    model = initial or MergeModel(_ByCosine(), SEGMENT, PITCH_BANDS)
    met: list[tuple[FeatureTable, Bools, Floats]] = []
    seeds = [clustering(model).seed(example.embeddings, 1) for example in examples]
    for _ in range(rounds):
        for example, labels in zip(examples, seeds, strict=True):
            met += _walk(example, labels, model, clustering(model), rng)
        if not met:
            raise EigenturnError("no speech was found in the conversations made of the held-out voices")
        tables, answers, seconds = zip(*met, strict=True)
        classifier = fit_logistic(
            FeatureTable.concatenate(tables),
            np.concatenate(answers),
            np.concatenate(seconds) ** 0.3,
            penalty,
            initial.classifier if initial else None,
        )
        model = replace(model, classifier=classifier, segment=examples[0].segment)
    return model


def _walk(
    example: Example, labels: Ints, model: MergeModel, clustering: PruningClustering, rng: Generator
) -> Iterator[tuple[FeatureTable, Bools, Floats]]:
    while labels.any():
        clusters, table = model.features(example.embeddings, labels)
        log_odds = model.classifier.log_odds(table)
        answers = _redundant(example, labels)[clusters]
        top = np.argsort(-log_odds)[:CONTENDERS]
        yield table.rows(top), answers[top], one_hot(labels)[clusters[top]] @ example.embeddings.seconds
        if not answers.any() and log_odds.max() < 0:
            return
        # Half of the steps are corrected, so that the walk also reaches the right answer.
        if answers.any() and rng.random() < 0.5:
            log_odds = np.where(answers, log_odds, -np.inf)
        labels = clustering.reassign(example.embeddings, labels, 1, without=clusters[log_odds.argmax()])


def _redundant(example: Example, labels: Ints) -> Bools:
    """A cluster is if a larger one has the same main speaker, or if it is mostly noise or a mixture."""
    members = one_hot(labels)
    spoken, seconds = members @ example.spoken, members @ example.embeddings.seconds
    main, held = spoken.argmax(1), spoken.max(1)
    stray = (held < seconds / 2) & (held < example.spoken.sum(0)[main] / 2)
    rank = np.argsort(np.argsort(seconds, kind="stable"))
    return stray | ((main[:, None] == main) & (rank[:, None] < rank) & (held > 0.3 * seconds)).any(1)
