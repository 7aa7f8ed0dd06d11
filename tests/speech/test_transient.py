import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import eigenturn
from eigenturn.audio import open_audio
from eigenturn.data.noises import impacts, knocks
from eigenturn.evaluation.scoring import score
from eigenturn.presets import load_diarizer
from eigenturn.speech.pyramid import Pyramid
from eigenturn.speech.transient import likelihood_ratios
from support import DEMO, PRESETS


def test_the_pyramid_by_hand():
    """At 0, the points weigh 1 and 1/e on the first level, and 1 and 1/e² on the second."""
    pyramid = Pyramid(np.array([[0.0], [2]]), np.array([[1.0, 3], [0, 1]]), widest=4)
    assert pyramid(np.zeros((1, 1)))[0] == pytest.approx((np.e + 3) / (np.e + 1) + 1 / (np.e**2 + 1))


def test_the_pyramid_extends_a_function_and_not_its_noise():
    rng = np.random.default_rng(0)
    points, new = rng.uniform(0, 10, (400, 1)), np.linspace(1, 9, 50)[:, None]
    pyramid = Pyramid.fit(points, np.sin(2 * points[:, 0]) + rng.normal(0, 0.3, 400))
    assert np.std(pyramid(new) - np.sin(2 * new[:, 0])) < 0.12


def test_the_likelihood_ratio_of_a_steady_step():
    """At a posterior SNR of 100 the prior settles at about 98, so Λ is 100 × 98/99 - log 99."""
    power = np.repeat([1.0, 150, 1], [200, 40, 200])[:, None]
    ratios = likelihood_ratios(power)
    assert (ratios[100], ratios[235]) == pytest.approx((0, 100 * 98 / 99 - np.log(99)), abs=0.1)


@pytest.mark.parametrize("preset", PRESETS)
def test_any_preset_can_select_it(preset, demo_turns):
    rates = score(demo_turns, eigenturn.diarize(DEMO, config=preset, detector="transient").turns).rates()
    assert rates["miss"] + rates["false alarm"] < 8


def test_it_ranks_speech_above_transients_better_than_energy_does(demo, demo_turns):
    diarizer, areas = load_diarizer(detector="transient"), []
    for seed, make in enumerate([knocks, impacts] * 4):
        rng, samples = np.random.default_rng(seed), np.pad(demo, (0, 30 * 16000))
        noise = make(rng, len(samples))
        with open_audio(
            samples + demo.std() * (noise / noise.std() + rng.normal(0, 0.05, len(samples))), 16000
        ) as audio:
            spectrogram, speech = diarizer.features_and_vad(
                audio, [(turn.start, turn.end) for turn in demo_turns]
            )
        scores = (diarizer.detector.log_ratios(spectrogram), spectrogram.power.sum(1))
        areas.append([roc_auc_score(speech, own) for own in scores])
    transient, energy = np.mean(areas, axis=0)
    assert transient > energy
