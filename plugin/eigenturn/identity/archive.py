"""Grouping the speakers of many recordings into people, by average linkage without a matrix of all pairs."""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from eigenturn.identity.matcher import LEAST_LOG_ODDS, Matcher, distances, log_prior_odds
from eigenturn.numeric.arrays import Floats, Ints, slices
from eigenturn.runtime import one_thread

PAIRS_AT_ONCE = 1 << 25

Pair = tuple[float, int, int]  # a distance, and two clusters


def find_people(matcher: Matcher, voiceprints: Floats, recordings: Ints, names: Sequence[str | None]) -> Ints:
    """For each speaker, the index of the first who is the same person.

    Speakers with one name are one person. Two names never are, nor two speakers of one recording.
    Each round pairs every cluster with its nearest, and merges those pairs that are still near enough.
    """
    limit = np.exp((log_prior_odds(len(voiceprints)) - LEAST_LOG_ODDS) / matcher.slope)
    clusters = _Clusters(voiceprints, recordings, names, matcher.slope)
    changing = np.unique(clusters.roots())
    with one_thread():
        while len(changing):
            pairs = clusters.nearest_pairs(changing, limit)
            if not clusters.merge_nearest_first(pairs, limit):
                break
            changing = np.unique(clusters.roots()[[end for _, *ends in pairs for end in ends]])
    _, first, people = np.unique(clusters.roots(), return_index=True, return_inverse=True)
    return first[people]


class _Clusters:
    """A cluster goes by the index of one of its speakers, its root.

    Distances are means over all pairs, so that strangers cannot be chained together. They are discounted
    by the size of the larger cluster, since whoever has been met often is that much likelier to be met again.
    """

    def __init__(
        self, voiceprints: Floats, recordings: Ints, names: Sequence[str | None], slope: float
    ) -> None:
        self._means, self._sizes, self._slope = voiceprints.copy(), np.ones(len(voiceprints), int), slope
        self._parents = list(range(len(voiceprints)))
        # Clusters that share a place are different people. Each recording is one, and so is having a name.
        named = [index for index, name in enumerate(names) if name is not None]
        self._members = np.array([*self._parents, *named], int)
        self._member_places = np.array([*(recordings + 1), *[0] * len(named)], int)
        self._places: list[set[int]] = [set() for _ in names]
        for member, place in zip(self._members.tolist(), self._member_places.tolist(), strict=True):
            self._places[member].add(place)
        first: dict[str | None, int] = {}
        for index in named:
            if first.setdefault(names[index], index) != index:
                self._merge(self._root(first[names[index]]), index)

    def roots(self) -> Ints:
        return np.array([self._root(index) for index in range(len(self._parents))], int)

    def nearest_pairs(self, candidates: Ints, limit: float) -> list[Pair]:
        """Every cluster with the nearest of the candidates, if that is within the limit."""
        roots = self.roots()
        places = csr_array((np.ones(len(self._members), bool), (roots[self._members], self._member_places)))
        their_places = places[candidates].T.tocsr()
        theirs = self._means[candidates] * self._discount(self._sizes[candidates, None]).astype(np.float32)
        clusters, pairs = np.unique(roots), list[Pair]()
        for part in slices(len(clusters), max(PAIRS_AT_ONCE // len(candidates), 1)):
            ours = clusters[part]
            block = distances(self._means[ours], theirs)
            block[(places[ours] @ their_places).nonzero()] = np.inf
            nearest = block.argmin(1)
            least = block[np.arange(len(ours)), nearest]
            near = least < limit
            pairs += zip(
                least[near].tolist(), ours[near].tolist(), candidates[nearest[near]].tolist(), strict=True
            )
        return pairs

    def merge_nearest_first(self, pairs: Sequence[Pair], limit: float) -> bool:
        """Whether any were. A pair that earlier merges have moved apart waits for its new turn."""
        queue, merged = sorted(pairs), False
        while queue:
            queued, *ends = heapq.heappop(queue)
            one, other = map(self._root, ends)
            if not self._places[one].isdisjoint(self._places[other]):
                continue
            mean_distance = distances(self._means[one, None], self._means[other, None]).item()
            distance = float(mean_distance * self._discount(max(self._sizes[one], self._sizes[other])))
            if queued < distance < limit:
                heapq.heappush(queue, (distance, one, other))
            elif distance < limit:
                self._merge(one, other)
                merged = True
        return merged

    def _discount(self, sizes: Ints) -> Floats:
        return sizes ** (-1 / self._slope)

    def _merge(self, one: int, other: int) -> None:
        if self._sizes[one] < self._sizes[other]:
            one, other = other, one
        self._sizes[one] += self._sizes[other]
        self._means[one] += (self._means[other] - self._means[one]) * self._sizes[other] / self._sizes[one]
        self._places[one] |= self._places[other]
        self._places[other].clear()
        self._parents[other] = one

    def _root(self, index: int) -> int:
        while self._parents[index] != index:
            index = self._parents[index]
        return index
