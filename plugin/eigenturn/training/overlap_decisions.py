"""Fitting the second speakers' labels and the turns' purity, on simulated discussions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from eigenturn.activity import NOBODY, Activity
from eigenturn.confidence.purity import MOST_OF_OTHERS, PurityEvidence
from eigenturn.data.acoustics import Sounds
from eigenturn.data.scenes import analyse, random_discussion
from eigenturn.data.voices import Voice
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.method import Labelling, enough_speech
from eigenturn.diarizers.overlap import OverlapHandling, OverlapModel
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, gapless, one_hot
from eigenturn.numeric.matching import partners
from eigenturn.runtime import one_thread
from eigenturn.speech.overlap import Overlap
from eigenturn.training.regression import Rows, fit_rows
from eigenturn.turns import SpeakerCount, Turn, exclusive

GIVEN = 0.25  # the share of discussions whose turns are given, and right
WITHOUT_SECONDS = 0.7  # the share of those with one speaker at a time, as many systems give them


@dataclass(frozen=True)
class Discussion:
    """As it was diarized. `truth` is (n_people, n_frames): who really speaks when."""

    spectrogram: Spectrogram
    overlap: Overlap
    labelling: Labelling
    truth: Bools
    is_given: bool = False

    @property
    def shared_frames(self) -> Floats:
        """(n_speakers, n_people)."""
        return one_hot(self.labelling.labels) @ self.truth[:, self.overlap.alone].T


def fit_overlap(
    diarizer: Diarizer, voices: Sequence[Voice], sounds: Sounds, conversations: int, penalty: float, seed: int
) -> OverlapModel | None:
    """The diarizer's overlap model, with its two classifiers fitted to that diarizer's results."""
    if (model := diarizer.overlap.model) is None:
        return None
    with one_thread():
        found = list(discussions(diarizer, voices, sounds, conversations, seed))
        return fit_classifiers(model, diarizer.overlap, found, penalty)


def discussions(
    diarizer: Diarizer, voices: Sequence[Voice], sounds: Sounds, count: int, seed: int
) -> Iterator[Discussion]:
    steady = [voice.one_sitting() for voice in voices]
    for index in range(count):
        rng = np.random.default_rng([seed, 6, index])
        conversation = random_discussion(steady, sounds, rng)
        spectrogram = analyse(conversation, diarizer.filterbank)
        if discussion := diarized(diarizer, spectrogram, conversation.turns, rng.random() < GIVEN):
            yield discussion


def diarized(
    diarizer: Diarizer, spectrogram: Spectrogram, reference: Sequence[Turn], is_given: bool
) -> Discussion | None:
    clock, speech = spectrogram.clock, diarizer.detector(spectrogram)
    given = clock.labels(exclusive(reference), len(speech))
    overlap = diarizer.overlap.detect(spectrogram, speech & (given != NOBODY) if is_given else speech)
    if not reference or not enough_speech(spectrogram, overlap.alone):
        return None
    if is_given:
        labelling = diarizer.method.judge(spectrogram, overlap.alone, gapless(given[overlap.alone]))
    else:
        labelling = diarizer.method.label(spectrogram, overlap.alone, SpeakerCount())
    said = clock.activity(reference, len(speech))
    truth = np.stack([said.column(person) for person in range(said.n_speakers)])
    return Discussion(spectrogram, overlap, labelling, truth, is_given)


def fit_classifiers(
    model: OverlapModel, handling: OverlapHandling, found: Sequence[Discussion], penalty: float
) -> OverlapModel:
    rows = [
        own for discussion in found if not discussion.is_given for own in _talker_rows(handling, discussion)
    ]
    model = replace(model, talkers=fit_rows(rows, penalty))
    handling, rng = replace(handling, model=model), np.random.default_rng(0)
    rows = [_purity_rows(handling, discussion, rng) for discussion in found]
    return replace(model, purity=fit_rows(rows, penalty))


def _talker_rows(handling: OverlapHandling, discussion: Discussion) -> Iterator[Rows]:
    """Of two labels for one person, only one can be right."""
    if candidates := handling.candidates(discussion.spectrogram, discussion.overlap, discussion.labelling):
        windows, people = candidates.windows, partners(discussion.shared_frames)
        speaking = discussion.truth[:, windows.starts + windows.lengths // 2].T
        answers = speaking[:, people] & (people >= 0) & (speaking.sum(1, keepdims=True) > 1)
        yield candidates.features, answers.ravel(), np.repeat(windows.lengths, len(people)).astype(float)


def _purity_rows(handling: OverlapHandling, discussion: Discussion, rng: Generator) -> Rows:
    clock, truth = discussion.spectrogram.clock, discussion.truth
    both, first_only = handling.activities(discussion.spectrogram, discussion.overlap, discussion.labelling)
    activity = first_only if discussion.is_given and rng.random() < WITHOUT_SECONDS else both
    people = discussion.shared_frames.argmax(1)
    turns, others = [], []
    for speaker, first, stop in _stretches(activity, rng):
        turns.append(Turn(clock.seconds(first), clock.seconds(stop), str(speaker)))
        others.append(np.delete(truth[:, first:stop], people[speaker], axis=0).any(0).sum() * clock.hop)
    features = PurityEvidence.of(activity, discussion.overlap.probability, clock).features(turns)
    return features, np.array(others) <= MOST_OF_OTHERS, np.sqrt([turn.duration for turn in turns])


def _stretches(activity: Activity, rng: Generator) -> Iterator[tuple[int, int, int]]:
    """A speaker, a first frame and a stop: of each turn, and of such parts as an export would cut."""
    for view, most_trimmed in ((activity, 0), (Activity.of_labels(activity.labels()), 0.5)):
        for entries in view.stretches():
            frames = view.frames[entries]
            head, tail = (most_trimmed * len(frames) * rng.random(2) ** 3).astype(int)
            yield view.speakers[entries.start], frames[0] + head, frames[-1] + 1 - tail
