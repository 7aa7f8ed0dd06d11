"""The measures by which a cluster is judged to be a speaker of its own, or not."""

from typing import TypeAlias

import numpy as np

from eigenturn.numeric.arrays import Floats, Ints, one_hot, runs
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

Measures: TypeAlias = list[Floats | float]

LOW_BANDS = 20  # those that show the pitch


def merge_features(embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, Floats]:
    """Every cluster but the largest, and a row of measures for each. The first is a cosine.

    A trained model depends on the meaning and order of the measures: changing them changes its format.
    """
    pairs = _Pairs(embeddings, labels)
    measures = [*pairs.voices(), *pairs.spectra(), *pairs.sizes(), *pairs.turn_taking()]
    table = np.empty((len(pairs.small), len(measures)))
    for column, measure in enumerate(measures):
        table[:, column] = measure
    return pairs.small, table


class _Pairs:
    """Each `small` cluster, beside the `large` one that is most like it among those larger."""

    def __init__(self, embeddings: SegmentEmbeddings, labels: Ints) -> None:
        self.embeddings, self.labels = embeddings, labels
        self.members = one_hot(labels)
        self.seconds = self.members @ embeddings.seconds
        self.shares = self.members * embeddings.seconds / self.seconds[:, None]
        self.centres = self.shares @ embeddings.vectors
        self.products = self.centres @ self.centres.T
        self.squares = np.diag(self.products) + 1e-9
        self.cosines = self.products / np.sqrt(self.squares * self.squares[:, None])
        by_size = np.argsort(self.seconds, kind="stable")
        rank, self.small = np.argsort(by_size), by_size[:-1]
        self.large = np.where(rank[self.small, None] < rank, self.cosines[self.small], -2).argmax(1)

    def voices(self) -> Measures:
        """How far apart the embeddings lie, against how much they scatter."""
        small, large, seconds = self.small, self.large, self.seconds
        # The mean cosine between two different segments of a cluster; a small cluster borrows the others'.
        chance = (self.shares**2).sum(1)
        pair_sums, pair_weights = (self.squares - chance) * seconds**2, (1 - chance) * seconds**2
        pooled = min((pair_sums.sum() + 0.5) / (pair_weights.sum() + 1), 0.99)
        coherence = (pair_sums + 4 * pooled) / (pair_weights + 4)
        gap = np.maximum(self.squares[small] + self.squares[large] - 2 * self.products[small, large], 0)

        along = (self.centres[small] - self.centres[large]) @ self.embeddings.vectors.T
        along -= (along @ self.shares.T)[:, self.labels]
        scatter = ((self.members[small] + self.members[large]) * along**2) @ self.embeddings.seconds
        variance = (scatter + gap * (1 - pooled) / 15) / (seconds[small] + seconds[large] + 2)
        ranked = np.sort(self.cosines[small], axis=1)  # the last is the cluster itself
        return [
            self.cosines[small, large],
            self.products[small, large] / np.sqrt(np.maximum(coherence[small] * coherence[large], 0.01)),
            np.arcsinh(5 * (gap / (1 - pooled) - chance[small] - chance[large])),
            np.log(gap / np.sqrt(variance + 1e-9) + 1e-3),
            ranked[:, -2] - self.cosines[small, large],
            ranked[:, -3] if len(seconds) > 2 else 0,
            coherence[small],
            coherence[large],
            pooled,
        ]

    def spectra(self) -> Measures:
        """A speaker keeps one microphone and seat, which the embeddings are trained to ignore."""
        embeddings, total = self.embeddings, self.seconds.sum()
        means = self.shares @ embeddings.spectra
        residuals = (embeddings.spectra - means[self.labels]) * np.sqrt(embeddings.seconds / total)[:, None]
        covariance = residuals.T @ residuals
        variances = np.diag(covariance) + 1e-4
        shrunk = covariance + np.eye(len(covariance)) * variances.mean() * (0.05 + 10 / total)
        gaps = means[self.small] - means[self.large]
        levels = self.shares @ embeddings.levels
        return [
            np.log((gaps * np.linalg.solve(shrunk, gaps.T).T).mean(1) + 1e-3),
            np.log((gaps**2 / variances)[:, :LOW_BANDS].mean(1) + 1e-3),
            np.log((gaps**2 / variances)[:, LOW_BANDS:].mean(1) + 1e-3),
            np.abs(levels[self.small] - levels[self.large]),
            levels[self.small] - self.seconds @ levels / total,
        ]

    def sizes(self) -> Measures:
        count = len(self.seconds)
        return [
            np.log(self.seconds[self.small]),
            np.log(self.seconds[self.large]),
            np.log(self.seconds.sum()),
            (self.seconds / self.members.sum(1))[self.small],
            np.log(count),
            count == 2,
            count > 2 and not self.embeddings.wide,
            self.embeddings.wide,
        ]

    def turn_taking(self) -> Measures:
        """Parts of one speaker follow each other within a breath, or one takes over for good."""
        small, large, members = self.small, self.large, self.members
        pause = self.embeddings.after_pause[1:]
        joined, paused = (members[:, :-1] * kind @ members[:, 1:].T for kind in (~pause, pause))
        joined, paused = joined + joined.T, paused + paused.T
        np.fill_diagonal(joined, 0)

        turns = self.labels[runs(self.labels)[0]]
        sides = (turns == small[:, None]).astype(int) - (turns == large[:, None])
        latest = np.maximum.accumulate(np.where(sides != 0, np.arange(len(turns)), 0), axis=1)
        alternations = (np.take_along_axis(sides, latest, 1)[:, :-1] * sides[:, 1:] < 0).sum(1)
        taken = np.bincount(turns)[small]
        return [
            np.log(taken),
            np.log(alternations / taken),
            np.log((joined.sum(1) + members[:, 1:] @ pause)[small] + 1),
            np.log((joined[small, large] + 0.5) / (members.sum(1)[small] + 1)),
            (joined[small, large] + 0.25) / (joined[small].sum(1) + 1),
            (paused[small, large] + 0.25) / (paused[small].sum(1) + 1),
        ]
