import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from eigenturn.clustering.embeddings import PcaClustering, SpectralClustering
from eigenturn.turns import SpeakerCount


def voices(sizes):
    rng, truth = np.random.default_rng(0), np.repeat(range(len(sizes)), sizes)
    return rng.normal(size=(len(sizes), 64))[truth] + 0.6 * rng.normal(size=(len(truth), 64)), truth


@pytest.mark.parametrize("sizes", [[1], [40], [30, 30], [60, 20, 12, 30], [1500, 900]])
def test_spectral_finds_the_count(sizes):
    vectors, truth = voices(sizes)
    assert adjusted_rand_score(truth, SpectralClustering()(vectors, SpeakerCount())) == 1


@pytest.mark.parametrize(
    ("count", "expected"), [(SpeakerCount(5, 5), 5), (SpeakerCount(1, 2), 2), (SpeakerCount(4), 4)]
)
def test_spectral_honours_bounds(count, expected):
    assert SpectralClustering()(voices([30, 30, 30])[0], count).max() + 1 == expected


def test_pca_splits_an_uneven_pair():
    vectors, truth = voices([300, 10])
    assert adjusted_rand_score(truth, PcaClustering()(vectors, SpeakerCount())) == 1
