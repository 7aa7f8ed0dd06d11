"""Training the convolutional encoder, with its UBM and projection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import torch
from torch import Tensor, nn

from eigenturn.supervectors.encoder import STEP, Encoder, EncoderBranch
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.contrastive import contrastive_loss, fit_wccn
from eigenturn.training.parameters import (
    ConvolutionParameters,
    GmmParameters,
    Standardise,
    random_weights,
    to_numpy,
)
from eigenturn.training.speaker_batches import Batch

WEIGHT = 0.5  # of the encoder in a cosine; the linear branches are about as good, and err otherwise


class EncoderTraining(nn.Module):
    """Called on a batch, gives the contrastive loss. Each of `channels` is a layer that halves the bands."""

    def __init__(
        self,
        narrow_bands: int,
        all_bands: int,
        channels: Sequence[int],
        hidden: int,
        context_layers: int,
        features: int,
        components: int,
        dimensions: int,
        relevance: float,
        sharpness: float,
        margin: float,
    ) -> None:
        super().__init__()
        self.narrow_bands, self.relevance = narrow_bands, relevance
        self.sharpness, self.margin = sharpness, margin
        self.spectral: Any = nn.ModuleList([ConvolutionParameters((2 * STEP, 4), 1, channels[0], (STEP, 2))])
        bands = narrow_bands // 2
        for inputs, outputs in pairwise(channels):
            self.spectral.append(ConvolutionParameters((3, 3), inputs, outputs, (1, 2)))
            bands = (bands + 1) // 2
        self.dense = ConvolutionParameters((1, 1), bands * channels[-1] + STEP * all_bands, hidden)
        self.context: Any = nn.ModuleList(
            ConvolutionParameters((3, 1), hidden, hidden) for _ in range(context_layers)
        )
        self.output = ConvolutionParameters((1, 1), hidden, features, affine=False)
        self.ubm = GmmParameters(components, features)
        self.projection_weights = random_weights(components * features, dimensions)
        self.standardise = Standardise(dimensions)

    @classmethod
    def starting_from(cls, model: SpeakerModel, sharpness: float, margin: float) -> Self | None:
        """None for a model that has no encoder."""
        if model.encoder is None:
            return None
        branch: Any = model.encoder.branch
        channels, hidden = [len(layer.bias) for layer in branch.spectral], len(branch.dense.bias)
        components, features = branch.ubm.means.shape
        sizes = (channels, hidden, len(branch.context), features, components, branch.projection.shape[1])
        training = cls(
            branch.narrow_bands, model.wide.frames.n_inputs, *sizes, branch.relevance, sharpness, margin
        )
        own = [*training.spectral, training.dense, *training.context, training.output]
        for parameters, layer in zip(
            own, [*branch.spectral, branch.dense, *branch.context, branch.output], strict=True
        ):
            parameters.load(layer)
        training.ubm.load(branch.ubm)
        training.projection_weights.data = torch.tensor(branch.projection)
        return training

    def branch(self) -> EncoderBranch:
        layers = (tuple(self.spectral), self.dense, tuple(self.context), self.output)
        return EncoderBranch(self.narrow_bands, *layers, self.ubm(), self.projection_weights, self.relevance)

    def embed(self, batch: Batch) -> Tensor:
        """(n_scenes, n_crops, n_dimensions)."""
        scenes, crops = batch.voices.shape
        projections = self.branch()(batch.frames.flatten(0, 1), batch.wide.repeat_interleave(crops).float())
        return nn.functional.normalize(self.standardise(projections.float()), dim=-1).view(scenes, crops, -1)

    def forward(self, batch: Batch) -> Tensor:
        return contrastive_loss(self.embed(batch), batch.voices, self.sharpness, self.margin)

    @torch.no_grad()
    def export(self, batches: Iterable[Batch]) -> Encoder:
        """`batches` show how one speaker's embeddings vary."""
        self.eval()
        device = self.projection_weights.device
        embeddings = [self.embed(Batch(*(part.to(device) for part in batch))) for batch in batches]
        branch = replace(
            self.branch(),
            spectral=tuple(layer.export() for layer in self.spectral),
            dense=self.dense.export(),
            context=tuple(layer.export() for layer in self.context),
            output=self.output.export(),
        )
        wccn = fit_wccn(self.standardise, torch.cat(embeddings).flatten(0, 1))
        return Encoder(to_numpy(branch), wccn, WEIGHT)
