import numpy as np
import pytest

from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.axes import nuisance_axes, principal_axes, remove_axes
from eigenturn.supervectors.extractor import with_deltas
from eigenturn.supervectors.statistics import AlignedFrames, Statistics

UBM = Gmm(np.array([0.36, 0.64]), np.array([[-10.0], [10.0]]), np.array([[4.0], [1.0]]))


def test_map_supervector_by_hand():
    statistics = AlignedFrames.of(np.array([[-8.0], [-6.0], [13.0]]), UBM).by_label(np.zeros(3, int))
    # Offsets are 6 / (2 + 2) and 3 / (1 + 2); scales are 0.6 / 2 and 0.8 / 1.
    np.testing.assert_allclose(statistics.supervectors(UBM, relevance=2), [[0.45, 0.8]], rtol=1e-5)


@pytest.mark.parametrize(
    ("index", "frames"), [(0, slice(0, 6)), (64, slice(124, 134)), (99, slice(194, 200))]
)
def test_each_window_holds_the_frames_around_its_step(index, frames):
    aligned = AlignedFrames.of(np.random.default_rng(0).normal(0, 9, (200, 1)), UBM)
    expected = Statistics.of(aligned.frames[frames], aligned.posteriors[frames]).supervectors(UBM, 4)
    np.testing.assert_allclose(aligned.window_supervectors(2, 5, 4)[index], expected, rtol=1e-4)


def test_log_ratios_are_those_of_the_adapted_gaussian():
    frames, offsets = np.array([[11.0]]), np.array([[[0.0], [0.5]]])
    adapted = Gmm(UBM.weights, UBM.means + offsets[0], UBM.variances)
    expected = (adapted.log_joint(frames) - UBM.log_joint(frames))[1]
    np.testing.assert_allclose(AlignedFrames.of(frames, UBM).log_ratios(offsets)[0], expected, rtol=1e-5)


def test_principal_axes_match_the_svd():
    vectors = np.random.default_rng(0).normal(size=(400, 100)) / np.arange(1, 101) ** 0.5
    values, axes = principal_axes(vectors, 2)
    _, singular, rows = np.linalg.svd(vectors)
    np.testing.assert_allclose(values, singular[:2] ** 2 / 400, rtol=1e-4)
    np.testing.assert_allclose(np.abs(rows[:2] @ axes), np.eye(2), atol=1e-2)


def test_nap_removes_the_jitter_and_keeps_the_speaker():
    speaker = np.repeat([-1.0, 1.0], 200)
    vectors = np.stack([speaker, np.random.default_rng(0).normal(0, 3, 400)], axis=1)
    cleaned = remove_axes(vectors, nuisance_axes(vectors, rank=1, lag=1))
    np.testing.assert_allclose(cleaned, np.stack([speaker, 0 * speaker], axis=1), atol=0.05)


def test_deltas_by_hand():
    assert with_deltas(np.array([[1.0], [4.0], [9.0]])).tolist() == [[1, 0, 0], [4, 3, 0], [9, 5, 2]]
