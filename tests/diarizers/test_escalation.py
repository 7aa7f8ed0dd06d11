"""Choosing clips and weighing them, on cases small enough to follow by hand."""

import numpy as np
import pytest

from eigenturn.diarizers.hybrid.clips import pack
from eigenturn.diarizers.hybrid.evidence import Evidence
from eigenturn.diarizers.hybrid.merges import LEAN, MergeTree
from eigenturn.diarizers.hybrid.subclusters import Subclusters
from eigenturn.turns import SpeakerCount

SEPARATION = 13


def evidence_of(voices, clusters, log_odds, same=1.0, different=0.0):
    """Each clip has a voice and a cluster."""
    voices, members = np.array(voices), np.eye(len(log_odds))[clusters].T
    scores = np.where(voices[:, None] == voices, same, different)
    return Evidence.of(scores, SEPARATION, members, np.array(log_odds, float)), members


def tree_of(log_odds, seconds, voices=(), clusters=()):
    subclusters = Subclusters(np.arange(len(seconds)), np.array(seconds), np.array(log_odds, float))
    return MergeTree.of(subclusters, *evidence_of(voices, list(clusters), log_odds))


def likeliest(tree, count=None):
    rivals = tree.rivals(count or SpeakerCount())
    return rivals.labels[rivals.probabilities.argmax()].tolist()


def test_a_clip_is_about_two_seconds_and_a_short_rest_is_left_out():
    seconds = np.array([1, 0.9, 0.5, 0.5, 0.5, 0.5, 0.6, 0.6])
    assert [clip.tolist() for clip in pack(np.arange(8), seconds)] == [[0, 1], [2, 3, 4, 5], [6, 7]]
    assert [clip.tolist() for clip in pack(np.arange(7), seconds)] == [[0, 1], [2, 3, 4, 5]]


def test_more_clips_say_more_and_none_say_nothing():
    one, members = evidence_of([0, 0, 1], [0, 1, 2], np.zeros((4, 4)))
    few = one.log_ratios(members, members)
    three, members = evidence_of([0, 0, 1] * 3, [0, 1, 2] * 3, np.zeros((4, 4)))
    many = three.log_ratios(members, members)
    assert many[0, 1] > few[0, 1] > 3
    assert many[0, 2] < few[0, 2] < -1
    assert not many[3].any()


def test_the_recordings_own_levels_are_found():
    """In noise, say, one voice scores 0.6 and two score 0.2."""
    voices = np.arange(16) // 4
    log_odds = np.where(voices[:, None] == voices, 4, -4)
    evidence, _ = evidence_of(voices, np.arange(16), log_odds, same=0.6, different=0.2)
    assert (evidence.same, evidence.different) == pytest.approx((0.6, 0.2), abs=0.05)


def test_clips_overrule_the_merge_model_both_ways():
    log_odds = [[0, -1.5, 1.5], [-1.5, 0, -1.5], [1.5, -1.5, 0]]
    assert likeliest(tree_of(log_odds, [20, 20, 20])) == [0, 1, 0]
    tree = tree_of(log_odds, [20, 20, 20], [0, 0, 1] * 2, [0, 1, 2] * 2)
    assert likeliest(tree) == [0, 0, 1]
    assert tree.rivals(SpeakerCount()).probabilities.max() > 0.8


def test_the_stake_of_a_merge_is_its_lesser_side():
    tree = tree_of(np.array([[0, 3, -5], [3, 0, -5], [-5, -5, 0]]) - LEAN, [100, 40, 10])
    np.testing.assert_allclose(tree.expected_errors(SpeakerCount()), [40 * 0.0474, 10 * 0.0067], rtol=0.01)


def test_with_a_count_only_the_order_of_the_merges_is_in_doubt():
    clear = tree_of(np.array([[0, 0, -6], [0, 0, -6], [-6, -6, 0]]) - LEAN, [20, 20, 20])
    assert clear.expected_errors(SpeakerCount())[0] == pytest.approx(10)
    assert clear.expected_errors(SpeakerCount(2, 2)).max() < 0.1
    assert not clear.expected_errors(SpeakerCount(3, 3)).any()
    close = tree_of([[0, 4, 4], [4, 0, 4], [4, 4, 0]], [20, 20, 20])
    np.testing.assert_allclose(close.expected_errors(SpeakerCount(2, 2)), [10, 10])


def test_no_clip_joins_what_hints_keep_apart():
    tree = tree_of([[0, -np.inf], [-np.inf, 0]], [20, 20], [0, 0], [0, 1])
    assert tree.rivals(SpeakerCount()).labels.tolist() == [[0, 1]]
