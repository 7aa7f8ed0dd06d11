"""New subtitles from labelled segments."""

from collections.abc import Iterator, Sequence

from eigenturn.formats import labels
from eigenturn.formats.transcripts.markup import srt_label, voice_tag
from eigenturn.formats.transcripts.parts import Part, Segment
from eigenturn.formats.transcripts.wording import ends_sentence, is_long_pause, split_between

# A flat list of words is cut to what subtitlers allow: two lines of 42 characters, for 7 seconds.
LINE_LENGTH = 42
LONGEST_CUE = 7.0
INSTANT_CUE = 1.0  # seconds for a cue that has no duration, which players would not show


def srt(segments: Sequence[Segment]) -> str:
    return labels.srt(
        (cue.start, cue.end, srt_label(cue.speaker) + labels.srt_text(cue.text)) for cue in cues_of(segments)
    )


def vtt(segments: Sequence[Segment]) -> str:
    return labels.vtt(
        (cue.start, cue.end, voice_tag(cue.speaker) + labels.vtt_text(cue.text)) for cue in cues_of(segments)
    )


def _by_speaker(segment: Segment) -> list[Sequence[Part]]:
    """Its words, cut where the speaker changes. A segment that cannot or need not be cut comes whole."""
    words = [word for word in segment.words if word.text]
    runs = split_between(words, lambda before, word: before.speaker != word.speaker)
    if segment.is_word_list:
        return runs
    spell_its_text = "".join(word.text for word in words) == segment.text
    was_renamed = all(word.speaker != segment.speaker for word in words)
    return runs if len(runs) > 1 and spell_its_text and not was_renamed else [[segment]]


def cues_of(segments: Sequence[Segment]) -> Iterator[Part]:
    for segment in segments:
        for run in _by_speaker(segment):
            for parts in _short_enough(run) if segment.is_word_list else [run]:
                if text := "".join(part.text for part in parts).strip():
                    timed = [part for part in parts if part.is_timed] or parts
                    start = timed[0].start
                    end = max(part.end for part in timed)
                    yield Part(text, start, end if end > start else start + INSTANT_CUE, parts[0].speaker)


def _short_enough(words: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """Cut at long pauses, at the first sentence end once a line is full, and where no more would fit."""
    first = 0
    length = 0
    for index, word in enumerate(words):
        if index > first and (
            is_long_pause(words[index - 1], word)
            or (length >= LINE_LENGTH and ends_sentence(words[index - 1].text))
            or length + len(word.text) > 2 * LINE_LENGTH
            or word.end - words[first].start > LONGEST_CUE
        ):
            yield words[first:index]
            first = index
            length = 0
        length += len(word.text)
    yield words[first:]
