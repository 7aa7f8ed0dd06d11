import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError
from eigenturn.neural.embedding import load_embedding
from support import DEMO, der, shifted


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


def test_a_long_recording_of_which_a_part_is_doubtful(demo, demo_turns, campplus):
    samples = np.tile(demo, 30)
    samples[: len(samples) // 3] += np.random.default_rng(0).normal(0, demo.std(), len(samples) // 3)
    result = hybrid(samples, campplus, budget=0.1, num_speakers=2)
    assert 0 < result.neural_seconds <= 0.1 * result.duration
    truth = [turn for i in range(30) for turn in shifted(demo_turns, i * len(demo) / 16000)]
    assert der(truth, result) < 8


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
