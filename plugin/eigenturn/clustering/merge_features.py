"""The features by which a cluster is judged to be a speaker of its own, or not.

The symbols are those of `clusters`.
Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

import numpy as np

from eigenturn.clustering.clusters import (
    EXCESS_SCALE,
    SCATTER_DIMENSIONS,
    SCATTER_SECONDS,
    Clusters,
    smoothed,
)
from eigenturn.numeric.arrays import Floats, Ints, runs
from eigenturn.numeric.feature_table import Columns, FeatureTable
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

MIN_COHERENCE_PRODUCT = 0.01
USUAL_JOINS_PER_SEGMENT = 0.5
USUAL_PARTNER_SHARE = 0.25  # of a cluster's changes of speaker that involve one given other cluster


def merge_features(
    embeddings: SegmentEmbeddings, labels: Ints, pitch_bands: int
) -> tuple[Ints, FeatureTable]:
    """Every cluster but the largest, and a row of features for each."""
    pairs = _Pairs(embeddings, labels)
    columns = {**pairs.voices(), **pairs.channels(pitch_bands), **pairs.sizes(), **pairs.turn_taking()}
    return pairs.small, FeatureTable.of(len(pairs.small), columns)


class _Pairs(Clusters):
    """Each `small` cluster, beside the `large` one that is most like it among those larger."""

    def __init__(self, embeddings: SegmentEmbeddings, labels: Ints) -> None:
        super().__init__(embeddings, labels)
        by_size = np.argsort(self.seconds, kind="stable")
        rank = np.argsort(by_size)
        self.small = by_size[:-1]
        is_larger = rank[self.small, None] < rank
        self.large = np.where(is_larger, self.cosines[self.small], -np.inf).argmax(1)

    def voices(self) -> Columns:
        """How far apart the embeddings lie, against how much they scatter."""
        small, large = self.small, self.large
        cosine = self.cosines[small, large]
        product = self.products[small, large]
        distance = np.maximum(self.squares[small] + self.squares[large] - 2 * product, 0)  # squared
        coherence, pooled = self.coherence()
        # The product of two centres is the mean cosine between their segments. Over that within them,
        # it is 1 for one speaker, however noisy or short the clusters are.
        within = np.sqrt(np.maximum(coherence[small] * coherence[large], MIN_COHERENCE_PRODUCT))
        # Two centres of one speaker differ by sampling alone: E|cₛ - cₗ|² = (1 - coherence) Σ wᵢ², over both.
        excess = distance / (1 - pooled) - self.self_share[small] - self.self_share[large]
        ranked = np.sort(self.cosines[small], axis=1)[:, :-1]  # without the cluster itself
        return {
            "cosine": cosine,
            "normalised_cosine": product / within,
            "excess_distance": np.arcsinh(EXCESS_SCALE * excess),
            "log_d_prime": np.log(self._d_prime(distance, pooled) + 1e-3),
            "lead_of_nearest": ranked[:, -1] - cosine,  # above 0 where a smaller cluster is nearer
            "second_cosine": ranked[:, -2] if ranked.shape[1] > 1 else 0,
            "small_coherence": coherence[small],
            "large_coherence": coherence[large],
            "pooled_coherence": pooled,
        }

    def _d_prime(self, distance: Floats, coherence: float) -> Floats:
        """|cₛ - cₗ| over the standard deviation of both clusters' segments along the line between them."""
        small, large = self.small, self.large
        # The direction is not normalised, so the variance comes out |cₛ - cₗ|² times too large.
        along = (self.centres[small] - self.centres[large]) @ self.embeddings.vectors.T
        along -= (along @ self.shares.T)[:, self.labels]
        scatter = ((self.members[small] + self.members[large]) * along**2) @ self.embeddings.seconds
        expected = distance * (1 - coherence) / SCATTER_DIMENSIONS
        variance = smoothed(scatter, self.seconds[small] + self.seconds[large], expected, SCATTER_SECONDS)
        return distance / np.sqrt(variance + 1e-9)

    def channels(self, pitch_bands: int) -> Columns:
        """A speaker keeps one microphone and seat, which the embeddings are trained to ignore.

        With g the difference of two mean log spectra, and S the covariance within clusters, the distances
        are gᵀS⁻¹g and Σ gⱼ² / Sⱼⱼ, each divided by its number of bands.
        """
        embeddings = self.embeddings
        total = self.seconds.sum()
        means, variances, shrunk = self.spectra()
        gaps = means[self.small] - means[self.large]
        mahalanobis = (gaps * np.linalg.solve(shrunk, gaps.T).T).mean(1)
        by_band = gaps**2 / variances
        levels = self.shares @ embeddings.levels
        return {
            "log_spectral_distance": np.log(mahalanobis + 1e-3),
            "log_pitch_band_distance": np.log(by_band[:, :pitch_bands].mean(1) + 1e-3),
            "log_upper_band_distance": np.log(by_band[:, pitch_bands:].mean(1) + 1e-3),
            "level_difference": np.abs(levels[self.small] - levels[self.large]),
            "relative_level": levels[self.small] - self.seconds @ levels / total,
        }

    def sizes(self) -> Columns:
        """How much evidence there is, and the prior on the count: most telephone calls have two parties."""
        count = len(self.seconds)
        return {
            "log_small_seconds": np.log(self.seconds[self.small]),
            "log_large_seconds": np.log(self.seconds[self.large]),
            "log_total_seconds": np.log(self.seconds.sum()),
            "mean_segment_seconds": (self.seconds / self.members.sum(1))[self.small],
            "log_clusters": np.log(count),
            "two_clusters": count == 2,
            "narrowband_over_two": count > 2 and not self.embeddings.wide,
            "wideband": self.embeddings.wide,
        }

    def turn_taking(self) -> Columns:
        """Parts of one speaker follow each other with no pause, or one takes over for good."""
        small, large = self.small, self.large
        pause = self.embeddings.after_pause[1:]
        joins = self.meetings(~pause)
        np.fill_diagonal(joins, 0)
        pauses = self.meetings(pause)
        onsets = joins.sum(1) + self.members[:, 1:] @ pause  # where it meets another, or follows a pause
        joined = joins[small, large]
        turn_labels = self.labels[runs(self.labels)[0]]
        turns = np.bincount(turn_labels)[small]
        return {
            "log_turns": np.log(turns),
            "log_alternations_per_turn": np.log(self._alternations(turn_labels) / turns),
            "log_onsets": np.log(onsets[small] + 1),
            "log_joins_per_segment": np.log(
                smoothed(joined, self.members.sum(1)[small], USUAL_JOINS_PER_SEGMENT)
            ),
            "share_of_joins": smoothed(joined, joins[small].sum(1), USUAL_PARTNER_SHARE),
            "share_of_pauses": smoothed(pauses[small, large], pauses[small].sum(1), USUAL_PARTNER_SHARE),
        }

    def _alternations(self, turn_labels: Ints) -> Ints:
        """How often each pair's two clusters take over from each other, if all other turns are left out."""
        is_small = turn_labels == self.small[:, None]
        is_large = turn_labels == self.large[:, None]
        sides = is_small.astype(int) - is_large  # 1, -1, or 0 for another cluster's turn
        latest = np.maximum.accumulate(np.where(sides != 0, np.arange(len(turn_labels)), 0), axis=1)
        side_so_far = np.take_along_axis(sides, latest, axis=1)
        return (side_so_far[:, :-1] * sides[:, 1:] < 0).sum(1)
