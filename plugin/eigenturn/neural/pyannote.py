"""pyannote.audio's embedding models, such as its WeSpeaker ResNet."""

from pathlib import Path

import numpy as np
import torch
from pyannote.audio import Model

from eigenturn.audio import read_samples
from eigenturn.features import WIDE_RATE
from eigenturn.neural.network import Forward
from eigenturn.numeric.arrays import Floats


def load(path: Path) -> Forward:
    model = Model.from_pretrained(path, map_location="cpu").eval()

    @torch.inference_mode()
    def forward(stretches: Floats) -> Floats:
        resampled = np.stack([read_samples(one, model.hparams.sample_rate, WIDE_RATE) for one in stretches])
        return model(torch.from_numpy(resampled)[:, None]).flatten(1).numpy()

    return forward
