"""The features by which every two clusters are judged to be one speaker, or two.

The symbols are those of `clusters`.
Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

from collections.abc import Sequence

import numpy as np

from eigenturn.clustering.clusters import (
    EXCESS_SCALE,
    SCATTER_DIMENSIONS,
    SCATTER_SECONDS,
    Clusters,
    smoothed,
)
from eigenturn.clustering.pair_network import Graph
from eigenturn.numeric.arrays import Array, Floats, Ints, runs
from eigenturn.numeric.distances import squared_distances
from eigenturn.numeric.feature_table import check_features
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

Features = dict[str, Array]

USUAL_ADJACENT, USUAL_ACROSS_PAUSE = 0.5, 0.3  # cosines between successive segments
TURN_VARIATION = 0.07  # how much lower than adjacent segments' the cosine between one's turns usually is
LEAST_COHERENCE = 0.05
NEIGHBOURS = 4
TIME_BINS = 8
MAX_LOG_SNR = 12  # about 52 dB


class PairFeatures:
    """What does not depend on the labels is worked out once, for any number of clusterings."""

    def __init__(self, embeddings: SegmentEmbeddings, pitch_bands: int) -> None:
        self._embeddings, self._pitch_bands = embeddings, pitch_bands
        seconds, pause = embeddings.seconds, embeddings.after_pause[1:]
        cosines = embeddings.vectors @ embeddings.vectors.T
        # Successive segments are nearly always one speaker's, so they show how alike those are here.
        weights = np.minimum(seconds[1:], seconds[:-1])
        successive = np.diagonal(cosines, 1) * weights
        self._adjacent = smoothed(successive @ ~pause, weights @ ~pause, USUAL_ADJACENT)
        self._across_pause = smoothed(successive @ pause, weights @ pause, USUAL_ACROSS_PAUSE)
        np.fill_diagonal(cosines, -1)
        count = min(NEIGHBOURS, len(embeddings) - 1)
        self._neighbours = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
        self._neighbour_cosines = np.take_along_axis(cosines, self._neighbours, axis=1).mean(1)
        self._mean = seconds @ embeddings.vectors / seconds.sum()
        place = (np.cumsum(seconds) - seconds / 2) / seconds.sum() * (TIME_BINS - 1)
        self._time_bins = np.maximum(1 - np.abs(place[:, None] - np.arange(TIME_BINS)), 0)
        self._log_snr = np.minimum(embeddings.levels - embeddings.backgrounds, MAX_LOG_SNR)

    def graph(self, labels: Ints, names: Sequence[str] | None = None) -> tuple[tuple[str, ...], Graph]:
        """A batch of one, with the named features or else all, and their names."""
        clusters = Clusters(self._embeddings, labels)
        found = self._voices(clusters) | self._channels(clusters) | self._turns(clusters)
        found |= self._recording(clusters)
        names = tuple(found if names is None else names)
        check_features(names, found)
        features = np.empty((len(names), *clusters.products.shape), np.float32)
        for plane, name in zip(features, names, strict=True):
            plane[:] = found[name]
        shares = clusters.seconds / clusters.seconds.sum()
        return names, Graph(np.moveaxis(features, 0, -1)[None], shares[None], clusters.products[None])

    def _voices(self, clusters: Clusters) -> Features:
        """How far apart the embeddings lie, against how much they scatter."""
        products, self_share = clusters.products, clusters.self_share
        coherence, pooled = clusters.coherence()
        coherence = np.maximum(coherence, LEAST_COHERENCE)
        across_turns, pooled_across_turns, turn_share = self._coherence_across_turns(clusters)
        distances = np.maximum(clusters.squares + clusters.squares[:, None] - 2 * products, 0)  # squared

        def excess(within: float) -> Floats:
            """Two centres of one speaker differ by sampling alone: E|c - c'|² = (1 - within) Σ wᵢ²."""
            return np.arcsinh(EXCESS_SCALE * (distances / (1 - within) - self_share - self_share[:, None]))

        to_centres = self._embeddings.vectors @ clusters.centres.T
        along = to_centres[np.arange(len(to_centres)), clusters.labels][:, None] - to_centres
        variance = clusters.variances(along) * clusters.seconds[:, None]  # along the line between two centres
        both = clusters.seconds + clusters.seconds[:, None]
        expected = distances * (1 - pooled) / SCATTER_DIMENSIONS
        variance = smoothed(variance + variance.T, both, expected, SCATTER_SECONDS)
        offsets = clusters.centres - self._mean
        offsets = offsets @ offsets.T
        return {
            "cosine": clusters.cosines,
            # The product of two centres is the mean cosine between their segments. Over that within a
            # speaker, of which there are three estimates, it is 1 for one speaker.
            "normalised_cosine": _normalised(products, coherence),
            "cosine_over_across_turns": _normalised(products, across_turns),
            "cosine_over_adjacent": products / max(self._adjacent, LEAST_COHERENCE),
            "excess_distance": excess(pooled),
            "excess_over_adjacent": excess(min(self._adjacent, 0.95)),
            "log_d_prime": np.log(distances / np.sqrt(variance + 1e-9) + 0.3),
            "centred_cosine": _normalised(offsets, np.diag(offsets) + 0.02),
            "cosine_deviation": np.sqrt(clusters.variances(to_centres) / clusters.squares),
            "root_neighbour_share": np.sqrt(clusters.shares @ clusters.members.T[self._neighbours].mean(1)),
            "pooled_coherence": pooled,
            "pooled_across_turns": pooled_across_turns,
            **_of_both(
                coherence=coherence,
                across_turns=across_turns,
                turn_variation=coherence - across_turns,
                turn_share=turn_share,
                neighbour_cosine=clusters.shares @ self._neighbour_cosines,
            ),
        }

    def _coherence_across_turns(self, clusters: Clusters) -> tuple[Floats, float, Floats]:
        """The mean cosine between segments of different turns: for each cluster, and over all of them.

        It is what is left of |Σ seconds × x|² without each turn's own part. Also gives those parts' weight.
        """
        starts = runs(clusters.labels)[0]
        sums = np.add.reduceat(self._embeddings.weighted, starts)
        within = np.bincount(clusters.labels[starts], (sums * sums).sum(1))
        pairs_within = np.bincount(
            clusters.labels[starts], np.add.reduceat(self._embeddings.seconds, starts) ** 2
        )
        all_pairs = clusters.seconds**2
        total, pairs = clusters.squares * all_pairs - within, all_pairs - pairs_within
        pooled = smoothed(total.sum(), pairs.sum(), self._adjacent - TURN_VARIATION, 4)
        return (
            np.maximum(smoothed(total, pairs, pooled, 8), LEAST_COHERENCE),
            pooled,
            pairs_within / all_pairs,
        )

    def _channels(self, clusters: Clusters) -> Features:
        """A speaker mostly keeps one microphone and seat, which the embeddings are trained to ignore."""
        means, variances, covariance = clusters.spectra()
        means = means - means.mean(0)
        whitened = np.linalg.solve(np.linalg.cholesky(covariance), means.T).T
        low, high = np.split(means / np.sqrt(variances), [self._pitch_bands], axis=1)
        levels = clusters.shares @ self._embeddings.levels
        log_snr = clusters.shares @ self._log_snr

        def log_distances(rows: Floats, floor: float) -> Floats:
            return np.log(squared_distances(rows) / rows.shape[1] + floor)

        return {
            "log_spectral_distance": log_distances(whitened, 0.01),
            "log_pitch_band_distance": log_distances(low, 0.03),
            "log_upper_band_distance": log_distances(high, 0.03),
            "log_plain_upper_band_distance": log_distances(means[:, self._pitch_bands :], 1e-3),
            "level_difference": np.abs(levels - levels[:, None]),
            "background_difference": np.abs(np.subtract.outer(levels - log_snr, levels - log_snr)),
            **_of_both(level=levels - clusters.seconds @ levels / clusters.seconds.sum(), log_snr=log_snr),
        }

    def _turns(self, clusters: Clusters) -> Features:
        """Parts of one speaker follow each other with no pause; two speakers take turns."""
        pause, segments = self._embeddings.after_pause, clusters.members.sum(1)
        joins, pauses = clusters.meetings(~pause[1:]), clusters.meetings(pause[1:])
        np.fill_diagonal(joins, 0)
        np.fill_diagonal(pauses, 0)
        order = clusters.labels[runs(clusters.labels)[0]]
        turns = np.bincount(order)
        enclosed = np.zeros_like(joins)  # turns of one cluster between two of the other
        returns = order[2:] == order[:-2]
        np.add.at(enclosed, (order[1:-1][returns], order[2:][returns]), 1)
        times = np.sqrt(clusters.shares @ self._time_bins)
        return {
            "log_joins": np.log1p(joins),
            "log_pauses": np.log1p(pauses),
            "share_of_joins": joins / (joins.sum(1, keepdims=True) + 1),
            "share_of_pauses": pauses / (pauses.sum(1, keepdims=True) + 1),
            "root_joins_per_segment": np.sqrt(joins / segments[:, None]),
            "share_enclosed": enclosed / (turns[:, None] + 1),
            "time_overlap": times @ times.T,  # the Bhattacharyya coefficient
            **_of_both(
                segment_seconds=clusters.seconds / segments,
                log_turns=np.log(turns),
                log_turn_seconds=np.log(clusters.seconds / turns),
                joins_per_segment=joins.sum(1) / segments,
                share_after_pause=clusters.shares @ pause,
            ),
        }

    def _recording(self, clusters: Clusters) -> Features:
        total, segments = clusters.seconds.sum(), self._embeddings.segments
        span = segments.starts[-1] + segments.lengths[-1] - segments.starts[0]
        return {
            "itself": np.eye(len(clusters.seconds)),
            "adjacent_cosine": self._adjacent,
            "cosine_across_pauses": self._across_pause,
            "mean_cosine": self._mean @ self._mean,
            "log_total_seconds": np.log(total),
            "log_coverage": np.log(segments.lengths.sum() / span),  # low for a sample of a long recording
            "log_clusters": np.log(len(clusters.seconds)),
            "wideband": self._embeddings.wide,
            "refined": self._embeddings.is_refined,
            **_of_both(log_seconds=np.log(clusters.seconds), share=clusters.seconds / total),
        }


def _normalised(products: Floats, squares: Floats) -> Floats:
    return products / np.sqrt(squares * squares[:, None])


def _of_both(**by_cluster: Floats) -> Features:
    """A feature of single clusters, as two of each pair."""
    firsts = {f"first_{name}": values[:, None] for name, values in by_cluster.items()}
    return firsts | {f"second_{name}": values for name, values in by_cluster.items()}
