"""Clustering by starting with too many clusters, and dissolving the redundant ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from eigenturn.arrays import Floats, Ints, gapless, one_hot, unit_length
from eigenturn.clustering.evidence import evidence
from eigenturn.clustering.voiceprints import Voiceprints
from eigenturn.logistic import QuadraticLogistic
from eigenturn.turns import SpeakerCount
from eigenturn.viterbi import viterbi

SECTION = 400  # pieces clustered at once; about the most that the redundancy model was trained on
SAME_VOICE = 0.94  # a cosine that the centres of two speakers hardly reach
MOST_GROUPS = 80
SAMPLE_RUNS, RUN = 16, 8  # a long recording's groups are judged on this many runs of this many pieces


@dataclass(frozen=True)
class PruningClustering:
    """A cluster goes while the log odds that `model` gives its being redundant exceed `threshold`.

    Raise the threshold for more speakers, and lower it for fewer. Costs are those of a change of
    speaker; a second of speech scores `sharpness` times its cosine with a cluster.
    """

    model: QuadraticLogistic
    threshold: float = 0.0
    sharpness: float = 40.0
    switch_cost: float = 7.0
    pause_switch_cost: float = 0.5
    most_seeds: int = 20

    def __call__(self, prints: Voiceprints, count: SpeakerCount) -> Ints:
        """A speaker for each piece."""
        if len(prints) <= SECTION:
            originals, replays = _originals(prints, count.least)
            heard = prints[originals]
            return self.prune(heard, self.seed(heard, count.least), count)[replays]
        sections = [self(prints[part], SpeakerCount(count.least)) for part in prints.sections(SECTION)]
        return self.link(prints, sections, count)

    def seed(self, prints: Voiceprints, least: int) -> Ints:
        """Ward's clusters, more than are likely to be speakers. Pruning only ever lowers their number."""
        if len(prints) <= max(least, 2):
            return np.arange(len(prints))
        wanted = max(min(self.most_seeds, len(prints) // 5 + 2), min(2 * least, len(prints)))
        labels = _first_merges(linkage(_distances(prints.blended()), "ward"), wanted)
        return self.reassign(prints, self.reassign(prints, labels, least), least)

    def prune(
        self,
        prints: Voiceprints,
        labels: Ints,
        count: SpeakerCount,
        doubt: Callable[[Ints], Floats] | None = None,
    ) -> Ints:
        """`doubt` gives log odds to add for each cluster of a labelling."""
        while labels.max() + 1 > count.least:
            clusters, measures = evidence(prints, labels)
            further = prints.redundancy(labels) + (doubt(labels) if doubt else 0)
            log_odds = self.model.log_odds(measures) + further[clusters]
            if log_odds.max() <= self.threshold and labels.max() + 1 == count.clamp(labels.max() + 1):
                break
            labels = self.reassign(prints, labels, count.least, without=clusters[log_odds.argmax()])
        return labels

    def reassign(self, prints: Voiceprints, labels: Ints, least: int, without: int | None = None) -> Ints:
        """Decode the pieces against the clusters' centres, keeping `least` clusters or more."""
        cosines = prints.cosines(labels)
        if without is not None:
            cosines[:, without] = -1e4
        decoded = gapless(self.decode(prints, cosines))
        if decoded.max() + 1 >= least:
            return decoded
        return gapless(np.where(labels == without, cosines.argmax(1), labels))

    def decode(self, prints: Voiceprints, cosines: Floats) -> Ints:
        """The best sequence of clusters, from each piece's cosine with each."""
        costs = np.where(prints.after_pause, self.pause_switch_cost, self.switch_cost)
        return viterbi(self.sharpness * prints.seconds[:, None] * cosines, costs)

    def link(self, prints: Voiceprints, sections: Sequence[Ints], count: SpeakerCount) -> Ints:
        """Join the speakers of separately labelled sections, by pruning a sample that holds some of each."""
        if len(sections) == 1:
            return sections[0]
        firsts = np.cumsum([0, *(section.max() + 1 for section in sections)])
        labels = np.concatenate([section + first for section, first in zip(sections, firsts, strict=False)])
        sums = np.zeros((labels.max() + 1, prints.vectors.shape[1]))
        np.add.at(sums, labels, prints.weighted)
        tree = linkage(_distances(unit_length(sums)), "average")
        distinct = fcluster(tree, np.sqrt(2 - 2 * SAME_VOICE), "distance").max()
        groups = _first_merges(tree, max(min(distinct, MOST_GROUPS), count.least))[labels]
        picked = representatives(prints, groups)
        stands_for = (np.bincount(groups) / np.bincount(groups[picked]))[groups[picked]]

        def doubt(sampled: Ints) -> Floats:
            # Each section is a fresh chance of a false speaker, so a rare voice needs more evidence.
            rarity = len(prints) / np.maximum(SECTION, 10 * np.bincount(sampled, stands_for))
            return np.log(np.maximum(rarity, 1))

        sample = prints[picked]
        sampled = self.prune(sample, self.reassign(sample, groups[picked], count.least), count, doubt)
        centres = unit_length(one_hot(sampled) @ sample.weighted)
        labels = (prints.vectors @ centres.T).argmax(1)
        labels[picked] = sampled
        return self.reassign(prints, labels, count.least)


def representatives(prints: Voiceprints, labels: Ints) -> Ints:
    """Pieces few enough to judge clusters by: no replays, but some of every cluster."""
    picked = np.arange(len(prints))
    if len(prints) > SECTION:
        samples = [_sample(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
        picked = np.sort(np.concatenate(samples))
    return picked[
        np.union1d(prints[picked].first_hearings(), np.unique(labels[picked], return_index=True)[1])
    ]


def _originals(prints: Voiceprints, least: int) -> tuple[Ints, Ints]:
    """The pieces that are not replays, and for every piece, which of those it repeats."""
    originals, replays = np.unique(prints.first_hearings(), return_inverse=True)
    return (originals, replays) if len(originals) >= least else (np.arange(len(prints)),) * 2


def _distances(directions: Floats) -> Floats:
    """Between unit vectors, in the condensed form that `linkage` takes."""
    cosines = squareform(directions @ directions.T, checks=False)
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))


def _first_merges(tree: Floats, clusters: int) -> Ints:
    """Exactly that many clusters, even where distances tie."""
    ranked = tree.copy()
    ranked[:, 2] = np.arange(1, len(tree) + 1)
    return fcluster(ranked, len(tree) + 1.5 - clusters, "distance") - 1


def _sample(members: Ints) -> Ints:
    runs = np.arange(len(members)) // RUN
    return members[runs % (1 + runs[-1] // SAMPLE_RUNS) == 0]
