import numpy as np
from scipy.stats import multivariate_normal

from eigenturn.numeric.gmm import Gmm

TRUTH = Gmm(np.array([0.25, 0.75]), np.array([[-3.0, 0], [3, 1]]), np.array([[1.0, 4], [0.5, 1]]))


def test_log_joint_matches_scipy():
    frames = np.random.default_rng(0).normal(size=(5, 2))
    expected = [
        np.log(weight) + multivariate_normal(mean, variance).logpdf(frames)
        for weight, mean, variance in zip(TRUTH.weights, TRUTH.means, TRUTH.variances, strict=True)
    ]
    np.testing.assert_allclose(TRUTH.log_joint(frames), expected)


def test_em_recovers_a_known_mixture():
    generator = np.random.default_rng(0)
    component = generator.choice(2, 20000, p=TRUTH.weights)
    frames = generator.normal(TRUTH.means[component], TRUTH.variances[component] ** 0.5)
    fitted = Gmm.scattered(frames, 2).refit(frames, 60)
    order = fitted.means[:, 0].argsort()
    np.testing.assert_allclose(fitted.weights[order], TRUTH.weights, atol=0.01)
    np.testing.assert_allclose(fitted.means[order], TRUTH.means, atol=0.06)
    np.testing.assert_allclose(fitted.variances[order], TRUTH.variances, rtol=0.06)
