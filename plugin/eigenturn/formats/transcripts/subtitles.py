"""SRT and WebVTT: which speech each cue shows, and where its speakers are written."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import nan
from pathlib import Path

from eigenturn.formats.transcript_format import TranscriptFormat
from eigenturn.formats.transcripts import markup
from eigenturn.formats.transcripts.cue_syntax import Cue, find_cues, is_webvtt, seconds, split_lines
from eigenturn.formats.transcripts.parts import Part, Segment, all_parts
from eigenturn.turns import Seconds, is_numbered

WORD_TIME_OR_VOICE = re.compile(f"{markup.WORD_TIME.pattern}|{markup.VOICE.pattern}")
TOUCHING = 0.02  # seconds between two cues; subtitlers leave two frames or more
FLASH = 0.05  # seconds; YouTube shows the finished line for 10 ms before it scrolls


@dataclass(frozen=True)
class Line:
    """Its text in stretches, each with the segment or word that it shows."""

    number: int
    plain: str
    stretches: Sequence[tuple[str, Part]]


class Subtitles:
    counts_from_sound = False

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self.format = TranscriptFormat.VTT if is_webvtt(text) else TranscriptFormat.SRT
        self._lines, self._line_ends = split_lines(text)
        cues = find_cues(self._lines, self.format == TranscriptFormat.VTT, path)
        self._cues = [cue for cue in cues if cue.lines]
        self._names = markup.names_in(["\n".join(self._lines[n] for n in cue.lines) for cue in self._cues])
        self._read()

    def forget_numbers(self) -> None:
        for index, cue in enumerate(self._cues):
            voices = [voice for number in cue.lines for voice in markup.voices_in(self._voiced[number])]
            if voices and all(map(is_numbered, voices)):
                for number in cue.lines:
                    self._lines[number] = markup.without_labels(self._lines[number], self._voiced[number])
                self._names[index] = None
        self._read()

    def labelled(self) -> str:
        lines = list(self._lines)
        write = _with_voices if self.format == TranscriptFormat.VTT else _with_labels
        for cue in self._unnamed_cues:
            for line, text in zip(cue, write(cue), strict=True):
                lines[line.number] = text
        return "".join(line + end for line, end in zip(lines, self._line_ends, strict=True))

    def _read(self) -> None:
        self.segments: list[Segment] = []
        self._unnamed_cues: list[list[Line]] = []
        self._voiced = list(self._lines)  # with every name as a voice tag
        cues, names = self._cues, set(self._names)
        shown: list[Line] = []
        for index, (cue, name) in enumerate(zip(cues, self._names, strict=True)):
            for number in cue.lines if name else []:
                self._voiced[number] = markup.as_voice(self._lines[number], names)
            first_new = len(self.segments)
            repeats = self._repeats(cue, cues[index - 1], shown)
            shown = self._read_cue(cue, _end_of_speech(cue, cues[index + 1 : index + 2]), name, repeats)
            if index and self._only_moves_highlight(cue, cues[index - 1]):
                for part in all_parts(self.segments[first_new:]):
                    part.text = ""
            if name is None:
                self._unnamed_cues.append(shown)

    def _only_moves_highlight(self, cue: Cue, previous: Cue) -> bool:
        """Whisper can show a line once for each of its words, with that word marked."""
        texts = [" ".join(self._voiced[number] for number in own.lines) for own in (cue, previous)]
        if abs(cue.start - previous.end) > TOUCHING or not any(map(markup.HIGHLIGHT.search, texts)):
            return False
        return markup.plain(texts[0]) == markup.plain(texts[1])

    def _repeats(self, cue: Cue, previous: Cue, shown: Sequence[Line]) -> dict[int, Line]:
        """Its lines that only stay on the screen, each with the line of the cue before.

        YouTube's captions scroll, and Aegisub writes cues that overlap as one with the lines of both. But
        where a cue merely equals the last, someone has said the same again.
        """
        has_word_times = any(markup.WORD_TIME.search(self._lines[number]) for number in cue.lines)
        if abs(cue.start - previous.end) > TOUCHING and not has_word_times:
            return {}
        earlier = {line.plain: line for line in shown if line.plain}
        n_earlier = len(earlier)
        repeats = {}
        for number in cue.lines:
            text = self._voiced[number]
            if not markup.WORD_TIME.search(text) and (line := earlier.pop(markup.plain(text), None)):
                speakers = {part.speaker for _, part in line.stretches}
                if None in speakers or speakers.issuperset(markup.voices_in(text)):
                    repeats[number] = line
        equals_previous = len(repeats) == n_earlier == len(cue.lines)
        return {} if equals_previous and cue.end - cue.start > FLASH else repeats

    def _read_cue(self, cue: Cue, end: Seconds, name: str | None, repeats: dict[int, Line]) -> list[Line]:
        name = _last_voice("".join(self._voiced[number] for number in repeats)) or name
        lines = [
            Line(number, line.plain, _restyled(line, self._voiced[number]))
            for number, line in repeats.items()
        ]
        utterances: list[list[int]] = []
        for number in cue.lines:
            if number in repeats:
                continue
            if not utterances or markup.NEW_SPEAKER.match(markup.plain(self._voiced[number])):
                utterances.append([])
            utterances[-1].append(number)
        for numbers in utterances:
            own_start = cue.start if numbers is utterances[0] else nan
            own_end = end if numbers is utterances[-1] else nan
            lines += self._read_utterance(numbers, own_start, own_end, name)
            name = _last_voice("".join(self._voiced[number] for number in numbers)) or name
        return sorted(lines, key=lambda line: line.number)

    def _read_utterance(
        self, numbers: Sequence[int], start: Seconds, end: Seconds, name: str | None
    ) -> list[Line]:
        """Add a segment for these lines, with a word from each word time or new voice to the next."""
        text = "\n".join(self._voiced[number] for number in numbers)
        cuts = [(0, start)]
        marks = WORD_TIME_OR_VOICE if self.format == TranscriptFormat.VTT else markup.VOICE
        since_mark = 0
        for mark in marks.finditer(text):
            if not mark[0].startswith("<v"):
                cuts.append((mark.end(), seconds(mark[1])))
            elif markup.plain(text[since_mark : mark.start()]):
                cuts.append((mark.start(), nan))
            since_mark = mark.end()
        raw_words, words = [], []
        for (first, since), (stop, until) in pairwise([*cuts, (len(text), end)]):
            raw_words.append(raw := text[first:stop])
            name = _last_voice(raw) or name
            words.append(Part(self._spoken(raw), since, until, name))
        whole = "".join(word.text for word in words)
        segment = Segment(whole, start, end, words[0].speaker, words if len(words) > 1 else ())
        self.segments.append(segment)

        stretches: list[list[tuple[str, Part]]] = [[]]
        for raw, part in zip(raw_words, segment.words or [segment], strict=True):
            same_line, *next_lines = raw.split("\n")
            stretches[-1].append((same_line, part))
            stretches += [[(line, part)] for line in next_lines]
        return [
            Line(number, markup.plain(self._voiced[number]), own)
            for number, own in zip(numbers, stretches, strict=True)
        ]

    def _spoken(self, raw: str) -> str:
        text = markup.MARKUP.sub("", raw).replace(markup.WORD_JOINER, "")
        if dash := markup.NEW_SPEAKER.match(text):
            text = text[dash.end() :]
        return html.unescape(text) if self.format == TranscriptFormat.VTT else text


def _last_voice(text: str) -> str | None:
    return next(reversed(markup.voices_in(text)), None)


def _end_of_speech(cue: Cue, following: Sequence[Cue]) -> Seconds:
    """In YouTube's SRT a line stays on the screen all through the next."""
    if following and cue.start < following[0].start < cue.end <= following[0].end:
        return following[0].start
    return cue.end


def _restyled(line: Line, text: str) -> list[tuple[str, Part]]:
    """The stretches of a line that is shown again as `text`, which lacks its word times."""
    spoken = [(bare, part) for stretch, part in line.stretches if (bare := markup.MARKUP.sub("", stretch))]
    if "".join(stretch for stretch, _ in spoken) == text:
        return spoken
    return [(text, max(spoken, key=lambda pair: len(pair[0]))[1])]


def _with_labels(cue: Sequence[Line]) -> list[str]:
    """`SPEAKER_00: ` in front of the first line, and of each line at which the speaker changes."""
    texts = []
    current = None
    for line in cue:
        text = "".join(stretch for stretch, _ in line.stretches)
        speaker = next((part.speaker for stretch, part in line.stretches if markup.plain(stretch)), None)
        if speaker and speaker != current:
            lead, rest = markup.split_lead(text)
            label = markup.srt_label(speaker)
            text = lead + label + rest.removeprefix(label)  # an earlier run's may not look like a name
            current = speaker
        texts.append(text)
    return texts


def _with_voices(cue: Sequence[Line]) -> list[str]:
    stretches: list[tuple[str, str | None]] = []
    for line in cue:
        stretches += [("\n", None), *((text, part.speaker) for text, part in line.stretches)]
    return markup.with_voices(stretches[1:]).split("\n")
