"""What hints demand of a clustering: each name is one cluster, and no cluster has two names.

`hints` has the number of each segment's name, or NOBODY. None stands for no hints at all.
"""

from dataclasses import replace

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless
from eigenturn.turns import SpeakerCount

ABSENT = -1e4  # for a cosine


def count_names(hints: Ints | None) -> int:
    return 0 if hints is None else len(np.unique(hints[hints != NOBODY]))


def with_names(count: SpeakerCount, hints: Ints | None) -> SpeakerCount:
    """The count, which has room for them, less the numbers below that of the names."""
    return replace(count, least=max(count.least, count_names(hints)))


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


def joined_by_name(labels: Ints, hints: Ints | None) -> Ints:
    """The labels, with the clusters of each name made one."""
    names = name_of_cluster(labels, hints)
    return gapless(np.where(names == NOBODY, np.arange(len(names)), len(names) + names))[labels]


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
