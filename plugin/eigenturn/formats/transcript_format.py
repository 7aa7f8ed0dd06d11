"""The formats of transcripts, apart from their readers, which only `label` needs to import."""

from enum import StrEnum


class TranscriptFormat(StrEnum):
    SRT = "srt"
    VTT = "vtt"
    JSON = "json"
    TXT = "txt"
    MD = "md"
