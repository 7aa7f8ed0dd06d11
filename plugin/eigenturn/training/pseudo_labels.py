"""From a teacher's embeddings of windows of speech to the speakers that it is sure of.

Teachers differ in how near one voice's windows lie, and noise moves them all. So nothing is judged by a bare
cosine. Two groups of windows are compared by their likeness: the mean cosine between them, over the
geometric mean of those within each. That is about 1 for one voice, whatever the teacher and the noise.
"""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from eigenturn.activity import NOBODY
from eigenturn.clustering.ahc import condensed_distances, first_merges
from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless, one_hot

WINDOWS_PER_SEED = 4
MOST_SEEDS = 16
LEAST_WINDOWS = 3  # of a speaker
PRIOR_PAIRS = 6
SAME = 0.6  # the likeness above which two groups are one speaker,
DIFFERENT = 0.45  # and below which they are surely two
LEAST_FIT = 0.45  # a window's mean cosine with its speaker's others, as a share of their usual one
LEAST_MARGIN = 0.2  # over its fit to any other speaker


def sure_speakers(vectors: Floats, detected: Bools) -> Ints:
    """A speaker, or NOBODY where it is not sure, for each unit vector of one recording.

    The VAD took the `detected` windows for speech, and nearly took the others. A group that is mostly of
    those may be a noise.
    """
    if len(vectors) < LEAST_WINDOWS:
        return np.full(len(vectors), NOBODY)
    seeds = min(len(vectors) // WINDOWS_PER_SEED + 1, MOST_SEEDS)
    labels = first_merges(linkage(condensed_distances(vectors), "ward"), seeds)
    while True:
        labels = _without_strays(vectors, labels)
        alike = np.triu(likeness(vectors, labels), 1)
        if alike.max() < SAME:
            break
        first, second = np.unravel_index(alike.argmax(), alike.shape)
        labels = gapless(np.where(labels == second, first, labels))

    sizes = np.bincount(labels)
    firsts, seconds = np.nonzero(alike > DIFFERENT)
    lesser = np.where(sizes[firsts] < sizes[seconds], firsts, seconds)
    unsure = np.union1d(lesser, np.flatnonzero(sizes < LEAST_WINDOWS))
    fits = _mean_cosines(vectors, labels) / _within(vectors, labels)
    own = fits[np.arange(len(labels)), labels]
    rival = fits.max(1, where=one_hot(labels).T == 0, initial=0)
    is_sure = (own > LEAST_FIT) & (own - rival > LEAST_MARGIN) & ~np.isin(labels, unsure)
    is_voice = np.bincount(labels, detected) > sizes / 2
    return np.where(is_sure & is_voice[labels], labels, NOBODY)


def people(speakers: Sequence[Floats]) -> Ints:
    """A person for each speaker of all the recordings, from the unit vectors of their windows."""
    if len(speakers) < 2:
        return np.zeros(len(speakers), int)
    means = np.array([own.mean(0) for own in speakers])
    within = np.array([_within(own, np.zeros(len(own), int))[0] for own in speakers])
    distances = (1 - means @ means.T / np.sqrt(np.outer(within, within))).clip(min=0)
    return fcluster(linkage(squareform(distances, checks=False), "average"), 1 - SAME, "distance") - 1


def likeness(vectors: Floats, labels: Ints) -> Floats:
    means, within = one_hot(labels) @ vectors / np.bincount(labels)[:, None], _within(vectors, labels)
    return means @ means.T / np.sqrt(np.outer(within, within))


def _within(vectors: Floats, labels: Ints) -> Floats:
    """Each group's mean cosine between two of its windows. A small group's leans on the recording's."""
    sizes = np.bincount(labels)
    products = np.square(one_hot(labels) @ vectors).sum(1) - sizes
    pairs = sizes * (sizes - 1)
    usual = products.sum() / max(pairs.sum(), 1)
    return ((products + PRIOR_PAIRS * usual) / (pairs + PRIOR_PAIRS)).clip(min=0.01)


def _mean_cosines(vectors: Floats, labels: Ints) -> Floats:
    """(n_windows, n_groups), leaving a window out of its own group."""
    members = one_hot(labels)
    return (vectors @ (members @ vectors).T - members.T) / np.maximum(members.sum(1) - members.T, 1)


def _without_strays(vectors: Floats, labels: Ints) -> Ints:
    """Each window goes to the group that it is nearest to, which dissolves those of one window."""
    return gapless((_mean_cosines(vectors, labels) / np.sqrt(_within(vectors, labels))).argmax(1))
