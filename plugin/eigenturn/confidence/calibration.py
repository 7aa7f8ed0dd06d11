"""The chance that each segment of speech has the wrong speaker."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from eigenturn.clustering.merge_features import Measures, merge_features
from eigenturn.clustering.pruning import PruningClustering, representatives
from eigenturn.confidence.spectral_ratio import any_count_ratio
from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, runs
from eigenturn.numeric.logistic import QuadraticLogistic
from eigenturn.numeric.matching import partners
from eigenturn.supervectors.axes import principal_axes
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

SURE = 8  # log odds beyond which the speaker count has no more to say
MIN_SPLIT = 4  # segments


@dataclass(frozen=True)
class Calibration:
    """Judges labels by how well they fit the audio, and by how close the count was to another.

    `own` was fitted on the mistakes of our clustering, and `other` on labels that came from elsewhere.
    """

    own: QuadraticLogistic
    other: QuadraticLogistic

    def doubts(
        self, embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering, count: SpeakerCount
    ) -> Floats:
        """For each segment that `clustering` labelled."""
        return expit(
            self.own.log_odds(confidence_features(embeddings, labels, clustering, count.least != count.most))
        )

    def judge(self, embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Floats:
        """For each segment that another system labelled."""
        return expit(self.other.log_odds(second_opinion(embeddings, labels, clustering, self.own)))


def second_opinion(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering, own: QuadraticLogistic
) -> Floats:
    """The labels' features, then where our own clustering disagrees with them, and how sure it is."""
    ours = clustering(embeddings, SpeakerCount())
    our_doubt = own.log_odds(confidence_features(embeddings, ours, clustering, own_count=True)).clip(
        -SURE, SURE
    )
    shared = one_hot(labels) * embeddings.seconds @ one_hot(ours).T
    differs = partners(shared)[labels] != ours
    measures = [
        differs,
        our_doubt,
        np.average(differs, weights=embeddings.seconds),
        np.average(expit(our_doubt), weights=embeddings.seconds),
        np.log(shared.shape[0] / shared.shape[1]),
        (shared / shared.sum(1, keepdims=True))[labels, ours],
        (shared / shared.sum(0))[labels, ours],
    ]
    return np.column_stack(
        [
            confidence_features(embeddings, labels, clustering, own_count=True)[:, :-1],
            *np.broadcast_arrays(*measures),
        ]
    )


def confidence_features(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering, own_count: bool
) -> Floats:
    """A row of measures for each segment. `own_count` says that no count was given.

    A trained model depends on the meaning and order of the measures: changing them changes its format.
    """
    measures = [
        *_fit(embeddings, labels),
        *_count(embeddings, labels, clustering),
        *_recording(embeddings, labels),
    ]
    return np.stack(np.broadcast_arrays(*measures, own_count), axis=1)


def _fit(embeddings: SegmentEmbeddings, labels: Ints) -> Measures:
    """How much better a segment, its stretch and its speaker fit their label than any other."""
    cosines, own = embeddings.cosines(labels), (np.arange(len(labels)), labels)
    fit = cosines[own]
    cosines[own] = -0.2
    margin, stretch = fit - cosines.max(1), embeddings.stretches(labels)

    def seconds_by(groups: Ints, values: Floats | float = 1) -> Floats:
        return np.asarray(np.bincount(groups, values * embeddings.seconds), float)[groups]

    def mean_by(groups: Ints, values: Floats) -> Floats:
        return seconds_by(groups, values) / seconds_by(groups)

    return [
        margin,
        mean_by(stretch, margin),
        mean_by(labels, margin),
        mean_by(stretch, fit) - mean_by(labels, fit),
        mean_by(labels, fit),
        np.log(embeddings.seconds),
        np.log(seconds_by(stretch)),
        np.log(seconds_by(labels)),
        *(float(np.average(values, weights=embeddings.seconds)) for values in (margin, margin < 0.1, fit)),
    ]


def _count(embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Measures:
    """How close each speaker came to being merged or split, and how much speech that puts at risk."""
    picked = representatives(embeddings, labels)
    redundant = _redundancy(embeddings[picked], labels[picked], clustering)
    unmixed, minority = _mixture(embeddings[picked], labels[picked], clustering)
    risks = [expit(redundant / 1.5), minority * expit(-unmixed / 1.5)]
    shares = np.bincount(labels, embeddings.seconds) / embeddings.seconds.sum()
    return [
        *(measure[labels] for measure in (redundant, unmixed, minority, *risks)),
        shares @ redundant,
        shares @ unmixed,
        *(np.sqrt(shares @ risk) for risk in risks),
        np.log(len(shares)),
        len(shares) == 1,
    ]


def _recording(embeddings: SegmentEmbeddings, labels: Ints) -> Measures:
    """Noise, length, the spectral ratio, and whether an axis stands out that the labels do not explain."""
    weights, (centred, uncentred) = embeddings.seconds / embeddings.seconds.sum(), embeddings.eigenvalues
    contrast = np.clip(embeddings.levels - embeddings.backgrounds, 0, 12)
    means = one_hot(labels) @ embeddings.weighted / np.bincount(labels, embeddings.seconds)[:, None]
    residuals = (embeddings.vectors - means[labels].astype(np.float32)) * np.sqrt(weights)[:, None]
    left = np.linalg.eigvalsh(residuals.T @ residuals)
    by_chance = left.mean() * (1 + np.sqrt(len(left) / len(embeddings))) ** 2  # the Marchenko-Pastur edge
    return [
        contrast,
        weights @ contrast,
        np.log(any_count_ratio(centred, len(embeddings), uncentred) or 1),
        np.log(left[-1] / (by_chance + 1e-6) + 1e-3),
        np.log(embeddings.seconds.sum()),
        np.log(len(runs(labels)[0]) / embeddings.seconds.sum()),
        embeddings.wide,
    ]


def _redundancy(embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Floats:
    """For each cluster, the log odds that it is part of another's speaker."""
    log_odds = np.full(labels.max() + 1, -SURE, float)
    if labels.any():
        clusters, measures = merge_features(embeddings, labels)
        log_odds[clusters] = clustering.model.log_odds(measures).clip(-SURE, SURE)
    return log_odds


def _mixture(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering
) -> tuple[Floats, Floats]:
    """Halve each cluster: the log odds that it holds no other speaker, and the share of the lesser part."""
    count, blended, halves = labels.max() + 1, embeddings.blended(), labels.copy()
    for cluster in np.flatnonzero(np.bincount(labels) >= MIN_SPLIT):
        members = np.flatnonzero(labels == cluster)
        centred = blended[members] - blended[members].mean(0)
        halves[members[centred @ principal_axes(centred, 1, iterations=2)[1][:, 0] > 0]] += count
    halves = clustering.reassign(embeddings, gapless(halves), 1)
    shared = one_hot(labels) * embeddings.seconds @ one_hot(halves).T
    lesser = shared.copy()
    lesser[np.arange(count), shared.argmax(1)] = 0
    minority = lesser.max(1) / shared.sum(1)
    return np.where(
        minority > 0, _redundancy(embeddings, halves, clustering)[lesser.argmax(1)], SURE
    ), minority
