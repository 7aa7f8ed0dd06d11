"""Clustering by starting with too many clusters, and dissolving the redundant ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from eigenturn.clustering.merge_model import MergeModel
from eigenturn.numeric.arrays import Floats, Ints, gapless, unit_length
from eigenturn.numeric.distances import chord
from eigenturn.numeric.viterbi import viterbi
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

SECTION = 400  # segments clustered at once; about the most that the redundancy model was trained on
LINK_COSINE = 0.94  # a cosine that the centres of two speakers hardly reach
MOST_GROUPS = 80
SAMPLE_RUNS, RUN = 16, 8  # a long recording's groups are judged on this many runs of this many segments


@dataclass(frozen=True)
class PruningClustering:
    """A cluster goes while the log odds that `model` gives its being redundant exceed `threshold`.

    Raise the threshold for more speakers, and lower it for fewer. Costs are those of a change of
    speaker; a second of speech scores `sharpness` times its cosine with a cluster.
    """

    model: MergeModel
    threshold: float = 0.0
    sharpness: float = 40.0
    switch_cost: float = 7.0
    pause_switch_cost: float = 0.5
    most_seeds: int = 20

    def __call__(self, embeddings: SegmentEmbeddings, count: SpeakerCount) -> Ints:
        """A speaker for each segment."""
        if len(embeddings) <= SECTION:
            originals, replays = _originals(embeddings, count.least)
            distinct = embeddings[originals]
            return self.prune(distinct, self.seed(distinct, count.least), count)[replays]
        sections = [
            self(embeddings[part], SpeakerCount(count.least)) for part in embeddings.sections(SECTION)
        ]
        return self.link(embeddings, sections, count)

    def cautious(self, caution: float) -> Self:
        """Keeps only the clusters that are speakers of their own by `caution` log odds more."""
        return replace(self, threshold=self.threshold - caution)

    def seed(self, embeddings: SegmentEmbeddings, least: int) -> Ints:
        """AHC by Ward's method, to more clusters than are likely to be speakers. Pruning only lowers that."""
        if len(embeddings) <= max(least, 2):
            return np.arange(len(embeddings))
        wanted = max(min(self.most_seeds, len(embeddings) // 5 + 2), min(2 * least, len(embeddings)))
        labels = _first_merges(linkage(_distances(embeddings.blended()), "ward"), wanted)
        return self.reassign(embeddings, self.reassign(embeddings, labels, least), least)

    def prune(
        self,
        embeddings: SegmentEmbeddings,
        labels: Ints,
        count: SpeakerCount,
        log_odds_bias: Callable[[Ints], Floats] | None = None,
    ) -> Ints:
        """`log_odds_bias` gives log odds to add for each cluster of a labelling."""
        while labels.max() + 1 > count.least:
            clusters, learnt = self.model(embeddings, labels)
            bias = embeddings.log_odds_bias(labels) + (log_odds_bias(labels) if log_odds_bias else 0)
            log_odds = learnt + bias[clusters]
            if log_odds.max() <= self.threshold and labels.max() + 1 == count.clamp(labels.max() + 1):
                break
            labels = self.reassign(embeddings, labels, count.least, without=clusters[log_odds.argmax()])
        return labels

    def reassign(
        self, embeddings: SegmentEmbeddings, labels: Ints, least: int, without: int | None = None
    ) -> Ints:
        """Decode the segments against the clusters' centres, keeping `least` clusters or more."""
        cosines = embeddings.cosines(labels)
        if without is not None:
            cosines[:, without] = -1e4
        decoded = gapless(self.decode(embeddings, cosines))
        if decoded.max() + 1 >= least:
            return decoded
        return gapless(np.where(labels == without, cosines.argmax(1), labels))

    def decode(self, embeddings: SegmentEmbeddings, cosines: Floats) -> Ints:
        """The best sequence of clusters, from each segment's cosine with each."""
        costs = np.where(embeddings.after_pause, self.pause_switch_cost, self.switch_cost)
        return viterbi(self.sharpness * embeddings.seconds[:, None] * cosines, costs)

    def link(self, embeddings: SegmentEmbeddings, sections: Sequence[Ints], count: SpeakerCount) -> Ints:
        """Join the speakers of separately labelled sections: by AHC, then by pruning a sample."""
        if len(sections) == 1:
            return sections[0]
        firsts = np.cumsum([0, *(section.max() + 1 for section in sections)])
        labels = np.concatenate([section + first for section, first in zip(sections, firsts, strict=False)])
        sums = np.zeros((labels.max() + 1, embeddings.vectors.shape[1]))
        np.add.at(sums, labels, embeddings.weighted)
        tree = linkage(_distances(unit_length(sums)), "average")
        distinct = fcluster(tree, chord(LINK_COSINE), "distance").max()
        groups = _first_merges(tree, max(min(distinct, MOST_GROUPS), count.least))[labels]
        picked = representatives(embeddings, groups)
        stands_for = (np.bincount(groups) / np.bincount(groups[picked]))[groups[picked]]

        def rarity_bias(sampled: Ints) -> Floats:
            # Each section is a fresh chance of a false speaker, so a rare voice needs more evidence.
            rarity = len(embeddings) / np.maximum(SECTION, 10 * np.bincount(sampled, stands_for))
            return np.log(np.maximum(rarity, 1))

        sample = embeddings[picked]
        sampled = self.prune(sample, self.reassign(sample, groups[picked], count.least), count, rarity_bias)
        labels = (embeddings.vectors @ sample.centres(sampled).T).argmax(1)
        labels[picked] = sampled
        return self.reassign(embeddings, labels, count.least)


def representatives(embeddings: SegmentEmbeddings, labels: Ints) -> Ints:
    """Segments few enough to judge clusters by: no replays, but some of every cluster."""
    picked = np.arange(len(embeddings))
    if len(embeddings) > SECTION:
        samples = [_sample(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
        picked = np.sort(np.concatenate(samples))
    return picked[
        np.union1d(embeddings[picked].first_occurrences(), np.unique(labels[picked], return_index=True)[1])
    ]


def _originals(embeddings: SegmentEmbeddings, least: int) -> tuple[Ints, Ints]:
    """The segments that are not replays, and for every segment, which of those it repeats."""
    originals, replays = np.unique(embeddings.first_occurrences(), return_inverse=True)
    return (originals, replays) if len(originals) >= least else (np.arange(len(embeddings)),) * 2


def _distances(directions: Floats) -> Floats:
    """Between unit vectors, in the condensed form that `linkage` takes."""
    return chord(squareform(directions @ directions.T, checks=False))


def _first_merges(tree: Floats, clusters: int) -> Ints:
    """Exactly that many clusters, even where distances tie."""
    ranked = tree.copy()
    ranked[:, 2] = np.arange(1, len(tree) + 1)
    return fcluster(ranked, len(tree) + 1.5 - clusters, "distance") - 1


def _sample(members: Ints) -> Ints:
    runs = np.arange(len(members)) // RUN
    return members[runs % (1 + runs[-1] // SAMPLE_RUNS) == 0]
