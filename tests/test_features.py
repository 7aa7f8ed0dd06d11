import numpy as np
import scipy.fft
import torch

from eigenturn.audio import Audio, open_audio, read_samples
from eigenturn.features import Filterbank, Mfcc, slope

BANK = Filterbank(0.025, 0.01, 32, 8)


def power_of(samples, rate):
    with open_audio(samples, rate) as audio:
        return BANK(audio).power


def test_a_click_lands_in_the_frame_of_its_time():
    samples = np.zeros(16000 * 10, np.float32)
    samples[round(7.005 * 16000)] = 1
    power = power_of(samples, 16000)
    assert power.shape == (1000, 40)
    assert power.sum(1).argmax() == 700


def test_narrow_bands_do_not_depend_on_the_rate(demo):
    wide, narrow = power_of(demo, 16000), power_of(read_samples(demo, 8000, 16000), 8000)
    np.testing.assert_allclose(narrow.mean(0)[:30], wide.mean(0)[:30], rtol=0.02)


def test_a_dc_offset_changes_nothing(demo):
    np.testing.assert_allclose(power_of(demo + 0.3, 16000), power_of(demo, 16000), rtol=0.01, atol=1e-9)


def test_block_sizes_change_nothing(demo):
    whole, pieces = (
        BANK(Audio("demo", 16000, iter(np.array_split(demo[None], n, axis=1)))).power for n in (1, 777)
    )
    np.testing.assert_array_equal(whole, pieces)


def test_mfcc_matches_scipys_dct():
    power = np.random.default_rng(0).uniform(0.1, 9, (5, 32))
    np.testing.assert_allclose(Mfcc(13)(power), scipy.fft.dct(np.log(power), norm="ortho")[:, 1:14])


def test_the_slope_of_a_ramp():
    np.testing.assert_allclose(slope(3.0 * np.arange(7)[:, None])[:, 0], [1.5, 2.4, 3, 3, 3, 2.4, 1.5])


def test_torch_gives_the_same_features_with_gradients(demo):
    mfcc, clip = Mfcc(13, derivatives=2), demo[16000:32000]
    tensor = torch.tensor(clip, requires_grad=True)
    features = mfcc(BANK.power(tensor, 16000))
    features.sum().backward()
    np.testing.assert_allclose(features.detach(), mfcc(BANK.power(clip, 16000)), atol=0.02)
    assert tensor.grad.abs().sum() > 0
