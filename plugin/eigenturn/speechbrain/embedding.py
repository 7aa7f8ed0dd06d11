"""The trained extractor as the `embedding_model` of a SpeechBrain recipe."""

import os
from typing import Any

from torch import Tensor, nn

from eigenturn.errors import EigenturnError
from eigenturn.model import load_model
from eigenturn.numeric.arrays import fuse
from eigenturn.torch_embedder import WaveformEncoder


class PassThrough(nn.Module):
    """Stands in for `compute_features` and `mean_var_norm`, which are called with several arguments."""

    def forward(self, inputs: Tensor, *_: object, **__: object) -> Tensor:
        return inputs


class SupervectorEmbedding(nn.Module):
    """`model` is a trained model's file or folder, in place of the bundled one."""

    def __init__(self, model: str | os.PathLike[str] | None = None) -> None:
        super().__init__()
        self.encoder = WaveformEncoder(load_model(model))

    def forward(self, wavs: Tensor, lengths: Tensor | None = None) -> Tensor:
        """(batch, n_samples) at 16 kHz, and relative lengths, to unit vectors as (batch, 1, dimension)."""
        if wavs.ndim == 3 and wavs.shape[2] > 1:
            raise EigenturnError(
                f"expected mono waveforms, and got the shape {tuple(wavs.shape)}; "
                "set compute_features and mean_var_norm to eigenturn.speechbrain.PassThrough"
            )
        samples = None if lengths is None else (lengths.cpu().double() * wavs.shape[1]).round().long()
        return self.encoder(wavs.flatten(1), samples)[:, None]


class FusedEmbedding(nn.Module):
    """Supervectors beside a neural `embedding_model`, which brings its own features. Takes waveforms.

    `weight` is the supervectors' share of a cosine. The dimension is the sum of the two. It loads the
    neural model's checkpoint as well as its own, so a recipe's `pretrainer` stays as it is.
    """

    def __init__(
        self,
        compute_features: nn.Module,
        mean_var_norm: nn.Module,
        embedding_model: nn.Module,
        weight: float = 0.3,
        model: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__()
        if not 0 <= weight <= 1:
            raise EigenturnError(f"the weight is {weight}; it must be from 0 to 1")
        self.supervectors, self.weight = SupervectorEmbedding(model), weight
        self.compute_features, self.mean_var_norm = compute_features, mean_var_norm
        self.neural = embedding_model
        self.register_load_state_dict_pre_hook(_place_neural_state)  # type: ignore[no-untyped-call]

    def forward(self, wavs: Tensor, lengths: Tensor | None = None) -> Tensor:
        lengths = wavs.new_ones(len(wavs)) if lengths is None else lengths
        ours = self.supervectors(wavs, lengths)
        return fuse(
            ours, self.neural(self.mean_var_norm(self.compute_features(wavs), lengths), lengths), self.weight
        )


def _place_neural_state(fused: FusedEmbedding, state: dict[str, Any], prefix: str, *_: object) -> None:
    given = [key.removeprefix(prefix) for key in state if key.startswith(prefix)]
    if given and set(given) <= fused.neural.state_dict().keys():
        neural = {f"{prefix}neural.{key}": state.pop(prefix + key) for key in given}
        state.update(fused.state_dict(prefix=prefix) | neural)
