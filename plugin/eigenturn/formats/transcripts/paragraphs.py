"""A transcript to read: paragraphs by speaker, as plain text or Markdown."""

import re
from collections.abc import Sequence

from eigenturn.formats.labels import clock, one_line
from eigenturn.formats.transcripts.cues import cues_of
from eigenturn.formats.transcripts.parts import Part, Segment
from eigenturn.formats.transcripts.wording import UNSPACED, ends_sentence

PARAGRAPH_PAUSE = 5.0  # seconds
FULL, OVERFULL = 600, 1200  # characters, from which a paragraph ends with its sentence, or without one
MARKDOWN = re.compile(r"[\\`*_\[\]<>&~|$]")  # with what GitHub adds; no text starts a line
WORD_UNDERSCORE = re.compile(r"(?<=[^\W_])\\_(?=[^\W_])")  # which is no emphasis, as in SPEAKER_00


def paragraphs_of(segments: Sequence[Segment]) -> list[Part]:
    paragraphs: list[Part] = []
    for cue in cues_of(segments):
        cue.text = one_line(cue.text)
        if paragraphs and _goes_on(last := paragraphs[-1], cue):
            space = "" if UNSPACED.match(last.text[-1]) and UNSPACED.match(cue.text) else " "
            last.text += space + cue.text
            last.end = max(last.end, cue.end)
        else:
            paragraphs.append(cue)
    return paragraphs


def txt(segments: Sequence[Segment]) -> str:
    return "\n".join(
        f"[{_clock(own)}] {f'{one_line(own.speaker)}: ' if own.speaker else ''}{own.text}\n"
        for own in paragraphs_of(segments)
    )


def md(segments: Sequence[Segment]) -> str:
    return "\n".join(
        f"{f'**{_escaped(own.speaker)}** ' if own.speaker else ''}({_clock(own)}): {_escaped(own.text)}\n"
        for own in paragraphs_of(segments)
    )


def _goes_on(paragraph: Part, cue: Part) -> bool:
    if cue.speaker != paragraph.speaker or cue.start - paragraph.end > PARAGRAPH_PAUSE:
        return False
    return len(paragraph.text) < (FULL if ends_sentence(paragraph.text) else OVERFULL)


def _clock(paragraph: Part) -> str:
    return clock(paragraph.start, ".").partition(".")[0]


def _escaped(text: str) -> str:
    return WORD_UNDERSCORE.sub("_", MARKDOWN.sub(r"\\\g<0>", one_line(text)))
