"""Ning's clustering: a GMM for each segment, the unscented KL divergence, and spectral clustering."""

from dataclasses import astuple, dataclass

import numpy as np

from eigenturn.clustering.spectral import USUAL_MOST, cluster_rows, eigengap_count, spectrum
from eigenturn.numeric.arrays import TINY, Floats, Ints, gapless, one_hot, runs
from eigenturn.numeric.gmm import Gmm
from eigenturn.turns import SpeakerCount

MOST_AT_ONCE = 400  # segments; the rest join the cluster that is nearest on average


def unscented_kl(mixtures: Gmm, others: Gmm) -> Floats:
    """KL(f‖g), (n_mixtures, n_others), from the 2F points that lie √F deviations along each axis."""
    size = mixtures.means.shape[-1]
    steps = np.sqrt(size) * np.concatenate([np.eye(size), -np.eye(size)])
    rows = []
    for weights, means, variances in zip(*astuple(mixtures), strict=True):
        points = (means[:, None] + np.sqrt(variances)[:, None] * steps).reshape(-1, size).astype(means.dtype)
        own = Gmm(weights, means, variances).log_likelihoods(points)
        rows.append((own - others.log_likelihoods(points)) @ np.repeat(weights / len(steps), len(steps)))
    return np.array(rows)


@dataclass(frozen=True)
class UnscentedClustering:
    """The kernel between two segments is as wide as `width` times their distances to a `neighbour`-th.

    `smoothing` is the share of each variance that is taken from the whole recording.
    """

    components: int = 4
    neighbour: int = 7
    width: float = 1.0
    smoothing: float = 0.2

    def __call__(self, frames: Floats, segment_of_frame: Ints, count: SpeakerCount) -> Ints:
        """A speaker for each segment. The eigengap cannot answer "one"."""
        segments = [frames[a:b] for a, b in zip(*runs(segment_of_frame), strict=True)]
        if len(segments) < 2 or count.most == 1:
            return np.zeros(len(segments), int)
        fitted = [astuple(Gmm.scattered(part, self.components).refit(part, 5)) for part in segments]
        weights, means, variances = map(np.array, zip(*fitted, strict=True))
        variances += self.smoothing * (frames.var(0) - variances)
        picked = slice(None, None, 1 + len(segments) // MOST_AT_ONCE)
        everything, sample = (
            Gmm(weights, means, variances),
            Gmm(weights[picked], means[picked], variances[picked]),
        )
        one_way = unscented_kl(everything, sample)
        distances = np.maximum(
            one_way + (one_way if picked.step == 1 else unscented_kl(sample, everything)).T, 0
        )

        among = distances[picked]
        scales = self.width * np.sort(among, axis=1)[:, min(self.neighbour, len(among) - 1)] + TINY
        values, axes = spectrum(np.exp(-(among**2) / scales / scales[:, None]) * (1 - np.eye(len(among))))
        least = max(count.least, 2)
        labels = cluster_rows(axes[:, : eigengap_count(values, least, max(count.most or USUAL_MOST, least))])
        if picked.step == 1:
            return labels
        return gapless((distances @ one_hot(labels).T / np.bincount(labels)).argmin(1))
