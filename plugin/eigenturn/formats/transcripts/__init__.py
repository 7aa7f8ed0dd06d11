"""Putting speakers on a transcript. Everything else in it stays as it is.

A reader turns the file into `Segment`s and remembers where each came from. `assign_speakers` gives them
their speakers, whatever the format. The reader then inserts those into the text that it read.
"""

from collections.abc import Sequence
from pathlib import Path

from eigenturn.errors import EigenturnError, chosen
from eigenturn.formats.text import read_verbatim
from eigenturn.formats.transcript_format import TranscriptFormat
from eigenturn.formats.transcripts import cues, paragraphs
from eigenturn.formats.transcripts.attribution import assign_speakers, numbers_have_names
from eigenturn.formats.transcripts.json_source import looks_like_json
from eigenturn.formats.transcripts.parts import Transcript, all_parts
from eigenturn.formats.transcripts.subtitles import Subtitles
from eigenturn.formats.transcripts.whisper import WhisperJson
from eigenturn.turns import Seconds, Turn

# The fullest JSON that whisper.cpp writes for 48 hours of speech has about 170 MB and 2 million objects.
MAX_MEGABYTES = 250
MAX_ITEMS = 5_000_000
SLACK = 30  # seconds; Whisper's last words may be placed anywhere in its last window

READABLE = {TranscriptFormat.TXT: paragraphs.txt, TranscriptFormat.MD: paragraphs.md}
CONVERTERS = {TranscriptFormat.SRT: cues.srt, TranscriptFormat.VTT: cues.vtt} | READABLE
BY_ENDING = {f".{format}": format for format in TranscriptFormat}


def read_transcript(path: Path) -> Transcript:
    """Its content tells the format, whatever its ending."""
    text = read_verbatim(path, MAX_MEGABYTES)
    if not text and path.suffix.lower() != ".srt":  # an SRT file of silence is empty
        raise EigenturnError(f"{path}: the file is empty")
    if looks_like_json(text):
        _check_count(text.count("{") + text.count("["), "objects and lists", path)
        return WhisperJson(text, path)
    _check_count(max(text.count("\n"), text.count("\r")) + text.count("<"), "lines and tags", path)
    return Subtitles(text, path)


def output_format(transcript: Transcript, output: Path | None, asked: str | None) -> TranscriptFormat:
    """The one asked for, or else what the output's ending says, or else the transcript's own."""
    # Subtitles would lose their styles and positions in the other kind.
    possible = [transcript.format, *(CONVERTERS if transcript.format == TranscriptFormat.JSON else READABLE)]
    ending = output.suffix.lower() if output else ""
    if asked and ending != ".txt" and BY_ENDING.get(ending, asked) != asked:  # any of them is text
        raise EigenturnError(f"{output}: the ending says {BY_ENDING[ending]}, but --format says {asked}")
    if not asked and ending not in ("", transcript.path.suffix.lower(), *BY_ENDING):
        endings = " or ".join(f".{format}" for format in possible)
        raise EigenturnError(f"{output}: the ending must be {endings}; for another, pass --format")
    (format,) = chosen(TranscriptFormat, asked or BY_ENDING.get(ending, transcript.format))
    if format not in possible:
        raise EigenturnError(
            f"{transcript.path}: is {transcript.format}, and only JSON can be turned into {format}"
        )
    return format


def add_speakers(
    transcript: Transcript,
    turns: Sequence[Turn],
    duration: Seconds,
    sound_start: Seconds = 0,
    are_corrected: bool = False,
) -> list[str]:
    """From a recording's turns, its length, and its sound's delay after the picture. Returns warnings.

    The numbers of an earlier run give way to turns that `are_corrected`, and to names.
    """
    delay = sound_start if transcript.counts_from_sound else 0
    last_start = max(
        (part.start + delay for part in all_parts(transcript.segments) if part.is_timed), default=0
    )
    if last_start > duration + SLACK:
        raise EigenturnError(
            f"{transcript.path}: goes on to {last_start:.0f} s, and the recording ends at {duration:.0f} s"
        )
    if turns and (are_corrected or numbers_have_names(transcript.segments, turns, delay)):
        transcript.forget_numbers()
    was_named = all(segment.speaker for segment in transcript.segments)
    mixed = assign_speakers(transcript.segments, turns, delay)
    if not turns:
        return ["no speech was found in the recording, so nothing is labelled"]
    if not any(segment.text.strip() for segment in transcript.segments):
        return ["holds no text, although the recording has speech"]
    if was_named:
        return ["every segment has a speaker already, which stays"]
    if mixed:
        return [
            f"several people speak in {len(mixed)} of its segments, first at {mixed[0].start:.0f} s; "
            "with word times, each would get their own words"
        ]
    return []


def render(transcript: Transcript, format: TranscriptFormat) -> str:
    return transcript.labelled() if format == transcript.format else CONVERTERS[format](transcript.segments)


def _check_count(count: int, items: str, path: Path) -> None:
    if count > MAX_ITEMS:
        raise EigenturnError(f"{path}: has {count:,} {items}; the limit is {MAX_ITEMS:,}")
