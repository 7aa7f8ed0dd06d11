"""Whether channels have a voice in common, judged without a trained threshold on cosines."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Floats, Ints, runs
from eigenturn.supervectors.axes import principal_axes

FEWEST_VECTORS = 4  # by which to judge a voice
FEWEST_TURNS = 5
TWO_MEANS_STEPS = 3

# Of `novelty`. On calls, one voice had up to 0.09 beside itself, and the two most alike had 0.16.
SAME_VOICE = 0.12
TWO_VOICES = 0.45  # more than one voice has from one minute to another, or between halves chosen to differ


@dataclass(frozen=True, eq=False)
class Voice:
    channel: int
    mean: Floats
    size: int
    scatter: float  # the sum of its vectors' squared distances from their mean

    @classmethod
    def of(cls, channel: int, vectors: Floats) -> Self:
        mean = vectors.mean(0)
        return cls(channel, mean, len(vectors), float(((vectors - mean) ** 2).sum()))


def count_voices(vectors: Floats, speakers: Ints, channels: Ints) -> tuple[int, int]:
    """The voices on all channels, and how many of them repeat another channel's.

    The vectors are in order of time, each with a speaker and a channel. Channels that hardly take turns are
    as likely a change of wiring as a conversation, so their voices must differ clearly.
    """
    voices = []
    for speaker in np.unique(speakers):
        own = speakers == speaker
        if own.sum() >= FEWEST_VECTORS:
            voices += _voices(int(channels[own][0]), vectors[own])
    same_voice = SAME_VOICE if len(runs(channels)[0]) >= FEWEST_TURNS else TWO_VOICES
    left = list(voices)
    for voice in sorted(voices, key=lambda voice: voice.size):
        others = [other for other in left if other.channel != voice.channel]
        if others and novelty(voice, others) < same_voice:
            left.remove(voice)
    return len(voices), len(voices) - len(left)


def novelty(voice: Voice, others: list[Voice]) -> float:
    """|m - Σ wₖ mₖ|² / σ² - 1/n - Σ wₖ² / nₖ, for the best weights that add up to 1.

    m and n are a voice's mean and size, and σ² is a vector's mean squared distance from its voice's mean.
    The last two terms are what sampling alone adds, so the same voice, or a blend of the others, has about 0.
    """
    means = np.array([other.mean for other in others])
    sizes = np.array([other.size for other in others])
    steps = np.linalg.lstsq((means[1:] - means[0]).T, voice.mean - means[0])[0]
    weights = np.concatenate([[1 - steps.sum()], steps])
    everyone = [voice, *others]
    variance = sum(one.scatter for one in everyone) / sum(one.size - 1 for one in everyone)
    distance = ((voice.mean - weights @ means) ** 2).sum()
    return float(distance / (variance + 1e-9) - 1 / voice.size - (weights**2 / sizes).sum())


def _voices(channel: int, vectors: Floats) -> list[Voice]:
    """A channel is clustered cautiously, so one speaker may be two voices. 2-means looks for those."""
    centred = vectors - vectors.mean(0)
    side = centred @ principal_axes(centred, 1, iterations=2)[1][:, 0] > 0
    for _ in range(TWO_MEANS_STEPS):
        if min(side.sum(), (~side).sum()) < FEWEST_VECTORS:
            return [Voice.of(channel, vectors)]
        first, second = (Voice.of(channel, vectors[half]) for half in (side, ~side))
        side = (vectors - (first.mean + second.mean) / 2) @ (first.mean - second.mean) > 0
    return [first, second] if novelty(first, [second]) > TWO_VOICES else [Voice.of(channel, vectors)]
