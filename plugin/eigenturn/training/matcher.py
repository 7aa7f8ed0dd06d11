"""Fitting the `Matcher` to voices that are heard in several rooms, on several lines and on several days."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import scipy.linalg
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from eigenturn.data.acoustics import Sounds
from eigenturn.data.noises import log_uniform
from eigenturn.data.scenes import analyse
from eigenturn.data.sessions import sessions, stretches_of
from eigenturn.data.voices import Voice
from eigenturn.features import Filterbank
from eigenturn.identity.matcher import DISTANCE_FLOOR, Matcher
from eigenturn.numeric.arrays import Bools, Floats, Ints, one_hot
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.supervectors.embedder import pool
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.examples import SEGMENT

TRAINED_STRETCH, HELD_OUT_STRETCH = 15.0, 35.0  # seconds; the projection needs many, the ratio long ones too
LEAST_VOICES = 12  # of either kind; fewer say too little of how alike strangers can be
MOST_CALIBRATING = 3000  # examples, whose pairs are all held in memory
SHRINKAGE = 0.1  # of the covariances, toward the identity
LEAST_BETWEEN = 1e-3  # variance
SHORT_PART = (0.07, 0.5)  # of a speaker's speech, when it is cut in two
TARGET_PRIOR = 0.002  # low, so that the fit is best where names are decided
# The shares of trials within one session: an archive may have one room or line, or many.
MATCHED_TARGETS, MATCHED_IMPOSTORS = 0.5, 0.05


class _Example(NamedTuple):
    embedding: Floats
    seconds: float
    voice: str
    stretch: int
    session: int


@dataclass(frozen=True)
class _Examples:
    """`stretches` number the source audio, which must not be compared with itself."""

    embeddings: Floats
    seconds: Floats
    voices: Ints
    stretches: Ints
    sessions: Ints

    @classmethod
    def of(cls, examples: Sequence[_Example]) -> Self:
        embeddings, seconds, voices, stretches, numbers = map(np.array, zip(*examples, strict=True))
        return cls(embeddings, seconds, np.unique(voices, return_inverse=True)[1], stretches, numbers)


def fit_matcher(
    trained_on: Sequence[Voice],
    held_out: Sequence[Voice],
    sounds: Sounds,
    filterbank: Filterbank,
    speech: SpeechModel,
    speakers: SpeakerModel,
    passes: int,
    seed: int,
) -> Matcher | None:
    """None if there are too few voices. Each of the `passes` puts all their speech in new sessions."""
    rng, detector = np.random.default_rng(seed), TrainedDetector(speech)
    seen, unseen = stretches_of(trained_on, TRAINED_STRETCH), stretches_of(held_out, HELD_OUT_STRETCH)
    if min(len({voice.name for voice in voices}) for voices in (seen, unseen)) < LEAST_VOICES:
        return None

    def examples(stretches: Sequence[Voice], in_two: bool) -> Iterator[_Example]:
        for session, (cast, conversation) in enumerate(sessions(stretches, passes, sounds, rng)):
            spectrogram = analyse(conversation, filterbank)
            found, clock = detector(spectrogram), spectrogram.clock
            labels = clock.labels(conversation.turns, len(found))
            for label, name in enumerate(dict.fromkeys(turn.speaker for turn in conversation.turns)):
                if (own := found & (labels == label)).sum() <= clock.frames(SEGMENT):
                    continue
                segments = Segments.cut(own, clock.frames(SEGMENT))
                whole = SegmentEmbeddings.extract(speakers, spectrogram, segments, wide=False)
                cut = max(int(len(whole) * log_uniform(rng, *SHORT_PART)), 1)
                for part in (whole[:cut], whole[cut:]) if in_two else (whole,):
                    embedding = pool(part.telephone, part.seconds)
                    yield _Example(embedding, float(part.seconds.sum()), name, cast[name], session)

    matcher = _with_projection(_Examples.of(list(examples(seen, in_two=False))))
    return _calibrated(matcher, _Examples.of(list(islice(examples(unseen, in_two=True), MOST_CALIBRATING))))


def _with_projection(examples: _Examples) -> Matcher:
    """The axes of two-covariance PLDA, each scaled by its weight in that model's score."""
    embeddings, voices = examples.embeddings.astype(float), examples.voices
    weights, sizes = np.minimum(examples.seconds, TRAINED_STRETCH), np.bincount(voices)
    members = one_hot(voices) * weights
    centres = members @ embeddings / members.sum(1, keepdims=True)
    residuals = (embeddings - centres[voices]) * np.sqrt(sizes / np.maximum(sizes - 1, 1))[voices, None]
    within, total = (np.cov(rows.T, aweights=weights) for rows in (residuals, embeddings))
    dimension = len(within)
    ridge = max(SHRINKAGE, dimension / len(sizes)) * np.trace(within) / dimension * np.eye(dimension)
    ratios, axes = scipy.linalg.eigh(total + ridge, within + ridge)
    between = np.maximum(ratios - 1, LEAST_BETWEEN)
    mean = np.average(embeddings, axis=0, weights=weights)
    matcher = Matcher(mean, axes * np.sqrt(between / (2 * between + 1)), np.eye(dimension), 1.0, np.zeros(0))
    directions = matcher.directions(embeddings)
    return replace(matcher, moments=directions.T @ directions / len(directions))


def _calibrated(matcher: Matcher, examples: _Examples) -> Matcher:
    """By logistic regression on every pair of examples."""
    directions = matcher.directions(examples.embeddings)
    terms = matcher.terms(directions, examples.seconds)
    closeness = -np.log(1 + DISTANCE_FLOOR - directions @ directions.T)
    same, together = _equal(examples.voices), _equal(examples.sessions)
    trials = [
        (same & together & ~np.eye(len(same), dtype=bool), TARGET_PRIOR * MATCHED_TARGETS),
        (same & ~_equal(examples.stretches), TARGET_PRIOR * (1 - MATCHED_TARGETS)),
        (~same & together, (1 - TARGET_PRIOR) * MATCHED_IMPOSTORS),
        (~same & ~together, (1 - TARGET_PRIOR) * (1 - MATCHED_IMPOSTORS)),
    ]
    importance = sum(pairs * share / max(pairs.sum(), 1) for pairs, share in trials) / TARGET_PRIOR
    signs = np.where(same, 1, -1)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        offsets = terms @ parameters[1:]
        margins = signs * (parameters[0] * closeness + offsets + offsets[:, None] + logit(TARGET_PRIOR))
        slopes = -importance * signs * expit(-margins)
        gradient = np.concatenate([[(slopes * closeness).sum()], 2 * slopes.sum(1) @ terms])
        return -(importance * log_expit(margins)).sum(), gradient

    fitted = minimize(loss_and_gradient, np.zeros(1 + terms.shape[1]), jac=True, method="BFGS").x
    return replace(matcher, slope=float(fitted[0]), weights=fitted[1:])


def _equal(labels: Ints) -> Bools:
    return labels[:, None] == labels
