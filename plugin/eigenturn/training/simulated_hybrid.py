"""The hybrid method with a simulated embedding, so that its results are calibrated on no real network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from eigenturn.diarizers.hybrid import HybridMethod
from eigenturn.diarizers.hybrid.clips import Clips
from eigenturn.diarizers.hybrid.evidence import KNOWN
from eigenturn.features import Spectrogram
from eigenturn.neural.scale import MOST_SEPARATION, Scale
from eigenturn.numeric.arrays import Floats, Ints, unit_length
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.training.examples import Example
from eigenturn.turns import Seconds, Turn

# The shares of a vector's variance. The rest is noise.
VOICE = (0.05, 0.28)  # from a weak network to a good one
SUPERVECTORS = 0.35  # so that what misleads them, as another room does, misleads it too
SAME_COSINE, DIFFERENT_COSINE = 0.55, 0.3  # of two clips' supervectors, for one voice and for like ones
COSINE_VARIANCE = 0.005
NOISE_DIMENSIONS = 96


@dataclass(frozen=True)
class SimulatedHybrid(HybridMethod):
    """Its embedding knows a little of who speaks in the `reference`."""

    reference: Sequence[Turn] = ()
    seed: int = 0

    def clips(self, embeddings: SegmentEmbeddings, spectrogram: Spectrogram, budget: Seconds) -> Clips:
        return _SimulatedClips(
            Example.of(embeddings, self.reference), budget, np.random.default_rng(self.seed)
        )


class _SimulatedClips(Clips):
    def __init__(self, example: Example, budget: Seconds, rng: Generator) -> None:
        super().__init__(example.embeddings, (), None, budget)
        self._example, self._rng = example, rng
        self._voice = rng.uniform(*VOICE)

    def _measure(self) -> Scale:
        same, different = self._voice + SUPERVECTORS * SAME_COSINE, SUPERVECTORS * DIFFERENT_COSINE
        separation = np.clip((same - different) ** 2 / COSINE_VARIANCE, KNOWN + 1, MOST_SEPARATION)
        return Scale(np.log(1 - same), np.log(1 - different), separation)

    def _embed(self, clips: Sequence[Ints]) -> Floats:
        parts = [
            np.array([self._example.spoken[clip].sum(0) for clip in clips]),
            np.array([self._example.embeddings.weighted[clip].sum(0) for clip in clips]),
            self._rng.standard_normal((len(clips), NOISE_DIMENSIONS)),
        ]
        shares = (self._voice, SUPERVECTORS, 1 - self._voice - SUPERVECTORS)
        return np.hstack([share**0.5 * unit_length(part) for share, part in zip(shares, parts, strict=True)])
