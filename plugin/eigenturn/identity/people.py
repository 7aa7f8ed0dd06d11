"""Giving each person of an archive one label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from eigenturn.identity.archive import find_people
from eigenturn.identity.matcher import LEAST_SPEECH, Matcher
from eigenturn.identity.speakers import check_model
from eigenturn.numeric.arrays import Floats
from eigenturn.result import Diarization, talk_time
from eigenturn.turns import Seconds, is_numbered

LINKED = re.compile(r"PERSON_\d+")


@dataclass(frozen=True, slots=True)
class Appearance:
    """A speaker of one recording. `number` is the person's that an earlier run gave them."""

    recording: str
    speaker: str
    seconds: Seconds
    embedding: Floats | None  # unless they say too little
    is_known: bool  # by voice or from earlier linking, so that their label means one person everywhere
    number: int | None = None

    def label(self, person: "Person") -> str:
        """A name stays in the results, wherever it came from."""
        return person.label if is_numbered(self.speaker) and not self.is_known else self.speaker


@dataclass(frozen=True, slots=True)
class Person:
    """A known voice is labelled by name, and has no `number`."""

    label: str
    number: int | None


def appearances_in(result: Diarization, recording: str, model_identity: str) -> list[Appearance]:
    check_model(result, model_identity)
    return [
        Appearance(
            recording,
            speaker,
            round(seconds, 3),
            result.speaker_embeddings.get(speaker) if seconds >= LEAST_SPEECH else None,
            speaker in result.recognised or LINKED.fullmatch(speaker) is not None,
        )
        for speaker, seconds in talk_time(result.turns).items()
    ]


def people_of(matcher: Matcher, appearances: Sequence[Appearance], first_number: int = 1) -> list[Person]:
    """One for each appearance. People keep their earlier numbers; the rest are numbered as they appear."""
    known = {own.speaker for own in appearances if own.is_known}
    firsts = _first_appearances(matcher, appearances, known)
    pairs = list(zip(firsts, appearances, strict=True))
    people = {first: Person(own.speaker, None) for first, own in pairs if own.speaker in known}
    taken = set[int]()
    for (first, number), _ in Counter((first, own.number) for first, own in pairs).most_common():
        if number and first not in people and number not in taken and _numbered(number).label not in known:
            people[first] = _numbered(number)
            taken.add(number)
    newcomers = (new for new in map(_numbered, count(first_number)) if new.label not in known)
    for first in firsts:
        if first not in people:
            people[first] = next(newcomers)
    return [people[first] for first in firsts]


def _first_appearances(matcher: Matcher, appearances: Sequence[Appearance], known: set[str]) -> list[int]:
    firsts = np.arange(len(appearances))
    compared = {index: own for index, own in enumerate(appearances) if own.embedding is not None}
    if compared:
        indices, speakers = np.array(list(compared)), compared.values()
        voiceprints = matcher.voiceprints(
            np.array([own.embedding for own in speakers]), np.array([own.seconds for own in speakers])
        )
        recordings = np.unique(np.array([own.recording for own in speakers], object), return_inverse=True)[1]
        names = [own.speaker if own.speaker in known else None for own in speakers]
        firsts[indices] = indices[find_people(matcher, voiceprints, recordings, names)]
    return firsts.tolist()


def _numbered(number: int) -> Person:
    return Person(f"PERSON_{number:04d}", number)
