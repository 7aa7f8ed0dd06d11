"""An exported segment, its IDs, and the file in which a recording's segments are listed."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from eigenturn.errors import blaming
from eigenturn.formats.outputs import digest
from eigenturn.formats.text import read_text
from eigenturn.turns import Seconds

LONGEST_TOKEN = 100  # bytes; a file's name may have 255


@dataclass(frozen=True)
class Segment:
    """`start` and `end` are times in the recording, and `channel` is None if its channels were mixed.

    The segment is the samples from `first_sample` to `stop_sample` of `audio`, a mono WAV file.
    """

    id: str
    speaker: str
    recording: str
    start: Seconds
    end: Seconds
    purity: float | None
    confidence: float | None
    channel: int | None
    audio: Path
    audio_id: str
    audio_samples: int
    sample_rate: int
    first_sample: int
    stop_sample: int

    def __post_init__(self) -> None:
        """A list may have been edited, and nothing in it may become a command or a line of its own."""
        ids = (self.id, self.speaker, self.audio_id)
        if not all(re.fullmatch(r"[^\s|{}]+", id) for id in ids) or not is_plain(self.audio):
            raise ValueError("an ID or the audio's path has a character that a manifest cannot hold")
        if not 0 <= self.first_sample <= self.stop_sample <= self.audio_samples or self.sample_rate <= 0:
            raise ValueError("the segment's samples are not within its audio")

    @property
    def offset(self) -> Seconds:
        """Within `audio`."""
        return self.first_sample / self.sample_rate

    @property
    def duration(self) -> Seconds:
        return (self.stop_sample - self.first_sample) / self.sample_rate


def token(name: str) -> str:
    """A name as every toolkit, shell script and disk can hold it. A digest makes up for whatever is lost."""
    name = unicodedata.normalize("NFC", name.replace(" ", "_"))
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" or char in "/._-" else "_" for char in name)
    kept = re.sub(r"^[._-]+|\.+$", "", kept.replace("/", "--"))
    kept = kept.encode()[:LONGEST_TOKEN].decode(errors="ignore")
    if kept.replace("--", "/") == name:
        return kept
    return f"{kept}-{digest(name.encode())[:8]}".lstrip("-")


def is_plain(path: Path) -> bool:
    """Whether Kaldi takes it for a file. A `|` makes a command, and a line break lets one begin."""
    return str(path).isprintable() and "|" not in str(path)


def speaker_id(label: str, recording: str, is_known: bool) -> str:
    return token(label) if is_known else f"{token(label)}@{token(recording)}"


def segment_id(label: str, recording: str, is_known: bool, start: Seconds) -> str:
    """Kaldi needs them to sort as their speakers do, and `+` comes before anything in a speaker's ID."""
    place = f"+{token(recording)}" if is_known else ""
    return f"{speaker_id(label, recording, is_known)}{place}+{milliseconds(start)}"


def milliseconds(time: Seconds) -> str:
    return f"{round(time * 1000):09}"


def listing(segments: Iterable[Segment]) -> bytes:
    """A JSON line for each. Audio that the export wrote goes by its place in the folder."""
    entries = (vars(segment) | {"audio": segment.audio.as_posix()} for segment in segments)
    return "".join(f"{json.dumps(entry, ensure_ascii=False)}\n" for entry in entries).encode()


def read_listing(path: Path, folder: Path) -> list[Segment]:
    segments = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            with blaming(f"{path}, line {number}", ValueError, TypeError, RecursionError):
                segment = Segment(**json.loads(line))
                segments.append(replace(segment, audio=folder / segment.audio))
    return segments
