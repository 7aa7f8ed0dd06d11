"""The features from which the calibration tells whether a segment has the wrong speaker.

Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

import numpy as np
from scipy.special import expit

from eigenturn.clustering.clusters import smoothed
from eigenturn.clustering.linking import representatives
from eigenturn.clustering.pair_features import USUAL_ADJACENT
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
AVERAGED = (
    *("merge_risk", "split_risk", "rivals_of_other_count", "log_risk", "margin", "speaker_fit", "log_snr"),
    *("log_speaker_seconds", "log_speakers", "log_turn_rate", "wideband", "refined", "channel", "escalated"),
)


def confidence_features(
    embeddings: SegmentEmbeddings,
    result: Clustered,
    clustering: PruningClustering,
    free_count: bool,
    is_channel: bool = False,
) -> FeatureTable:
    """A row for each segment. `free_count` says that the number of speakers was not given."""
    columns = {**_columns(embeddings, result.labels, clustering), **_rivals(embeddings, result)}
    return FeatureTable.of(len(embeddings), {**columns, "free_count": free_count, "channel": is_channel})


def count_features(table: FeatureTable, seconds: Floats) -> FeatureTable:
    """One row for the recording, from the `confidence_features` of segments of these lengths."""
    means = {f"mean_{name}": float(np.average(table[name], weights=seconds)) for name in AVERAGED}
    extremes = {
        "most_merge_log_odds": table["merge_log_odds"].max(),
        "least_purity_log_odds": table["purity_log_odds"].min(),
        "least_log_speaker_seconds": table["log_speaker_seconds"].min(),
        "least_speaker_margin": table["speaker_margin"].min(),
        "least_speaker_fit": table["speaker_fit"].min(),
    }
    return FeatureTable.of(1, means | extremes)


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
        **_recording(embeddings, labels, clustering.model.pitch_bands),
    }


def _rivals(embeddings: SegmentEmbeddings, result: Clustered) -> Columns:
    """How probable the partitions are that give a segment to someone else, or find another count."""
    elsewhere, other_count = np.zeros((2, len(embeddings)))
    start = 0
    for rivals in result.rivals:
        part = slice(start, start + rivals.labels.shape[1])
        own = gapless(result.labels[part])
        members = one_hot(own) * embeddings.seconds[part]
        for labels, probability in zip(rivals.labels, rivals.probabilities, strict=True):
            elsewhere[part] += probability * (partners(members @ one_hot(labels).T)[own] != labels)
            other_count[part] += probability * (labels.max() != own.max())
        start = part.stop
    by_speaker = np.bincount(result.labels, elsewhere * embeddings.seconds)
    return {
        "root_risk": np.sqrt(result.risk),
        "log_risk": np.log(result.risk + LEAST_RISK),
        "root_rivals_disagree": np.sqrt(elsewhere),
        "rivals_disagree_on_speaker": (by_speaker / np.bincount(result.labels, embeddings.seconds))[
            result.labels
        ],
        "rivals_of_other_count": other_count,
        "escalated": result.is_escalated,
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

    centres = embeddings.centres(labels)
    nearest = (centres @ centres.T - 2 * np.eye(len(centres))).max(1).clip(0)
    return {
        "nearest_speaker_cosine": nearest[labels],
        "mean_nearest_speaker_cosine": np.average(nearest[labels], weights=embeddings.seconds),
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


def _recording(embeddings: SegmentEmbeddings, labels: Ints, pitch_bands: int) -> Columns:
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
    spectrum = weights @ embeddings.spectra
    is_joined = ~embeddings.after_pause[1:]
    adjacent = np.einsum("nd,nd->n", embeddings.vectors[1:], embeddings.vectors[:-1])
    pairs = is_joined * np.minimum(embeddings.seconds[1:], embeddings.seconds[:-1])
    return {
        "adjacent_cosine": smoothed(adjacent @ pairs, pairs.sum(), USUAL_ADJACENT),
        "mean_cosine": uncentred.sum() - centred.sum(),  # near 1 where the line drowns out the voices
        "lowest_band_level": spectrum[: pitch_bands // 3].mean(),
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
