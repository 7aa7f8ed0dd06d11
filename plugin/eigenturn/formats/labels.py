"""Turns as the tables, subtitles and label tracks of other programs."""

import csv
import html
import io
from collections.abc import Iterable, Sequence
from itertools import pairwise

from eigenturn.turns import Seconds, Turn, exclusive

CSV_HEADER = "recording,start,end,speaker,confidence\r\n"

Cue = tuple[Seconds, Seconds, str]


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{x}" if isinstance(x, str) and x.lstrip(" ").startswith(tuple("=+-@\t\r\n")) else x for x in row]
        for row in rows
    )
    return text.getvalue()


def table(uri: str, turns: Iterable[Turn]) -> str:
    return CSV_HEADER + csv_rows((uri, turn.start, turn.end, turn.speaker, turn.confidence) for turn in turns)


def srt(cues: Iterable[Cue]) -> str:
    return "".join(
        f"{n}\n{clock(a, ',')} --> {clock(b, ',')}\n{text}\n\n"
        for n, (a, b, text) in enumerate(cues, start=1)
    )


def vtt(cues: Iterable[Cue]) -> str:
    return "WEBVTT\n\n" + "".join(f"{clock(a, '.')} --> {clock(b, '.')}\n{text}\n\n" for a, b, text in cues)


def srt_text(text: str) -> str:
    """SRT has no escapes, so an invisible word joiner breaks up what a player would take for markup."""
    return (
        one_line(text)
        .replace("<", "<\u2060")
        .replace("{", "{\u2060")
        .replace("-->", "--\u2060>")
        .replace("\\", "\\\u2060")
    )


def vtt_text(text: str) -> str:
    return html.escape(one_line(text), quote=False)


def audacity(turns: Iterable[Turn]) -> str:
    return "".join(f"{turn.start:.3f}\t{turn.end:.3f}\t{one_line(turn.speaker)}\n" for turn in turns)


def textgrid(turns: Sequence[Turn], duration: Seconds) -> str:
    """Praat's long format, with a tier for each speaker, so that overlaps fit."""
    end = max(round(duration, 3), 0.001, *(turn.end for turn in turns))
    speakers = list(dict.fromkeys(turn.speaker for turn in turns)) or ["speech"]  # Praat needs a tier
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        "xmin = 0",
        f"xmax = {end}",
        "tiers? <exists>",
    ]
    lines += [f"size = {len(speakers)}", "item []:"]
    for number, speaker in enumerate(speakers, start=1):
        name = one_line(speaker).replace('"', '""')
        edges = [
            0,
            *(time for t in exclusive(t for t in turns if t.speaker == speaker) for time in (t.start, t.end)),
            end,
        ]
        spans = [(a, b, name * (i % 2)) for i, (a, b) in enumerate(pairwise(edges)) if a < b]
        lines += [f"    item [{number}]:", '        class = "IntervalTier"', f'        name = "{name}"']
        lines += ["        xmin = 0", f"        xmax = {end}", f"        intervals: size = {len(spans)}"]
        for index, (start, stop, text) in enumerate(spans, start=1):
            lines += [
                f"        intervals [{index}]:",
                *(f"            {x}" for x in (f"xmin = {start}", f"xmax = {stop}", f'text = "{text}"')),
            ]
    return "\n".join(lines) + "\n"


def one_line(text: str) -> str:
    return " ".join(text.split())


def clock(seconds: Seconds, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
