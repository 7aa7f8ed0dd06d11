"""Running a neural embedding on speech."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from eigenturn.audio.samples import mono
from eigenturn.features import WIDE_RATE, Samples
from eigenturn.numeric.arrays import TINY, Floats, slices
from eigenturn.turns import Region

LEVEL = 0.05  # RMS
SHORTEST = WIDE_RATE // 2  # samples
BATCH = 4  # larger ones leave the CPU's cache, and are slower

Forward: TypeAlias = Callable[[Floats], Floats]
"""From (n_stretches, n_samples) at 16 kHz to (n_stretches, n_dimensions)."""


@dataclass(frozen=True, eq=False)
class Network:
    forward: Forward

    def __call__(self, samples: Floats) -> Floats:
        """The vector of the samples as they are."""
        return self.forward(samples[None])[0]

    def embed(self, stretches: Floats) -> Floats:
        """A vector for each row of samples, or zeros where it is not finite."""
        # Models floor their log spectra, so the level matters.
        levelled = LEVEL / (stretches.std(1, keepdims=True) + TINY) * stretches
        vectors = np.concatenate([self.forward(levelled[part]) for part in slices(len(levelled), BATCH)])
        return np.where(np.isfinite(vectors).all(1, keepdims=True), vectors, 0)


def read_speech(channels: Sequence[Samples], regions: Sequence[Region]) -> Floats:
    """The regions end to end, repeated if they are so short that models fail on them."""
    parts = [mono(np.array([channel.read(*region, WIDE_RATE) for channel in channels])) for region in regions]
    speech = np.concatenate(parts)
    return np.resize(speech, max(len(speech), SHORTEST))


def failures(vectors: Sequence[Floats] | Floats) -> str | None:
    """How often `Network.embed` gave zeros, as it does for a vector that is not finite."""
    failed = sum(1 for vector in vectors if not vector.any())
    if not failed:
        return None
    return (
        f"the embedding gave NaN, infinity or only zeros for {failed} of {len(vectors)} stretches of speech"
    )
