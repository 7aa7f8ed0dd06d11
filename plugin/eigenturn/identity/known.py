"""Naming the speakers whose voices are known."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.special import expit

from eigenturn.identity.matcher import LEAST_LOG_ODDS, Matcher, distances, log_prior_odds
from eigenturn.identity.speakers import Speakers
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.result import Diarization
from eigenturn.turns import SpeakerCount, is_numbered, speaker_name


@dataclass(frozen=True)
class KnownVoices:
    """Each name has one or more voiceprints, any of which it may sound like.

    `warnings` say which files could not be enrolled.
    """

    names: tuple[str, ...]
    voiceprints: tuple[Floats, ...]
    matcher: Matcher
    model_identity: str
    warnings: tuple[str, ...] = ()

    def name(self, result: Diarization, wanted: SpeakerCount) -> Diarization:
        """Names from elsewhere stay. A stranger keeps their number, unless someone is enrolled by it."""
        matches = self._matches(result, spare=max(len(result.speakers) - wanted.least, 0))
        names = {label: name for label, (name, _) in matches.items()}
        taken = {*self.names, *result.speakers}
        free = (label for label in map(speaker_name, count()) if label not in taken)
        for label in result.speakers:
            if label not in names and is_numbered(label) and label in self.names:
                names[label] = next(free)
        recognised = dict(sorted(matches.values()))  # of a person who was split, the higher probability
        return replace(result.renamed(names), recognised=recognised)

    def _matches(self, result: Diarization, spare: int) -> dict[str, tuple[str, float]]:
        """A name and its probability, by label. At most `spare` speakers are merged into others."""
        speakers = Speakers.of(result, self.model_identity)
        if not speakers.labels:
            return {}
        nearest, log_odds = self._nearest(speakers)
        same = speakers.are_one_person(self.matcher, result)
        given = {label for label in result.speakers if not is_numbered(label)}
        labels, matches = speakers.labels, {}
        for person in np.unique(nearest[log_odds > LEAST_LOG_ODDS]):
            name = self.names[person]
            best, *others = sorted(np.flatnonzero(nearest == person), key=lambda index: -log_odds[index])
            rivals = [log_odds[other] for other in others if not same[best, other]]
            is_tied = log_odds[best] - max(rivals, default=-np.inf) < LEAST_LOG_ODDS
            contradicts_user = labels[best] != name and (labels[best] in given or name in given)
            if is_tied or contradicts_user:
                continue
            parts = [
                other
                for other in others
                if same[best, other] and log_odds[other] > LEAST_LOG_ODDS and labels[other] not in given
            ][:spare]
            spare -= len(parts)
            for index in (best, *parts):
                matches[labels[index]] = (name, round(float(expit(log_odds[index])), 4))
        return matches

    def _nearest(self, speakers: Speakers) -> tuple[Ints, Floats]:
        """Each speaker's likeliest person, and the log odds of that against a stranger and all the others."""
        voiceprints = self.matcher.voiceprints(speakers.embeddings, speakers.seconds)
        each = self.matcher.log_ratios(distances(voiceprints, np.concatenate(self.voiceprints)))
        sizes = np.array([len(own) for own in self.voiceprints])
        log_ratios = np.logaddexp.reduceat(each, np.cumsum(sizes) - sizes, axis=1) - np.log(sizes)
        ranked = np.sort(log_ratios + log_prior_odds(len(self.names)), axis=1)
        rivals = np.logaddexp.reduce(ranked[:, :-1], axis=1, initial=0)
        return log_ratios.argmax(1), ranked[:, -1] - rivals
