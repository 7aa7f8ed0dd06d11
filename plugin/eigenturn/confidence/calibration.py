"""The chance that each piece of speech has the wrong speaker."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from eigenturn.arrays import Floats, Ints, gapless, one_hot, runs
from eigenturn.clustering.evidence import Measures, evidence
from eigenturn.clustering.matching import partners
from eigenturn.clustering.pruning import PruningClustering, representatives
from eigenturn.clustering.voiceprints import Voiceprints
from eigenturn.confidence.spectral_ratio import any_count_ratio
from eigenturn.logistic import QuadraticLogistic
from eigenturn.supervectors.axes import principal_axes
from eigenturn.turns import SpeakerCount

SURE = 8  # log odds beyond which the speaker count has no more to say
MIN_SPLIT = 4  # pieces


@dataclass(frozen=True)
class Calibration:
    """Judges labels by how well they fit the audio, and by how close the count was to another.

    `own` was fitted on the mistakes of our clustering, and `other` on labels that came from elsewhere.
    """

    own: QuadraticLogistic
    other: QuadraticLogistic

    def doubts(
        self, prints: Voiceprints, labels: Ints, clustering: PruningClustering, count: SpeakerCount
    ) -> Floats:
        """For each piece that `clustering` labelled."""
        return expit(self.own.log_odds(symptoms(prints, labels, clustering, count.least != count.most)))

    def judge(self, prints: Voiceprints, labels: Ints, clustering: PruningClustering) -> Floats:
        """For each piece that another system labelled."""
        return expit(self.other.log_odds(second_opinion(prints, labels, clustering, self.own)))


def second_opinion(
    prints: Voiceprints, labels: Ints, clustering: PruningClustering, own: QuadraticLogistic
) -> Floats:
    """The labels' symptoms, then where our own clustering disagrees with them, and how sure it is."""
    ours = clustering(prints, SpeakerCount())
    our_doubt = own.log_odds(symptoms(prints, ours, clustering, own_count=True)).clip(-SURE, SURE)
    shared = one_hot(labels) * prints.seconds @ one_hot(ours).T
    differs = partners(shared)[labels] != ours
    measures = [
        differs,
        our_doubt,
        np.average(differs, weights=prints.seconds),
        np.average(expit(our_doubt), weights=prints.seconds),
        np.log(shared.shape[0] / shared.shape[1]),
        (shared / shared.sum(1, keepdims=True))[labels, ours],
        (shared / shared.sum(0))[labels, ours],
    ]
    return np.column_stack(
        [symptoms(prints, labels, clustering, own_count=True)[:, :-1], *np.broadcast_arrays(*measures)]
    )


def symptoms(prints: Voiceprints, labels: Ints, clustering: PruningClustering, own_count: bool) -> Floats:
    """A row of measures for each piece. `own_count` says that no count was given.

    A trained model depends on the meaning and order of the measures: changing them changes its format.
    """
    measures = [*_fit(prints, labels), *_count(prints, labels, clustering), *_recording(prints, labels)]
    return np.stack(np.broadcast_arrays(*measures, own_count), axis=1)


def _fit(prints: Voiceprints, labels: Ints) -> Measures:
    """How much better a piece, its stretch and its speaker fit their label than any other."""
    cosines, own = prints.cosines(labels), (np.arange(len(labels)), labels)
    fit = cosines[own]
    cosines[own] = -0.2
    margin, stretch = fit - cosines.max(1), prints.stretches(labels)

    def seconds_by(groups: Ints, values: Floats | float = 1) -> Floats:
        return np.asarray(np.bincount(groups, values * prints.seconds), float)[groups]

    def mean_by(groups: Ints, values: Floats) -> Floats:
        return seconds_by(groups, values) / seconds_by(groups)

    return [
        margin,
        mean_by(stretch, margin),
        mean_by(labels, margin),
        mean_by(stretch, fit) - mean_by(labels, fit),
        mean_by(labels, fit),
        np.log(prints.seconds),
        np.log(seconds_by(stretch)),
        np.log(seconds_by(labels)),
        *(float(np.average(values, weights=prints.seconds)) for values in (margin, margin < 0.1, fit)),
    ]


def _count(prints: Voiceprints, labels: Ints, clustering: PruningClustering) -> Measures:
    """How close each speaker came to being merged or split, and how much speech that puts at risk."""
    picked = representatives(prints, labels)
    redundant = _redundancy(prints[picked], labels[picked], clustering)
    unmixed, minority = _mixture(prints[picked], labels[picked], clustering)
    risks = [expit(redundant / 1.5), minority * expit(-unmixed / 1.5)]
    shares = np.bincount(labels, prints.seconds) / prints.seconds.sum()
    return [
        *(measure[labels] for measure in (redundant, unmixed, minority, *risks)),
        shares @ redundant,
        shares @ unmixed,
        *(np.sqrt(shares @ risk) for risk in risks),
        np.log(len(shares)),
        len(shares) == 1,
    ]


def _recording(prints: Voiceprints, labels: Ints) -> Measures:
    """Noise, length, the spectral ratio, and whether an axis stands out that the labels do not explain."""
    weights, (centred, uncentred) = prints.seconds / prints.seconds.sum(), prints.eigenvalues
    contrast = np.clip(prints.levels - prints.backgrounds, 0, 12)
    means = one_hot(labels) @ prints.weighted / np.bincount(labels, prints.seconds)[:, None]
    residuals = (prints.vectors - means[labels].astype(np.float32)) * np.sqrt(weights)[:, None]
    left = np.linalg.eigvalsh(residuals.T @ residuals)
    by_chance = left.mean() * (1 + np.sqrt(len(left) / len(prints))) ** 2  # the Marchenko-Pastur edge
    return [
        contrast,
        weights @ contrast,
        np.log(any_count_ratio(centred, len(prints), uncentred) or 1),
        np.log(left[-1] / (by_chance + 1e-6) + 1e-3),
        np.log(prints.seconds.sum()),
        np.log(len(runs(labels)[0]) / prints.seconds.sum()),
        prints.wide,
    ]


def _redundancy(prints: Voiceprints, labels: Ints, clustering: PruningClustering) -> Floats:
    """For each cluster, the log odds that it is part of another's speaker."""
    log_odds = np.full(labels.max() + 1, -SURE, float)
    if labels.any():
        clusters, measures = evidence(prints, labels)
        log_odds[clusters] = clustering.model.log_odds(measures).clip(-SURE, SURE)
    return log_odds


def _mixture(prints: Voiceprints, labels: Ints, clustering: PruningClustering) -> tuple[Floats, Floats]:
    """Halve each cluster: the log odds that it holds no other speaker, and the share of the lesser part."""
    count, blended, halves = labels.max() + 1, prints.blended(), labels.copy()
    for cluster in np.flatnonzero(np.bincount(labels) >= MIN_SPLIT):
        members = np.flatnonzero(labels == cluster)
        centred = blended[members] - blended[members].mean(0)
        halves[members[centred @ principal_axes(centred, 1, iterations=2)[1][:, 0] > 0]] += count
    halves = clustering.reassign(prints, gapless(halves), 1)
    shared = one_hot(labels) * prints.seconds @ one_hot(halves).T
    lesser = shared.copy()
    lesser[np.arange(count), shared.argmax(1)] = 0
    minority = lesser.max(1) / shared.sum(1)
    return np.where(minority > 0, _redundancy(prints, halves, clustering)[lesser.argmax(1)], SURE), minority
