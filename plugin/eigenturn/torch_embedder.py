"""The trained extractor as a torch module, for the frameworks. It runs the very code that diarizes."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eigenturn.features import WIDE_RATE, Filterbank, relative_log_power
from eigenturn.model import SCHEMA, Model, storage
from eigenturn.numeric.arrays import slices
from eigenturn.supervectors.embedder import Embedder, embed_utterances

STRETCH = 1024  # frames
FIXED_KINDS = ("gmm", "wccn")  # the parts whose arrays are buffers; all others are parameters
EXTRA_STATE = "_extra_state"  # torch's key


class WaveformEncoder(nn.Module):
    """Speech at 16 kHz to a unit vector of the telephone band, so that any two can be compared.

    It holds whatever arrays the model's embedder holds, under the model file's paths. A checkpoint brings its
    own parts and sizes.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.filterbank = model.filterbank
        leaves = storage.flatten(storage.to_tree(model.speakers.telephone, SCHEMA))
        self.paths = [path for path, leaf in leaves.items() if isinstance(leaf, np.ndarray)]
        self.settings = {path: leaf for path, leaf in leaves.items() if path not in self.paths}
        for path in self.paths:
            self._hold(path, torch.tensor(leaves[path]), trainable=True)
        self.register_load_state_dict_pre_hook(_prepare_to_load)  # type: ignore[no-untyped-call]

    @property
    def embedder(self) -> Embedder:
        tensors = {path: getattr(self, _attribute(path)) for path in self.paths}
        return storage.from_tree(storage.nest(self.settings | tensors), SCHEMA)

    @property
    def dimension(self) -> int:
        return self.embedder.dimension

    def forward(
        self, waveforms: Tensor, lengths: Tensor | None = None, weights: Tensor | None = None
    ) -> Tensor:
        """(batch, n_samples) to (batch, dimension); zero for a row with no frame of any weight.

        `lengths` are in samples. `weights`, (batch, any), are spread evenly over the samples.
        """
        embedder = self.embedder
        window = round(self.filterbank.window * WIDE_RATE)
        hop = round(self.filterbank.hop * WIDE_RATE)
        waveforms = nn.functional.pad(waveforms.float(), (0, max(window - waveforms.shape[1], 0)))
        # Half precision cannot hold the range of a power spectrum.
        with torch.autocast(waveforms.device.type, enabled=False):
            # In stretches, because the spectra of a long recording take ten times its memory.
            stretches = slices((waveforms.shape[1] - window) // hop + 1, STRETCH)
            parts = (waveforms[:, part.start * hop : (part.stop - 1) * hop + window] for part in stretches)
            powers = [self.filterbank.power(part, WIDE_RATE)[..., : embedder.n_bands] for part in parts]
            power = torch.cat(powers, dim=1)
            present = torch.ones_like(power[..., 0])
            if lengths is not None:
                ends = torch.arange(power.shape[1], device=power.device) * hop + window
                present = (ends <= lengths[:, None].to(power.device)).float()
            # The level is summed in float64, which Apple's GPUs lack.
            place = "cpu" if power.device.type == "mps" else power.device
            frames = relative_log_power(
                (power * present[..., None]).to(place),
                self.filterbank.narrow_bands,
                present=present.to(place),
            ).to(power.device)
            if weights is not None:
                present = present * nn.functional.interpolate(weights[:, None].float(), power.shape[1])[:, 0]
            return embed_utterances(embedder, frames, present)

    def get_extra_state(self) -> dict[str, Any]:
        return {"filterbank": asdict(self.filterbank), "paths": self.paths, "settings": self.settings}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.filterbank = Filterbank(**state["filterbank"])

    def take_layout(self, settings: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        """Make room for these tensors, by path. Those it has stay the objects that an optimizer holds."""
        template = next(self.parameters())
        for path in set(self.paths) - set(tensors):
            delattr(self, _attribute(path))
        self.settings = settings
        for path, tensor in tensors.items():
            if path not in self.paths:
                self._hold(path, template.new_empty(tensor.shape), template.requires_grad)
            elif (held := getattr(self, _attribute(path))).shape != tensor.shape:
                held.data = held.new_empty(tensor.shape)
        self.paths = list(tensors)

    def _hold(self, path: str, tensor: Tensor, trainable: bool) -> None:
        part = path.rpartition(".")[0]
        if self.settings.get(f"{part}.kind") in FIXED_KINDS:
            self.register_buffer(_attribute(path), tensor)
        else:
            self.register_parameter(_attribute(path), nn.Parameter(tensor, trainable))


def _attribute(path: str) -> str:
    """Torch allows no dot in a name."""
    return path.replace(".", "__")


def _prepare_to_load(encoder: WaveformEncoder, state: dict[str, Any], prefix: str, *_: object) -> None:
    if prefix + EXTRA_STATE not in state:
        return  # some other module's state, which torch reports
    if "paths" not in state[prefix + EXTRA_STATE]:
        _from_first_layout(state, prefix)
    extra = state[prefix + EXTRA_STATE]
    encoder.take_layout(
        extra["settings"], {path: state[prefix + _attribute(path)] for path in extra["paths"]}
    )


def _from_first_layout(state: dict[str, Any], prefix: str) -> None:
    """Release 0.1.0 held one linear branch, under names of its own."""
    paths = {
        "frame_weights": "branch.frames.weights",
        "frame_bias": "branch.frames.bias",
        "projection": "branch.projection",
        "weights": "branch.ubms.weights",
        "means": "branch.ubms.means",
        "variances": "branch.ubms.variances",
        "mean": "wccn.mean",
        "matrix": "wccn.matrix",
    }
    for name, path in paths.items():
        state[prefix + _attribute(path)] = state.pop(prefix + name)
    extra = state[prefix + EXTRA_STATE]
    settings = {
        "kind": "telephone_embedder",
        "branch.kind": "linear_branch",
        "branch.frames.kind": "frame_map",
        "branch.ubms.kind": "gmm",
        "branch.relevance": extra["relevance"],
        "wccn.kind": "wccn",
    }
    state[prefix + EXTRA_STATE] = extra | {"paths": list(paths.values()), "settings": settings}
