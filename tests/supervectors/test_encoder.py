import numpy as np
import pytest
import torch
from scipy.signal import correlate

from eigenturn.audio import open_audio
from eigenturn.model import Model
from eigenturn.numeric.convolution import Convolution
from eigenturn.training.encoder import EncoderTraining
from eigenturn.training.speaker_batches import Batch
from support import embedded


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_a_convolution_is_scipys_correlation(convert):
    rng = np.random.default_rng(0)
    maps, kernel = rng.random((1, 6, 8, 2), np.float32), rng.random((3, 3, 2, 1), np.float32)
    found = Convolution(convert(kernel), convert(np.ones(1, np.float32)), (1, 2))(convert(maps))
    expected = correlate(np.pad(maps[0], [(1, 1), (1, 1), (0, 0)]), kernel[..., 0], "valid")[:, ::2] + 1
    np.testing.assert_allclose(found[0], expected, rtol=1e-5)


def test_the_exported_encoder_is_the_trained_one():
    torch.manual_seed(0)
    batch = Batch(torch.rand(1, 16, 32, 72), torch.arange(16)[None] // 2, torch.tensor([True]))
    training = EncoderTraining(56, 72, [4, 4], 8, 1, 4, 3, 5, relevance=0.4, sharpness=11, margin=0.1)
    training(batch)  # which moves the normalisations from where they start
    exported = training.export([batch]).branch(batch.frames[0].numpy(), np.ones(16, np.float32))
    np.testing.assert_allclose(
        exported, training.branch()(batch.frames[0], torch.ones(16)).detach(), atol=1e-5
    )


def test_padding_and_unused_bands_change_nothing():
    encoder, rng = Model.load().speakers.encoder, np.random.default_rng(0)
    frames = rng.random((2, 50, 72), np.float32)
    together = encoder(frames, np.arange(50) < [[21], [50]], wide=False)
    frames[..., 56:] = 0
    alone = encoder(frames[:1, :21], np.ones((1, 21), bool), wide=False)
    np.testing.assert_allclose(together[:1], alone, atol=1e-5)


def test_the_encoder_alone_tells_voices_apart(demo, demo_turns):
    model, (plain, truth) = Model.load(), embedded(demo, demo_turns)
    with open_audio(demo, 16000) as audio:
        refined = plain.refined(model.speakers.encoder, model.filterbank(audio))
    np.testing.assert_allclose(refined.unrefined.vectors, plain.vectors, atol=1e-5)
    encoded = refined.vectors[:, plain.vectors.shape[1] :]
    cosines = encoded @ encoded.T - np.eye(len(encoded))
    assert (truth[cosines.argmax(1)] == truth).mean() > 0.95
