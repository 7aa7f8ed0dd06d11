"""Clusterings of simulated conversations, with the right answer for every two clusters."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from eigenturn.clustering.linking import SECTION, neighbourhoods, representatives, sure_groups
from eigenturn.clustering.pair_features import PairFeatures
from eigenturn.clustering.pair_network import Graph
from eigenturn.clustering.partitions import agglomerate
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.data.noises import log_uniform
from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, unit_length
from eigenturn.training.examples import Example

SHORTEST_EXCERPT = 15  # segments
VOICE_SHIFT = 0.2  # the deviation of the share by which a speaker moves toward another, or away
DIMENSION_SPREAD = 0.2  # of the log gain of each dimension
LEVEL_SHIFT = 0.4  # in log power
COST_POWER = 0.7  # below 1, so that a person who says little still counts
NOISE_WEIGHT = 0.3  # of a cluster's seconds that are not its main speaker's


class Lesson(NamedTuple):
    """`same` and `costs` are (n_clusters, n_clusters). A mistake costs about the lesser cluster's seconds."""

    names: tuple[str, ...]
    graph: Graph
    same: Floats
    costs: Floats


def varied(example: Example, rng: Generator) -> Example:
    """Another conversation at little cost: an excerpt, with fewer people, and voices more or less alike."""
    count = example.spoken.shape[1]
    kept = np.arange(len(example.embeddings))
    if count > 2 and rng.random() < 0.35:
        gone = rng.random(count) < rng.uniform(0.1, 0.6)
        kept = np.flatnonzero(example.spoken[:, gone].sum(1) < 0.3 * example.embeddings.seconds)
    if len(kept) > 2 * SHORTEST_EXCERPT and rng.random() < 0.4:
        length = int(log_uniform(rng, SHORTEST_EXCERPT, len(kept)))
        kept = kept[rng.integers(len(kept) - length + 1) :][:length]
    example = example[kept] if len(kept) else example

    embeddings, spoken = example.embeddings, example.spoken
    presence = spoken / np.maximum(spoken.sum(1), embeddings.seconds)[:, None]
    averaging = spoken.T / (spoken.sum(0)[:, None] + 1)

    def shifted(rows: Floats) -> Floats:
        centres = averaging @ rows
        moves = rng.normal(0, VOICE_SHIFT, (count, 1)) * (rng.permutation(centres) - centres)
        return (rows + presence @ moves).astype(np.float32)

    gains = np.exp(rng.normal(0, DIMENSION_SPREAD, embeddings.vectors.shape[1]), dtype=np.float32)
    embeddings = replace(
        embeddings,
        vectors=unit_length(shifted(embeddings.vectors) * gains),
        spectra=shifted(embeddings.spectra),
        levels=embeddings.levels + presence @ rng.normal(0, LEVEL_SHIFT, count),
    )
    return replace(example, embeddings=embeddings)


def lessons(example: Example, clustering: PruningClustering, rng: Generator) -> Iterator[Lesson]:
    """The clusterings that merging meets: the seeds, later rounds, and the linking of sections."""
    embeddings = example.embeddings
    if len(embeddings) <= SECTION:
        yield from _rounds(example, _seeds(example, clustering, rng), clustering, rng)
        return
    sections = []
    for part in embeddings.sections(SECTION):
        section = example[part]
        labels = _seeds(section, clustering, rng)
        yield from _rounds(section, labels, clustering, rng)
        sections.append(clustering.reassign(section.embeddings, _fallibly_merged(section, labels, rng), 1))
    groups = sure_groups(embeddings, sections, 1)
    speakers = (one_hot(groups) @ example.spoken).argmax(1)
    for parts in (len(speakers), 2, 1):  # into which linking has gathered each person's groups so far
        gathered = gapless((parts * speakers + rng.integers(parts, size=len(speakers)))[groups])
        if not gathered.any():
            continue
        for members in neighbourhoods(embeddings, gathered, clustering.model.most_clusters):
            nearby, labels = example[members], gapless(gathered[members])
            picked = representatives(nearby.embeddings, labels)
            yield from _rounds(nearby[picked], labels[picked], clustering, rng)


def _seeds(example: Example, clustering: PruningClustering, rng: Generator) -> Ints:
    seeding = replace(clustering, most_seeds=int(rng.integers(12, 25)))
    return seeding.seed(example.embeddings, 1, restart=int(rng.integers(4)))


def _rounds(
    example: Example, labels: Ints, clustering: PruningClustering, rng: Generator
) -> Iterator[Lesson]:
    if not labels.any():
        return
    features = PairFeatures(example.embeddings, clustering.model.pitch_bands)
    for _ in range(rng.integers(2, 4)):
        yield Lesson(*features.graph(labels), *_answers(example, labels))
        merged = _fallibly_merged(example, labels, rng)
        if merged.max() == labels.max():
            return
        labels = clustering.reassign(example.embeddings, merged, 1)
        if len(labels) > 150 and rng.random() < 0.2:  # as two sections would leave them
            labels = gapless(2 * labels + (np.arange(len(labels)) > rng.uniform(0.3, 0.7) * len(labels)))
        if not labels.any():
            return


def _fallibly_merged(example: Example, labels: Ints, rng: Generator) -> Ints:
    """By a judge who knows the answers in part, is swayed by the cosines, and may stop early or late."""
    if not labels.any():
        return labels
    same, centres = _answers(example, labels)[0], example.embeddings.centres(labels)
    noise = rng.normal(0, 0.5, same.shape)
    guess = rng.uniform(1.2, 4) * (same - 0.5) + 8 * (centres @ centres.T - 0.65) + noise + noise.T
    levels, log_odds = agglomerate(guess, one_hot(labels) @ example.embeddings.seconds)
    merges = min(int((np.array(log_odds) > 0).sum() - rng.choice([-1, 0, 0, 0, 1, 1, 2, 3])), len(levels))
    return levels[merges - 1][labels] if merges > 0 else labels


def _answers(example: Example, labels: Ints) -> tuple[Floats, Floats]:
    members = one_hot(labels)
    spoken, seconds = members @ example.spoken, members @ example.embeddings.seconds
    held = np.minimum(spoken.max(1), seconds)
    # Noise is nobody's, and should get no label of its own.
    speakers = np.where(held < 0.25 * seconds, spoken.sum(0).argmax(), spoken.argmax(1))
    stakes = (held + NOISE_WEIGHT * (seconds - held)) ** COST_POWER
    costs = np.minimum(stakes, stakes[:, None]) / stakes.sum() / (len(stakes) - 1)
    np.fill_diagonal(costs, 0)
    # A longer recording has more at stake, but must not drown out the short ones.
    costs *= (seconds.sum() / 60) ** (1 - COST_POWER)
    return (speakers == speakers[:, None]).astype(np.float32), costs.astype(np.float32)
