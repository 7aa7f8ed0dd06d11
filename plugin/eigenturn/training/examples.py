"""Simulated conversations as clustering sees them, with who really speaks in each segment."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from eigenturn.data.acoustics import Sounds
from eigenturn.data.scenes import analyse
from eigenturn.data.simulation import Conversation
from eigenturn.data.voices import Voice
from eigenturn.diarizers.overlap import OverlapHandling
from eigenturn.features import Filterbank, Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.runtime import one_thread
from eigenturn.supervectors.bandwidth import of_one_bandwidth
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import Seconds, Turn

COLLAR = 0.25  # seconds
EDITED = 0.25  # the share of conversations in which a voice may go on from another day's recording
SEGMENT = 1.0  # seconds
PITCH_BANDS = 20
"""These two are the settings of every merge model that is trained afresh."""

Seed = Sequence[int]
Simulate = Callable[[Sequence[Voice], Sounds, Generator], Conversation]


@dataclass(frozen=True)
class Example:
    """`spoken` is (n_segments, n_speakers): the seconds that each person really speaks in each segment.

    `scored` is the same without the collar at each end of a turn. No segment is longer than `segment`.
    The `embeddings` are refined, if the model has an encoder.
    """

    embeddings: SegmentEmbeddings
    spoken: Floats
    scored: Floats
    segment: Seconds

    @classmethod
    def of(cls, embeddings: SegmentEmbeddings, turns: Sequence[Turn], segment: Seconds = SEGMENT) -> Self:
        starts = embeddings.segments.starts * embeddings.clock.hop
        names = sorted({turn.speaker for turn in turns})
        seconds, collars = np.zeros((2, len(embeddings), len(names))), np.array([[0], [COLLAR]])
        for turn in turns:
            ends = np.minimum(starts + embeddings.seconds, turn.end - collars)
            inside = ends - np.maximum(starts, turn.start + collars)
            seconds[..., names.index(turn.speaker)] += np.maximum(inside, 0)
        return cls(embeddings, seconds[0], seconds[1], segment)

    def __getitem__(self, part: Ints | slice) -> Self:
        return type(self)(self.embeddings[part], self.spoken[part], self.scored[part], self.segment)

    def unrefined(self) -> Self:
        # Of a copy, which is not kept with the example.
        return replace(self, embeddings=replace(self.embeddings).unrefined)


def simulator(simulate: Simulate, voices: Sequence[Voice], sounds: Sounds) -> Callable[[Seed], Conversation]:
    steady = [voice.one_sitting() for voice in voices]

    def conversation(seed: Seed) -> Conversation:
        rng = np.random.default_rng(seed)
        return simulate(voices if rng.random() < EDITED else steady, sounds, rng)

    return conversation


def simulated_examples(
    simulated: Callable[[Seed], Conversation],
    filterbank: Filterbank,
    detector: Callable[[Spectrogram], Bools],
    overlap: OverlapHandling,
    speakers: SpeakerModel,
    seeds: Iterable[Seed],
    segment: Seconds,
) -> list[Example]:
    """A conversation for each seed, if any speech is found in it."""

    def example(seed: Seed) -> Example | None:
        conversation = simulated(seed)
        spectrogram = analyse(conversation, filterbank)
        if not conversation.turns or not (speech := detector(spectrogram)).any():
            return None
        speech = overlap.detect(spectrogram, speech).alone
        spectrogram = of_one_bandwidth(spectrogram, speech)
        segments = Segments.cut(speech, spectrogram.clock.frames(segment))
        embeddings = SegmentEmbeddings.extract(speakers, spectrogram, segments)
        if speakers.encoder:
            embeddings = embeddings.refined(speakers.encoder, spectrogram)
        return Example.of(embeddings, conversation.turns, segment)

    with one_thread(), ThreadPoolExecutor(os.cpu_count()) as pool:
        return [found for found in pool.map(example, seeds) if found is not None]
