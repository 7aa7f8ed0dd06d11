from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import eigenturn
from eigenturn.audio import open_audio
from eigenturn.clustering.embeddings import AgglomerativeClustering
from eigenturn.diarizers.embedded import EmbeddingMethod, NeuralVectors
from eigenturn.neural.embedding import load_embedding
from eigenturn.presets import load_diarizer
from eigenturn.stages import with_setting
from eigenturn.turns import SpeakerCount
from support import DEMO, der


def hybrid(embedding):
    diarizer = with_setting(load_diarizer("hybrid", embedding=embedding), "method.least_gain", 1e-4)
    with open_audio(DEMO) as audio:
        return diarizer(audio, DEMO.stem, SpeakerCount())


@pytest.mark.parametrize(
    ("embedding", "cause"),
    [
        *((lambda _, x=x: np.array(x), "gave NaN") for x in ([np.nan] * 2, [1, np.nan], [np.inf, 1], [0, 0])),
        (lambda _: np.ones(2), "no better than supervectors"),
        (lambda samples: samples[:200], "no better than supervectors"),
    ],
)
def test_hybrid_says_so_and_goes_by_supervectors(embedding, cause):
    result = hybrid(embedding)
    (warning,) = result.warnings
    assert cause in warning
    assert (result.turns, result.neural_seconds) == (eigenturn.diarize(DEMO).turns, 0)


def test_it_counts_the_failures(campplus, demo_turns):
    network, calls = load_embedding(campplus), count(-20)  # the first are of the reference speech
    result = hybrid(lambda samples: network(samples) * (np.nan if next(calls) == 1 else 1))
    assert f"for 1 of {next(calls)} stretches" in result.warnings[0]
    assert der(demo_turns, result) < 5


def test_a_method_with_nothing_else_to_go_by_refuses():
    method = EmbeddingMethod(NeuralVectors(lambda _: np.full(2, np.nan)), AgglomerativeClustering())
    with open_audio(DEMO) as audio, pytest.raises(eigenturn.EigenturnError, match="gave NaN"):
        replace(load_diarizer(), method=method)(audio, "demo", SpeakerCount())
