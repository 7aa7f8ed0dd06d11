"""ONNX files of WeSpeaker, 3D-Speaker and sherpa-onnx, which take Kaldi filterbanks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import kaldi_native_fbank as kaldi
import numpy as np
import onnxruntime

from eigenturn.audio import read_samples
from eigenturn.features import WIDE_RATE
from eigenturn.neural.network import Forward
from eigenturn.numeric.arrays import Floats

INT16_SCALE = 32768
WESPEAKER_INPUTS = ("feats", "input_features")  # in its own files, and in those for Transformers.js


@dataclass(frozen=True)
class KaldiFeatures:
    bands: int
    scale: float = 1
    window: str = "povey"
    rate: int = WIDE_RATE

    def __call__(self, samples: Floats) -> Floats:
        """(n_frames, n_bands), less their mean."""
        options = kaldi.FbankOptions()
        options.frame_opts.dither = 0
        options.frame_opts.samp_freq = self.rate
        options.frame_opts.window_type = self.window
        options.mel_opts.num_bins = self.bands
        analyser = kaldi.OnlineFbank(options)
        analyser.accept_waveform(
            self.rate, (self.scale * read_samples(samples, self.rate, WIDE_RATE)).tolist()
        )
        analyser.input_finished()
        frames = np.stack([analyser.get_frame(index) for index in range(analyser.num_frames_ready)])
        return frames - frames.mean(0)


def load(path: Path) -> Forward:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs, output = session.get_inputs(), session.get_outputs()[-1]
    if len(inputs) != 1 or len(inputs[0].shape) != 3 or not isinstance(inputs[0].shape[2], int):
        shapes = ", ".join(str(one.shape) for one in inputs)
        raise ValueError(f"it must take filterbanks shaped (batch, frames, bands), and takes {shapes}")
    features = _features(inputs[0].name, inputs[0].shape[2], session.get_modelmeta().custom_metadata_map)
    takes_batches = 1 not in (inputs[0].shape[0], *output.shape[:1])

    def forward(stretches: Floats) -> Floats:
        frames = np.stack([features(samples) for samples in stretches])
        batches = [frames] if takes_batches else frames[:, None]
        vectors = [session.run([output.name], {inputs[0].name: batch})[0] for batch in batches]
        return np.reshape(vectors, (len(stretches), -1))

    return forward


def _features(input_name: str, bands: int, metadata: Mapping[str, str]) -> KaldiFeatures:
    """Those that sherpa-onnx's metadata states, or else those of the family that names its input so."""
    framework = metadata.get("framework", "wespeaker" if input_name in WESPEAKER_INPUTS else "3d-speaker")
    usual = KaldiFeatures(bands, INT16_SCALE, "hamming") if framework == "wespeaker" else KaldiFeatures(bands)
    return replace(
        usual,
        scale={"0": INT16_SCALE, "1": 1}.get(metadata.get("normalize_samples", ""), usual.scale),
        window=metadata.get("window_type", usual.window),
        rate=int(metadata.get("sample_rate", usual.rate)),
    )
