"""Training the supervector extractor: features, UBMs and projection, by one contrastive loss."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import torch
from torch import Tensor, nn

from eigenturn.features import FrameMap
from eigenturn.supervectors.statistics import Statistics
from eigenturn.supervectors.trained import Branch, SpeakerModel
from eigenturn.training.contrastive import contrastive_loss, fit_wccn
from eigenturn.training.parameters import GmmParameters, Standardise, envelope_basis, random_weights, to_numpy
from eigenturn.training.speaker_batches import Batch


class BranchTraining(nn.Module):
    basis: Tensor

    def __init__(
        self, bands: int, ubms: int, components: int, features: int, dimensions: int, relevance: float
    ) -> None:
        super().__init__()
        self.relevance, outputs = relevance, ubms * features
        self.register_buffer("basis", envelope_basis(bands))
        self.frame_weights = random_weights(bands, outputs)
        self.standardise = Standardise(outputs)
        self.ubms = GmmParameters(ubms, components, features)
        self.projection_weights = random_weights(components * outputs, dimensions)

    @torch.no_grad()
    def load(self, branch: Branch) -> None:
        weights = torch.linalg.solve(self.basis, torch.tensor(branch.frames.weights))
        self.frame_weights.copy_(weights)
        self.standardise.mean.copy_(-torch.tensor(branch.frames.bias))
        self.ubms.load(branch.ubms)
        self.projection_weights.copy_(torch.tensor(branch.projection))

    def branch(self) -> Branch:
        frames = FrameMap(self.basis @ self.frame_weights, 0)
        return Branch(frames, self.ubms(), self.projection_weights, self.relevance)

    def forward(self, frames: Tensor) -> Tensor:
        branch = self.branch()
        mapped = branch.frames(frames)
        views = branch.views(self.standardise(mapped.flatten(0, 1)).view_as(mapped)).contiguous()
        return branch.project(Statistics.of(views, branch.ubms.posteriors(views))).float()

    def export(self) -> Branch:
        """With the standardisation folded into the linear map."""
        branch, mean, scale = self.branch(), self.standardise.mean, self.standardise.scale
        return to_numpy(replace(branch, frames=FrameMap(branch.frames.weights * scale, -mean * scale)))


class SpeakerTraining(nn.Module):
    """Called on a batch, gives the loss of finding each crop's partner among the crops of its scene."""

    def __init__(
        self,
        narrow_bands: int,
        all_bands: int,
        narrow_ubms: int,
        wide_ubms: int,
        components: int,
        features: int,
        dimensions: int,
        relevance: float,
        sharpness: float,
        margin: float,
    ) -> None:
        super().__init__()
        shape = (components, features, dimensions, relevance)
        self.narrow = BranchTraining(narrow_bands, narrow_ubms, *shape)
        self.wide = BranchTraining(all_bands, wide_ubms, *shape)
        self.standardise = nn.ModuleList(Standardise(dimensions) for _ in range(2))
        self.sharpness, self.margin = sharpness, margin

    @classmethod
    def starting_from(cls, model: SpeakerModel, sharpness: float, margin: float) -> Self:
        narrow, wide = model.narrow, model.wide
        bands = len(narrow.frames.weights), len(wide.frames.weights)
        ubms, (_, components, features) = (
            (len(narrow.ubms.means), len(wide.ubms.means)),
            narrow.ubms.means.shape,
        )
        dimensions = narrow.projection.shape[1]
        training = cls(*bands, *ubms, components, features, dimensions, narrow.relevance, sharpness, margin)
        training.narrow.load(narrow)
        training.wide.load(wide)
        return training

    def embed(self, frames: Tensor) -> Tensor:
        """(2, n_scenes, n_crops, n_dimensions): without the wide branch, and with it."""
        crops = frames.flatten(0, 1)
        narrow = self.narrow(crops)
        both = torch.stack([self.standardise[0](narrow), self.standardise[1](narrow + self.wide(crops))])
        return nn.functional.normalize(both, dim=-1).view(2, *frames.shape[:2], -1)

    def forward(self, batch: Batch) -> Tensor:
        narrow, wide = self.embed(batch.frames)
        embeddings = torch.where(batch.wide[:, None, None], wide, narrow)
        return contrastive_loss(embeddings, batch.voices, self.sharpness, self.margin)

    @torch.no_grad()
    def export(self, batches: Iterable[Batch]) -> SpeakerModel:
        """`batches` show how one speaker's embeddings vary."""
        self.eval()
        device = self.narrow.basis.device
        embeddings = torch.cat(
            [self.embed(batch.frames.to(device)).flatten(1, 2) for batch in batches], dim=1
        )
        norms: Any = self.standardise
        narrow, wide = [fit_wccn(norm, vectors) for norm, vectors in zip(norms, embeddings, strict=True)]
        return SpeakerModel(self.narrow.export(), self.wide.export(), narrow, wide)
