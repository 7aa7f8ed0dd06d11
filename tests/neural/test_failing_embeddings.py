from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import eigenturn
from eigenturn.audio import open_audio
from eigenturn.clustering.embeddings import AgglomerativeClustering
from eigenturn.diarizers.embedded import EmbeddingMethod, NeuralVectors
from eigenturn.presets import load_diarizer
from eigenturn.turns import SpeakerCount
from support import DEMO, SMALL_MODEL, der


def hybrid(embedding):
    """The small model is unsure enough of the demo to call in the embedding."""
    return eigenturn.diarize(DEMO, config="hybrid", model=SMALL_MODEL, embedding=embedding)


@pytest.mark.parametrize("vector", [[np.nan, np.nan], [1, np.nan], [np.inf, 1], [0.0, 0.0]])
def test_hybrid_says_so_and_goes_by_supervectors(vector, demo_turns):
    result = hybrid(lambda _: np.array(vector))
    (warning,) = result.warnings
    assert "the embedding gave NaN" in warning
    assert der(demo_turns, result) < 5


def test_it_counts_the_failures():
    calls = count(1)
    result = hybrid(lambda _: np.array([1, np.nan if next(calls) == 2 else 1]))
    assert f"for 1 of {next(calls) - 1} stretches" in result.warnings[0]
    assert hybrid(lambda _: np.ones(2)).warnings == ()


def test_a_method_with_nothing_else_to_go_by_refuses():
    method = EmbeddingMethod(NeuralVectors(lambda _: np.full(2, np.nan)), AgglomerativeClustering())
    with open_audio(DEMO) as audio, pytest.raises(eigenturn.EigenturnError, match="gave NaN"):
        replace(load_diarizer(), method=method)(audio, "demo", SpeakerCount())
