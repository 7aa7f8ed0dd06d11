"""Training the overlap detector's network on simulated mixtures."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from eigenturn.data.acoustics import Sounds
from eigenturn.data.voices import Voice
from eigenturn.features import Filterbank
from eigenturn.numeric.convolution import Convolution
from eigenturn.speech.overlap import STEP, OverlapNetwork
from eigenturn.training.overlap_mixtures import overlap_clips
from eigenturn.training.parameters import DenseParameters, to_numpy


class OverlapBatches:
    """Random simulated clips, (n_clips, n_frames, n_bands + 1). The last column says how many speak."""

    def __init__(
        self, voices: Sequence[Voice], sounds: Sounds, filterbank: Filterbank, clips: int, batch_size: int
    ) -> None:
        # A resumed run that has nothing left to do never simulates them.
        self._simulate = cache(lambda: overlap_clips(voices, sounds, filterbank, clips))
        self.batch_size = batch_size

    def __call__(self, rng: np.random.Generator) -> Tensor:
        clips = self._simulate()
        return clips[rng.integers(len(clips), size=self.batch_size)].float()


class OverlapTraining(nn.Module):
    """Called on a batch, gives the cross-entropy of the log odds of overlap.

    Each of `convolutions` is a kernel's frames and bands, its strides in both, and its channels.
    The first one's frames are pairs.
    """

    def __init__(
        self, n_bands: int, convolutions: Sequence[Sequence[int]], hidden: int, context: int
    ) -> None:
        super().__init__()
        self.n_bands, self.convolutions = n_bands, convolutions
        self.spectral = nn.ModuleList()
        n_inputs, maps = 2, torch.zeros(1, STEP // 2, n_bands, 2)
        for frames, bands, _, _, channels in convolutions:
            self.spectral.append(DenseParameters(frames * bands * n_inputs, channels))
            n_inputs = channels
        for convolution in self._spectral():
            maps = convolution(maps)
        self.dense = DenseParameters(maps.numel(), hidden)
        self.context = nn.ModuleList(DenseParameters(3 * hidden, hidden) for _ in range(context))
        self.output = DenseParameters(hidden, 1)

    def _spectral(self) -> tuple[Convolution, ...]:
        return tuple(
            Convolution(layer().weights.view(frames, bands, -1, channels), layer().bias, (down, across))
            for layer, (frames, bands, down, across, channels) in zip(
                self.spectral, self.convolutions, strict=True
            )
        )

    def model(self) -> OverlapNetwork:
        context = tuple(layer() for layer in self.context)
        return OverlapNetwork(self.n_bands, self._spectral(), self.dense(), context, self.output())

    def forward(self, batch: Tensor) -> Tensor:
        overlapped = (batch[..., -1] > 1).float().reshape(len(batch), -1, STEP).mean(-1)
        log_odds = self.model().log_odds(batch[..., :-1])
        return nn.functional.binary_cross_entropy_with_logits(log_odds.float(), overlapped)

    def export(self) -> OverlapNetwork:
        return to_numpy(self.model())
