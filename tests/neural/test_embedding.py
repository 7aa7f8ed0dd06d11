import numpy as np
import torch
from hyperpyyaml import load_hyperpyyaml
from pyannote.audio.core.task import Problem, Resolution, Specifications
from pyannote.audio.models.embedding import XVectorSincNet

from eigenturn.neural.embedding import load_embedding
from eigenturn.numeric.arrays import unit_length
from eigenturn.pyannote.checkpoints import save_checkpoint
from support import cut, turns_by

# The layout of SpeechBrain's published ECAPA-TDNN, at a small size.
ECAPA = """
pretrained_path: speechbrain/spkrec-ecapa-voxceleb
embedding_model: !new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    input_size: 24
    channels: [16, 16, 16, 16, 48]
    lin_neurons: 12
modules:
    compute_features: !new:speechbrain.lobes.features.Fbank {n_mels: 24}
    mean_var_norm: !new:speechbrain.processing.features.InputNormalization {norm_type: sentence}
    embedding_model: !ref <embedding_model>
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables: {embedding_model: !ref <embedding_model>}
    paths: {embedding_model: !ref <pretrained_path>/embedding_model.ckpt}
"""


def test_campplus_tells_voices_apart(campplus, demo, demo_turns):
    embed = load_embedding(campplus)
    voices = [cut(demo, turns_by(name, demo_turns)) for name in ("john", "ljspeech")]
    vectors = unit_length(np.array([embed(half) for voice in voices for half in np.array_split(voice, 2)]))
    cosines = vectors @ vectors.T
    assert min(cosines[0, 1], cosines[2, 3]) > 0.7
    assert cosines[:2, 2:].max() < 0.4


def test_a_speechbrain_folder_gives_its_models_vectors(tmp_path, demo):
    modules = load_hyperpyyaml(ECAPA)["modules"]
    (tmp_path / "hyperparams.yaml").write_text(ECAPA)
    torch.save(modules["embedding_model"].eval().state_dict(), tmp_path / "embedding_model.ckpt")
    features = modules["compute_features"](torch.tensor(demo[None, :32000]))
    expected = modules["embedding_model"](modules["mean_var_norm"](features, torch.ones(1)))
    np.testing.assert_allclose(load_embedding(tmp_path)(demo[:32000]), expected.detach().ravel(), atol=1e-4)


def test_a_pyannote_folder_gives_its_models_vectors(tmp_path, demo):
    model = XVectorSincNet(dimension=12).eval()
    model.specifications = Specifications(Problem.REPRESENTATION, Resolution.CHUNK, duration=2.0)
    save_checkpoint(model, tmp_path / "pytorch_model.bin")
    expected = model(torch.tensor(demo[None, None, :6400])).detach().ravel()
    np.testing.assert_allclose(load_embedding(tmp_path)(demo[:6400]), expected, atol=1e-4)
