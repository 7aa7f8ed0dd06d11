"""The speakers of a result, as a matcher compares them."""

from typing import NamedTuple, Self

import numpy as np

from eigenturn.errors import EigenturnError
from eigenturn.identity.matcher import LEAST_SPEECH, Matcher, distances
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.result import Diarization, talk_time
from eigenturn.turns import Seconds

SPLIT_LOG_RATIO = 7.0  # high, since diarizing told them apart, and one room or line makes people sound alike


class Speakers(NamedTuple):
    """Those who say enough to be compared, the most talkative first."""

    labels: list[str]
    embeddings: Floats
    seconds: Floats

    @classmethod
    def of(cls, result: Diarization, model_identity: str, least: Seconds = LEAST_SPEECH) -> Self:
        check_model(result, model_identity)
        seconds = talk_time(result.turns)
        labels = [label for label in result.speaker_embeddings if seconds[label] >= least]
        labels.sort(key=lambda label: -seconds[label])
        embeddings = np.array([result.speaker_embeddings[label] for label in labels], np.float32)
        return cls(labels, embeddings, np.array([seconds[label] for label in labels]))

    def are_one_person(self, matcher: Matcher, result: Diarization) -> Bools:
        """For each pair, whether diarizing split one person. Nobody is on two channels."""
        voiceprints = matcher.voiceprints(self.embeddings, self.seconds)
        alike = matcher.log_ratios(distances(voiceprints, voiceprints)) > SPLIT_LOG_RATIO
        channels = np.array([result.channels.speakers.get(label) for label in self.labels])
        return (alike & (channels[:, None] == channels)) | np.eye(len(self.labels), dtype=bool)


def check_model(result: Diarization, model_identity: str) -> None:
    if result.model_identity != model_identity:
        raise EigenturnError(
            f"{result.uri}: its speaker embeddings are of the model {result.model_identity}, "
            f"and do not compare with those of {model_identity}; name the model that made them"
        )
