"""The Bayesian information criterion between full-covariance Gaussians: change detection and clustering."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless, runs, slices
from eigenturn.turns import FrameClock, Seconds, SpeakerCount

RIDGE = 1e-3  # keeps the covariance of a short or constant segment invertible
MOST_AT_ONCE = 500  # segments; more are first clustered in sections


def moments(frames: Floats) -> Floats:
    """The sum of outer products of [1, frame]: count, sums and squares in one matrix, which adds up."""
    extended = np.concatenate([np.ones((*frames.shape[:-1], 1)), frames], axis=-1)
    return extended.mT @ extended


def delta_bic(first: Floats, second: Floats, penalty: float) -> Floats:
    """From two sets of `moments`. It is positive where two Gaussians describe them better than one."""
    size, joint = first.shape[-1] - 1, first + second
    parameters = size + size * (size + 1) / 2
    gain = _spread(joint) - _spread(first) - _spread(second)
    return (gain - penalty * parameters * np.log(joint[..., 0, 0])) / 2


def _spread(sums: Floats) -> Floats:
    """N log|Σ|. The moments over N have the covariance's determinant."""
    count, ridge = sums[..., 0, 0], RIDGE * np.diag(np.arange(sums.shape[-1]) > 0)
    factor = np.linalg.cholesky(sums / count[..., None, None] + ridge)
    return 2 * count * np.log(np.diagonal(factor, axis1=-2, axis2=-1)).sum(-1)


@dataclass(frozen=True)
class ChangeDetection:
    """Slides a window over the speech, and cuts where ΔBIC between its halves has a positive peak.

    With `at_pauses` it also cuts at every pause that leaves segments of `shortest` or more.
    """

    penalty: float = 1.0
    window: Seconds = 3.0
    step: Seconds = 0.1
    shortest: Seconds = 1.0
    at_pauses: bool = True

    def __call__(self, frames: Floats, pauses: Bools, clock: FrameClock) -> Ints:
        """The number of each frame's segment."""
        shortest = clock.frames(self.shortest)
        begins, free = np.zeros(len(frames), int), np.ones(len(frames), bool)
        free[:shortest] = free[len(frames) - shortest + 1 :] = False
        for cut in [*np.flatnonzero(pauses & self.at_pauses), *self._peaks(frames, clock)]:
            if free[cut]:
                begins[cut], free[max(cut - shortest + 1, 0) : cut + shortest] = 1, False
        return np.cumsum(begins)

    def _peaks(self, frames: Floats, clock: FrameClock) -> Ints:
        """The highest first."""
        step, half = clock.frames(self.step), round(self.window / self.step / 2)
        steps = frames[: len(frames) // step * step].reshape(-1, step, frames.shape[1])
        curve = np.zeros(max(len(steps) - 2 * half + 1, 0))
        for part in slices(len(curve), 1024):
            blocks = moments(steps[part.start : part.stop + 2 * half - 1])
            sums = np.cumulative_sum(blocks, axis=0, include_initial=True)
            halves = sums[half:] - sums[:-half]
            curve[part] = delta_bic(halves[:-half], halves[half:], self.penalty)
        peaks = (
            np.flatnonzero((curve > 0) & (curve == maximum_filter1d(curve, half))) if len(curve) else curve
        )
        return (peaks[np.argsort(-curve[peaks.astype(int)])].astype(int) + half) * step


@dataclass(frozen=True)
class BicClustering:
    """AHC: merges the pair with the lowest ΔBIC, until that is positive or the count says to stop."""

    penalty: float = 1.0

    def __call__(self, frames: Floats, segment_of_frame: Ints, count: SpeakerCount) -> Ints:
        """A speaker for each segment."""
        sums = np.array([moments(frames[a:b]) for a, b in zip(*runs(segment_of_frame), strict=True)])
        labels: Ints = np.arange(len(sums))
        while len(sums) > max(MOST_AT_ONCE, 4 * count.least):
            few = SpeakerCount(count.least, max(count.least, MOST_AT_ONCE // 10))
            sections = [
                (part, self._merge(sums[part], few))
                for part in slices(len(sums), max(MOST_AT_ONCE, 4 * count.least))
            ]
            merged = gapless(np.concatenate([part.start + own for part, own in sections]))
            sums, labels = (
                np.array([sums[merged == k].sum(0) for k in range(merged.max() + 1)]),
                merged[labels],
            )
        return self._merge(sums, count)[labels]

    def _merge(self, sums: Floats, count: SpeakerCount) -> Ints:
        sums, labels = sums.copy(), np.arange(len(sums))
        costs = np.full((len(sums),) * 2, np.inf)
        for row in range(1, len(sums)):
            costs[row, :row] = costs[:row, row] = delta_bic(sums[row], sums[:row], self.penalty)
        for clusters in range(len(sums), count.least, -1):
            kept, merged = np.unravel_index(costs.argmin(), costs.shape)
            if costs[kept, merged] > 0 and count.clamp(clusters) == clusters:
                break
            sums[kept] += sums[merged]
            labels[labels == merged] = kept
            costs[merged] = costs[:, merged] = np.inf
            others = np.flatnonzero(np.isfinite(costs[kept]))
            costs[kept, others] = costs[others, kept] = delta_bic(sums[kept], sums[others], self.penalty)
        return gapless(labels)
