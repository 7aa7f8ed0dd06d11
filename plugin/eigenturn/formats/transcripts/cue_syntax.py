"""Finding the cues among the lines of an SRT or WebVTT file, as leniently as players do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenturn.errors import EigenturnError
from eigenturn.formats.transcripts.markup import TIME
from eigenturn.turns import Seconds

LINE_BREAK = re.compile(r"(\r{0,2}\n|\r)")  # a file that was converted to CRLF twice has two CRs
# Shifting subtitles in an editor can leave times below zero.
TIMING = re.compile(rf"(-?{TIME})\s*-->\s*(-?{TIME})(?:\s.*)?")
CLOCK = re.compile(r"\d:\d")
FULL_CLOCK = re.compile(r"(?<![<\d:])\d{1,4}[:.]\d\d?[:.,]\d")  # but not a word's time
ARROW = re.compile(r"[-–—] ?>|→")
NOT_A_CUE = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
UNPADDED_FIELD = re.compile(r":\d(?!\d)")


@dataclass(frozen=True)
class Cue:
    """`lines` are the numbers, from 0, of those that hold its text."""

    start: Seconds
    end: Seconds
    lines: range


def split_lines(text: str) -> tuple[list[str], list[str]]:
    """The lines, and what ends each."""
    alternating = LINE_BREAK.split(text)
    return alternating[::2], [*alternating[1::2], ""]


def is_webvtt(text: str) -> bool:
    return text.lstrip("\ufeff").lstrip().startswith("WEBVTT")


def find_cues(lines: Sequence[str], is_vtt: bool, path: Path) -> list[Cue]:
    lines = [line.removeprefix("\ufeff").strip() for line in lines]  # joined files have a BOM at each seam
    timings = {}
    for index, line in enumerate(lines):
        if timing := TIMING.fullmatch(line):
            timings[index] = timing
        elif _is_meant_as_timing(lines, index):
            raise EigenturnError(
                f"{path}, line {index + 1}: expected times such as 00:01:02,500 --> 00:01:04,000"
            )
    if not timings:
        if any(lines) and not is_vtt:
            raise EigenturnError(f"{path}: not an SRT, WebVTT or Whisper JSON transcript")
        return []

    # Teams drops the leading zeros of every field, so its 0:0:5.90 is 5.09 s.
    is_unpadded = any(UNPADDED_FIELD.search(timing[1]) for timing in timings.values())
    has_numbers = _number_before(lines, min(timings)) is not None
    cues = []
    for (index, timing), following in zip(timings.items(), [*list(timings)[1:], len(lines)], strict=True):
        stop = following
        if following < len(lines):
            stop = _start_of_cue(lines, following, is_vtt, has_numbers)
        start = seconds(timing[1], is_unpadded)
        end = seconds(timing[2], is_unpadded)
        cues.append(Cue(start, max(start, end), _text_lines(lines, index + 1, stop, is_vtt)))
    return cues


def seconds(clock: str, is_unpadded: bool = False) -> Seconds:
    if clock.startswith("-"):
        return 0.0
    fields = re.split("[:.,]", clock)
    fraction = fields.pop() if len(fields) == 4 or re.search("[.,]", clock) else "0"
    whole = sum(int(field) * 60**power for power, field in enumerate(reversed(fields)))
    return float(f"{whole}.{fraction.zfill(3) if is_unpadded else fraction}")


def _is_meant_as_timing(lines: Sequence[str], index: int) -> bool:
    """To pass over a mistyped timing would leave its cue with the speaker of the one before."""
    line = lines[index]
    follows_number = index > 0 and lines[index - 1].isdecimal() and (index == 1 or not lines[index - 2])
    if follows_number and (CLOCK.search(line) or "-->" in line):
        return True
    return bool(FULL_CLOCK.search(line) and ("-->" in line or (line[0].isdecimal() and ARROW.search(line))))


def _number_before(lines: Sequence[str], timing: int) -> int | None:
    index = timing - 1
    while index >= 0 and not lines[index]:
        index -= 1
    return index if index >= 0 and lines[index].isdecimal() else None


def _start_of_cue(lines: Sequence[str], timing: int, is_vtt: bool, has_numbers: bool) -> int:
    """The line of its number or identifier, if it has one."""
    if has_numbers and (number := _number_before(lines, timing)) is not None:
        return number
    has_identifier = lines[timing - 1] and not lines[timing - 2] and (is_vtt or lines[timing - 1].isdecimal())
    return timing - 1 if has_identifier else timing


def _text_lines(lines: Sequence[str], first: int, stop: int, is_vtt: bool) -> range:
    """Blank lines before or within the text do not end it."""
    filled = []
    for index in range(first, stop):
        if is_vtt and not lines[index - 1] and NOT_A_CUE.match(lines[index]):
            break
        if lines[index]:
            filled.append(index)
    return range(filled[0], filled[-1] + 1) if filled else range(0)
