"""The features by which a cluster is judged to be a speaker of its own, or not.

Segment i has the unit vector xᵢ, and the share wᵢ of its cluster's seconds. A cluster's centre is c = Σ wᵢxᵢ.
Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

import numpy as np

from eigenturn.numeric.arrays import Array, Floats, Ints, one_hot, runs
from eigenturn.numeric.feature_table import Columns, FeatureTable
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

USUAL_COHERENCE = 0.5
MAX_COHERENCE = 0.99  # keeps 1 - coherence from vanishing, for replayed audio
MIN_COHERENCE_PRODUCT = 0.01
POOLED_PAIRS = 4  # the pairs of seconds that the recording's coherence counts for in a cluster's
SCATTER_DIMENSIONS = 30  # about as many as one speaker's embeddings really vary in
SCATTER_SECONDS = 2  # what the variance expected from those counts for
EXCESS_SCALE = 5  # arcsinh is linear up to about 1, and logarithmic beyond
SHRINKAGE = 0.05  # of the spectral covariance, in mean variances
SHRINKAGE_SECONDS = 10  # a recording of this length is shrunk by one mean variance more
USUAL_JOINS_PER_SEGMENT = 0.5
USUAL_PARTNER_SHARE = 0.25  # of a cluster's changes of speaker that involve one given other cluster


def merge_features(
    embeddings: SegmentEmbeddings, labels: Ints, pitch_bands: int
) -> tuple[Ints, FeatureTable]:
    """Every cluster but the largest, and a row of features for each."""
    pairs = _Pairs(embeddings, labels)
    columns = {**pairs.voices(), **pairs.spectra(pitch_bands), **pairs.sizes(), **pairs.turn_taking()}
    return pairs.small, FeatureTable.of(len(pairs.small), columns)


class _Pairs:
    """Each `small` cluster, beside the `large` one that is most like it among those larger."""

    def __init__(self, embeddings: SegmentEmbeddings, labels: Ints) -> None:
        self.embeddings = embeddings
        self.labels = labels
        self.members = one_hot(labels)  # (n_clusters, n_segments)
        self.seconds = self.members @ embeddings.seconds
        self.shares = self.members * embeddings.seconds / self.seconds[:, None]
        self.centres = self.shares @ embeddings.vectors
        self.products = self.centres @ self.centres.T
        self.squares = np.diag(self.products) + 1e-9
        self.cosines = self.products / np.sqrt(self.squares * self.squares[:, None])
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
        self_share = (self.shares**2).sum(1)  # Σ wᵢ², or 1 / n for n equal segments
        coherence, pooled = self._coherence(self_share)
        # The product of two centres is the mean cosine between their segments. Over that within them,
        # it is 1 for one speaker, however noisy or short the clusters are.
        within = np.sqrt(np.maximum(coherence[small] * coherence[large], MIN_COHERENCE_PRODUCT))
        # Two centres of one speaker differ by sampling alone: E|cₛ - cₗ|² = (1 - coherence) Σ wᵢ², over both.
        excess = distance / (1 - pooled) - self_share[small] - self_share[large]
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

    def _coherence(self, self_share: Floats) -> tuple[Floats, float]:
        """The mean cosine between two different segments of a cluster: for each, and over all of them.

        |c|² = Σ wᵢ² + Σᵢ≠ⱼ wᵢwⱼ xᵢ·xⱼ, so it is (|c|² - Σ wᵢ²) / (1 - Σ wᵢ²).
        """
        sums = (self.squares - self_share) * self.seconds**2
        pairs = (1 - self_share) * self.seconds**2
        pooled = min(_smoothed(sums.sum(), pairs.sum(), USUAL_COHERENCE), MAX_COHERENCE)
        return _smoothed(sums, pairs, pooled, POOLED_PAIRS), pooled

    def _d_prime(self, distance: Floats, coherence: float) -> Floats:
        """|cₛ - cₗ| over the standard deviation of both clusters' segments along the line between them."""
        small, large = self.small, self.large
        # The direction is not normalised, so the variance comes out |cₛ - cₗ|² times too large.
        along = (self.centres[small] - self.centres[large]) @ self.embeddings.vectors.T
        along -= (along @ self.shares.T)[:, self.labels]
        scatter = ((self.members[small] + self.members[large]) * along**2) @ self.embeddings.seconds
        expected = distance * (1 - coherence) / SCATTER_DIMENSIONS
        variance = _smoothed(scatter, self.seconds[small] + self.seconds[large], expected, SCATTER_SECONDS)
        return distance / np.sqrt(variance + 1e-9)

    def spectra(self, pitch_bands: int) -> Columns:
        """A speaker keeps one microphone and seat, which the embeddings are trained to ignore.

        With g the difference of two mean log spectra, and S the covariance within clusters, the distances
        are gᵀS⁻¹g and Σ gⱼ² / Sⱼⱼ, each divided by its number of bands.
        """
        embeddings = self.embeddings
        total = self.seconds.sum()
        means = self.shares @ embeddings.spectra
        residuals = (embeddings.spectra - means[self.labels]) * np.sqrt(embeddings.seconds / total)[:, None]
        covariance = residuals.T @ residuals
        variances = np.diag(covariance) + 1e-4
        shrinkage = SHRINKAGE + SHRINKAGE_SECONDS / total
        shrunk = covariance + np.eye(len(covariance)) * variances.mean() * shrinkage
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
        joins = self._neighbours(~pause)
        np.fill_diagonal(joins, 0)
        pauses = self._neighbours(pause)
        onsets = joins.sum(1) + self.members[:, 1:] @ pause  # where it meets another, or follows a pause
        joined = joins[small, large]
        turn_labels = self.labels[runs(self.labels)[0]]
        turns = np.bincount(turn_labels)[small]
        return {
            "log_turns": np.log(turns),
            "log_alternations_per_turn": np.log(self._alternations(turn_labels) / turns),
            "log_onsets": np.log(onsets[small] + 1),
            "log_joins_per_segment": np.log(
                _smoothed(joined, self.members.sum(1)[small], USUAL_JOINS_PER_SEGMENT)
            ),
            "share_of_joins": _smoothed(joined, joins[small].sum(1), USUAL_PARTNER_SHARE),
            "share_of_pauses": _smoothed(pauses[small, large], pauses[small].sum(1), USUAL_PARTNER_SHARE),
        }

    def _neighbours(self, counted: Array) -> Floats:
        """How often two clusters meet, in either order, at the `counted` boundaries between segments."""
        ordered = self.members[:, :-1] * counted @ self.members[:, 1:].T
        return ordered + ordered.T

    def _alternations(self, turn_labels: Ints) -> Ints:
        """How often each pair's two clusters take over from each other, if all other turns are left out."""
        is_small = turn_labels == self.small[:, None]
        is_large = turn_labels == self.large[:, None]
        sides = is_small.astype(int) - is_large  # 1, -1, or 0 for another cluster's turn
        latest = np.maximum.accumulate(np.where(sides != 0, np.arange(len(turn_labels)), 0), axis=1)
        side_so_far = np.take_along_axis(sides, latest, axis=1)
        return (side_so_far[:, :-1] * sides[:, 1:] < 0).sum(1)


def _smoothed(total: Array, count: Array, prior: Array, prior_count: float = 1) -> Array:
    """The mean `total / count`, as if `prior_count` more observations had the value `prior`."""
    return (total + prior_count * prior) / (count + prior_count)
