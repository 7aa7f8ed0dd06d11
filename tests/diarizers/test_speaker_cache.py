"""A stream's memory of its speakers."""

import numpy as np
import pytest

from eigenturn.diarizers.online.speaker_cache import REMEMBERED, SpeakerCache, since_arrival
from eigenturn.presets import load_diarizer
from support import embedded, take_turns


@pytest.fixture(scope="module")
def talk(readers):
    """Two people, and after 12 turns a guest, who talks with them for a while and leaves."""
    tracks, turns = take_turns(readers, [0, 1] * 6 + [2, 0, 2, 1] * 4 + [2] + [0, 1] * 40)
    embeddings, truth = embedded(tracks.sum(0), turns)
    arrives, last = np.flatnonzero(truth == 2)[[0, -1]]
    return embeddings, truth, slice(arrives), slice(arrives, last + 1), slice(last + 1, None)


@pytest.fixture
def clustering():
    return load_diarizer().method.clustering


def nearest(cache, embeddings):
    return cache.speakers[(embeddings.vectors @ cache.centres.T).argmax(1)]


@pytest.mark.parametrize("names", [[0, 1], [1, 0]])
def test_known_speakers_keep_their_labels(talk, clustering, names):
    embeddings, truth, before, _, after = talk
    cache = SpeakerCache.of(embeddings[before], np.take(names, truth[before]))
    cache = cache.recluster(embeddings[after], np.take(names, truth[after]), clustering, None)
    assert cache.named == 2
    assert np.mean(nearest(cache, embeddings[before]) == np.take(names, truth[before])) > 0.95


def test_a_newcomer_gets_the_next_label_and_their_first_words_back(talk, clustering):
    embeddings, truth, before, guest, _ = talk
    cache = SpeakerCache.of(embeddings[before], truth[before])
    cache = cache.recluster(embeddings[guest], nearest(cache, embeddings[guest]), clustering, None)
    assert cache.named == 3
    assert np.mean(cache.given == truth[: guest.stop]) > 0.95
    assert np.mean(nearest(cache, embeddings[guest]) == truth[guest]) > 0.95


def test_a_given_count_admits_no_newcomer(talk, clustering):
    embeddings, truth, before, guest, _ = talk
    cache = SpeakerCache.of(embeddings[before], truth[before])
    cache = cache.recluster(embeddings[guest], nearest(cache, embeddings[guest]), clustering, 2)
    assert (cache.named, sorted(cache.speakers)) == (2, [0, 1])


def test_one_who_is_long_silent_is_remembered_in_bounded_room(talk, clustering):
    embeddings, truth, _, guest, after = talk
    cache = SpeakerCache.of(embeddings[: guest.stop], truth[: guest.stop])
    for part in np.array_split(np.arange(len(truth))[after], 4):
        cache = cache.recluster(embeddings[part], truth[part], clustering, None)
    assert len(cache.embeddings) <= REMEMBERED < len(truth[after])
    assert cache.embeddings.segments.starts[-1] == embeddings.segments.starts[-1]
    assert np.mean(nearest(cache, embeddings[guest]) == truth[guest]) > 0.95


def test_nobody_speaks_long_before_they_arrive(talk, clustering):
    embeddings, truth, _, guest, _ = talk
    labels = truth[: guest.stop].copy()
    labels[1] = 2
    settled, cosines = since_arrival(embeddings[: guest.stop], labels, clustering)
    assert np.flatnonzero(settled == 2)[0] == guest.start
    assert cosines[: guest.start, 2].max() < 0
