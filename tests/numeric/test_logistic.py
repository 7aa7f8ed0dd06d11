import numpy as np
import pytest

from eigenturn import EigenturnError
from eigenturn.numeric.feature_table import FeatureTable
from eigenturn.numeric.logistic import QuadraticLogistic

MODEL = QuadraticLogistic(("x",), np.array([0.0]), np.array([4.0]), np.array([[1.0, 2], [0, 4]]))


def test_log_odds_by_hand_and_beyond_the_trained_range():
    table = FeatureTable.of(2, {"x": np.array([3.0, 99.0])})
    np.testing.assert_allclose(MODEL.log_odds(table), [1 + 1 + 1, 1 + 2 + 4], rtol=1e-5)


def test_features_are_taken_by_name_among_others():
    table = FeatureTable.of(2, {"newer": np.array([0.0, 1.0]), "x": 3.0, "newest": True})
    np.testing.assert_allclose(MODEL.log_odds(table), [3, 3], rtol=1e-5)


def test_a_feature_that_is_not_computed_is_named():
    with pytest.raises(EigenturnError, match=r"feature `x`.*upgrade"):
        MODEL.log_odds(FeatureTable.of(1, {"y": 1.0}))


def test_tables_are_joined_by_name():
    tables = [FeatureTable.of(1, {"a": 1, "b": 2}), FeatureTable.of(1, {"b": 4, "a": 3})]
    assert FeatureTable.concatenate(tables)["a"].tolist() == [1, 3]
