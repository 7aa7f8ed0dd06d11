"""Spending a neural budget, with an embedding that knows the true speakers and so has known cosines."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from eigenturn.diarizers.hybrid import fusion
from eigenturn.diarizers.hybrid.escalation import SHORTEST_UNIT, Units, escalate
from eigenturn.presets import load_diarizer
from eigenturn.turns import SpeakerCount
from support import embedded, take_turns


@pytest.fixture(scope="module")
def talk(readers):
    tracks, turns = take_turns(readers, [0, 1, 2] * 6)
    return embedded(tracks.sum(0), turns)


class Oracle:
    def __init__(self, embeddings, truth):
        self.starts, self.truth, self.spans = embeddings.segments.starts * embeddings.clock.hop, truth, []

    def __call__(self, start, end):
        self.spans.append((start, end))
        return np.eye(4)[self.truth[np.abs(self.starts - start).argmin()]]


@pytest.mark.parametrize("budget", [0, 0.5, 7, 30, 999])
def test_no_audio_is_embedded_twice_or_beyond_the_budget(talk, budget):
    oracle = Oracle(*talk)
    result = escalate(talk[0], load_diarizer().method.clustering, SpeakerCount(), oracle, budget)
    starts, ends = np.reshape(sorted(oracle.spans), (-1, 2)).T
    assert (starts[1:] >= ends[:-1] - 1e-3).all()
    assert (ends - starts >= SHORTEST_UNIT - 1e-3).all()
    assert result.neural_seconds == pytest.approx(sum(ends - starts))
    assert 0.9 * min(budget, talk[0].seconds.sum()) - 1 <= result.neural_seconds <= budget


def cannot_tell(embeddings, labels):
    by_size = np.argsort(np.bincount(labels, embeddings.seconds), kind="stable")
    return by_size[:-1], np.zeros(labels.max())


@pytest.mark.parametrize("threshold", [-1, 1])
def test_the_embedding_overrules_a_merge_model_that_cannot_tell(talk, threshold):
    """Alone, this one leaves a single speaker at the lower threshold, and every seed at the higher."""
    embeddings, truth = talk
    clustering = replace(
        load_diarizer().method.clustering,
        model=cannot_tell,
        threshold=threshold,
    )
    assert clustering(embeddings, SpeakerCount()).max() + 1 != 3
    labels = escalate(embeddings, clustering, SpeakerCount(), Oracle(*talk), 999).labels
    assert adjusted_rand_score(truth, labels) > 0.98


def test_units_hold_one_speaker_and_no_pause(talk):
    embeddings, truth = talk
    units = Units(embeddings, truth, Oracle(*talk))
    assert np.bincount(units.of_segment).max() <= 3
    np.testing.assert_array_equal(truth, truth[units.firsts][units.of_segment])
    assert set(np.flatnonzero(embeddings.after_pause)) <= set(units.firsts)


def test_the_bias_merges_halves_of_one_voice_and_keeps_two_voices_apart(talk):
    embeddings, truth = talk
    labels = np.where((truth == 0) & (np.arange(len(truth)) > 0.6 * len(truth)), 3, truth)
    units = Units(embeddings, labels, Oracle(*talk))
    assert not units.embed(np.arange(0), 999).log_odds_bias(labels).any()
    bias = units.embed(np.arange(len(units.firsts)), 999).log_odds_bias(labels)
    assert bias[3] > 5
    assert sorted(bias[:3]) == [
        -fusion.MOST_LOG_ODDS,
        -fusion.MOST_LOG_ODDS,
        0,
    ]  # the largest is never merged


def test_a_section_of_which_nothing_was_embedded_joins_the_others(talk):
    embeddings, truth = talk
    parts = [Units(embeddings[part], truth[part], Oracle(*talk)) for part in (slice(30), slice(30, None))]
    whole = fusion.joined([parts[0].embed(np.arange(0), 0), parts[1].embed(np.arange(5), 999)])
    assert whole.neural.shape == (len(embeddings), 4)
    assert not whole.has_neural[:30].any()
    assert whole.has_neural[30:].any()
    assert whole.units[29] < whole.units[30]
