"""What both kinds of extractor learn from pairs of crops: the loss, and the WCCN."""

import torch
from torch import Tensor, nn

from eigenturn.supervectors.wccn import Wccn
from eigenturn.training.parameters import Standardise, to_numpy

WCCN_SHRINKAGE = 0.2  # of the mean variance, added to each


def contrastive_loss(embeddings: Tensor, voices: Tensor, sharpness: float, margin: float) -> Tensor:
    """Of finding each crop's partner among the other voices of its scene, by an additive-margin softmax.

    `embeddings` is (n_scenes, n_crops, n_dimensions), of unit length. Crops 2i and 2i + 1 are a pair.
    """
    crops = torch.arange(embeddings.shape[1], device=embeddings.device)
    with torch.autocast(embeddings.device.type, enabled=False):
        scores = sharpness * embeddings @ embeddings.mT
    rivals = scores.masked_fill(voices[:, None] == voices[..., None], -1e4).logsumexp(-1)
    partners = scores[:, crops, crops ^ 1] - sharpness * margin
    return nn.functional.softplus(rivals - partners).mean()


def fit_wccn(standardise: Standardise, embeddings: Tensor) -> Wccn:
    """From the differences within pairs of (n_crops, n_dimensions), with `standardise` folded in."""
    differences = (embeddings[::2] - embeddings[1::2]).cpu()  # Apple's GPUs have no eigh
    variances, axes = torch.linalg.eigh(differences.T.cov())
    matrix = standardise.scale.cpu()[:, None] * axes * (variances / variances.mean() + WCCN_SHRINKAGE) ** -0.5
    return to_numpy(Wccn(standardise.mean, matrix))
