"""The trained extractor as a pyannote `Model`. Checkpoints record this module's path, so it must not move."""

import os

import torch
from pyannote.audio import Model
from pyannote.audio.core.task import Problem, Resolution, Specifications
from torch import Tensor

from eigenturn.features import WIDE_RATE
from eigenturn.model import load_model
from eigenturn.torch_embedder import WaveformEncoder


class SupervectorEmbedding(Model):
    """`model` is a trained model's file or folder. A checkpoint holds all that it needs of that."""

    def __init__(self, model: str | os.PathLike[str] | None = None) -> None:
        super().__init__(sample_rate=WIDE_RATE, num_channels=1)
        self.encoder = WaveformEncoder(load_model(model)).requires_grad_(False)
        self.specifications = Specifications(Problem.REPRESENTATION, Resolution.CHUNK, duration=2.0)

    @property
    def dimension(self) -> int:
        return self.encoder.dimension

    def forward(self, waveforms: Tensor, weights: Tensor | None = None) -> Tensor:
        """(batch, 1, n_samples) and (batch, n_frames) to (batch, dimension); NaN for an empty mask."""
        if weights is None:
            return self.encoder(waveforms.mean(1))
        vectors, active = waveforms.new_full((len(waveforms), self.dimension), torch.nan), weights.sum(1) > 0
        if active.any():
            embedded = self.encoder(waveforms[active].mean(1), weights=weights[active])
            vectors[active] = embedded.where(embedded.any(1, keepdim=True), torch.nan)
        return vectors
