"""What every transcript comes down to: segments and words, each with times and a speaker."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import isnan, nan
from pathlib import Path
from typing import Protocol

import numpy as np

from eigenturn.formats.transcript_format import TranscriptFormat
from eigenturn.turns import Seconds, Turn, is_numbered

OPEN_WORD = 1.0  # seconds; the longest that a word without an end is taken to last


@dataclass(eq=False)
class Part:
    """A word, or a stretch of words. A time that the transcript lacks is NaN until `fill_times`.

    As read, `speaker` is the name that the transcript gives. `is_timed` says whether it gives the start.
    """

    text: str
    start: Seconds = nan
    end: Seconds = nan
    speaker: str | None = None
    is_timed: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_timed = not isnan(self.start)
        self.speaker = self.speaker and unicodedata.normalize("NFC", self.speaker)  # as hints have it
        if self.end < self.start:
            self.end = self.start

    @property
    def duration(self) -> Seconds:
        return self.end - self.start


@dataclass(eq=False)
class Segment(Part):
    """A recogniser's segment or a subtitle's cue. One that `is_word_list` only holds a flat list of words."""

    words: Sequence[Part] = ()
    is_word_list: bool = False

    def __post_init__(self) -> None:
        timed = [word for word in self.words if word.is_timed]
        if timed and isnan(self.start):
            self.start = timed[0].start
        if timed and isnan(self.end):
            self.end = timed[-1].end
        super().__post_init__()


class Transcript(Protocol):
    path: Path
    format: TranscriptFormat
    segments: list[Segment]
    counts_from_sound: bool
    """Whether, in a video, its times count from the first sample rather than from the first picture."""

    def labelled(self) -> str:
        """The text that was read, with the speakers that it lacked."""

    def forget_numbers(self) -> None:
        """Take labels such as SPEAKER_00 for missing, so that better ones replace them."""


def all_parts(segments: Iterable[Segment]) -> Iterator[Part]:
    for segment in segments:
        yield segment
        yield from segment.words


def named_turns(transcript: Transcript, sound_start: Seconds) -> list[Turn]:
    """Where it gives a name, not a number, and times: on the recording's clock."""
    delay = sound_start if transcript.counts_from_sound else 0
    turns: list[Turn] = []
    for segment in transcript.segments:
        is_divided = any(word.speaker not in (None, segment.speaker) for word in segment.words)
        for speaker, run in groupby(segment.words if is_divided else [segment], lambda part: part.speaker):
            timed = [part for part in run if part.duration > 0]
            if speaker and speaker.strip() and not is_numbered(speaker) and timed:
                turns.append(Turn(timed[0].start + delay, max(part.end for part in timed) + delay, speaker))
    return turns


def fill_times(segments: Sequence[Segment], end_of_speech: Seconds) -> None:
    """Parts without times share the gap between their neighbours. An open end runs on to the next start."""
    timed = [segment for segment in segments if segment.is_timed]
    if not timed:
        return
    first_start = timed[0].start if isnan(segments[0].end) else 0.0
    last_end = max(end_of_speech, timed[-1].start) if isnan(timed[-1].end) else timed[-1].end
    _interpolate(segments, first_start, last_end)
    for segment in segments:
        open_words = [word for word in segment.words if word.is_timed and isnan(word.end)]
        _interpolate(segment.words, segment.start, segment.end)
        for word in open_words:
            word.end = min(word.end, word.start + OPEN_WORD)


def _interpolate(parts: Sequence[Part], start: Seconds, end: Seconds) -> None:
    """Between the times that are known, time passes evenly over the characters."""
    if not any(isnan(part.duration) for part in parts):
        return
    times = np.array([start, *(time for part in parts for time in (part.start, part.end)), end])
    steps = np.full(len(times), 1e-6)  # from one part to the next; np.interp needs rising positions
    steps[2:-1:2] += [len(part.text) for part in parts]
    positions = steps.cumsum()
    known = ~np.isnan(times)
    times = np.interp(positions, positions[known], times[known]).round(3)
    for part, (own_start, own_end) in zip(parts, times[1:-1].reshape(-1, 2).tolist(), strict=True):
        part.start = own_start
        part.end = max(own_start, own_end)
