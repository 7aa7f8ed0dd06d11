"""Fitting the speaker count on conversations simulated from voices that the extractor never heard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from eigenturn.clustering.merge_model import MergeModel
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.data.acoustics import Sounds
from eigenturn.data.scenes import analyse, random_conversation
from eigenturn.data.voices import Voice
from eigenturn.errors import EigenturnError
from eigenturn.features import Filterbank, Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, one_hot
from eigenturn.numeric.feature_table import FeatureTable
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.regression import fit_logistic
from eigenturn.turns import Seconds, Turn

COLLAR = 0.25  # seconds
CONTENDERS = 3  # clusters learnt from at each step; the others are not close to being chosen


class _ByCosine:
    """Enough to find the clusters that the first round learns from."""

    def log_odds(self, table: FeatureTable) -> Floats:
        return table["cosine"] - 0.7


UNTRAINED = MergeModel(_ByCosine(), segment=1.0, pitch_bands=20)
"""Its settings are those of every model that is trained afresh."""


@dataclass(frozen=True)
class Example:
    """`spoken` is (n_segments, n_speakers): the seconds that each person really speaks in each segment.

    `scored` is the same without the collar at each end of a turn. No segment is longer than `segment`.
    """

    embeddings: SegmentEmbeddings
    spoken: Floats
    scored: Floats
    segment: Seconds

    @classmethod
    def of(
        cls, embeddings: SegmentEmbeddings, turns: Sequence[Turn], segment: Seconds = UNTRAINED.segment
    ) -> "Example":
        starts = embeddings.segments.starts * embeddings.clock.hop
        names = sorted({turn.speaker for turn in turns})
        seconds, collars = np.zeros((2, len(embeddings), len(names))), np.array([[0], [COLLAR]])
        for turn in turns:
            ends = np.minimum(starts + embeddings.seconds, turn.end - collars)
            seconds[..., names.index(turn.speaker)] += np.maximum(
                ends - np.maximum(starts, turn.start + collars), 0
            )
        return cls(embeddings, seconds[0], seconds[1], segment)

    def redundant(self, labels: Ints) -> Bools:
        """A cluster is if a larger one has the same main speaker, or if it is mostly noise or a mixture."""
        members = one_hot(labels)
        spoken, seconds = members @ self.spoken, members @ self.embeddings.seconds
        main, held = spoken.argmax(1), spoken.max(1)
        stray = (held < seconds / 2) & (held < self.spoken.sum(0)[main] / 2)
        rank = np.argsort(np.argsort(seconds, kind="stable"))
        return stray | ((main[:, None] == main) & (rank[:, None] < rank) & (held > 0.3 * seconds)).any(1)


def simulated_examples(
    voices: Sequence[Voice],
    sounds: Sounds,
    filterbank: Filterbank,
    detector: Callable[[Spectrogram], Bools],
    speakers: SpeakerModel,
    conversations: int,
    segment: Seconds,
) -> Iterator[Example]:
    steady = [voice.one_sitting() for voice in voices]
    for index in range(conversations):
        # In some conversations a voice goes on from another day's recording, as in an edited programme.
        pool = voices if index % 2 == 0 else steady
        conversation = random_conversation(pool, sounds, np.random.default_rng([2, index]))
        spectrogram = analyse(conversation, filterbank)
        if conversation.turns and (speech := detector(spectrogram)).any():
            segments = Segments.cut(speech, spectrogram.clock.frames(segment))
            yield Example.of(
                SegmentEmbeddings.extract(speakers, spectrogram, segments), conversation.turns, segment
            )


def fit_redundancy(
    examples: Sequence[Example],
    clustering: Callable[[MergeModel], PruningClustering],
    rounds: int,
    penalty: float,
    initial: MergeModel | None = None,
) -> MergeModel:
    """Each round prunes with the model so far, and learns from the clusters that it meets on the way."""
    rng = np.random.default_rng(0)
    model = initial or UNTRAINED
    met: list[tuple[FeatureTable, Bools, Floats]] = []
    seeds = [clustering(model).seed(example.embeddings, 1) for example in examples]
    for _ in range(rounds):
        for example, labels in zip(examples, seeds, strict=True):
            met += _walk(example, labels, clustering(model), rng)
        if not met:
            raise EigenturnError("no speech was found in the conversations made of the held-out voices")
        tables, answers, seconds = zip(*met, strict=True)
        classifier = fit_logistic(
            FeatureTable.concatenate(tables),
            np.concatenate(answers),
            np.concatenate(seconds) ** 0.3,
            penalty,
            initial.classifier if initial else None,
        )
        model = replace(model, classifier=classifier, segment=examples[0].segment)
    return model


def _walk(
    example: Example, labels: Ints, clustering: PruningClustering, rng: Generator
) -> Iterator[tuple[FeatureTable, Bools, Floats]]:
    while labels.any():
        clusters, table = clustering.model.features(example.embeddings, labels)
        log_odds = clustering.model.classifier.log_odds(table)
        answers = example.redundant(labels)[clusters]
        top = np.argsort(-log_odds)[:CONTENDERS]
        yield table.rows(top), answers[top], one_hot(labels)[clusters[top]] @ example.embeddings.seconds
        if not answers.any() and log_odds.max() < 0:
            return
        # Half of the steps are corrected, so that the walk also reaches the right answer.
        if answers.any() and rng.random() < 0.5:
            log_odds = np.where(answers, log_odds, -np.inf)
        labels = clustering.reassign(example.embeddings, labels, 1, without=clusters[log_odds.argmax()])
