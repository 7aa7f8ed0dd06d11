"""Clustering by starting with too many clusters, and merging those that have one speaker."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import linkage

from eigenturn.activity import NOBODY
from eigenturn.clustering.ahc import condensed_distances, first_merges
from eigenturn.clustering.constraints import (
    ABSENT,
    count_speakers,
    hinted_stretches,
    joined_by_name,
    pinned,
    vacated,
    with_names,
)
from eigenturn.clustering.linking import SECTION, link, section_count
from eigenturn.clustering.merge_model import Judge, MergeModel, PairModel
from eigenturn.clustering.partitions import Partitions, agglomerate
from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, unit_length
from eigenturn.numeric.viterbi import viterbi
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

SEGMENTS_PER_SEED = 5
CROWDED = 0.7  # where this share of the seeds are speakers, there may be more
RESTART_DIMENSIONS = 0.75  # the share that a restart's seeds are made from
CLEAR = 2.0  # log odds; merges this clear are made together, before the clusters are judged again


class Clustered(NamedTuple):
    """`rivals` has each section's partitions, and `risk` is the share of the speech on which they differ."""

    labels: Ints
    risk: float
    rivals: tuple[Partitions, ...]
    is_escalated: bool = False  # whether a neural embedding had a say in them


@dataclass(frozen=True)
class PruningClustering:
    """Clusters merge while the log odds that `model` gives their having one speaker exceed `threshold`.

    Raise the threshold for more speakers, and lower it for fewer. Costs are those of a change of
    speaker; a second of speech scores `sharpness` times its cosine with a cluster. A result whose risk
    is above `most_risk` is weighed against those of `restarts` more seedings.

    Every labelling on the way obeys the embeddings' `hints`: see `constraints`.
    """

    model: MergeModel | PairModel
    threshold: float = 0.0
    sharpness: float = 40.0
    switch_cost: float = 7.0
    pause_switch_cost: float = 0.5
    most_seeds: int = 20
    restarts: int = 3
    most_risk: float = 0.01

    def __call__(self, embeddings: SegmentEmbeddings, count: SpeakerCount) -> Ints:
        """A speaker for each segment."""
        return self.weigh(embeddings, count).labels

    def refining(
        self,
        embeddings: SegmentEmbeddings,
        refine: Callable[[], SegmentEmbeddings] | None,
        count: SpeakerCount,
    ) -> tuple[SegmentEmbeddings, Clustered]:
        """A result, after the embeddings that gave it: the dearer ones of `refine` if there is any risk."""
        if refine is None:
            return embeddings, self.weigh(embeddings, count)
        first = self.quick().weigh(embeddings, count)
        if first.risk <= self.most_risk:
            return embeddings, first
        refined = refine()
        return refined, self.weigh(refined, count)

    def weigh(self, embeddings: SegmentEmbeddings, count: SpeakerCount) -> Clustered:
        if len(embeddings) <= SECTION:
            return self._weigh_section(embeddings, count)
        parts = embeddings.sections(SECTION)
        within = section_count(count, len(parts))
        sections = [self._weigh_section(embeddings[part], within) for part in parts]
        labels = link(self, embeddings, [section.labels for section in sections], count)
        risk = float(np.mean([section.risk for section in sections]))
        return Clustered(labels, risk, tuple(section.rivals[0] for section in sections))

    def cautious(self, caution: float) -> Self:
        """Keeps only the clusters that are speakers of their own by `caution` log odds more."""
        return replace(self, threshold=self.threshold - caution)

    def quick(self) -> Self:
        return replace(self, restarts=0)

    def seed(self, embeddings: SegmentEmbeddings, least: int, restart: int = 0) -> Ints:
        """AHC by Ward's method, to more clusters than are likely to be speakers, with one for each hint."""
        stretches = hinted_stretches(embeddings)
        free = np.flatnonzero(stretches == NOBODY)
        labels = len(free) + stretches
        if len(free) <= max(least, 2):
            labels[free] = np.arange(len(free))
            return gapless(labels)
        wanted = min(self.most_seeds, len(embeddings) // SEGMENTS_PER_SEED + 2)
        wanted -= len(np.unique(stretches[stretches != NOBODY]))
        wanted = max(wanted, min(2 * least, len(free)))
        directions = embeddings.blended()[free]
        if restart:
            used = np.random.default_rng(restart).random(directions.shape[1]) < RESTART_DIMENSIONS
            directions = unit_length(directions[:, used])
        labels[free] = first_merges(linkage(condensed_distances(directions), "ward"), wanted)
        return self.reassign(embeddings, self.reassign(embeddings, gapless(labels), least), least)

    def prune(
        self,
        embeddings: SegmentEmbeddings,
        labels: Ints,
        count: SpeakerCount,
        log_odds_bias: Callable[[Ints], Floats] | None = None,
    ) -> Ints:
        """Dissolves one cluster at a time. `log_odds_bias` gives log odds to add for each of a labelling."""
        count, labels = with_names(count, embeddings.hints), joined_by_name(labels, embeddings.hints)
        while labels.max() + 1 > count.least:
            clusters, learnt = self.model(embeddings, labels)
            log_odds = learnt + log_odds_bias(labels)[clusters] if log_odds_bias else learnt
            if log_odds.max() <= self.threshold and labels.max() + 1 == count.clamp(labels.max() + 1):
                break
            labels = self.reassign(embeddings, labels, count.least, without=clusters[log_odds.argmax()])
        return labels

    def reassign(
        self, embeddings: SegmentEmbeddings, labels: Ints, least: int, without: int | None = None
    ) -> Ints:
        """Decode the segments against the clusters' centres, keeping `least` speakers or more."""
        cosines = embeddings.cosines(labels)
        if without is not None:
            labels = vacated(without, embeddings.seconds[:, None] * cosines, labels, embeddings.hints)
            cosines[:, without] = ABSENT
        cosines = pinned(cosines, labels, embeddings.hints)
        decoded = gapless(self.decode(embeddings, cosines))
        if count_speakers(decoded, embeddings.hints) >= least:
            return decoded
        return gapless(np.where(labels == without, cosines.argmax(1), labels))

    def decode(self, embeddings: SegmentEmbeddings, cosines: Floats) -> Ints:
        """The best sequence of clusters, from each segment's cosine with each."""
        costs = np.where(embeddings.after_pause, self.pause_switch_cost, self.switch_cost)
        return viterbi(self.sharpness * embeddings.seconds[:, None] * cosines, costs)

    def _weigh_section(self, embeddings: SegmentEmbeddings, count: SpeakerCount) -> Clustered:
        count = with_names(count, embeddings.hints)
        originals, replays = _originals(embeddings, count.least)
        distinct = embeddings[originals]
        if not isinstance(self.model, PairModel) or len(distinct) == 1:
            labels = self.prune(distinct, self.seed(distinct, count.least), count)[replays]
            return Clustered(labels, 0, (Partitions.certain(labels),))

        # Each run has another network, and refined embeddings start with the one after the plain ones'.
        judges = islice(cycle(self.model.judges(distinct)), int(distinct.is_refined), None)
        rivals = self._merge(distinct, self.seed(distinct, count.least), next(judges), count)
        labels, risk = rivals.least_risk(distinct.seconds)
        if labels.max() + 1 >= CROWDED * self.most_seeds and SEGMENTS_PER_SEED * self.most_seeds < len(
            distinct
        ):
            return replace(self, most_seeds=2 * self.most_seeds)._weigh_section(embeddings, count)
        if self.restarts and risk > self.most_risk:
            seedings = (self.seed(distinct, count.least, restart + 1) for restart in range(self.restarts))
            rivals = Partitions.mixture(
                [rivals, *(self._merge(distinct, x, next(judges), count) for x in seedings)]
            )
            labels, risk = rivals.least_risk(distinct.seconds)
        labels = self.reassign(distinct, labels, count.least)
        return Clustered(labels[replays], risk, (replace(rivals, labels=rivals.labels[:, replays]),))

    def _merge(
        self,
        embeddings: SegmentEmbeddings,
        labels: Ints,
        judge: Judge,
        count: SpeakerCount,
    ) -> Partitions:
        """Every partition on the way to the fewest speakers allowed, weighed by the odds of its merges.

        After each batch of merges the segments are reassigned, and the larger clusters judged afresh.
        One person may sound different from hint to hint, so each hint first gathers the speech that is like
        it, and the clusters of a name are joined only when no merge is left.
        """
        hints = embeddings.hints
        met, log_weights, log_weight = [joined_by_name(labels, hints)], [0.0], 0.0
        while (found := count_speakers(labels, hints)) > count.least:
            merges, log_odds = agglomerate(judge(labels), one_hot(labels) @ embeddings.seconds)
            levels = [x[labels] for x in merges if count_speakers(x[labels], hints) >= count.least]
            gains = np.array(log_odds[: len(levels)]) - self.threshold
            names_are_whole = found == labels.max() + 1
            is_settled = gains[0] <= 0 and (count.clamp(found) == found or not names_are_whole)
            clear = int(np.count_nonzero(gains > min(CLEAR, gains[0] / 2)))
            taken = len(levels) if is_settled else max(clear, 1)
            met += [joined_by_name(level, hints) for level in levels[:taken]]
            log_weights += (log_weight + np.cumsum(gains[:taken])).tolist()
            if not is_settled:
                labels = self.reassign(embeddings, levels[taken - 1], count.least)
                met[-1] = joined_by_name(labels, hints)
                log_weight = log_weights[-1]
            elif names_are_whole:
                break
            else:
                labels = self.reassign(embeddings, joined_by_name(labels, hints), count.least)
                met.append(labels)
                log_weights.append(log_weight)
        allowed = [i for i, own in enumerate(met) if count.most is None or own.max() < count.most]
        return Partitions.weighed([met[i] for i in allowed], [log_weights[i] for i in allowed])


def _originals(embeddings: SegmentEmbeddings, least: int) -> tuple[Ints, Ints]:
    """The segments that are not replays, and for every segment, which of those it repeats."""
    firsts = embeddings.first_occurrences()
    if embeddings.hints is not None:
        firsts = np.where(embeddings.hints == NOBODY, firsts, np.arange(len(firsts)))
    originals, replays = np.unique(firsts, return_inverse=True)
    return (originals, replays) if len(originals) >= least else (np.arange(len(embeddings)),) * 2
