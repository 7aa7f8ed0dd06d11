import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError
from eigenturn.audio import open_audio
from eigenturn.neural.embedding import load_embedding
from eigenturn.presets import load_diarizer
from eigenturn.stages import with_setting
from eigenturn.turns import SpeakerCount
from support import DEMO, der, ser, take_turns


def hybrid(samples, embedding, **options):
    return eigenturn.diarize(samples, sample_rate=16000, config="hybrid", embedding=embedding, **options)


def test_a_clear_recording_is_not_escalated(demo, campplus):
    assert hybrid(demo, campplus) == eigenturn.diarize(demo, sample_rate=16000)


def test_a_real_conversation(sample_samples, sample_turns, campplus):
    result = hybrid(sample_samples, campplus)
    assert (len(result.speakers), result.neural_seconds > 0) == (2, True)
    assert der(sample_turns, result) < 8


@pytest.mark.parametrize("budget", [0, 0.01, 0.2, 1])
def test_the_budget_is_a_bound_and_the_report_is_true(sample_samples, campplus, budget):
    embed, lengths = load_embedding(campplus), []
    result = hybrid(sample_samples, lambda x: lengths.append(len(x)) or embed(x), budget=budget)
    assert result.neural_seconds == pytest.approx(sum(lengths) / 16000, abs=0.05)
    assert result.neural_seconds <= budget * result.duration
    assert bool(lengths) == (budget > 0.1)


@pytest.mark.parametrize("count", [1, 3, 5])
def test_a_count_is_honoured(demo, campplus, count):
    assert len(hybrid(demo, campplus, num_speakers=count).speakers) == count


def test_the_sections_of_a_long_recording_share_the_budget(readers, campplus):
    tracks, truth = take_turns(readers[::2], [0, 1] * 59)
    samples = tracks.sum(0)
    samples[: len(samples) // 3] += np.random.default_rng(0).normal(0, samples.std(), len(samples) // 3)
    diarizer = with_setting(load_diarizer("hybrid", embedding=campplus, budget=0.05), "method.trusted", 0)
    with open_audio(samples, 16000) as audio:
        result = with_setting(diarizer, "method.doubtful", 1e-6)(audio, "long", SpeakerCount(2, 2))
    assert 0.04 < result.neural_seconds / result.duration <= 0.05
    assert ser(truth, result) < 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"config": "hybrid"}, "needs an embedding"),
        ({"embedding": len}, "need the hybrid preset"),
        ({"config": "hybrid", "embedding": len, "budget": 20}, "share from 0 to 1"),
        ({"config": "hybrid", "embedding": "nope.onnx"}, "no such file"),
        ({"config": "hybrid", "embedding": DEMO}, "cannot be loaded"),
    ],
)
def test_impossible_options_are_named(options, cause):
    with pytest.raises(EigenturnError, match=cause):
        eigenturn.diarize(DEMO, **options)
