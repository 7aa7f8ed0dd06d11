import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.manifold import locally_linear_embedding
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph
from sklearn.metrics import adjusted_rand_score

from eigenturn.clustering.bic import BicClustering, ChangeDetection, delta_bic, moments
from eigenturn.clustering.manifolds import Lle, Lpp, Npe, Pca, reconstruction_weights
from eigenturn.clustering.spectral import cluster_rows
from eigenturn.clustering.unscented import UnscentedClustering, unscented_kl
from eigenturn.numeric.arrays import unit_length
from eigenturn.numeric.gmm import Gmm
from eigenturn.turns import FrameClock, SpeakerCount

RNG = np.random.default_rng(0)


def test_delta_bic_by_hand():
    """Variances 1 and 1 apart, and 26 together; two parameters."""
    first, second = moments(np.array([[-1.0], [1]])), moments(np.array([[9.0], [11]]))
    assert delta_bic(first, second, 1) == pytest.approx(2 * np.log(26) - np.log(4), abs=0.01)


def test_delta_bic_against_scipys_likelihoods():
    def fit(frames):
        return multivariate_normal(frames.mean(0), np.cov(frames.T, bias=True)).logpdf(frames).sum()

    first, second = 9 * RNG.normal(size=(80, 3)), 9 * RNG.normal(size=(50, 3)) @ np.tri(3)
    expected = fit(first) + fit(second) - fit(np.vstack([first, second])) - 2 * 9 * np.log(130) / 2
    assert delta_bic(moments(first), moments(second), 2) == pytest.approx(expected, abs=0.01)


def test_changes_are_found_without_a_pause():
    frames = RNG.normal(size=(1500, 4)) + np.repeat([0, 3, 0], [400, 600, 500])[:, None]
    segments = ChangeDetection(penalty=2)(frames, np.zeros(1500, bool), FrameClock(0.01))
    assert np.bincount(segments).tolist() == [400, 600, 500]


@pytest.mark.parametrize("clustering", [BicClustering(2), UnscentedClustering(2)])
@pytest.mark.parametrize("segments", [30, 1100])
def test_segments_are_clustered_at_any_length(clustering, segments):
    truth = RNG.integers(3, size=segments)
    frames = RNG.normal(size=(segments * 60, 3)) + 4 * np.eye(3)[truth.repeat(60)]
    assert adjusted_rand_score(truth, clustering(frames, np.arange(segments).repeat(60), SpeakerCount())) == 1


def test_the_unscented_kl_is_exact_for_single_gaussians():
    means, variances = RNG.normal(size=(3, 1, 5)), RNG.uniform(0.5, 2, (3, 1, 5))
    f, g = (means, variances), (means.swapaxes(0, 1), variances.swapaxes(0, 1))
    exact = (np.log(g[1] / f[1]) + (f[1] + (f[0] - g[0]) ** 2) / g[1] - 1).sum(2) / 2
    gaussians = Gmm(np.ones((3, 1)), means, variances)
    np.testing.assert_allclose(unscented_kl(gaussians, gaussians), exact, atol=1e-9)


def test_reconstruction_weights_against_scikit_learn():
    rows = unit_length(RNG.normal(size=(40, 6)))
    np.testing.assert_allclose(
        reconstruction_weights(rows, 8), barycenter_kneighbors_graph(rows, 8).toarray(), atol=1e-6
    )


@pytest.mark.parametrize("manifold", [Pca(), Lpp(), Npe(), Lle()])
def test_each_manifold_keeps_three_voices_apart(manifold):
    truth = np.arange(90) % 3
    vectors = np.random.default_rng(1).normal(size=(90, 200)) + 9 * np.eye(200)[truth]
    assert adjusted_rand_score(truth, cluster_rows(manifold(vectors - vectors.mean(0), 2), 3)) > 0.9


def test_lle_agrees_with_scikit_learn_on_a_connected_graph():
    vectors = np.random.default_rng(1).normal(size=(80, 6))
    rows = unit_length(Pca()(vectors, 6))
    expected = locally_linear_embedding(rows, n_neighbors=10, n_components=2, eigen_solver="dense")[0]
    np.testing.assert_allclose(abs(Lle()(vectors, 2).T @ expected), np.eye(2), atol=1e-3)


@pytest.mark.parametrize("parts", [2, 3, 6])
def test_lle_does_not_depend_on_order_when_the_graph_is_in_parts(parts):
    rng = np.random.default_rng(1)
    vectors, order = rng.normal(size=(90, 40)) + 30 * np.eye(40)[np.arange(90) % parts], rng.permutation(90)
    plain, shuffled = Lle(5)(vectors, 2)[order], Lle(5)(vectors[order], 2)
    np.testing.assert_allclose(plain @ plain.T, shuffled @ shuffled.T, atol=1e-3)


def test_lpp_follows_neighbours_where_pca_follows_variance():
    """Two long parallel arcs: most variance runs along them, and no neighbour lies across."""
    angles, side = np.tile(np.linspace(0, 2 * np.pi, 100, endpoint=False), 2), np.repeat([-0.3, 0.3], 100)
    rows = np.column_stack([np.cos(angles), np.sin(angles), side])
    assert abs(np.corrcoef(Lpp(4)(rows, 1)[:, 0], side)[0, 1]) > 0.99
    assert abs(np.corrcoef(Pca()(rows, 1)[:, 0], side)[0, 1]) < 0.01
