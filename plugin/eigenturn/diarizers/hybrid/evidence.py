"""From the neural scores of clips to log-likelihood ratios: that two sets of clips have one voice, or two."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, ndtr

from eigenturn.numeric.arrays import Floats

# Scores are on the embedding's `Scale`: 0 for two voices and 1 for one. Nothing here is in a model's cosines.
SCORE_RANGE = (-1.0, 1.3)  # beyond it are only replays and faults
REFERENCE_PAIRS = 3  # the pairs of clusters that the scale counts for, beside the recording's own
EM_STEPS = 2
FEW_CLUSTERS = 20
NEARER_STRANGER = 0.1  # for each e-fold more clusters than those; among many strangers, some are close
EVEN = 0.4  # of the way from two voices to one; clusters of one voice differ more than clips of a cluster
LONE_CLIP = 0.1  # by how much less a single clip need come, since it is more often untypical
SUPERVECTORS = 6.0  # the separation of our own embeddings, on simulated conversations
KNOWN = 4.0  # the part of that which another embedding only repeats
REPEATED = 0.3  # the share of a score's variance that further clips of the same clusters repeat
UNLIKE_ONESELF = -2.0  # the log probability that a clip of one's own scores as a stranger's, as laughter does


@dataclass(frozen=True)
class Evidence:
    """`scores` is (n_clips, n_clips). `same` and `different` are their means in this recording."""

    scores: Floats
    separation: float
    same: float = 1.0
    different: float = 0.0

    @classmethod
    def of(cls, scores: Floats, separation: float, members: Floats, log_odds: Floats) -> Self:
        """Noise, a room or a telephone moves both means, so EM finds them from clusters of the clips.

        `members` is (n_clusters, n_clips), and `log_odds` are the prior ones that two have one speaker.
        """
        scores = scores.clip(*SCORE_RANGE)
        np.fill_diagonal(scores, 0)
        evidence = cls(scores, max(separation - KNOWN, 0))
        counts = members.sum(1)
        pairs = np.outer(counts, counts) - np.diag(counts)
        measured = np.triu(pairs > 0)
        means = (members @ scores @ members.T)[measured] / pairs[measured]
        for _ in range(EM_STEPS):
            probabilities = expit(log_odds + evidence.log_ratios(members, members))
            np.fill_diagonal(probabilities, 1)
            same = probabilities[measured]
            evidence = replace(
                evidence,
                same=(same @ means + REFERENCE_PAIRS) / (same.sum() + REFERENCE_PAIRS),
                different=(1 - same) @ means / ((1 - same).sum() + REFERENCE_PAIRS),
            )
        crowding = np.log(max(len(members) / FEW_CLUSTERS, 1))
        return replace(evidence, different=evidence.different + NEARER_STRANGER * crowding)

    def log_ratios(self, firsts: Floats, seconds: Floats) -> Floats:
        """Between the rows of two (n_sets, n_clips); 0 where either has no clip.

        Their mean score is Gaussian about `same` or `different`, unless a speaker is unlike themselves.
        """
        pairs, clips = _sizes(firsts, seconds)
        means = firsts @ self.scores @ seconds.T / np.maximum(pairs, 1)
        even = self.different + (EVEN - LONE_CLIP / clips) * self._gap
        gaussian = self._precision(clips) * self._gap * (means - even)
        unlike = UNLIKE_ONESELF * np.sqrt(clips)
        return np.where(pairs > 0, np.logaddexp(unlike, gaussian + np.log1p(-np.exp(unlike))), 0)

    def log_odds(self, prior: Floats, firsts: Floats, seconds: Floats) -> Floats:
        """The supervectors' `prior` with the `log_ratios`.

        A change of place or mood misleads supervectors into telling a speaker from themselves. So where they
        say two, they keep only their share of the two kinds' separation.
        """
        pairs, clips = _sizes(firsts, seconds)
        share = SUPERVECTORS / (SUPERVECTORS + self._gap**2 * self._precision(clips))
        return np.where((prior < 0) & (pairs > 0), share * prior, prior) + self.log_ratios(firsts, seconds)

    @property
    def settles(self) -> float:
        """The share of an even chance's error that one clip of each side is expected to remove."""
        return 1 - 2 * ndtr(-self._gap * np.sqrt(self.separation) / 2)

    @property
    def _gap(self) -> float:
        return max(self.same - self.different, 0)

    def _precision(self, clips: Floats) -> Floats:
        return self.separation / (REPEATED + (1 - REPEATED) / clips)


def _sizes(firsts: Floats, seconds: Floats) -> tuple[Floats, Floats]:
    """The pairs of clips between two sets, and the harmonic mean of the sets' sizes, or 1 if one is empty."""
    first, second = firsts.sum(1)[:, None], seconds.sum(1)
    pairs = first * second
    return pairs, np.maximum(2 * pairs / np.maximum(first + second, 1), 1)
