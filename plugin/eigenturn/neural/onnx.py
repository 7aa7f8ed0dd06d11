"""ONNX files in WeSpeaker's and 3D-Speaker's layout: (batch, frames, bands) of Kaldi filterbanks."""

from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np
import onnxruntime

from eigenturn.features import WIDE_RATE
from eigenturn.neural.embedding import Embedding
from eigenturn.numeric.arrays import Floats


def load(path: Path) -> Embedding:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = session.get_inputs()
    if len(inputs) != 1 or len(inputs[0].shape) != 3 or not isinstance(inputs[0].shape[2], int):
        shapes = ", ".join(str(one.shape) for one in inputs)
        raise ValueError(f"it must take filterbanks shaped (batch, frames, bands), and takes {shapes}")

    def embed(samples: Floats) -> Floats:
        frames = _filterbanks(samples, inputs[0].shape[2])
        return session.run(None, {inputs[0].name: (frames - frames.mean(0))[None]})[-1].ravel()

    return embed


def _filterbanks(samples: Floats, bands: int) -> Floats:
    options = kaldi.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = bands
    analyser = kaldi.OnlineFbank(options)
    analyser.accept_waveform(WIDE_RATE, (samples * 32768).tolist())
    analyser.input_finished()
    return np.stack([analyser.get_frame(index) for index in range(analyser.num_frames_ready)])
