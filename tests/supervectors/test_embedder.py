import numpy as np
import pytest

from eigenturn.audio import open_audio
from eigenturn.model import Model
from eigenturn.supervectors.embedder import pool, purity_weights
from eigenturn.supervectors.segments import Segments


def test_pooling_by_hand():
    pooled = pool(np.eye(2), np.array([[3.0, 4], [0, 0]]))
    np.testing.assert_allclose(pooled, [[0.6, 0.8], [0, 0]])
    assert purity_weights(np.array([8, 4]), np.array([8, 8])).tolist() == [8, 1]


@pytest.fixture(scope="module")
def segments(demo):
    """Frames and weights, of segments of several lengths."""
    filterbank = Model.load().filterbank
    with open_audio(demo, 16000) as audio:
        spectrogram = filterbank(audio)
    grid, inside = Segments(np.array([50, 100, 150]), np.array([50, 25, 7])).grid()
    return spectrogram.relative_log_power(grid, filterbank.n_bands), inside.astype(np.float32)


@pytest.mark.parametrize("wide", [False, True])
def test_padding_counts_for_nothing(segments, wide):
    (frames, weights), embedder = segments, Model.load().speakers.embedder(wide)
    frames = frames[..., : embedder.n_bands]
    vectors = embedder(np.where(weights[..., None], frames, 2), weights).vectors
    assert vectors.shape == (3, embedder.dimension)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(vectors[1:2], embedder(frames[1:2, :25], weights[1:2, :25]).vectors, atol=1e-4)


def test_the_wideband_embedder_also_gives_the_telephone_embedders_vectors(segments):
    (frames, weights), speakers = segments, Model.load().speakers
    narrow = speakers.telephone(frames[..., : speakers.telephone.n_bands], weights)
    np.testing.assert_allclose(
        speakers.embedder(True)(frames, weights).telephone, narrow.telephone, atol=1e-5
    )
    np.testing.assert_allclose(narrow.telephone[1:], narrow.vectors[1:], atol=1e-5)
