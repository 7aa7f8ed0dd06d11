"""Joining the speakers of a long recording's sections, each of which was clustered alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from eigenturn.activity import NOBODY
from eigenturn.clustering.ahc import condensed_distances, first_merges
from eigenturn.clustering.constraints import (
    ABSENT,
    cannot_link,
    joined_by_name,
    name_of_cluster,
    pinned,
    with_names,
)
from eigenturn.numeric.arrays import Floats, Ints, gapless, unit_length
from eigenturn.numeric.distances import chord
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

if TYPE_CHECKING:
    from eigenturn.clustering.pruning import PruningClustering

SECTION = 400  # segments clustered at once; about the most that the merge model was trained on
LINK_COSINE = 0.94  # a cosine that the centres of two speakers hardly reach
SAMPLE_RUNS, RUN = 16, 8  # a long recording's groups are judged on this many runs of this many segments
FORCING_STEP = 2  # log odds, by which merging gets easier while there are more speakers than allowed
FEW_SPEAKERS = 6
FAR = 1e9  # a distance that stays the largest however many others it is averaged with


def section_count(count: SpeakerCount, sections: int) -> SpeakerCount:
    """For one of several sections. A few people are likely to be in each, but dozens are not."""
    return SpeakerCount(min(count.least, max(FEW_SPEAKERS, math.ceil(count.least / sections))))


def link(
    clustering: "PruningClustering",
    embeddings: SegmentEmbeddings,
    sections: Sequence[Ints],
    count: SpeakerCount,
) -> Ints:
    """By AHC where that is safe, and then by the merge model, on a sample of each group."""
    if len(sections) == 1:
        return sections[0]
    count = with_names(count, embeddings.hints)
    groups = sure_groups(embeddings, sections, count.least)

    # The model judges only so many groups at once, so it meets each among those most like it.
    forcing = clustering
    while (found := groups.max() + 1) > max(clustering.model.most_clusters, count.least):
        groups = _merge_neighbours(forcing, embeddings, groups, count.least)
        if groups.max() + 1 < found:
            continue
        if count.clamp(found) == found:
            return reassign_among_present(clustering, embeddings, groups, count.least)
        forcing = replace(forcing, threshold=forcing.threshold - FORCING_STEP)

    picked = representatives(embeddings, groups)
    sample = embeddings[picked]
    bias = partial(_rarity_bias, clustering.model.rare_below, len(embeddings), _stands_for(groups, picked))
    sampled = clustering.prune(sample, clustering.reassign(sample, groups[picked], count.least), count, bias)
    labels = (embeddings.vectors @ sample.centres(sampled).T).argmax(1)
    labels[picked] = sampled
    if (hints := embeddings.hints) is not None:
        for cluster, name in enumerate(name_of_cluster(sampled, sample.hints)):
            if name != NOBODY:
                labels[hints == name] = cluster
    return clustering.reassign(embeddings, labels, count.least)


def sure_groups(embeddings: SegmentEmbeddings, sections: Sequence[Ints], least: int) -> Ints:
    """The sections' speakers, with those joined that have one name, or are too alike to be two people."""
    firsts = np.cumsum([0, *(section.max() + 1 for section in sections)])
    labels = np.concatenate([section + first for section, first in zip(sections, firsts, strict=False)])
    labels = joined_by_name(labels, embeddings.hints)
    if not labels.any():
        return labels
    tree = _tree(embeddings, labels)
    distinct = fcluster(tree, chord(LINK_COSINE), "distance").max()
    return first_merges(tree, max(distinct, least))[labels]


def representatives(embeddings: SegmentEmbeddings, labels: Ints) -> Ints:
    """Segments few enough to judge clusters by: no replays, but some of every cluster and name."""
    picked = np.arange(len(embeddings))
    if len(embeddings) > SECTION:
        samples = [_sample(np.flatnonzero(labels == label)) for label in range(labels.max() + 1)]
        picked = np.sort(np.concatenate(samples))
    firsts_of_clusters = np.unique(labels[picked], return_index=True)[1]
    picked = picked[np.union1d(embeddings[picked].first_occurrences(), firsts_of_clusters)]
    if embeddings.hints is None:
        return picked
    names, firsts_of_names = np.unique(embeddings.hints, return_index=True)
    return np.union1d(picked, firsts_of_names[names != NOBODY])


def neighbourhoods(embeddings: SegmentEmbeddings, groups: Ints, size: int) -> Iterator[Ints]:
    """The segments of each of the largest branches of an AHC that hold 2 to `size` groups."""
    branches = {group: [group] for group in range(groups.max() + 1)}
    full = []
    for node, children in enumerate(_tree(embeddings, groups)[:, :2].astype(int), start=len(branches)):
        smaller, larger = sorted((branches.pop(child) for child in children), key=len)
        if len(smaller) + len(larger) > size:
            full.append(larger)
            larger = []
        branches[node] = smaller + larger
    for branch in [*full, *branches.values()]:
        if len(branch) > 1:
            yield np.flatnonzero(np.isin(groups, branch))


def cosines_among_present(embeddings: SegmentEmbeddings, labels: Ints) -> Floats:
    """Among dozens of people some fit a short segment by chance, so only a section's own may have it."""
    cosines = embeddings.cosines(labels)
    for part in embeddings.sections(SECTION):
        cosines[part, np.bincount(labels[part], minlength=cosines.shape[1]) == 0] = ABSENT
    return pinned(cosines, labels, embeddings.hints)


def reassign_among_present(
    clustering: "PruningClustering", embeddings: SegmentEmbeddings, labels: Ints, least: int
) -> Ints:
    decoded = gapless(clustering.decode(embeddings, cosines_among_present(embeddings, labels)))
    return decoded if decoded.max() + 1 >= least else labels


def _merge_neighbours(
    clustering: "PruningClustering", embeddings: SegmentEmbeddings, groups: Ints, least: int
) -> Ints:
    merged, spare = np.arange(groups.max() + 1), groups.max() + 1 - least
    for members in neighbourhoods(embeddings, groups, clustering.model.most_clusters):
        names, own = np.unique(groups[members], return_inverse=True)
        nearby = embeddings[members]
        picked = representatives(nearby, own)
        bias = partial(_rarity_bias, clustering.model.rare_below, len(embeddings), _stands_for(own, picked))
        pruned = clustering.prune(nearby[picked], own[picked], SpeakerCount(max(len(names) - spare, 1)), bias)
        shared = np.zeros((len(names), pruned.max() + 1))
        np.add.at(shared, (own[picked], pruned), nearby.seconds[picked])
        if (hints := nearby[picked].hints) is not None:
            shared[own[picked][hints != NOBODY], pruned[hints != NOBODY]] = np.inf
        # Each group follows its hints or else most of its sample, under the number of the first that does.
        _, firsts, targets = np.unique(shared.argmax(1), return_index=True, return_inverse=True)
        if len(names) - len(firsts) <= spare:
            merged[names] = names[firsts][targets]
            spare -= len(names) - len(firsts)
    return gapless(merged)[groups]


def _tree(embeddings: SegmentEmbeddings, labels: Ints) -> Floats:
    sums = np.zeros((labels.max() + 1, embeddings.vectors.shape[1]))
    np.add.at(sums, labels, embeddings.weighted)
    distances = condensed_distances(unit_length(sums))
    if embeddings.hints is not None:
        distances[squareform(cannot_link(labels, embeddings.hints), checks=False)] = FAR
    return linkage(distances, "average")


def _stands_for(groups: Ints, picked: Ints) -> Floats:
    """How many segments each picked one represents."""
    return (np.bincount(groups) / np.bincount(groups[picked]))[groups[picked]]


def _rarity_bias(rare_below: float, n_segments: int, stands_for: Floats, labels: Ints) -> Floats:
    """Each section is a fresh chance of a false speaker, so a rare voice needs more evidence."""
    return np.log(
        np.maximum(n_segments / np.maximum(SECTION, np.bincount(labels, stands_for) / rare_below), 1)
    )


def _sample(members: Ints) -> Ints:
    runs = np.arange(len(members)) // RUN
    return members[runs % (1 + runs[-1] // SAMPLE_RUNS) == 0]
