"""Joining the speakers of a long recording's sections."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from eigenturn.clustering import linking
from eigenturn.clustering.linking import SECTION, representatives
from eigenturn.numeric.arrays import gapless
from eigenturn.presets import load_diarizer
from eigenturn.turns import SpeakerCount
from support import embedded, take_turns


@pytest.fixture(scope="module")
def talk(readers):
    """Three stretches, of which no two hold the same people."""
    tracks, turns = take_turns(readers, [0, 1, 2] * 15 + [0, 1] * 20 + [3, 2, 1] * 14)
    embeddings, truth = embedded(tracks.sum(0), turns)
    starts = embeddings.segments.starts * embeddings.clock.hop
    edges = np.searchsorted(starts, [0, turns[45].start, turns[85].start, np.inf])
    return embeddings, truth, [gapless(truth[first:stop]) for first, stop in pairwise(edges)]


def link(embeddings, sections, *count):
    return linking.link(load_diarizer().method.clustering, embeddings, sections, SpeakerCount(*count))


def test_a_person_gets_one_label_whatever_each_section_called_them(talk):
    embeddings, truth, sections = talk
    labels = link(embeddings, [sections[0], 1 - sections[1], sections[2]])
    assert labels.max() + 1 == 4
    assert adjusted_rand_score(truth, labels) > 0.98


def test_a_person_whom_a_section_split_is_joined_again(talk):
    embeddings, truth, sections = talk
    late = np.arange(len(sections[1])) > len(sections[1]) / 2
    labels = link(embeddings, [sections[0], np.where(late & (sections[1] == 0), 2, sections[1]), sections[2]])
    assert labels.max() + 1 == 4
    assert adjusted_rand_score(truth, labels) > 0.98


@pytest.mark.parametrize(("count", "expected"), [((2, 2), 2), ((1, 3), 3), ((6, None), 6)])
def test_the_count_is_honoured(talk, count, expected):
    embeddings, _, sections = talk
    assert len(np.unique(link(embeddings, sections, *count))) == expected


def test_the_sample_holds_even_a_cluster_of_one_segment(talk):
    embeddings = talk[0]
    labels = np.zeros(len(embeddings), int)
    labels[77] = 1
    picked = representatives(embeddings, labels)
    assert 77 in picked
    assert len(picked) < SECTION < len(embeddings)
