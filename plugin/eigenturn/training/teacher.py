"""Labelling a sample of raw recordings with a neural embedding, as far as it is sure of them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.audio import open_audio, read_samples
from eigenturn.audio.media import files_below
from eigenturn.audio.wav import encode_wav
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.errors import EigenturnError
from eigenturn.features import WIDE_RATE, Spectrogram
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically
from eigenturn.model import Model
from eigenturn.neural.embedding import EmbeddingSource, embed_stretch, load_embedding
from eigenturn.numeric.arrays import Bools, Floats, Ints, runs, spread, unit_length
from eigenturn.speech.trained import TrainedDetector
from eigenturn.supervectors.segments import Segments
from eigenturn.training.pseudo_labels import people, sure_speakers
from eigenturn.turns import Seconds, SpeakerCount, Turn

LONGEST_EXCERPT = 180  # seconds
LEAST_SPEECH = 5  # seconds in an excerpt
WINDOW = (0.7, 2.0)  # seconds: the least that a teacher can judge, and the most that seldom has two speakers
SILENT, UNSURE = -1, -2
NOTE = ";; Model-labelled. NOSCORE marks where the teacher was not sure.\n"

logger = logging.getLogger(__name__)


class _Excerpt(NamedTuple):
    samples: Floats

    def read(self, start: Seconds, end: Seconds, rate: int) -> Floats:
        return read_samples(self.samples[round(start * WIDE_RATE) : round(end * WIDE_RATE)], rate, WIDE_RATE)


class _Windows(NamedTuple):
    """All that may be speech in an excerpt. `vectors` is zero where the teacher gave none."""

    segments: Segments
    detected: Bools
    vectors: Floats


@dataclass(frozen=True)
class Teacher:
    """`student` finds the speech, and where the speaker may change. `embedding` says who speaks."""

    embedding: EmbeddingSource
    student: Model
    hours: float
    seed: int = 0

    def label(self, folder: Path, output: Path, leave_out: Path | None = None) -> None:
        """Writes excerpts of the folder's recordings, with RTTM files in which a name is one person."""
        load_embedding(self.embedding)
        excerpts: list[_Windows] = []
        for samples, spectrogram, speech in self._sample(folder, leave_out):
            write_atomically(output / f"{len(excerpts):06d}.wav", encode_wav(samples, WIDE_RATE))
            excerpts.append(self._windows(samples, spectrogram, speech))
            if len(excerpts) % 20 == 0:
                logger.info(f"the teacher has embedded {len(excerpts)} excerpts")
        labels = _linked_labels(excerpts)
        if not any((own >= 0).any() for own in labels):
            raise EigenturnError(f"{folder}: the teacher is sure of no speaker in it")
        for index, (windows, own) in enumerate(zip(excerpts, _with_noise(excerpts, labels), strict=True)):
            name = f"{index:06d}"
            write_atomically(output / f"{name}.rttm", self._rttm(name, windows.segments, own).encode())

    def _sample(self, folder: Path, leave_out: Path | None) -> Iterator[tuple[Floats, Spectrogram, Bools]]:
        """Excerpts with speech, from files in random order. Each file gives its share of the hours."""
        if not (files := files_below(folder, leave_out=leave_out)):
            raise EigenturnError(f"{folder}: not a folder with audio files")
        detector, left = TrainedDetector(self.student.speech), self.hours * 3600
        for done, index in enumerate(np.random.default_rng(self.seed).permutation(len(files))):
            if left <= 0:
                return
            stop_at = left - left / (len(files) - done)
            for samples in _excerpts(files[index]):
                with open_audio(samples, WIDE_RATE) as audio:
                    spectrogram = self.student.filterbank(audio)
                if (speech := detector(spectrogram)).sum() >= spectrogram.clock.frames(LEAST_SPEECH):
                    yield samples, spectrogram, speech
                    left -= spectrogram.duration
                if left <= stop_at:
                    break

    def _windows(self, samples: Floats, spectrogram: Spectrogram, speech: Bools) -> _Windows:
        student, clock = self.student, spectrogram.clock
        method = TrainedMethod(student.speakers, PruningClustering(student.redundancy))
        turns = spread(method.label(spectrogram, speech, SpeakerCount()).labels + 1, speech, 0)
        possible = speech | TrainedDetector(student.speech, threshold=-3, peak=0)(spectrogram)
        segments = Segments.cut(possible, clock.frames(WINDOW[1]), turns[possible])
        embedded = np.flatnonzero(segments.lengths >= clock.frames(WINDOW[0]))
        starts, stops = segments.starts[embedded], (segments.starts + segments.lengths)[embedded]
        found = [
            embed_stretch(self.embedding, [_Excerpt(samples)], clock.seconds(start), clock.seconds(stop))
            for start, stop in zip(starts, stops, strict=True)
        ]
        vectors = np.zeros((len(segments), max(map(len, found), default=1)), np.float32)
        if found:
            vectors[embedded] = unit_length(np.array(found))
        return _Windows(segments, speech[segments.starts], vectors)

    def _rttm(self, name: str, segments: Segments, labels: Ints) -> str:
        frames = np.full(segments.starts[-1] + segments.lengths[-1], SILENT)
        frames[segments.frames()] = np.repeat(labels, segments.lengths)
        seconds = self.student.filterbank.clock.seconds
        stretches = [(seconds(i), seconds(j), frames[i]) for i, j in zip(*runs(frames), strict=True)]
        turns = [Turn(start, end, f"person{label}") for start, end, label in stretches if label >= 0]
        unsure = [(start, end) for start, end, label in stretches if label == UNSURE]
        return NOTE + rttm.render(name, turns) + "".join(_noscore(name, *region) for region in unsure)


def _excerpts(file: Path) -> Iterator[Floats]:
    """From the start on, so that no more is decoded than is used. An archive may hold broken files."""
    blocks: list[Floats] = []
    try:
        with open_audio(file) as audio:
            for block in audio.blocks(WIDE_RATE):
                blocks.append(block)
                if sum(map(len, blocks)) >= LONGEST_EXCERPT * WIDE_RATE:
                    yield np.concatenate(blocks)
                    blocks = []
    except EigenturnError as error:
        logger.warning(f"{error}; it is left out")
        return
    if sum(map(len, blocks)) >= LEAST_SPEECH * WIDE_RATE:
        yield np.concatenate(blocks)


def _linked_labels(excerpts: list[_Windows]) -> list[Ints]:
    """A person or NOBODY for each window."""
    labels = [np.full(len(windows.segments), NOBODY) for windows in excerpts]
    embedded = [np.flatnonzero(windows.vectors.any(1)) for windows in excerpts]
    usable = [index for index, rows in enumerate(embedded) if len(rows)]
    if not usable:
        return labels
    # What all windows share is the channel, which would make everybody sound alike.
    mean = np.concatenate([excerpts[index].vectors[embedded[index]] for index in usable]).mean(0)
    places, speakers = [], []
    for index in usable:
        rows, windows = embedded[index], excerpts[index]
        vectors = unit_length(windows.vectors[rows] - mean)
        own = sure_speakers(vectors, windows.detected[rows])
        for speaker in np.unique(own[own != NOBODY]):
            places.append((index, rows[own == speaker]))
            speakers.append(vectors[own == speaker])
    for (index, rows), person in zip(places, people(speakers), strict=True):
        labels[index][rows] = person
    return labels


def _with_noise(excerpts: list[_Windows], labels: list[Ints]) -> list[Ints]:
    """Each NOBODY becomes SILENT or UNSURE. Without such noise, the VAD would learn to take it for speech.

    What neither the VAD nor the teacher takes for a voice is about half noise, and half missed speech.
    The noise is the half that is alike in all the recordings.
    """
    pairs = list(zip(excerpts, labels, strict=True))
    rejected = [np.flatnonzero(one.vectors.any(1) & ~one.detected & (own == NOBODY)) for one, own in pairs]
    marked = [np.where(own == NOBODY, UNSURE, own) for own in labels]
    places = [(index, row) for index, rows in enumerate(rejected) for row in rows]
    if places:
        vectors = np.array([excerpts[index].vectors[row] for index, row in places])
        for place in np.argsort(vectors @ vectors.mean(0))[len(places) // 2 :]:
            index, row = places[place]
            marked[index][row] = SILENT
    return marked


def _noscore(name: str, start: Seconds, end: Seconds) -> str:
    return f"NOSCORE {name} 1 {start:.3f} {end - start:.3f} <NA> <NA> <NA> <NA> <NA>\n"
