"""The trained extractor as a torch module, for the frameworks. It runs the very code that diarizes."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from eigenturn.features import WIDE_RATE, Filterbank, FrameMap, relative_log_power
from eigenturn.model import Model
from eigenturn.numeric.arrays import slices
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.trained import Branch, Wccn, pooled

STRETCH = 1024  # frames


class WaveformEncoder(nn.Module):
    """Speech at 16 kHz to a unit vector. It hears the telephone band only, so any two can be compared.

    The linear maps are parameters, and the Gaussians buffers. A checkpoint brings its own sizes.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        branch, whitening = model.speakers.narrow, model.speakers.narrow_whitening
        self.filterbank, self.relevance = model.filterbank, branch.relevance
        self.frame_weights = nn.Parameter(torch.tensor(branch.frames.weights))
        self.frame_bias = nn.Parameter(torch.tensor(branch.frames.bias))
        self.projection = nn.Parameter(torch.tensor(branch.projection))
        for name, array in (asdict(branch.ubms) | asdict(whitening)).items():
            self.register_buffer(name, torch.tensor(array))
        self.register_load_state_dict_pre_hook(_take_sizes)  # type: ignore[no-untyped-call]

    @property
    def dimension(self) -> int:
        return self.get_buffer("matrix").shape[1]

    def forward(
        self, waveforms: Tensor, lengths: Tensor | None = None, weights: Tensor | None = None
    ) -> Tensor:
        """(batch, n_samples) to (batch, dimension); zero for a row with nothing to hear.

        `lengths` are in samples. `weights`, (batch, any), are spread evenly over the samples.
        """
        window, hop = (
            round(seconds * WIDE_RATE) for seconds in (self.filterbank.window, self.filterbank.hop)
        )
        waveforms = nn.functional.pad(waveforms.float(), (0, max(window - waveforms.shape[1], 0)))
        # Half precision cannot hold the range of a power spectrum.
        with torch.autocast(waveforms.device.type, enabled=False):
            # In stretches, because the spectra of a long recording take ten times its memory.
            stretches = slices((waveforms.shape[1] - window) // hop + 1, STRETCH)
            parts = (waveforms[:, part.start * hop : (part.stop - 1) * hop + window] for part in stretches)
            bands = self.filterbank.narrow_bands
            power = torch.cat([self.filterbank.power(part, WIDE_RATE)[..., :bands] for part in parts], dim=1)
            present = torch.ones_like(power[..., 0])
            if lengths is not None:
                ends = torch.arange(power.shape[1], device=power.device) * hop + window
                present = (ends <= lengths[:, None].to(power.device)).float()
            frames = relative_log_power(power * present[..., None], bands, present=present)
            if weights is not None:
                present = present * nn.functional.interpolate(weights[:, None].float(), power.shape[1])[:, 0]
            return pooled(*self._parts(), frames, present)

    def get_extra_state(self) -> dict[str, Any]:
        return {"filterbank": asdict(self.filterbank), "relevance": self.relevance}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.filterbank, self.relevance = Filterbank(**state["filterbank"]), state["relevance"]

    def _parts(self) -> tuple[Branch, Wccn]:
        frames, ubms = (
            FrameMap(self.frame_weights, self.frame_bias),
            Gmm(self.weights, self.means, self.variances),
        )
        return Branch(frames, ubms, self.projection, self.relevance), Wccn(self.mean, self.matrix)


def _take_sizes(encoder: WaveformEncoder, state: dict[str, Any], prefix: str, *_: object) -> None:
    for name, tensor in [*encoder.named_parameters(), *encoder.named_buffers()]:
        if prefix + name in state and state[prefix + name].shape != tensor.shape:
            tensor.data = tensor.new_empty(state[prefix + name].shape)
