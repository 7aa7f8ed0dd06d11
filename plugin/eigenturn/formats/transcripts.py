"""Putting speakers on a transcript. Everything else in it stays as it is."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats import labels
from eigenturn.formats.text import read_text
from eigenturn.turns import Seconds, Turn

TIME = r"(?:\d+:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"
TIMING = re.compile(rf"\s*({TIME})\s*-->\s*({TIME})(?:\s.*)?")
WORD_TIME = re.compile(rf"(<{TIME}>)")
SEGMENT_LISTS = ("segments", "chunks", "transcription", "words")

WhoSpeaks = Callable[[Seconds, Seconds], str | None]


def who_speaks(turns: Sequence[Turn]) -> WhoSpeaks:
    """Whoever speaks longest within a span or, if nobody does, nearest to it."""
    names = list(dict.fromkeys(turn.speaker for turn in turns))
    starts, ends = np.array([t.start for t in turns]), np.array([t.end for t in turns])
    speakers = np.array([names.index(turn.speaker) for turn in turns], int)

    def speaker(start: Seconds, end: Seconds) -> str | None:
        if not names:
            return None
        shared = np.minimum(ends, end + 1e-3) - np.maximum(starts, start)
        return names[
            np.bincount(speakers, shared.clip(0)).argmax() if shared.max() > 0 else speakers[shared.argmax()]
        ]

    return speaker


@dataclass(frozen=True)
class Subtitles:
    """SRT or WebVTT. `cues` gives each timing line's number, from zero, with its start and end."""

    kind: str
    lines: Sequence[str]
    cues: Sequence[tuple[int, Seconds, Seconds]]

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        lines, cues, is_vtt = text.split("\n"), [], text.lstrip().startswith("WEBVTT")
        for index, line in enumerate(lines):
            if match := TIMING.fullmatch(line):
                cues.append((index, _seconds(match[1]), _seconds(match[2])))
            # A line that tries to be a timing: after a cue's number, or with a time and an arrow.
            numbered = (
                index and lines[index - 1].strip().isdigit() and (index < 2 or not lines[index - 2].strip())
            )
            attempt = re.match(r"\s*\d+:\d.*-+\s*>", line) or (numbered and re.search(r"\d:\d|-->", line))
            if (match and cues[-1][2] < cues[-1][1]) or (attempt and not match):
                raise EigenturnError(
                    f"{path}, line {index + 1}: expected times such as 00:01:02,500 --> 00:01:04,000"
                )
        if not cues and text.strip() and not is_vtt:
            raise EigenturnError(f"{path}: not an SRT, WebVTT or Whisper JSON transcript")
        return cls("vtt" if is_vtt else "srt", lines, cues)

    @property
    def last_start(self) -> Seconds:
        return max((start for _, start, _ in self.cues), default=0)

    def labelled(self, speaker: WhoSpeaks, kind: str) -> str:
        lines = list(self.lines)
        for index, start, end in self.cues:
            stop = next(
                (i for i in range(index + 1, len(lines)) if not lines[i] or TIMING.fullmatch(lines[i])),
                len(lines),
            )
            if (first := next((i for i in range(index + 1, stop) if lines[i].strip()), None)) is None or (
                self.kind == "srt" and first > index + 1
            ):
                continue
            if self.kind == "vtt":
                lines[first:stop] = _voiced("\n".join(lines[first:stop]), start, end, speaker).split("\n")
            elif name := speaker(start, end):
                lines[first] = f"{labels.srt_text(name)}: {lines[first]}"
        return "\n".join(lines)


@dataclass(frozen=True)
class WhisperJson:
    """As Whisper, faster-whisper, WhisperX, whisper.cpp, OpenAI's API and Transformers write it."""

    document: Any
    segments: Sequence[dict[str, Any]]
    kind = "json"

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        with blaming(path, json.JSONDecodeError):
            document = json.loads(text)
        lists = (
            [document]
            if isinstance(document, list)
            else [document[name] for name in SEGMENT_LISTS if name in document]
        )
        if not lists or not isinstance(lists[0], list):
            raise EigenturnError(f"{path}: not a Whisper transcript; it has no list of `segments`")
        for number, segment in enumerate(lists[0], start=1):
            if not isinstance(segment, dict) or _span(segment) is None:
                raise EigenturnError(f"{path}: segment {number} needs a `start` and an `end` in seconds")
        return cls(document, lists[0])

    @property
    def last_start(self) -> Seconds:
        return max((span[0] for span in map(_span, self.segments) if span), default=0)

    def labelled(self, speaker: WhoSpeaks, kind: str) -> str:
        """In JSON each segment and word gets a `speaker`. In subtitles, a new speaker starts a cue."""
        _mark(self.document, speaker)
        if kind == "json":
            return (
                json.dumps(self.document, ensure_ascii=False).encode(errors="backslashreplace").decode()
                + "\n"
            )
        cues = [cue for segment in self.segments for cue in _by_speaker(segment) if cue[3].strip()]
        if kind == "srt":
            return labels.srt(
                (a, b, labels.srt_text(f"{name}: {text}" if name else text)) for a, b, name, text in cues
            )
        return labels.vtt((a, b, _voice(name) + labels.vtt_text(text)) for a, b, name, text in cues)


def read_transcript(path: Path) -> Subtitles | WhisperJson:
    text = read_text(path)
    return (WhisperJson if text.lstrip().startswith(("{", "[")) else Subtitles).parse(text, path)


def _seconds(clock: str) -> Seconds:
    return sum(
        float(part) * 60**power for power, part in enumerate(reversed(clock.replace(",", ".").split(":")))
    )


def _voice(name: str | None) -> str:
    return f"<v {labels.vtt_text(name)}>" if name else ""


def _voiced(text: str, start: Seconds, end: Seconds, speaker: WhoSpeaks) -> str:
    """A cue's text in voice spans, by word where it has word times. Voices that it names already stay."""
    if re.search(r"<v[ .]", text):
        return text
    parts, current = WORD_TIME.split(text), None
    times = [start, *(_seconds(stamp[1:-1]) for stamp in parts[1::2]), end]
    for index in range(0, len(parts), 2):
        if parts[index].strip() and (name := speaker(times[index // 2], times[index // 2 + 1])) != current:
            parts[index], current = "</v>" * bool(current) + _voice(name) + parts[index], name
    return "".join(parts)


def _span(entry: dict[str, Any]) -> tuple[Seconds, Seconds] | None:
    times = entry.get("timestamp", (entry.get("start"), entry.get("end")))
    scale = 1
    if isinstance(entry.get("offsets"), dict):
        times, scale = (entry["offsets"].get("from"), entry["offsets"].get("to")), 1000
    if not (isinstance(times, list | tuple) and len(times) == 2):
        return None
    start, end = times[0], times[0] if times[1] is None else times[1]  # Transformers leaves the last end open
    if not all(isinstance(time, int | float) and 0 <= time < np.inf for time in (start, end)):
        return None
    return start / scale, max(start, end) / scale


def _text(entry: dict[str, Any]) -> str:
    return str(entry.get("word") or entry.get("text") or "")


def _mark(part: Any, speaker: WhoSpeaks) -> None:
    if isinstance(part, dict) and (span := _span(part)) and (name := speaker(*span)):
        part["speaker"] = name
    for child in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _mark(child, speaker)


def _by_speaker(segment: dict[str, Any]) -> Iterator[tuple[Seconds, Seconds, str | None, str]]:
    """A word without times, as WhisperX leaves numbers, goes with the one before it."""
    words, name = [], segment.get("speaker")
    for word in segment.get("words") or []:
        name = word.get("speaker", name)
        words.append((name, _span(word), _text(word)))
    whole = _span(segment) or (0, 0)
    if len({name for name, *_ in words}) < 2:
        yield whole[0], whole[1], name, _text(segment)
        return
    joiner = "" if "".join(word[2] for word in words).strip() == _text(segment).strip() else " "
    for name, group in groupby(words, key=lambda word: word[0]):
        own = list(group)
        spans = [span for _, span, _ in own if span] or [whole]
        yield spans[0][0], spans[-1][1], name, joiner.join(text for *_, text in own)
