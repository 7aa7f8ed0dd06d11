"""Segment embeddings of which some have a neural embedding too.

The model behind the formulas: the neural embedding nᵢ of s seconds is its voice plus noise of variance
NOISE_SECONDS / s, normalised. Its cosines therefore shrink by a known factor, its quality qᵢ, so that
nᵢ·nⱼ ≈ qᵢ qⱼ c, where c is the cosine that the two voices would have at FULL_UNIT seconds each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless, one_hot, runs
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

# Chosen with CAM++, on conversations simulated from training voices.
NOISE_SECONDS = 3.0
FULL_UNIT = 2  # seconds; a longer unit counts as no better
NEURAL_WEIGHT = 3.0  # of a neural cosine, against one of supervectors
STAND_IN = 0.75  # of the supervectors' cosine, for a cluster with no other embedded unit
USUAL_WITHIN = 0.55  # the cosine within one voice, before any is measured
USUAL_WEIGHT = 2  # in seconds squared, as pairs are: of that, in the recording's mean
RECORDING_WEIGHT = 8  # of the recording's mean, in a cluster's
EVEN_LIKENESS = 0.72  # the likeness at which two clusters are as likely one speaker as two
LOG_ODDS_SLOPE = 35.0  # for each unit of likeness
HALF_TRUST = 1  # the embedded seconds of a cluster at which its log odds count half
MOST_LOG_ODDS = 12.0

# Below these, a sum is only rounding error.
LEAST_WEIGHT = 0.01
LEAST_PAIRS = 1e-3
LEAST_WITHIN_PRODUCT = 0.01


@dataclass(frozen=True)
class FusedEmbeddings(SegmentEmbeddings):
    """Neighbouring segments are embedded together as `units`. `neural` is zero for the other segments."""

    units: Ints
    neural: Floats

    @cached_property
    def has_neural(self) -> Bools:
        return np.asarray(self.neural.any(1))

    @cached_property
    def quality(self) -> Floats:
        """q = √((1 + NOISE_SECONDS / FULL_UNIT) / (1 + NOISE_SECONDS / s)), for each segment's unit."""
        seconds = np.minimum(np.bincount(self.units, self.seconds)[self.units], FULL_UNIT)
        return np.sqrt((1 + NOISE_SECONDS / FULL_UNIT) / (1 + NOISE_SECONDS / seconds))

    def cosines(self, labels: Ints) -> Floats:
        """An embedded segment i adds NEURAL_WEIGHT qᵢ² Σ wⱼ nᵢ·nⱼ / Σ wⱼ qⱼ to its cosine with a cluster.

        The sums run over the cluster's embedded segments j, of wⱼ seconds, outside the unit of i.
        """
        cosines = super().cosines(labels)
        members, in_own_unit = self._members(labels)
        products = self.neural @ (members @ self.neural).T - in_own_unit
        weights = members @ self.quality - in_own_unit * self.quality[:, None]
        measured = products / np.maximum(weights, LEAST_WEIGHT)
        neural = np.where(weights > LEAST_WEIGHT, measured, STAND_IN * cosines)
        reliability = np.where(self.has_neural, self.quality**2, 0)
        return cosines + NEURAL_WEIGHT * reliability[:, None] * neural

    def log_odds_bias(self, labels: Ints) -> Floats:
        """Linear in each cluster's greatest likeness to a larger one; zero where none was measured."""
        likeness, measured = self._likeness(labels)
        rank = np.argsort(np.argsort(np.bincount(labels, self.seconds), kind="stable"))
        nearest = np.max(likeness, axis=1, where=(rank[:, None] < rank) & measured, initial=-np.inf)
        excess = np.where(nearest > -np.inf, nearest - EVEN_LIKENESS, 0)
        seconds = self._members(labels)[0].sum(1)
        log_odds = LOG_ODDS_SLOPE * excess * seconds / (seconds + HALF_TRUST)
        return log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)

    def _likeness(self, labels: Ints) -> tuple[Floats, Bools]:
        """c(k, l) / √(c(k, k) c(l, l)) for every two clusters, and where there were units to measure it.

        c(k, l) = Σ wᵢ wⱼ nᵢ·nⱼ / Σ wᵢ wⱼ qᵢ qⱼ, over i in k and j in l from different units. Noise lowers the
        cosines within clusters as much as those between them, so it leaves the ratio alone. With few pairs,
        c(k, k) leans on the recording's mean, and that on USUAL_WITHIN.
        """
        members, in_own_unit = self._members(labels)
        sums = members @ self.neural
        totals = members @ self.quality
        products = sums @ sums.T - members @ in_own_unit
        pairs = np.outer(totals, totals) - (members * self.quality**2) @ in_own_unit
        mean_within = (np.trace(products) + USUAL_WEIGHT * USUAL_WITHIN) / (np.trace(pairs) + USUAL_WEIGHT)
        within = (np.diag(products) + RECORDING_WEIGHT * mean_within) / (np.diag(pairs) + RECORDING_WEIGHT)
        between = products / np.maximum(pairs, LEAST_PAIRS)
        scale = np.sqrt(np.maximum(np.outer(within, within), LEAST_WITHIN_PRODUCT))
        return between / scale, pairs > LEAST_PAIRS

    def _members(self, labels: Ints) -> tuple[Floats, Floats]:
        """Each cluster's embedded seconds in each segment, as (n_clusters, n_segments).

        Also those in each segment's whole unit, as (n_segments, n_clusters).
        """
        members = one_hot(labels) * np.where(self.has_neural, self.seconds, 0)
        units = gapless(self.units)
        return members, np.add.reduceat(members.T, runs(units)[0])[units]


def joined(sections: Sequence[FusedEmbeddings]) -> FusedEmbeddings:
    """Consecutive sections as one recording."""
    # A section of which nothing was embedded has one column of zeros.
    dimension = max(section.neural.shape[1] for section in sections)
    renumbered, first_unit = [], 0
    for section in sections:
        neural = np.broadcast_to(section.neural, (len(section), dimension))
        renumbered.append(replace(section, units=section.units + first_unit, neural=neural))
        first_unit += len(section)
    return FusedEmbeddings.concatenate(renumbered)
