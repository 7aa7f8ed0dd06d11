"""What diarizing a recording gives."""

import json
import os
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from eigenturn.audio import Channels
from eigenturn.errors import EigenturnError
from eigenturn.formats import labels, rttm
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.report import report_page
from eigenturn.turns import Seconds, Turn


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


@dataclass(frozen=True)
class Confidence:
    """How far to trust a result. A figure that cannot be computed is None.

    `expected_error` is the share of the speech, from 0 to 1, that is expected to have the wrong speaker.
    The others are Toledo-Ronen and Aronowitz's measures; the last four need two speakers or more.
    """

    spectral_ratio: float | None = None
    expected_error: float | None = None
    eigenvalue_spread: float | None = None
    dunn: float | None = None
    davies_bouldin: float | None = None
    c_index: float | None = None
    silhouette: float | None = None


@dataclass(frozen=True)
class Picture:
    """What a report draws: eigenvalues, and vectors on two axes with their speakers. All run from 0 to 1."""

    eigenvalues: tuple[float, ...]
    points: tuple[tuple[float, float, str], ...]


@dataclass(frozen=True)
class Diarization:
    """Who spoke when in one recording. `warnings` says where a request could not be met.

    `neural_seconds` is how much of the audio a neural embedding heard. The last two serve the report.
    """

    uri: str
    duration: Seconds
    turns: tuple[Turn, ...]
    confidence: Confidence
    warnings: tuple[str, ...] = ()
    neural_seconds: Seconds = 0.0
    picture: Picture | None = field(default=None, compare=False, repr=False)
    source: tuple[Path, Channels] | None = field(default=None, compare=False, repr=False)

    @property
    def speakers(self) -> list[str]:
        """The labels, in the order in which their speakers first speak."""
        return list(dict.fromkeys(turn.speaker for turn in self.turns))

    def to_dict(self) -> dict[str, Any]:
        return {
            "uri": self.uri,
            "duration": self.duration,
            "speakers": self.speakers,
            "turns": [dict(vars(turn)) for turn in self.turns],
            "confidence": asdict(self.confidence),
            "warnings": list(self.warnings),
            "neural_seconds": self.neural_seconds,
        }

    def render(self, format: Format | str) -> str:
        match format:
            case Format.RTTM:
                return rttm.render(self.uri, self.turns)
            case Format.JSON:
                return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False) + "\n"
            case Format.CSV:
                return labels.table(self.uri, self.turns)
            case Format.SRT:
                return labels.srt((t.start, t.end, labels.srt_text(t.speaker)) for t in self.turns)
            case Format.VTT:
                return labels.vtt((t.start, t.end, labels.vtt_text(t.speaker)) for t in self.turns)
            case Format.TEXTGRID:
                return labels.textgrid(self.turns, self.duration)
            case Format.AUDACITY:
                return labels.audacity(self.turns)
            case Format.HTML:
                return report_page(self.to_dict(), self.picture, self.source)
        raise EigenturnError(f"{format}: not a format; there are {', '.join(Format)}")

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Save in the format that the ending names. Only `overwrite` replaces a file that is not ours."""
        path, formats = Path(path), {format.ending.lower(): format for format in Format}
        if path.suffix.lower() not in formats:
            raise EigenturnError(f"{path}: the ending must be one of {', '.join(f.ending for f in Format)}")
        OutputFolder(path.parent, overwrite).write(
            Path(path.name), self.render(formats[path.suffix.lower()]).encode()
        )
