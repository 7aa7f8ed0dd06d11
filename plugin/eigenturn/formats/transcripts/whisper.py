"""The JSON of Whisper and its kin.

| Program | Segments | Words | Times |
|---|---|---|---|
| Whisper, mlx-whisper, faster-whisper, stable-ts | `segments` | `words` in each | `start`, `end` |
| whisper-timestamped | `segments` | the same, with `text` for `word` | `start`, `end` |
| WhisperX | `segments` | the same, and again in `word_segments` | `start`, `end`, if aligned |
| OpenAI's API | `segments`, or null | `words` beside them, unpunctuated | `start`, `end` |
| whisper.cpp | `transcription` | `tokens` in each | `offsets`, in milliseconds |
| Transformers, insanely-fast-whisper | `chunks` | or a chunk for each | `timestamp`, with nulls |
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import isnan, nan
from pathlib import Path
from statistics import median
from typing import Any

from eigenturn.errors import EigenturnError
from eigenturn.formats.transcript_format import TranscriptFormat
from eigenturn.formats.transcripts import wording
from eigenturn.formats.transcripts.json_source import Entry, JsonSource
from eigenturn.formats.transcripts.parts import Part, Segment, all_parts
from eigenturn.turns import Seconds, is_numbered

SEGMENT_LISTS = ("segments", "chunks", "transcription")
WORD_LISTS = ("words", "word_segments")
SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|[^|]*\|>")  # [_BEG_], [_TT_250], <|endoftext|>
HALF_CHARACTER = re.compile(r"[\ud800-\udc7f\udd00-\udfff]")  # JSON can escape what no encoding can hold
WINDOW = 30  # seconds that Whisper transcribes at a time
TYPICAL_WORD = 1.0  # seconds; most words are shorter, and most segments longer
LATEST_TIME = 1e9  # seconds


class WhisperJson:
    format = TranscriptFormat.JSON
    counts_from_sound = True

    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self._source = JsonSource(text, path)
        self._parts: list[tuple[Entry, Part]] = []  # what each object takes its speaker from

        document = _document(self._source.values)
        if not any(isinstance(document.get(key), list) for key in (*SEGMENT_LISTS, *WORD_LISTS)):
            raise EigenturnError(f"{path}: not a Whisper transcript; it has no list of `segments` or `words`")
        key, entries = _first_list(document, SEGMENT_LISTS)
        _, flat_words = _first_list(document, WORD_LISTS)
        parts = [self._read_part(entry, f"segment {number}") for number, entry in enumerate(entries, start=1)]
        if key == "chunks":
            self._check_clock(parts)
            self._take_names(parts, _first_list(document, ["speakers"])[1])

        if not entries:
            self.segments = _word_list(self._read_words(flat_words, ""), _text(document))
        elif key != "segments" and _are_words(parts):
            words = self._as_words(entries, parts, are_tokens=key == "transcription")
            self.segments = _word_list(words, "")
        else:
            self.segments = self._read_segments(entries, parts, flat_words)

        has_text = any(map(wording.has_letters, [_text(document), *(part.text for part in parts)]))
        if (has_text or self.segments) and not any(part.is_timed for part in all_parts(self.segments)):
            raise EigenturnError(f"{path}: has no times; transcribe with timestamps")

    def labelled(self) -> str:
        return self._source.with_speakers((entry, part.speaker) for entry, part in self._parts)

    def forget_numbers(self) -> None:
        for part in all_parts(self.segments):
            if part.speaker and is_numbered(part.speaker):
                part.speaker = None

    def _read_segments(
        self, entries: Sequence[Entry], parts: Sequence[Part], flat_words: list[Any]
    ) -> list[Segment]:
        shares = [
            self._words_in(entry, part, f"segment {number}, ")
            for number, (entry, part) in enumerate(zip(entries, parts, strict=True), start=1)
        ]
        loose: list[Part] = []
        nested = [word for entry in entries for word in _first_list(entry, ["words"])[1]]
        if len(nested) == len(flat_words):  # WhisperX lists its words twice
            words_by_id = {id(entry): word for entry, word in self._parts}
            twins = zip(nested, flat_words, strict=True)
            self._parts += [(twin, words_by_id[id(word)]) for word, twin in twins if id(word) in words_by_id]
        elif words := self._read_words(flat_words, ""):
            dealt = None if any(shares) else wording.share_texts([part.text for part in parts], words)
            shares = dealt or shares
            loose = [] if dealt else words

        segments = [
            Segment(part.text, part.start, part.end, part.speaker, words)
            for part, words in zip(parts, shares, strict=True)
        ]
        self._parts += zip(entries, segments, strict=True)
        if loose:  # they get their speakers, but hold no text of their own
            segments.append(Segment("", words=loose))
        return segments

    def _words_in(self, entry: Entry, segment: Part, place: str) -> list[Part]:
        if items := _first_list(entry, ["words"])[1]:
            words = self._read_words(items, place)
        else:
            words = self._read_words(_tokens(entry), place, are_tokens=True)
            _fit_tokens(words, segment)
        if not segment.text.strip():
            segment.text = _text_of(words)
        elif words:
            wording.share_texts([segment.text], words)
        return words

    def _read_words(self, items: Sequence[Any], place: str, are_tokens: bool = False) -> list[Part]:
        entries = [_as_word_entry(item) for item in items]
        parts = [self._read_part(entry, f"{place}word {n}") for n, entry in enumerate(entries, start=1)]
        return self._as_words(entries, parts, are_tokens)

    def _as_words(
        self, entries: Sequence[Entry], parts: Sequence[Part], are_tokens: bool = False
    ) -> list[Part]:
        # In many languages most tokens continue a word. Among words, one stray space proves nothing.
        n_spaced = sum(part.text.startswith(" ") for part in parts)
        spaces_lead = n_spaced > 0 if are_tokens else 2 * n_spaced >= len(parts)
        words = wording.words_of(parts, spaces_lead)
        for entry, part in zip(entries, parts, strict=True):
            self._parts += [(own, words[part]) for own in (entry, *_tokens(entry))]
        return list(dict.fromkeys(words.values()))

    def _read_part(self, entry: Any, place: str) -> Part:
        span = _span(entry) if isinstance(entry, dict) else None
        if span is None:
            raise EigenturnError(f"{self.path}: {place} needs a `start` and an `end` in seconds")
        name = entry.get("speaker")
        return Part(_text(entry), *span, speaker=None if name in (None, "") else _encodable(str(name)))

    def _take_names(self, chunks: Sequence[Part], named: Sequence[Any]) -> None:
        """insanely-fast-whisper, where it has diarized, lists its chunks again under `speakers`."""
        copies = [self._read_part(entry, "`speakers`") for entry in named if isinstance(entry, dict)]
        names = {(copy.start, copy.text): copy.speaker for copy in copies}
        for chunk in chunks:
            chunk.speaker = chunk.speaker or names.get((chunk.start, chunk.text))

    def _check_clock(self, chunks: Sequence[Part]) -> None:
        """Some releases of Transformers count from each window's start, and do not say where that is."""
        starts = [chunk.start for chunk in chunks if chunk.is_timed]
        restarts = any(start < before - WINDOW / 3 for before, start in pairwise(starts))
        if restarts and max(starts) <= WINDOW:
            raise EigenturnError(
                f"{self.path}: its times start again every {WINDOW} s; transcribe with a newer Transformers"
            )


def _document(values: Sequence[Any]) -> Entry:
    """Scripts around faster-whisper save a bare list of segments, or a line for each."""
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else list(values)
    first = items[0] if items and isinstance(items[0], dict) else {}
    if len(items) == 1 and first and not first.keys() & {"start", "timestamp", "offsets"}:
        return first
    if len(items) == 1 and any(key in first for key in SEGMENT_LISTS):
        return first
    if "word" in first:
        return {"words": items}
    return {"chunks" if "timestamp" in first else "segments": items}


def _first_list(entry: Entry, keys: Sequence[str]) -> tuple[str | None, list[Any]]:
    """The first of these that holds anything, and its key."""
    return next(
        ((key, entry[key]) for key in keys if isinstance(entry.get(key), list) and entry[key]), (None, [])
    )


def _tokens(entry: Entry) -> list[Entry]:
    """whisper.cpp's are objects. The others list only their numbers."""
    tokens = _first_list(entry, ["tokens"])[1]
    return [
        token for token in tokens if isinstance(token, dict) and not SPECIAL_TOKEN.fullmatch(_text(token))
    ]


def _as_word_entry(item: Any) -> Any:
    """faster-whisper's words were named tuples before 1.1, which JSON saves as lists."""
    if isinstance(item, list) and len(item) >= 3 and isinstance(item[2], str):
        return {"start": item[0], "end": item[1], "word": item[2]}
    return {"word": item} if isinstance(item, str) else item


def _text(entry: Entry) -> str:
    text = entry.get("word", entry.get("text"))
    return "" if text is None or isinstance(text, dict | list) else _encodable(str(text))


def _encodable(text: str) -> str:
    return HALF_CHARACTER.sub("\ufffd", text)


def _span(entry: Entry) -> tuple[Seconds, Seconds] | None:
    """None if what stands for its times is neither numbers nor nothing."""
    per_second = 1
    if isinstance(entry.get("offsets"), dict):
        times = [entry["offsets"].get("from"), entry["offsets"].get("to")]
        per_second = 1000
    else:
        times = entry.get("timestamp") or [entry.get("start"), entry.get("end")]
    if not isinstance(times, list) or len(times) != 2:
        return None
    span = []
    for time in times:
        if time is None or (type(time) is float and isnan(time)):
            span.append(nan)
        elif type(time) in (int, float) and abs(time) < LATEST_TIME:
            span.append(max(time / per_second, 0.0))
        else:
            return None
    return span[0], span[1]


def _are_words(parts: Sequence[Part]) -> bool:
    """Transformers and whisper.cpp can be asked for a segment a word. Chinese has no spaces to tell it by."""
    durations = [part.duration for part in parts if not isnan(part.duration)]
    are_single = all(sum(map(wording.has_letters, part.text.split())) <= 1 for part in parts)
    return are_single and bool(durations) and median(durations) < TYPICAL_WORD


def _word_list(words: Sequence[Part], text: str) -> list[Segment]:
    if not words:
        return []
    if wording.share_texts([text], words) is None:
        text = _text_of(words)
    return [Segment(text, words=words, is_word_list=True)]


def _text_of(words: Sequence[Part]) -> str:
    wording.add_spaces(words)
    return "".join(word.text for word in words)


def _fit_tokens(words: Sequence[Part], segment: Part) -> None:
    """With `--vad`, whisper.cpp times its tokens as if the pauses were cut out, but not its segments."""
    timed = [word for word in words if word.is_timed]
    if not timed or not (timed[0].start < segment.start and timed[-1].end < segment.end):
        return
    first = timed[0].start
    length = timed[-1].end - first
    for word in timed:
        if length > 0:
            word.start = segment.start + (word.start - first) / length * segment.duration
            word.end = segment.start + (word.end - first) / length * segment.duration
        else:
            word.start = word.end = nan
            word.is_timed = False
