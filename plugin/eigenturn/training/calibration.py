"""Fitting the expected error and the count's probability on the mistakes made in simulated conversations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator
from sklearn.metrics.cluster import contingency_matrix

from eigenturn.activity import NOBODY
from eigenturn.clustering.pruning import Clustered, PruningClustering
from eigenturn.confidence.calibration import Assessment, Calibration
from eigenturn.confidence.confidence_features import confidence_features, count_features, second_opinion
from eigenturn.data.noises import log_uniform
from eigenturn.data.scenes import analyse
from eigenturn.data.simulation import Conversation
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.method import enough_speech
from eigenturn.diarizers.parties import CHANNEL_CAUTION
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Ints, gapless, one_hot
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.numeric.matching import partners
from eigenturn.runtime import one_thread
from eigenturn.stages import extended
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.training.examples import COLLAR, Example
from eigenturn.training.regression import Rows, fit_rows
from eigenturn.training.simulated_hybrid import SimulatedHybrid
from eigenturn.turns import SpeakerCount, Turn

ROWS_PER_RESULT = 30
COUNT_PENALTY = 0.06  # as a share of the errors' penalty, whose rows come in groups that say much the same
SECOND_ON_A_CHANNEL = 0.1  # how often a channel holds two people
# The shares of the conversations that are also diarized so.
GIVEN_COUNT = 0.25
STREAMED = 0.1
CHANNEL = 0.2
HYBRID = 0.45
JUDGED = 0.5


@dataclass(frozen=True)
class Case:
    """A result, with the features that the calibration was given for it."""

    embeddings: SegmentEmbeddings
    features: FeatureTable
    labels: Ints  # of the speech frames
    truth: Ints  # likewise; NOBODY where the frame is not scored
    people: int

    def error_rows(self, rng: Generator) -> Rows:
        """Of a few right frames and a few wrong ones, after resegmentation, so that rare errors show too."""
        scored = np.flatnonzero(self.truth != NOBODY)
        labels, truth = gapless(self.labels[scored]), gapless(self.truth[scored])
        wrong = partners(contingency_matrix(labels, truth))[labels] != truth
        kinds = [rng.permutation(np.flatnonzero(wrong == answer)) for answer in (False, True)]
        picked = np.concatenate([kind[: ROWS_PER_RESULT // 2] for kind in kinds])
        is_wrong = wrong[picked].astype(int)
        stands_for = np.bincount(wrong)[is_wrong] / np.bincount(is_wrong)[is_wrong]
        importance = stands_for / np.sqrt(len(scored))  # a long recording must not drown out the short ones
        segments = np.repeat(np.arange(len(self.embeddings)), self.embeddings.segments.lengths)
        return self.features.rows(segments[scored[picked]]), wrong[picked], importance

    def count_rows(self) -> Rows:
        is_right = len(np.unique(self.labels)) == self.people
        return count_features(self.features, self.embeddings.seconds), np.array([is_right]), np.ones(1)


@dataclass(frozen=True)
class _Witness:
    """Stands in for a calibration, and notes what it is asked."""

    asked: list[tuple[SegmentEmbeddings, FeatureTable]] = field(default_factory=list)

    def assess(
        self,
        embeddings: SegmentEmbeddings,
        result: Clustered,
        clustering: PruningClustering,
        count: SpeakerCount,
        is_channel: bool = False,
    ) -> Assessment:
        is_free = count.least != count.most
        self.asked.append(
            (embeddings, confidence_features(embeddings, result, clustering, is_free, is_channel))
        )
        return Assessment(np.ones(len(embeddings)))


def fit_calibration(
    conversations: Iterable[Conversation],
    diarizer: Diarizer,
    penalty: float,
    initial: Calibration | None = None,
) -> Calibration:
    """For the trained method of `diarizer`. Of an `initial` one, only the slopes and offsets change."""
    rng = np.random.default_rng(0)
    clustering = _method(diarizer).clustering
    errors, counts, examples = [], [], []
    with one_thread():
        for conversation in conversations:
            cases = list(own_cases(conversation, diarizer, rng))
            errors += [case.error_rows(rng) for case in cases]
            counts += [case.count_rows() for case in cases if case.features["free_count"].all()]
            if cases and rng.random() < JUDGED:
                examples.append(Example.of(cases[0].embeddings.unrefined, conversation.turns))
        own = fit_rows(errors, penalty, initial.own if initial else None)
        judged = [_judged_rows(example, clustering, own, rng) for example in examples] if own else []
    other = fit_rows(judged, penalty, initial.other if initial else None)
    if own is None or other is None:
        raise EigenturnError("the held-out voices are too few or too short to make conversations of")
    return Calibration(
        own, other, fit_rows(counts, COUNT_PENALTY * penalty, initial.count if initial else None)
    )


def own_cases(conversation: Conversation, diarizer: Diarizer, rng: Generator) -> Iterator[Case]:
    """The conversation as it is diarized by default, and sometimes in the other ways that users meet."""
    spectrogram = analyse(conversation, diarizer.filterbank)
    speech = diarizer.overlap.detect(spectrogram, diarizer.detector(spectrogram)).alone
    speakers = spectrogram.clock.labels(conversation.turns, len(speech))
    truth = np.where(_is_scored(conversation.turns, spectrogram), speakers, NOBODY)
    people = len({turn.speaker for turn in conversation.turns})
    witness = _Witness()
    method = replace(_method(diarizer), calibration=witness)  # type: ignore[arg-type]

    def case(labels: Ints, within: Bools = speech, people: int = people) -> Case:
        return Case(*witness.asked[-1], labels, truth[within], people)

    def can_judge(within: Bools) -> bool:
        return enough_speech(spectrogram, within) and bool((truth[within] != NOBODY).any())

    if not can_judge(speech):
        return
    yield case(method.label(spectrogram, speech, SpeakerCount()).labels)
    if rng.random() < GIVEN_COUNT:
        given = max(1, people + rng.choice([-1, 0, 0, 0, 0, 0, 1]))
        yield case(method.label(spectrogram, speech, SpeakerCount(given, given)).labels)
    if rng.random() < STREAMED:
        plain = replace(method.speakers, encoder=None)
        streaming = replace(method, speakers=plain, clustering=method.clustering.quick())
        yield case(streaming.label(spectrogram, speech, SpeakerCount()).labels)
    if rng.random() < HYBRID:
        hybrid = extended(method, SimulatedHybrid, reference=conversation.turns, seed=rng.integers(2**32))
        yield case(hybrid.label(spectrogram, speech, SpeakerCount()).labels)
    if rng.random() < CHANNEL:
        party = rng.permutation(people)[: 2 if rng.random() < SECOND_ON_A_CHANNEL else 1]
        if can_judge(own := speech & np.isin(speakers, party)):
            yield case(method.cautiously(spectrogram, own, CHANNEL_CAUTION).labels, own, len(party))


def mistakes(example: Example, labels: Ints) -> Bools:
    """The segments in which their cluster's speaker says less than someone else."""
    speakers = partners(one_hot(labels) @ example.scored)[labels]
    said = np.where(speakers >= 0, example.scored[np.arange(len(labels)), speakers], 0)
    return said < 0.9 * example.scored.max(1)


def someone_elses_labels(example: Example, clustering: PruningClustering, rng: Generator) -> Ints:
    """What other diarizers give: the truth, or our clusters for some count, with faults of their kinds."""
    embeddings, count = example.embeddings, example.spoken.shape[1]
    labels = example.spoken.argmax(1)
    if rng.random() < 0.25:
        count = max(1, count + rng.choice([-1, 0, 1, 2]))
        labels = clustering(embeddings, SpeakerCount(count, count))
    stretch, victim = embeddings.stretches(labels), labels == rng.choice(labels)
    if rng.random() < 0.15:  # two people merged
        labels = np.where(victim, rng.choice(labels), labels)
    if rng.random() < 0.15:  # one person split, from some moment on or at random
        split = np.arange(len(labels)) > rng.integers(len(labels))
        if rng.random() < 0.5:
            split = (rng.random(len(labels)) < rng.uniform(0.05, 0.5))[stretch]
        labels = np.where(victim & split, labels.max() + 1, labels)
    if rng.random() < 0.4:  # stretches given to anyone
        strayed = rng.random(len(labels)) < log_uniform(rng, 0.01, 1)
        labels = np.where(strayed[stretch], rng.choice(labels, len(labels))[stretch], labels)
    return gapless(labels)


def _method(diarizer: Diarizer) -> TrainedMethod:
    if not isinstance(diarizer.method, TrainedMethod):
        raise EigenturnError("only the trained method can be calibrated")
    return diarizer.method


def _is_scored(turns: Iterable[Turn], spectrogram: Spectrogram) -> Bools:
    collars = [(max(edge - COLLAR, 0), edge + COLLAR) for turn in turns for edge in (turn.start, turn.end)]
    return ~spectrogram.clock.mask(collars, len(spectrogram.power))


def _judged_rows(example: Example, clustering: PruningClustering, own: Classifier, rng: Generator) -> Rows:
    labels = someone_elses_labels(example, clustering.quick(), rng)
    speech = example.scored.max(1)
    picked = rng.permutation(np.flatnonzero(speech > 0))[:ROWS_PER_RESULT]
    table = second_opinion(example.embeddings, labels, clustering, own)
    return table.rows(picked), mistakes(example, labels)[picked], speech[picked]
