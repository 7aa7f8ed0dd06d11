"""Training the network that judges which clusters are one speaker."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from eigenturn.clustering.merge_model import PairModel
from eigenturn.clustering.pair_network import (
    N_GROUP_FEATURES,
    Graph,
    PairNetwork,
    PairRound,
    symmetric_log_odds,
)
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.errors import EigenturnError
from eigenturn.numeric.dense import Dense
from eigenturn.training.examples import PITCH_BANDS, Example
from eigenturn.training.pair_graphs import Lesson, lessons, varied
from eigenturn.training.parameters import DenseParameters, to_numpy

WARM_UP = 0.03  # of all steps
BATCHES_PER_STEP = 2  # each of one size of graph
CLUSTERS_PER_BATCH = 220
GRAPHS_PER_BATCH = (12, 48)
EARLY_ROUND_WEIGHT = 0.2
PAIR_NOISE = 0.3  # for a feature of pairs, as a share of the noise of the others
TOO_FEW = "the voices are too few or too short to make conversations of"


class PairTraining(nn.Module):
    def __init__(self, names: tuple[str, ...], sample: Tensor, width: int, rounds: int) -> None:
        super().__init__()
        self.names, self.means, self.deviations = names, sample.mean(0), sample.std(0) + 0.01
        self.hidden, self.state = DenseParameters(len(names), 2 * width), DenseParameters(2 * width, width)
        sizes = [
            (width, 1),
            (3 * width, 4 * width),
            (3 * width + N_GROUP_FEATURES, 2 * width),
            (2 * width, width),
        ]
        self.rounds: Any = nn.ModuleList(
            nn.ModuleList(DenseParameters(*size) for size in sizes) for _ in range(rounds)
        )
        self.judge = DenseParameters(width, 1)

    def network(self) -> PairNetwork:
        rounds = tuple(PairRound(*(layer() for layer in layers)) for layers in self.rounds)
        return PairNetwork(
            self.names, self.means, self.deviations, self.hidden(), self.state(), rounds, self.judge()
        )

    def forward(self, graph: Graph, same: Tensor, costs: Tensor) -> Tensor:
        """The cross-entropy by cost. Each round's odds are trained too, since the next one builds on them."""
        network = self.network()
        judges = [*(one_round.judge for one_round in network.rounds), network.judge]
        *early, last = (
            nn.functional.binary_cross_entropy_with_logits(
                symmetric_log_odds(judge, states), same, costs, reduction="sum"
            )
            for judge, states in zip(judges, network.states(graph), strict=True)
        )
        return (last + EARLY_ROUND_WEIGHT * sum(early)) / len(same)


def fit_pair_model(
    examples: Sequence[Example],
    clustering: Callable[[PairModel], PruningClustering],
    variations: int,
    networks: int,
    width: int,
    rounds: int,
    epochs: float,
    learning_rate: float,
    weight_decay: float,
    feature_noise: float,
    seed: int = 0,
) -> PairModel:
    """`feature_noise`, in deviations, keeps a network from knowing a conversation by its features."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    model = PairModel((), examples[0].segment if examples else 0, PITCH_BANDS)
    names, by_size = _stacked(_lessons(examples, clustering(model), variations, rng))
    sample = torch.cat([features[:300].flatten(0, 2)[:4000].float() for features, *_ in by_size])
    trained = []
    for _ in range(networks):
        training = PairTraining(names, sample, width, rounds)
        noise = feature_noise * training.deviations * _noise_shares(by_size[-1][0])
        _train(training, by_size, noise, epochs, learning_rate, weight_decay, rng)
        trained.append(to_numpy(training.network()))
    return replace(model, networks=tuple(trained))


def recalibrated(
    examples: Sequence[Example], clustering: PruningClustering, model: PairModel, penalty: float
) -> PairModel:
    """With only the slope and offset of its log odds fitted, for which a few conversations are enough."""
    found = list(_lessons(examples, clustering, 0, np.random.default_rng(0)))
    if not found:
        raise EigenturnError(TOO_FEW)
    same = np.concatenate([lesson.same.ravel() for lesson in found])
    costs = np.concatenate([lesson.costs.ravel() for lesson in found])

    def fitted(network: PairNetwork) -> PairNetwork:
        columns = [found[0].names.index(name) for name in network.features]
        graphs = (lesson.graph._replace(features=lesson.graph.features[..., columns]) for lesson in found)
        log_odds = np.concatenate([network(graph).reshape(-1, 1) for graph in graphs])
        line = LogisticRegression(C=1 / penalty).fit(log_odds, same, costs * len(found) / costs.sum())
        slope, offset = float(line.coef_[0, 0]), float(line.intercept_[0])
        bias = network.judge.bias * slope + offset / 2  # it counts once for each order of a pair
        return replace(network, judge=Dense(network.judge.weights * slope, bias))

    return replace(model, networks=tuple(map(fitted, model.networks)))


def _train(
    training: PairTraining,
    by_size: list[list[Tensor]],
    noise: Tensor,
    epochs: float,
    learning_rate: float,
    weight_decay: float,
    rng: Generator,
) -> None:
    matrices = [x for x in training.parameters() if x.ndim == 2 and x.shape[1] > 1]
    others = [x for x in training.parameters() if x.ndim < 2 or x.shape[1] == 1]
    optimizers = [
        torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0, fused=True),
    ]
    totals = np.array([len(parts[0]) for parts in by_size])
    counts = [int(np.clip(CLUSTERS_PER_BATCH // parts[0].shape[1], *GRAPHS_PER_BATCH)) for parts in by_size]
    steps = math.ceil(epochs * totals.sum() / np.average(counts, weights=totals) / BATCHES_PER_STEP)
    for step in range(steps):
        for size in rng.choice(len(by_size), BATCHES_PER_STEP, p=totals / totals.sum()):
            picked = rng.integers(totals[size], size=counts[size])
            features, shares, products, same, costs = (part[picked] for part in by_size[size])
            features = features + noise * torch.randn(len(picked), 1, 1, len(noise))
            training(Graph(features, shares, products), same, costs).backward()
        done = (step + 0.5) / steps
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate * min(done / WARM_UP, 1 - done)
            optimizer.step()
            optimizer.zero_grad()


def _lessons(
    examples: Sequence[Example], clustering: PruningClustering, variations: int, rng: Generator
) -> Iterator[Lesson]:
    for example in examples:
        for variation in range(1 + variations):
            own = example.unrefined() if rng.random() < 0.4 else example
            yield from lessons(varied(own, rng) if variation else own, clustering, rng)


def _stacked(found: Iterator[Lesson]) -> tuple[tuple[str, ...], list[list[Tensor]]]:
    """The features' names, and for each size of graph, rising, the parts of all its lessons."""
    by_size = defaultdict(list)
    for lesson in found:
        names, features = lesson.names, lesson.graph.features.astype(np.float16)
        by_size[len(lesson.same)].append([features, *lesson.graph[1:], lesson.same[None], lesson.costs[None]])
    if not by_size:
        raise EigenturnError(TOO_FEW)
    columns = (zip(*by_size.pop(size), strict=True) for size in sorted(by_size))
    return names, [[torch.from_numpy(np.concatenate(part)) for part in parts] for parts in columns]


def _noise_shares(features: Tensor) -> Tensor:
    """Features of pairs differ along both axes of a graph. They carry the evidence, so get less noise."""
    of_pairs = (features.diff(dim=1) != 0).flatten(0, 2).any(0) & (features.diff(dim=2) != 0).flatten(
        0, 2
    ).any(0)
    return torch.where(of_pairs, PAIR_NOISE, 1)
