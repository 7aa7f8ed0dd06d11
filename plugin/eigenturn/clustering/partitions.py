"""Rival ways to divide segments among speakers, and choosing the one with the least expected error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot

NEGLIGIBLE = 0.01  # of the likeliest partition's probability
SURE = 1e-9  # keeps the log odds of a probability finite


@dataclass(frozen=True)
class Partitions:
    """`labels` is (n_partitions, n_segments), and `probabilities` add up to 1."""

    labels: Ints
    probabilities: Floats

    @classmethod
    def certain(cls, labels: Ints) -> Self:
        return cls(labels[None], np.ones(1))

    @classmethod
    def weighed(cls, labels: Sequence[Ints], log_weights: Sequence[float]) -> Self:
        weights = np.exp(np.array(log_weights) - max(log_weights))
        kept = weights >= NEGLIGIBLE
        return cls(np.array(labels)[kept], weights[kept] / weights[kept].sum())

    @classmethod
    def mixture(cls, parts: Sequence[Self]) -> Self:
        probabilities = np.concatenate([part.probabilities for part in parts]) / len(parts)
        return cls(np.concatenate([part.labels for part in parts]), probabilities)

    def least_risk(self, seconds: Floats) -> tuple[Ints, float]:
        """The partition whose expected error is least, and that error, as a share of the speech.

        If partition b is true, the error of a is taken as the speech outside each cluster's best match in
        the other, in both directions (van Dongen's distance). A split or a merge then costs its lesser part.
        """
        members = np.concatenate([one_hot(labels) for labels in self.labels])
        shared = members * (seconds / seconds.sum()) @ members.T
        firsts = np.cumsum([0, *(self.labels[:-1].max(1) + 1)])
        matched = np.add.reduceat(np.maximum.reduceat(shared, firsts, axis=1), firsts)
        risks = (2 - matched - matched.T) @ self.probabilities
        return self.labels[risks.argmin()], max(float(risks.min()), 0)


def agglomerate(log_odds: Floats, weights: Floats) -> tuple[list[Ints], list[float]]:
    """AHC of weighted clusters, by the mean probability that two are one speaker's.

    Returns each cluster's group after every merge, and those merges' log odds, falling. Two clusters whose
    log odds are -inf never share a group, so the merges may end before all are one.
    """
    same, weights = expit(log_odds.astype(float)), weights.astype(float)
    same[np.isneginf(log_odds)] = -np.inf
    np.fill_diagonal(same, -np.inf)
    groups, levels, probabilities = np.arange(len(same)), [], []
    while same.max() > -np.inf:
        kept, gone = divmod(int(same.argmax()), len(same))
        probabilities.append(same[kept, gone])
        total = weights[kept] + weights[gone]
        same[kept] = same[:, kept] = (weights[kept] * same[kept] + weights[gone] * same[gone]) / total
        same[gone] = same[:, gone] = -np.inf
        weights[kept] = total
        groups[groups == gone] = kept
        levels.append(gapless(groups))
    return levels, logit(np.clip(probabilities, SURE, 1 - SURE)).tolist()
