"""The bundled merge model, on real voices."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from eigenturn.clustering.linking import neighbourhoods
from eigenturn.clustering.pair_features import PairFeatures
from eigenturn.clustering.pair_network import Graph
from eigenturn.errors import EigenturnError
from eigenturn.presets import load_diarizer
from eigenturn.training.pairs import PairTraining
from eigenturn.training.parameters import to_numpy
from eigenturn.turns import SpeakerCount
from support import embedded


@pytest.fixture(scope="module")
def talk(demo, demo_turns):
    """Each of two people is two clusters: their earlier speech, and their later."""
    embeddings, truth = embedded(demo, demo_turns)
    return embeddings, 2 * truth + (np.arange(len(truth)) > len(truth) / 2)


@pytest.fixture(scope="module")
def clustering():
    return load_diarizer().method.clustering


def test_it_pairs_the_parts_of_each_person(talk, clustering):
    embeddings, labels = talk
    same = clustering.model.judges(embeddings)[0](labels) > 0
    assert same[np.triu_indices(4, 1)].tolist() == [True, False, False, False, False, True]


def test_the_clusters_order_changes_nothing(talk, clustering):
    embeddings, labels = talk
    judge, order = clustering.model.judges(embeddings)[0], np.array([2, 0, 3, 1])
    np.testing.assert_allclose(judge(order[labels])[np.ix_(order, order)], judge(labels), atol=1e-2)


def test_training_runs_the_network_that_diarizes(talk):
    names, graph = PairFeatures(talk[0], 20).graph(talk[1])
    tensors = Graph(*map(torch.tensor, graph))
    network = PairTraining(names, tensors.features.flatten(0, 2), width=8, rounds=2).network()
    np.testing.assert_allclose(to_numpy(network)(graph), network(tensors).detach(), atol=1e-4)


def test_turn_taking_features_count_what_happened(talk):
    embeddings = talk[0][:6]
    names, graph = PairFeatures(embeddings, 20).graph(np.array([0, 0, 1, 0, 2, 2]))
    features = dict(zip(names, np.moveaxis(graph.features[0], -1, 0), strict=True))
    meetings = np.expm1(features["log_joins"]) + np.expm1(features["log_pauses"])
    np.testing.assert_allclose(meetings, [[0, 2, 1], [2, 0, 0], [1, 0, 0]], atol=1e-5)
    assert features["share_enclosed"][1].tolist() == [0.5, 0, 0]
    assert np.exp(features["first_log_turns"][:, 0]) == pytest.approx([2, 1, 1])


def test_a_feature_from_a_later_release_is_named(talk):
    with pytest.raises(EigenturnError, match="`loudness`"):
        PairFeatures(talk[0], 20).graph(talk[1], ["cosine", "loudness"])


def test_the_rivals_are_kept_and_obey_the_count(talk, clustering):
    result = clustering.weigh(talk[0], SpeakerCount(3, 5))
    [rivals] = result.rivals
    assert rivals.probabilities.sum() == pytest.approx(1)
    assert {labels.max() + 1 for labels in rivals.labels} <= {3, 4, 5}
    assert result.labels.max() + 1 == 3


@pytest.mark.parametrize(("most_risk", "runs"), [(1, 0), (-1, 1)])
def test_the_encoder_runs_only_above_the_risk(talk, clustering, most_risk, runs):
    calls = []

    def refine():
        calls.append(None)
        return talk[0]

    replace(clustering, most_risk=most_risk).refining(talk[0], refine, SpeakerCount())
    assert len(calls) == runs


def test_neighbourhoods_hold_groups_of_one_voice(talk):
    embeddings, labels = talk
    found = [set(labels[members]) for members in neighbourhoods(embeddings, labels, size=2)]
    assert sorted(found, key=min) == [{0, 1}, {2, 3}]
