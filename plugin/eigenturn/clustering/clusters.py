"""The statistics of a labelling's clusters that both kinds of merge model build on.

Segment i has the unit vector xᵢ, and the share wᵢ of its cluster's seconds. A cluster's centre is c = Σ wᵢxᵢ.
Trained models depend on every constant here.
"""

import numpy as np

from eigenturn.numeric.arrays import Array, Bools, Floats, Ints, one_hot
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

USUAL_COHERENCE = 0.5
MAX_COHERENCE = 0.99  # keeps 1 - coherence from vanishing, for replayed audio
POOLED_PAIRS = 4  # the pairs of seconds that the recording's coherence counts for in a cluster's
SCATTER_DIMENSIONS = 30  # about as many as one speaker's embeddings really vary in
SCATTER_SECONDS = 2  # what the variance expected from those counts for
EXCESS_SCALE = 5  # arcsinh is linear up to about 1, and logarithmic beyond
SHRINKAGE = 0.05  # of the spectral covariance, in mean variances
SHRINKAGE_SECONDS = 10  # a recording of this length is shrunk by one mean variance more


class Clusters:
    def __init__(self, embeddings: SegmentEmbeddings, labels: Ints) -> None:
        self.embeddings = embeddings
        self.labels = labels
        self.members = one_hot(labels)  # (n_clusters, n_segments)
        self.seconds = self.members @ embeddings.seconds
        self.shares = self.members * embeddings.seconds / self.seconds[:, None]
        self.self_share = (self.shares**2).sum(1)  # Σ wᵢ², or 1 / n for n equal segments
        self.centres = self.shares @ embeddings.vectors
        self.products = self.centres @ self.centres.T
        self.squares = np.diag(self.products) + 1e-9
        self.cosines = self.products / np.sqrt(self.squares * self.squares[:, None])

    def coherence(self) -> tuple[Floats, float]:
        """The mean cosine between two different segments of a cluster: for each, and over all of them.

        |c|² = Σ wᵢ² + Σᵢ≠ⱼ wᵢwⱼ xᵢ·xⱼ, so it is (|c|² - Σ wᵢ²) / (1 - Σ wᵢ²).
        """
        sums = (self.squares - self.self_share) * self.seconds**2
        pairs = (1 - self.self_share) * self.seconds**2
        pooled = min(smoothed(sums.sum(), pairs.sum(), USUAL_COHERENCE), MAX_COHERENCE)
        return smoothed(sums, pairs, pooled, POOLED_PAIRS), pooled

    def variances(self, values: Floats) -> Floats:
        """Within each cluster, of each column of (n_segments, n_columns)."""
        return self.shares @ (values - (self.shares @ values)[self.labels]) ** 2

    def spectra(self) -> tuple[Floats, Floats, Floats]:
        """Each cluster's mean log spectrum; and within clusters, the bands' variances and covariance."""
        embeddings, total = self.embeddings, self.seconds.sum()
        means = self.shares @ embeddings.spectra
        residuals = (embeddings.spectra - means[self.labels]) * np.sqrt(embeddings.seconds / total)[:, None]
        covariance = residuals.T @ residuals
        variances = np.diag(covariance) + 1e-4
        shrinkage = SHRINKAGE + SHRINKAGE_SECONDS / total
        return means, variances, covariance + np.eye(len(covariance)) * variances.mean() * shrinkage

    def meetings(self, counted: Bools) -> Floats:
        """How often two clusters meet, in either order, at the `counted` boundaries between segments."""
        ordered = self.members[:, :-1] * counted @ self.members[:, 1:].T
        return ordered + ordered.T


def smoothed(total: Array, count: Array, prior: Array, prior_count: float = 1) -> Array:
    """The mean `total / count`, as if `prior_count` more observations had the value `prior`."""
    return (total + prior_count * prior) / (count + prior_count)
