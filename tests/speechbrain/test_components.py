from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from hyperpyyaml import load_hyperpyyaml
from speechbrain.inference.speaker import SpeakerRecognition
from speechbrain.utils.checkpoints import Checkpointer
from speechbrain.utils.parameter_transfer import Pretrainer

import eigenturn
from eigenturn import EigenturnError
from eigenturn.audio import read_samples
from eigenturn.model import Model
from eigenturn.pyannote import SupervectorDiarization
from eigenturn.speechbrain import SupervectorEmbedding, SupervectorEncoder
from support import DEMO, cut, turns_by

# The three entries that change in SpeechBrain's AMI and VoxCeleb recipes.
OURS = """
modules:
    compute_features: !new:eigenturn.speechbrain.PassThrough
    mean_var_norm: !new:eigenturn.speechbrain.PassThrough
    embedding_model: !new:eigenturn.speechbrain.SupervectorEmbedding
    mean_var_norm_emb: !new:eigenturn.speechbrain.PassThrough
"""
FUSED = """
neural: !new:speechbrain.lobes.models.Xvector.Xvector {in_channels: 24, lin_neurons: 8}
fused: !new:eigenturn.speechbrain.FusedEmbedding
    compute_features: !new:speechbrain.lobes.features.Fbank {n_mels: 24}
    mean_var_norm: !new:speechbrain.processing.features.InputNormalization {norm_type: sentence}
    embedding_model: !ref <neural>
    weight: 0.25
"""


@pytest.fixture(scope="module")
def halves(demo, demo_turns):
    """Two of John, then two of LJSpeech."""
    voices = (cut(demo, turns_by(name, demo_turns))[:160000] for name in ("john", "ljspeech"))
    return torch.tensor(np.concatenate([voice.reshape(2, -1) for voice in voices]))


@pytest.mark.parametrize("length", [700, 9000, 16001, 47777])
@pytest.mark.parametrize("padding", [0.0, 100.0])
def test_padding_never_changes_a_vector(halves, length, padding):
    batch, embed = halves[:2].clone(), SupervectorEmbedding()
    batch[0, length:] = padding
    padded = embed(batch, torch.tensor([length / batch.shape[1], 1]))
    torch.testing.assert_close(padded[:1], embed(halves[:1, :length]), atol=1e-4, rtol=0)


def test_gradients_reach_the_audio_and_the_weights(halves):
    wavs, embed = halves[:, :16000].clone().requires_grad_(), SupervectorEmbedding()
    vectors = embed(wavs, torch.tensor([1, 0.5, 0.2, 1]))
    (vectors[0] * vectors[1:]).sum().backward()
    for gradient in (wavs.grad, *(parameter.grad for parameter in embed.parameters())):
        assert gradient.isfinite().all()
        assert gradient.any()
    assert not wavs.grad[1, 8000:].any()


def test_a_checkpoint_restores_a_model_of_another_size(halves, tmp_path):
    model = Model.load()
    whitening = replace(
        model.speakers.narrow_whitening, matrix=model.speakers.narrow_whitening.matrix[:, :40]
    )
    replace(model, speakers=replace(model.speakers, narrow_whitening=whitening)).save(tmp_path / "m")
    saved, restored = SupervectorEmbedding(tmp_path / "m"), SupervectorEmbedding()
    Checkpointer(tmp_path, {"embedding_model": saved}).save_checkpoint()
    Checkpointer(tmp_path, {"embedding_model": restored}).recover_if_possible()
    assert restored(halves).shape == (4, 1, 40)
    torch.testing.assert_close(restored(halves), saved(halves))


def test_it_stands_in_for_a_neural_model_by_yaml_alone(halves):
    hparams = load_hyperpyyaml(OURS)
    scores, _ = SpeakerRecognition(hparams["modules"], hparams).verify_batch(
        halves[[0, 2, 0]], halves[[1, 3, 2]]
    )
    assert min(scores[:2]) > 0.57 > scores[2]  # the threshold of hparams/speechbrain/encoder.yaml


def test_the_encoder_verifies_batches_as_speechbrains_class_does(halves):
    hparams, encoder = load_hyperpyyaml(OURS), SupervectorEncoder.bundled()
    pairs = (halves[[0, 2, 0]], halves[[1, 3, 2]], torch.tensor([1, 0.8, 1]))
    scores, decisions = encoder.verify_batch(*pairs)
    torch.testing.assert_close(
        scores, SpeakerRecognition(hparams["modules"], hparams).verify_batch(*pairs)[0]
    )
    assert decisions.tolist() == [[True], [True], [False]]
    assert encoder.verify_batch(*pairs, threshold=-1)[1].all()
    torch.testing.assert_close(encoder.encode_batch(halves, normalize=True), encoder.encode_batch(halves))


def test_features_in_place_of_waveforms_are_refused():
    with pytest.raises(EigenturnError, match="PassThrough"):
        SupervectorEmbedding()(torch.zeros(2, 100, 80))


def test_beside_a_neural_model(halves):
    vectors, ours = load_hyperpyyaml(FUSED)["fused"].eval()(halves), SupervectorEmbedding()(halves)
    assert vectors.shape == (4, 1, ours.shape[2] + 8)
    torch.testing.assert_close(vectors[..., :-8], ours / 2)
    torch.testing.assert_close(vectors.norm(dim=-1), torch.ones(4, 1))


def test_a_recipes_pretrainer_loads_the_neural_half(tmp_path):
    trained, fresh = load_hyperpyyaml(FUSED)["neural"], load_hyperpyyaml(FUSED)["fused"]
    torch.save(trained.state_dict(), tmp_path / "embedding_model.ckpt")
    assert not torch.equal(next(fresh.neural.parameters()), next(trained.parameters()))
    pretrainer = Pretrainer(loadables={"embedding_model": fresh})
    pretrainer.collect_files(str(tmp_path))
    pretrainer.load_collected()
    torch.testing.assert_close(fresh.neural.state_dict(), trained.state_dict(), atol=0, rtol=0)


def test_the_encoder_shares_its_space_with_pyannotes_speaker_embeddings(demo, demo_turns):
    encoder = SupervectorEncoder.bundled()
    names = dict.fromkeys(turn.speaker for turn in demo_turns)
    voices = [torch.tensor(cut(demo, turns_by(name, demo_turns))) for name in names]
    encoded = np.array([encoder.encode_batch(voice)[0, 0].numpy() for voice in voices])
    cosines = encoded @ SupervectorDiarization()(DEMO).speaker_embeddings.T
    assert cosines.diagonal().min() > 0.95
    assert max(cosines[0, 1], cosines[1, 0]) < 0.5


def test_verifying_across_bandwidths(halves, tmp_path):
    encoder = SupervectorEncoder.bundled()
    soundfile.write(tmp_path / "call.wav", read_samples(halves[0].numpy(), 8000, 16000), 8000)
    for index in (1, 2):
        soundfile.write(tmp_path / "other.flac", np.pad(halves[index], 80000), 16000)
        assert bool(encoder.verify_files(tmp_path / "call.wav", tmp_path / "other.flac")[1]) == (index == 1)
    soundfile.write(tmp_path / "silent.wav", np.zeros(16000), 16000)
    with pytest.raises(EigenturnError, match="no speech"):
        encoder.verify_files(tmp_path / "call.wav", tmp_path / "silent.wav")


def test_diarize_file_gives_the_commands_turns():
    assert SupervectorEncoder.bundled().diarize_file(DEMO, num_speakers=3) == eigenturn.diarize(
        DEMO, num_speakers=3
    )
