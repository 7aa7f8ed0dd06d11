import numpy as np
import pytest
from sklearn.metrics import davies_bouldin_score, silhouette_samples

from eigenturn.confidence.spectral_ratio import any_count_ratio, eigenvalue_spread, spectral_ratio
from eigenturn.confidence.validity import validity_indices


def test_four_points_by_hand():
    """Pair distances: 2 and 6 within the clusters; 1, 3, 7 and 9 between them."""
    indices = validity_indices(np.array([[0.0], [2], [3], [9]]), np.array([0, 0, 1, 1]))
    assert indices == pytest.approx(
        {"dunn": 1 / 6, "davies_bouldin": (1 + 3) / 5, "c_index": (8 - 3) / (16 - 3), "silhouette": 1 / 4}
    )


def test_against_scikit_learn():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    vectors = rng.normal(size=(200, 60)) + 0.2 * rng.normal(size=(3, 60))[labels]
    indices = validity_indices(vectors, labels)
    assert 0 < indices["silhouette"] == np.mean(silhouette_samples(vectors, labels) < 0)
    # Its radius is the mean distance, and ours the RMS, which is slightly larger.
    assert indices["davies_bouldin"] == pytest.approx(davies_bouldin_score(vectors, labels), rel=0.01)


def test_one_cluster_has_none_and_a_long_recording_is_sampled():
    vectors = np.random.default_rng(0).normal(size=(500_000, 2))
    assert validity_indices(vectors, np.zeros(len(vectors), int)) == {}
    assert validity_indices(vectors, (vectors[:, 0] > 0).astype(int))["c_index"] < 0.4


def test_the_ratios_by_hand():
    three_voices, one_voice = np.array([6.0, 5, 1, 0.9, 0.8]), np.array([1.2, 1, 0.9, 0.8])
    assert spectral_ratio(three_voices) == 1.2
    assert any_count_ratio(three_voices, 100) == 5
    assert any_count_ratio(one_voice, 100, uncentred=np.array([24, 1.2])) == 5
    assert spectral_ratio(np.array([1.0, 0])) is None
    assert eigenvalue_spread(6, 6 + 5 + 1, rank=3) == 2
