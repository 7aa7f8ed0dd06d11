"""Each family's features, against torchaudio's Kaldi filterbank, by a model that gives back its input."""

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper
from torchaudio.compliance import kaldi

from eigenturn import EigenturnError
from eigenturn.neural.embedding import load_embedding


def write_model(path, name="x", shape=("B", "T", 80), **metadata):
    graph = helper.make_graph(
        [helper.make_node("Flatten", [name], ["out"])],
        "echo",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [shape[0], "D"])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, metadata)
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(
    ("name", "metadata", "scale", "window"),
    [
        ("feats", {}, 32768, "hamming"),
        ("feature", {}, 1, "povey"),
        ("x", {"framework": "3d-speaker", "normalize_samples": "1", "sample_rate": "16000"}, 1, "povey"),
        ("x", {"framework": "wespeaker", "normalize_samples": "0"}, 32768, "hamming"),
        ("feats", {"framework": "3d-speaker", "normalize_samples": "0"}, 32768, "povey"),
    ],
)
def test_each_family_gets_its_own_features(tmp_path, demo, name, metadata, scale, window):
    samples = demo[16000:48000] / 100  # so quiet that at unit scale some bands reach the floor
    expected = kaldi.fbank(torch.tensor(samples[None] * scale), num_mel_bins=80, window_type=window).numpy()
    found = load_embedding(write_model(tmp_path / "model.onnx", name, **metadata))(samples)
    np.testing.assert_allclose(found.reshape(-1, 80), expected - expected.mean(0), atol=0.01)


@pytest.mark.parametrize("shape", [("B", "T", 80), (1, 200, 80)])
def test_a_batch_gives_what_its_clips_give_alone(tmp_path, demo, shape):
    network = load_embedding(write_model(tmp_path / "model.onnx", shape=shape))
    clips = demo[: 5 * 32320].reshape(5, -1)
    np.testing.assert_allclose(network.embed(clips), [network.embed(clip[None])[0] for clip in clips])


def test_a_folder_needs_just_one_onnx_file(tmp_path, demo):
    file = write_model(tmp_path / "onnx/model.onnx")
    (tmp_path / "config.yaml").write_text("model: ResNet34\n")
    np.testing.assert_array_equal(load_embedding(tmp_path)(demo[:8000]), load_embedding(file)(demo[:8000]))
    write_model(tmp_path / "onnx/other.onnx")
    with pytest.raises(EigenturnError, match=r"2 ONNX files; name one, such as onnx/model\.onnx"):
        load_embedding(tmp_path)


def test_another_layout_is_refused(tmp_path):
    with pytest.raises(EigenturnError, match=r"\(batch, frames, bands\)"):
        load_embedding(write_model(tmp_path / "model.onnx", shape=("B", 80, "T")))
