"""A result in each output format."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from eigenturn.errors import EigenturnError
from eigenturn.formats import labels, rttm
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.report import report_page

if TYPE_CHECKING:
    from eigenturn.result import Diarization


class Format(StrEnum):
    RTTM = "rttm"
    JSON = "json"
    CSV = "csv"
    SRT = "srt"
    VTT = "vtt"
    TEXTGRID = "textgrid"
    AUDACITY = "audacity"
    HTML = "html"

    @property
    def ending(self) -> str:
        return {Format.TEXTGRID: ".TextGrid", Format.AUDACITY: ".txt"}.get(self, f".{self}")


def render(
    result: "Diarization", format: Format | str, is_indexed: bool = False, vectors: bool = False
) -> str:
    # Subtitles show one speaker at a time.
    turns = result.exclusive_turns if format in (Format.SRT, Format.VTT) else result.turns
    match format:
        case Format.RTTM:
            return rttm.render(result.uri, turns)
        case Format.JSON:
            return json.dumps(result.to_dict(vectors=vectors), ensure_ascii=False, allow_nan=False) + "\n"
        case Format.CSV:
            return labels.table(result.uri, turns)
        case Format.SRT:
            return labels.srt((turn.start, turn.end, labels.srt_text(turn.speaker)) for turn in turns)
        case Format.VTT:
            return labels.vtt((turn.start, turn.end, labels.vtt_text(turn.speaker)) for turn in turns)
        case Format.TEXTGRID:
            return labels.textgrid(turns, result.duration)
        case Format.AUDACITY:
            return labels.audacity(turns)
        case Format.HTML:
            return report_page(result, is_indexed)
    raise EigenturnError(f"{format}: not a format; there are {', '.join(Format)}")


def write(result: "Diarization", path: Path, overwrite: bool, vectors: bool) -> None:
    """In the format that the ending names."""
    by_ending = {format.ending.lower(): format for format in Format}
    if path.suffix.lower() not in by_ending:
        raise EigenturnError(f"{path}: the ending must be one of {', '.join(f.ending for f in Format)}")
    format = by_ending[path.suffix.lower()]
    if vectors and format != Format.JSON:
        raise EigenturnError(f"{path}: only JSON can hold the speakers' vectors")
    content = render(result, format, vectors=vectors).encode()
    OutputFolder(path.parent, overwrite).write(Path(path.name), content)
