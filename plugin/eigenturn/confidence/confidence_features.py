"""The features from which the calibration tells whether a segment has the wrong speaker.

Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

import numpy as np
from scipy.special import expit

from eigenturn.clustering.linking import representatives
from eigenturn.clustering.pruning import Clustered, PruningClustering
from eigenturn.confidence.spectral_ratio import any_count_ratio
from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, runs
from eigenturn.numeric.feature_table import Classifier, Columns, FeatureTable
from eigenturn.numeric.matching import partners
from eigenturn.supervectors.axes import principal_axes
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

MAX_LOG_ODDS = 8  # beyond this a model has no more to say
RISK_TEMPERATURE = 1.5  # softens the merge model's odds, so that near misses still count as risks
MIN_RIVAL_COSINE = -0.2  # also stands for the rival of a lone speaker
SMALL_MARGIN = 0.1
MAX_LOG_SNR = 12  # about 52 dB
LEAST_RISK = 3e-4
MIN_SPLIT = 4  # segments


def confidence_features(
    embeddings: SegmentEmbeddings, result: Clustered, clustering: PruningClustering, free_count: bool
) -> FeatureTable:
    """A row for each segment. `free_count` says that the number of speakers was not given."""
    rivals = {"root_risk": np.sqrt(result.risk), "log_risk": np.log(result.risk + LEAST_RISK)}
    columns = {**_columns(embeddings, result.labels, clustering), "free_count": free_count, **rivals}
    return FeatureTable.of(len(embeddings), columns)


def second_opinion(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering, own: Classifier
) -> FeatureTable:
    """The labels' features, and where our clustering disagrees with them, and how sure `own` is of that."""
    result = clustering.quick().weigh(embeddings, SpeakerCount())
    ours = result.labels
    our_log_odds = own.log_odds(confidence_features(embeddings, result, clustering, free_count=True))
    our_log_odds = our_log_odds.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
    shared = _shared_seconds(embeddings, labels, ours)
    disagrees = partners(shared)[labels] != ours
    comparison = {
        "disagrees": disagrees,
        "our_error_log_odds": our_log_odds,
        "disagreement": np.average(disagrees, weights=embeddings.seconds),
        "our_expected_error": np.average(expit(our_log_odds), weights=embeddings.seconds),
        "log_count_ratio": np.log(shared.shape[0] / shared.shape[1]),
        # The seconds common to a segment's two clusters, as a share of each.
        "share_of_their_cluster": (shared / shared.sum(1, keepdims=True))[labels, ours],
        "share_of_our_cluster": (shared / shared.sum(0))[labels, ours],
    }
    return FeatureTable.of(len(labels), {**_columns(embeddings, labels, clustering), **comparison})


def _columns(embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Columns:
    return {
        **_fit(embeddings, labels),
        **_count(embeddings, labels, clustering),
        **_recording(embeddings, labels),
    }


def _fit(embeddings: SegmentEmbeddings, labels: Ints) -> Columns:
    """How much better a segment, its stretch and its speaker fit their label than any other.

    The fit is the cosine with the own cluster's centre, and the margin its lead over the best rival's.
    """
    cosines = embeddings.cosines(labels)
    own = (np.arange(len(labels)), labels)
    fit = cosines[own]
    cosines[own] = MIN_RIVAL_COSINE
    margin = fit - cosines.max(1)
    stretch = embeddings.stretches(labels)

    def seconds_by(groups: Ints, values: Floats | float = 1) -> Floats:
        return np.asarray(np.bincount(groups, values * embeddings.seconds), float)[groups]

    def mean_by(groups: Ints, values: Floats) -> Floats:
        return seconds_by(groups, values) / seconds_by(groups)

    return {
        "margin": margin,
        "stretch_margin": mean_by(stretch, margin),
        "speaker_margin": mean_by(labels, margin),
        "relative_stretch_fit": mean_by(stretch, fit) - mean_by(labels, fit),
        "speaker_fit": mean_by(labels, fit),
        "log_segment_seconds": np.log(embeddings.seconds),
        "log_stretch_seconds": np.log(seconds_by(stretch)),
        "log_speaker_seconds": np.log(seconds_by(labels)),
        "mean_margin": np.average(margin, weights=embeddings.seconds),
        "share_of_small_margins": np.average(margin < SMALL_MARGIN, weights=embeddings.seconds),
        "mean_fit": np.average(fit, weights=embeddings.seconds),
    }


def _count(embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Columns:
    """How close each speaker came to being merged or split, and how much speech that puts at risk.

    A missed merge makes all of a cluster wrong, and a missed split only its minority.
    """
    picked = representatives(embeddings, labels)
    merge = _merge_log_odds(embeddings[picked], labels[picked], clustering)
    purity, minority = _trial_split(embeddings[picked], labels[picked], clustering)
    merge_risk = expit(merge / RISK_TEMPERATURE)
    split_risk = minority * expit(-purity / RISK_TEMPERATURE)
    shares = np.bincount(labels, embeddings.seconds) / embeddings.seconds.sum()
    return {
        "merge_log_odds": merge[labels],
        "purity_log_odds": purity[labels],
        "minority_share": minority[labels],
        "merge_risk": merge_risk[labels],
        "split_risk": split_risk[labels],
        "mean_merge_log_odds": shares @ merge,
        "mean_purity_log_odds": shares @ purity,
        # Most risks are near zero, and the root spreads those out.
        "root_mean_merge_risk": np.sqrt(shares @ merge_risk),
        "root_mean_split_risk": np.sqrt(shares @ split_risk),
        "log_speakers": np.log(len(shares)),
        "one_speaker": len(shares) == 1,
    }


def _recording(embeddings: SegmentEmbeddings, labels: Ints) -> Columns:
    """Noise, length, the spectral ratio, and whether an axis stands out that the labels do not explain."""
    is_refined, embeddings = embeddings.is_refined, embeddings.unrefined  # eigenvalues are dear
    total = embeddings.seconds.sum()
    weights = embeddings.seconds / total
    centred, uncentred = embeddings.eigenvalues
    log_snr = np.clip(embeddings.levels - embeddings.backgrounds, 0, MAX_LOG_SNR)
    means = one_hot(labels) @ embeddings.weighted / np.bincount(labels, embeddings.seconds)[:, None]
    residuals = (embeddings.vectors - means[labels].astype(np.float32)) * np.sqrt(weights)[:, None]
    within = np.linalg.eigvalsh(residuals.T @ residuals)  # rising
    # The Marchenko-Pastur edge: n samples of white noise in d dimensions reach σ²(1 + √(d / n))².
    by_chance = within.mean() * (1 + np.sqrt(len(within) / len(embeddings))) ** 2
    return {
        "log_snr": log_snr,
        "mean_log_snr": weights @ log_snr,
        "log_spectral_ratio": np.log(any_count_ratio(centred, len(embeddings), uncentred) or 1),
        "log_unexplained_axis": np.log(within[-1] / (by_chance + 1e-6) + 1e-3),
        "log_total_seconds": np.log(total),
        "log_turn_rate": np.log(len(runs(labels)[0]) / total),
        "wideband": embeddings.wide,
        "refined": is_refined,
    }


def _merge_log_odds(embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Floats:
    """For each cluster, the log odds that it is part of another's speaker. The largest never is."""
    log_odds = np.full(labels.max() + 1, -MAX_LOG_ODDS, float)
    if labels.any():
        clusters, found = clustering.model(embeddings, labels)
        log_odds[clusters] = found.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS)
    return log_odds


def _trial_split(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering
) -> tuple[Floats, Floats]:
    """Halve each cluster along its first principal axis, and ask the merge model about the lesser part.

    For each cluster: the log odds that it holds one speaker, and the lesser part's share of it.
    """
    count = labels.max() + 1
    blended = embeddings.blended()
    halves = labels.copy()
    for cluster in np.flatnonzero(np.bincount(labels) >= MIN_SPLIT):
        members = np.flatnonzero(labels == cluster)
        centred = blended[members] - blended[members].mean(0)
        _, axes = principal_axes(centred, 1, iterations=2)
        halves[members[centred @ axes[:, 0] > 0]] += count
    halves = clustering.reassign(embeddings, gapless(halves), 1)
    shared = _shared_seconds(embeddings, labels, halves)
    lesser = shared.copy()
    lesser[np.arange(count), shared.argmax(1)] = 0
    minority = lesser.max(1) / shared.sum(1)
    rejoined = _merge_log_odds(embeddings, halves, clustering)[lesser.argmax(1)]
    return np.where(minority > 0, rejoined, MAX_LOG_ODDS), minority


def _shared_seconds(embeddings: SegmentEmbeddings, rows: Ints, columns: Ints) -> Floats:
    """The contingency table of two labellings."""
    return one_hot(rows) * embeddings.seconds @ one_hot(columns).T
