"""Spending clips on the merges that are in doubt, for as long as that pays."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit, logit

from eigenturn.clustering.partitions import SURE, Partitions, agglomerate
from eigenturn.diarizers.hybrid.clips import Clips, typical_clips
from eigenturn.diarizers.hybrid.evidence import Evidence
from eigenturn.diarizers.hybrid.subclusters import Subclusters
from eigenturn.neural.network import BATCH
from eigenturn.neural.scale import CLIP
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

LEAN = 0.5  # log odds for merging: a cluster of noise or of two people is wholly wrong if it stays apart
DIMINISHING = 1.5  # the n-th clips of a merge settle 1 / n to this power of what the first ones do
SUBCLUSTERS_PER_BATCH = 16  # many of them have many unrelated merges, which can be checked together


@dataclass(frozen=True)
class MergeTree:
    """An AHC of the subclusters, by supervectors and clips together.

    `levels` has each subcluster's group at the start and after every merge. `sides` is (n_merges, 2,
    n_subclusters): the two groups that each merge joins.
    """

    subclusters: Subclusters
    levels: list[Ints]
    sides: Floats
    log_odds: Floats

    @classmethod
    def of(cls, subclusters: Subclusters, evidence: Evidence, members: Floats) -> Self:
        prior, seconds = subclusters.log_odds, subclusters.seconds
        merged = agglomerate(evidence.log_odds(prior, members, members) + LEAN, seconds)[0]
        levels = [np.arange(len(seconds)), *merged]
        sides = np.reshape([_sides(*step) for step in pairwise(levels)], (-1, 2, len(seconds))).astype(float)
        # Probabilities are averaged, as in `agglomerate`, but clips are pooled: more of them say more.
        shares = sides * seconds / (sides @ seconds)[..., None]
        probabilities = (shares[:, 0] @ expit(prior) * shares[:, 1]).sum(1)
        pooled = logit(probabilities.clip(SURE, 1 - SURE))
        log_odds = np.diag(evidence.log_odds(pooled, sides[:, 0] @ members, sides[:, 1] @ members))
        return cls(subclusters, levels, sides, log_odds + LEAN)

    def rivals(self, count: SpeakerCount) -> Partitions:
        allowed, log_weights = self._cuts(count)
        return Partitions.weighed([self.levels[cut][self.subclusters.labels] for cut in allowed], log_weights)

    def expected_errors(self, count: SpeakerCount) -> Floats:
        """For each merge, the seconds that making or leaving it is expected to get wrong."""
        allowed, log_weights = self._cuts(count)
        made = allowed[int(np.argmax(log_weights))]
        # Where the count forces a merge or forbids one, the choice is between that merge and another.
        padded = np.concatenate([[np.inf], self.log_odds, [-np.inf]])
        leaving = padded[made + 1] if made == allowed[0] else 0
        making = padded[made] if made == allowed[-1] else 0
        margins = self.log_odds - np.where(np.arange(len(self.log_odds)) < made, leaving, making)
        return expit(-np.abs(margins)) * (self.sides @ self.subclusters.seconds).min(1)

    def _cuts(self, count: SpeakerCount) -> tuple[list[int], list[float]]:
        """The numbers of merges that come nearest to the count, and the log weight of each."""
        sizes = len(self.levels[0]) - np.arange(len(self.levels))
        misses = np.abs([count.clamp(size) - size for size in sizes.tolist()])
        allowed = np.flatnonzero(misses == misses.min())
        return allowed.tolist(), np.cumsum([0, *self.log_odds])[allowed].tolist()


def settle_merges(
    subclusters: Subclusters,
    embeddings: SegmentEmbeddings,
    clips: Clips,
    count: SpeakerCount,
    least_gain: float,
) -> MergeTree:
    """Adds clips while a second of them is expected to mend `least_gain` seconds of labels."""
    unused = typical_clips(embeddings, subclusters.labels)
    while True:
        members = clips.members(subclusters.labels)
        evidence = clips.evidence(members, subclusters.log_odds)
        tree = MergeTree.of(subclusters, evidence, members)
        gains = evidence.settles * tree.expected_errors(count)
        wanted = _wanted(tree, gains / (least_gain * CLIP), members.sum(1), unused, clips.left)
        if not wanted:
            return tree
        clips.add([unused[subcluster].pop() for subcluster in wanted])


def _wanted(tree: MergeTree, worth: Floats, had: Floats, unused: list[list[Ints]], most: int) -> list[int]:
    """The subclusters to take a clip from next. `worth` is how many clips each merge's first look is worth.

    A look gives one more clip to the side that has fewer, or to both.
    """
    seconds = tree.subclusters.seconds
    looks = (tree.sides @ had).min(1) + 1
    worth = worth / looks**DIMINISHING
    available = np.array([len(own) for own in unused])
    taken = np.zeros(len(seconds), int)
    for merge in np.argsort(-worth, kind="stable"):
        short = [side for side in tree.sides[merge] if side @ (had + taken) < looks[merge]]
        priorities = [side * (taken < available) * seconds / (had + taken + 1) for side in short]
        if all(own.any() for own in priorities) and len(short) <= min(worth[merge], most - taken.sum()):
            taken[[own.argmax() for own in priorities]] += 1
        if taken.sum() >= BATCH * (1 + len(seconds) // SUBCLUSTERS_PER_BATCH):
            break
    return np.repeat(np.arange(len(seconds)), taken).tolist()


def _sides(before: Ints, after: Ints) -> Floats:
    newly_joined = (after[:, None] == after) & (before[:, None] != before)
    return before == before[np.argwhere(newly_joined)[0], None]
