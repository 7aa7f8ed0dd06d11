"""SegmentEmbeddings of which a neural embedding has heard some."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless, one_hot
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

# Chosen with CAM++, on conversations simulated from training voices.
NEURAL_WEIGHT = 3.0  # of a neural cosine, against one of supervectors
SAME_VOICE = 0.72  # likeness
LOG_ODDS_SLOPE, MOST_LOG_ODDS = 35.0, 12.0
HALF_LENGTH = 3.0  # seconds, at which a unit would have half the cosines of an endless one
STAND_IN = 0.75  # of the supervectors' cosine, for a cluster of which nothing else was heard


@dataclass(frozen=True)
class FusedEmbeddings(SegmentEmbeddings):
    """Neighbouring segments are embedded together as `units`. `neural` is zero for the other segments."""

    units: Ints
    neural: Floats

    @cached_property
    def heard(self) -> Bools:
        return np.asarray(self.neural.any(1))

    @cached_property
    def quality(self) -> Floats:
        """The share of its cosines that a segment's unit keeps, against one of two seconds."""
        seconds = np.minimum(np.bincount(self.units, self.seconds)[self.units], 2)
        return np.sqrt((1 + HALF_LENGTH / 2) / (1 + HALF_LENGTH / seconds))

    def cosines(self, labels: Ints) -> Floats:
        """A heard segment adds its mean neural cosine with each cluster's other units."""
        cosines = super().cosines(labels)
        members, shared = self._members(labels)
        others = members @ self.quality - shared * self.quality[:, None]
        products = self.neural @ (members @ self.neural).T - shared
        neural = np.where(others > 0.01, products / np.maximum(others, 0.01), STAND_IN * cosines)
        return cosines + NEURAL_WEIGHT * (self.heard * self.quality**2)[:, None] * neural

    def redundancy(self, labels: Ints) -> Floats:
        """By the mean cosine between two clusters, over that within them; so noise does not lower it."""
        members, shared = self._members(labels)
        sums, totals = members @ self.neural, members @ self.quality
        products = sums @ sums.T - members @ shared  # less those of a unit with itself
        pairs = np.outer(totals, totals) - members * self.quality**2 @ shared
        pooled = (np.trace(products) + 1.1) / (np.trace(pairs) + 2)
        within = (np.diag(products) + 8 * pooled) / (np.diag(pairs) + 8)
        likeness = products / np.maximum(pairs, 1e-3) / np.sqrt(np.maximum(np.outer(within, within), 0.01))

        rank = np.argsort(np.argsort(np.bincount(labels, self.seconds), kind="stable"))
        nearest = np.max(likeness, axis=1, where=(rank[:, None] < rank) & (pairs > 1e-3), initial=-np.inf)
        seconds = members.sum(1)
        log_odds = (
            LOG_ODDS_SLOPE * np.where(nearest > -np.inf, nearest - SAME_VOICE, 0) * seconds / (seconds + 1)
        )
        return log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)

    def _members(self, labels: Ints) -> tuple[Floats, Floats]:
        """Heard seconds as (n_clusters, n_segments), and those in each segment's unit, transposed."""
        members, units = one_hot(labels) * self.seconds * self.heard, gapless(self.units)
        return members, np.add.reduceat(members.T, np.flatnonzero(np.diff(units, prepend=-1)))[units]


def joined(sections: Sequence[FusedEmbeddings]) -> FusedEmbeddings:
    """Consecutive sections as one recording."""
    width = max(
        section.neural.shape[1] for section in sections
    )  # a section that heard nothing has one column
    firsts = np.cumsum([0, *map(len, sections)])
    return FusedEmbeddings.concatenate(
        [
            replace(
                section,
                units=section.units + first,
                neural=np.broadcast_to(section.neural, (len(section), width)),
            )
            for section, first in zip(sections, firsts, strict=False)
        ]
    )
