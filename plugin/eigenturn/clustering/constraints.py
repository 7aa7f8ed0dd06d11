"""What hints demand of a clustering: no cluster has two names, and the clusters of one name are one speaker.

`hints` has the number of each segment's name, or NOBODY. None stands for no hints at all.
"""

from dataclasses import replace

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

ABSENT = -1e4  # for a cosine
# Chosen on held-out voices, with hints for all the speakers and for all but one.
PREFERENCE_WEIGHT = 0.5
MOST_BONUS = 3.0  # log odds

LONG_PAUSE = 1.0  # seconds
MOST_STRETCHES = 30  # with more hints, each name's show enough of its voice together


def count_names(hints: Ints | None) -> int:
    return 0 if hints is None else len(np.unique(hints[hints != NOBODY]))


def with_names(count: SpeakerCount, hints: Ints | None) -> SpeakerCount:
    """The count, which has room for them, less the numbers below that of the names."""
    return replace(count, least=max(count.least, count_names(hints)))


def hinted_stretches(embeddings: SegmentEmbeddings) -> Ints:
    """Numbers each run of segments that have one name and no long pause. The others have NOBODY."""
    if (hints := embeddings.hints) is None:
        return np.full(len(embeddings), NOBODY)
    segments = embeddings.segments
    pauses = np.diff(segments.starts + segments.lengths, prepend=0) - segments.lengths
    begins = (np.diff(hints, prepend=NOBODY) != 0) | (pauses > embeddings.clock.frames(LONG_PAUSE))
    stretches = np.where(hints == NOBODY, NOBODY, np.cumsum(begins))
    return stretches if len(np.unique(stretches)) <= MOST_STRETCHES else hints.astype(int)


def name_of_cluster(labels: Ints, hints: Ints | None) -> Ints:
    """NOBODY for a cluster without hints."""
    names = np.full(labels.max(initial=NOBODY) + 1, NOBODY)
    if hints is not None:
        names[labels[hints != NOBODY]] = hints[hints != NOBODY]
    return names


def cannot_link(labels: Ints, hints: Ints | None) -> Bools:
    """(n_clusters, n_clusters): which two have different names."""
    names = name_of_cluster(labels, hints)
    named = names != NOBODY
    return np.asarray(named & named[:, None] & (names != names[:, None]))


def guided(log_odds: Floats, labels: Ints, hints: Ints | None) -> Floats:
    """From the log odds that two clusters have one speaker to the same, given the hints.

    Whoever names several speakers has often named them all. So once each name is one cluster, an unnamed
    cluster is the more likely to have a name, the more it prefers one to all the others. The largest cluster
    is spared: if nobody has marked any of it, that was on purpose.
    """
    if hints is None:
        return log_odds
    named = name_of_cluster(labels, hints) != NOBODY
    if named.sum() == count_names(hints) > 1:
        sizes = np.bincount(labels)
        minor = ~named & (sizes < sizes.max())
        second, best = np.sort(log_odds[:, named], axis=1)[:, -2:].T
        bonus = np.minimum(PREFERENCE_WEIGHT * (best - second), MOST_BONUS)[:, None] * np.outer(minor, named)
        log_odds = log_odds + bonus + bonus.T
    return np.where(cannot_link(labels, hints), -np.inf, log_odds)


def joined_by_name(labels: Ints, hints: Ints | None) -> Ints:
    """The labels, with the clusters of each name made one."""
    if hints is None:
        return labels
    names = name_of_cluster(labels, hints)
    return gapless(np.where(names == NOBODY, np.arange(len(names)), len(names) + names))[labels]


def count_speakers(labels: Ints, hints: Ints | None) -> int:
    return int(joined_by_name(labels, hints).max()) + 1


def pinned(cosines: Floats, labels: Ints, hints: Ints | None) -> Floats:
    """Each segment's cosines with the clusters, such that a hinted one can only keep its label."""
    if hints is None:
        return cosines
    elsewhere = (hints != NOBODY)[:, None] & (labels[:, None] != np.arange(cosines.shape[1]))
    return np.where(elsewhere, ABSENT, cosines)


def vacated(cluster: int, scores: Floats, labels: Ints, hints: Ints | None) -> Ints:
    """The labels, with the hinted segments of `cluster` in the unnamed cluster that they score best with."""
    if hints is None:
        return labels
    moving = (labels == cluster) & (hints != NOBODY)
    free = name_of_cluster(labels, hints) == NOBODY
    return np.where(moving, np.where(free, scores[moving].sum(0), -np.inf).argmax(), labels)
