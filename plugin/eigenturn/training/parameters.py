"""The model's parts as torch parameters. Training runs the very code that diarizes, on tensors."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from eigenturn.features import cosine_basis
from eigenturn.numeric.convolution import Convolution, ResidualBlock
from eigenturn.numeric.dense import Dense
from eigenturn.numeric.gmm import Gmm

Part = TypeVar("Part")


class GmmParameters(nn.Module):
    """Unconstrained, so that any step of the optimizer leaves a valid mixture."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(shape[:-1]))
        self.means = nn.Parameter(0.4 * torch.randn(shape))
        self.log_variances = nn.Parameter(torch.full(shape, 0.5))

    @torch.no_grad()
    def load(self, gmm: Gmm) -> None:
        self.means.copy_(torch.tensor(gmm.means))
        self.log_variances.copy_(torch.tensor(gmm.variances).log())
        self.logits.copy_(torch.tensor(gmm.weights).log() - self.log_variances.sum(-1) / 2)

    def forward(self) -> Gmm:
        # Leaving each Gaussian's volume out of its logit keeps a change of variance from starving it.
        weights = (self.logits + self.log_variances.sum(-1) / 2).softmax(-1) + 1e-30
        return Gmm(weights, self.means, self.log_variances.exp())


class Standardise(nn.Module):
    """Batch normalisation without weights. SpeechBrain would swap torch's for one that needs a GPU."""

    mean: Tensor
    variance: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.is_fixed = False
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))

    @property
    def scale(self) -> Tensor:
        return (self.variance + 1e-5) ** -0.5

    def forward(self, rows: Tensor, gain: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
        return nn.functional.batch_norm(
            rows, self.mean, self.variance, gain, bias, self.training and not self.is_fixed
        )


class ConvolutionParameters(nn.Module):
    """A convolution and its batch normalisation, which `export` folds into one."""

    def __init__(
        self,
        size: tuple[int, int],
        inputs: int,
        outputs: int,
        strides: tuple[int, int] = (1, 1),
        affine: bool = True,
    ) -> None:
        super().__init__()
        self.shape, self.strides = (*size, inputs, outputs), strides
        self.weights = random_weights(size[0] * size[1] * inputs, outputs)  # a matrix, as Muon needs
        self.standardise = Standardise(outputs)
        self.gain = nn.Parameter(torch.ones(outputs), requires_grad=affine)
        self.bias = nn.Parameter(torch.zeros(outputs), requires_grad=affine)

    def forward(self, maps: Tensor) -> Tensor:
        outputs = Convolution(self.weights.view(self.shape), None, self.strides)(maps)
        return self.standardise(outputs.movedim(-1, 1), self.gain, self.bias).movedim(1, -1)

    @torch.no_grad()
    def load(self, layer: Any) -> None:
        """Its normalisation is already folded in, so ours is fixed at none."""
        self.weights.copy_(torch.tensor(layer.kernel).flatten(0, 2))
        self.bias.copy_(torch.tensor(layer.bias))
        self.standardise.is_fixed = True

    def export(self) -> Convolution:
        scale = self.gain * self.standardise.scale
        bias = self.bias - self.standardise.mean * scale
        return to_numpy(Convolution(self.weights.view(self.shape) * scale, bias, self.strides))


class DenseParameters(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weights, self.bias = random_weights(inputs, outputs), nn.Parameter(torch.zeros(outputs))

    def forward(self) -> Dense:
        return Dense(self.weights, self.bias)


class BlockParameters(nn.Module):
    """A residual block over three frames, which starts out by changing nothing."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.hidden_weights = random_weights(3 * features, hidden)
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.output_weights = random_weights(hidden, features, scale=0)

    @torch.no_grad()
    def load(self, block: ResidualBlock) -> None:
        self.hidden_weights.copy_(torch.tensor(block.hidden.kernel).flatten(0, 2))
        self.bias.copy_(torch.tensor(block.hidden.bias))
        self.output_weights.copy_(torch.tensor(block.output))

    def forward(self) -> ResidualBlock:
        kernel = self.hidden_weights.view(3, 1, -1, len(self.bias))
        return ResidualBlock(Convolution(kernel, self.bias), self.output_weights)


def envelope_basis(n_bands: int) -> Tensor:
    """Cosines over the bands, scaled to equal variance in speech, but for the finest, which show pitch.

    Weights learnt in this basis start out on the spectral envelope, and generalise much better.
    """
    order = np.arange(n_bands)
    scale = np.minimum(1 + order / 3, 5) * ((1 + (order / 14) ** 4) ** -0.5 + 0.05)
    return torch.tensor(cosine_basis(n_bands) * scale, dtype=torch.float32)


def random_weights(inputs: int, outputs: int, scale: float = 1) -> nn.Parameter:
    return nn.Parameter(scale * torch.randn(inputs, outputs) / (3 * inputs) ** 0.5)


def to_numpy(part: Part) -> Part:
    value: Any = part
    if is_dataclass(value) and not isinstance(value, type):
        value = replace(
            value, **{field.name: to_numpy(getattr(value, field.name)) for field in fields(value)}
        )
    elif isinstance(value, tuple):
        value = tuple(map(to_numpy, value))
    elif isinstance(value, Tensor):
        value = value.detach().float().cpu().numpy()
    return value
