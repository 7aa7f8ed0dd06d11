"""Clusters that have one speaker each, and what the supervectors say of merging them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from eigenturn.clustering.constraints import cannot_link
from eigenturn.clustering.linking import SECTION, neighbourhoods, representatives
from eigenturn.clustering.merge_model import MergeModel, PairModel
from eigenturn.clustering.partitions import SURE, Partitions
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.numeric.arrays import Floats, Ints, one_hot
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

UNLIKELY = -5.0  # log odds of two clusters that the model was not asked about, since each has nearer ones


@dataclass(frozen=True)
class Subclusters:
    """`log_odds` are those that two have one speaker; -inf where hints forbid it."""

    labels: Ints
    seconds: Floats
    log_odds: Floats

    @classmethod
    def of(
        cls, embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering, rivals: Partitions
    ) -> Self:
        """The merge model has half the say, and the `rivals` that it reached from other seeds the rest."""
        speech = one_hot(labels) * embeddings.seconds
        homes = np.array([(one_hot(own) @ speech.T).argmax(0) for own in rivals.labels])
        together = np.tensordot(rivals.probabilities, homes[:, :, None] == homes[:, None], 1)
        judged = expit(_log_odds(embeddings, labels, clustering) - clustering.threshold)
        log_odds = logit(np.clip((judged + together) / 2, SURE, 1 - SURE))
        log_odds[cannot_link(labels, embeddings.hints)] = -np.inf
        return cls(labels, speech.sum(1), log_odds)


def _log_odds(embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Floats:
    size = labels.max() + 1
    log_odds = np.full((size, size), UNLIKELY)
    at_once = size if len(embeddings) <= SECTION else clustering.most_seeds
    for members in neighbourhoods(embeddings, labels, at_once) if size > 1 else ():
        names, own = np.unique(labels[members], return_inverse=True)
        nearby = embeddings[members]
        picked = representatives(nearby, own)
        log_odds[np.ix_(names, names)] = _judge(clustering.model, nearby[picked], own[picked])
    return log_odds


def _judge(model: MergeModel | PairModel, embeddings: SegmentEmbeddings, labels: Ints) -> Floats:
    if isinstance(model, PairModel):
        return np.mean([judge(labels) for judge in model.judges(embeddings)], axis=0)
    # This kind says only whether a cluster is redundant. If so, it belongs with the nearest larger one.
    clusters, redundancy = model(embeddings, labels)
    centres, seconds = embeddings.centres(labels), np.bincount(labels, embeddings.seconds)
    is_larger = (seconds >= seconds[:, None]) & ~np.eye(len(seconds), dtype=bool)
    nearest = np.where(is_larger, centres @ centres.T, -np.inf).argmax(1)[clusters]
    log_odds = np.full(is_larger.shape, UNLIKELY)
    log_odds[clusters, nearest] = log_odds[nearest, clusters] = redundancy
    return log_odds
