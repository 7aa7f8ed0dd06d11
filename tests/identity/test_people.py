import tracemalloc
from dataclasses import replace

import numpy as np

from eigenturn.identity import archive
from eigenturn.identity.people import Appearance, people_of
from eigenturn.numeric.arrays import unit_length

AXES = np.eye(64)


def speaker(recording, embedding, name=None):
    return Appearance(str(recording), name or "SPEAKER_00", 30, embedding, is_known=bool(name))


def labels(matcher, speakers, first_number=1):
    return [person.label.removeprefix("PERSON_000") for person in people_of(matcher, speakers, first_number)]


def test_people_are_numbered_as_they_appear(matcher):
    embeddings = [AXES[3], AXES[1], AXES[3], None, None, AXES[1]]
    assert labels(matcher, [speaker(*pair) for pair in enumerate(embeddings)]) == list("121342")
    assert labels(matcher, []) == []


def test_two_speakers_of_one_recording_are_never_one_person(matcher):
    assert labels(matcher, [speaker(recording, AXES[0]) for recording in "aabb"]) in (
        list("1212"),
        list("1221"),
    )


def test_a_chain_of_like_voices_is_not_one_person(matcher):
    angles = np.arange(30) * 0.1  # neighbours have a cosine of 0.995, and the ends are opposite
    chain = np.outer(np.cos(angles), AXES[0]) + np.outer(np.sin(angles), AXES[1])
    found = np.array(labels(matcher, [speaker(*pair) for pair in enumerate(chain)]))
    assert (chain @ chain.T)[found[:, None] == found].min() > 0.3


def test_a_known_name_covers_its_person_and_no_other_name(matcher):
    names = ["Ada", None, "Eve", "Ada", "PERSON_0001", None]
    embeddings = [AXES[0], AXES[0], AXES[0] + 0.3 * AXES[1], AXES[0], AXES[2], AXES[3]]
    speakers = [speaker(n, unit_length(own), names[n]) for n, own in enumerate(embeddings)]
    assert labels(matcher, speakers) == ["Ada", "Ada", "Eve", "Ada", "1", "2"]


def test_people_keep_their_numbers_when_others_come_before_them(matcher):
    earlier = [replace(speaker(n, AXES[n]), number=n) for n in (1, 2)]
    assert labels(matcher, [speaker("a", AXES[9]), speaker("b", AXES[2]), *earlier], 3) == list("3212")


def test_a_large_archive_is_linked_without_a_matrix_of_all_pairs(matcher, monkeypatch):
    monkeypatch.setattr(archive, "PAIRS_AT_ONCE", 1 << 18)
    rng, calls = np.random.default_rng(0), 2000
    people = np.column_stack([rng.integers(5, size=calls), 5 + rng.integers(calls, size=calls)]).ravel()
    embeddings = rng.standard_normal((calls + 5, 64))[people] + 0.1 * rng.standard_normal((2 * calls, 64))
    speakers = [speaker(n // 2, own) for n, own in enumerate(unit_length(embeddings))]
    tracemalloc.start()
    found = labels(matcher, speakers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(set(zip(found, people, strict=True))) == len(set(found)) == len(set(people))
    assert peak < len(people) ** 2  # bytes; a matrix would take four times that
