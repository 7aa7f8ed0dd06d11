"""pyannote.audio's embedding models, such as its WeSpeaker ResNet."""

from pathlib import Path

import torch
from pyannote.audio import Model

from eigenturn.audio import read_samples
from eigenturn.features import WIDE_RATE
from eigenturn.neural.embedding import Embedding
from eigenturn.numeric.arrays import Floats


def load(path: Path) -> Embedding:
    model = Model.from_pretrained(path, map_location="cpu").eval()

    @torch.inference_mode()
    def embed(samples: Floats) -> Floats:
        waveform = torch.from_numpy(read_samples(samples, model.hparams.sample_rate, WIDE_RATE))
        return model(waveform[None, None]).numpy().ravel()

    return embed
