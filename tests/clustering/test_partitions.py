import numpy as np
import pytest
from scipy.special import logit

from eigenturn.clustering.partitions import Partitions, agglomerate


def test_ahc_weighs_each_cluster_by_its_size():
    same = np.array([[0.5, 0.9, 0.8], [0.9, 0.5, 0.2], [0.8, 0.2, 0.5]])
    levels, log_odds = agglomerate(logit(same), np.array([1.0, 3.0, 1.0]))
    assert [level.tolist() for level in levels] == [[0, 0, 1], [0, 0, 0]]
    assert log_odds == pytest.approx(logit([0.9, (0.8 + 3 * 0.2) / 4]))


def test_a_split_costs_its_lesser_part():
    rivals = Partitions(np.array([[0, 0, 1], [0, 1, 2]]), np.array([0.75, 0.25]))
    labels, risk = rivals.least_risk(np.array([5.0, 2.0, 3.0]))
    assert labels.tolist() == [0, 0, 1]
    assert risk == pytest.approx(0.25 * 0.2)


def test_the_choice_is_the_least_risky_partition_and_not_the_likeliest():
    """Most of the probability says that the first two are apart, though no one partition that does leads."""
    labels = np.array([[0, 0, 1, 1], [0, 1, 2, 2], [0, 1, 2, 3]])
    rivals = Partitions(labels, np.array([0.4, 0.35, 0.25]))
    assert rivals.least_risk(np.array([10.0, 10.0, 10.0, 1.0]))[0].tolist() == [0, 1, 2, 2]


def test_negligible_partitions_are_dropped():
    rivals = Partitions.weighed([np.array([0, 1]), np.array([0, 0]), np.array([1, 0])], [0, np.log(3), -20])
    assert rivals.probabilities == pytest.approx([0.25, 0.75])
