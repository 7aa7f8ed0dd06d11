"""A small graph network that judges every two clusters in the light of all the others."""

from dataclasses import dataclass
from typing import NamedTuple

from eigenturn.numeric.arrays import Array, namespace, relu
from eigenturn.numeric.dense import Dense

MOST_DEVIATIONS = 5  # features are held to what training has seen
N_GROUP_FEATURES = 5
LEAST_OUTSIDERS = 0.02  # of the speech; a group that holds nearly all has no outsiders to speak of


class Graph(NamedTuple):
    """A clustering as the network takes it. Each part has a leading batch axis."""

    features: Array  # (batch, n_clusters, n_clusters, n_features)
    shares: Array  # (batch, n_clusters): of the speech
    products: Array  # (batch, n_clusters, n_clusters): between the clusters' centres


@dataclass(frozen=True)
class PairRound:
    """Updates each pair's state from those of the clusters that its two probably belong with.

    `judge` gives the odds so far. With p their probabilities and s the shares of the speech, cluster j
    counts for Aᵢⱼ = pᵢⱼ sⱼ / Σₖ pᵢₖ sₖ in the group of cluster i.
    """

    judge: Dense
    from_clusters: Dense
    from_pairs: Dense
    update: Dense

    def __call__(self, states: Array, graph: Graph) -> Array:
        xp = namespace(states)
        batch, count = graph.shares.shape
        itself = xp.eye(count, dtype=states.dtype)
        same = xp.maximum(0.5 + 0.5 * xp.tanh(symmetric_log_odds(self.judge, states) / 2), itself)
        sizes = same @ graph.shares[..., None]
        groups = same * graph.shares[:, None] / sizes
        outsiders = (1 - same) * graph.shares[:, None]
        outsiders = outsiders / (xp.sum(outsiders, axis=-1, keepdims=True) + LEAST_OUTSIDERS)

        # For each cluster: how it stands to its own group, to the outsiders, and to anybody at most.
        summaries = [
            (groups[:, :, None] @ states)[:, :, 0],
            (outsiders[:, :, None] @ states)[:, :, 0],
            xp.max(states - 1e3 * itself[..., None], axis=2),
        ]
        by_cluster = self.from_clusters(xp.concat(summaries, axis=-1)).reshape(batch, count, 2, -1)
        # For each pair: the mean state between its two groups.
        pooled = groups[:, None] @ (groups @ states.reshape(batch, count, -1)).reshape(states.shape)
        pairs = [states, states.swapaxes(1, 2), pooled, _group_features(groups, sizes, same, graph.products)]
        hidden = self.from_pairs(xp.concat(pairs, axis=-1))
        hidden = hidden + by_cluster[:, :, None, 0] + by_cluster[:, None, :, 1]
        return states + self.update(relu(hidden))


@dataclass(frozen=True)
class PairNetwork:
    """It takes the named `features`, standardised by `means` and `deviations`."""

    features: tuple[str, ...]
    means: Array
    deviations: Array
    hidden: Dense
    state: Dense
    rounds: tuple[PairRound, ...]
    judge: Dense

    def __call__(self, graph: Graph) -> Array:
        """The log odds that two clusters have one speaker, (batch, n_clusters, n_clusters)."""
        return symmetric_log_odds(self.judge, self.states(graph)[-1])

    def states(self, graph: Graph) -> list[Array]:
        """Before each round, and after the last."""
        inputs = ((graph.features - self.means) / self.deviations).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        states = [self.state(relu(self.hidden(inputs)))]
        for one_round in self.rounds:
            states.append(one_round(states[-1], graph))
        return states


def symmetric_log_odds(judge: Dense, states: Array) -> Array:
    one_way = judge(states)[..., 0]
    return one_way + one_way.mT


def _group_features(groups: Array, sizes: Array, same: Array, products: Array) -> Array:
    """The cosines that the centres would have once merged, and the groups' sizes, at about unit scale."""
    xp = namespace(groups)
    to_clusters = groups @ products
    to_groups = to_clusters @ groups.mT
    group_lengths = xp.sqrt(xp.linalg.diagonal(to_groups) + 1e-6)[..., None]
    lengths = xp.sqrt(xp.linalg.diagonal(products) + 1e-6)[:, None]
    cosines = [to_groups / group_lengths / group_lengths.mT, to_clusters / group_lengths / lengths]
    log_sizes = xp.broadcast_to(xp.log(sizes) / 2, same.shape)
    return xp.stack([*(4 * cosine - 2.5 for cosine in cosines), log_sizes, log_sizes.mT, same], axis=-1)
