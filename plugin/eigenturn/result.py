"""What diarizing a recording gives."""

import json
import os
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from eigenturn.errors import EigenturnError
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically
from eigenturn.turns import Seconds, Turn


class Format(StrEnum):
    """The output formats, named by their file endings."""

    RTTM = "rttm"
    JSON = "json"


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
class Diarization:
    """Who spoke when in one recording. `warnings` says where a request could not be met.

    `neural_seconds` is how much of the audio a neural embedding heard.
    """

    uri: str
    duration: Seconds
    turns: tuple[Turn, ...]
    confidence: Confidence
    warnings: tuple[str, ...] = ()
    neural_seconds: Seconds = 0.0

    @property
    def speakers(self) -> list[str]:
        """The labels, in the order in which their speakers first speak."""
        return list(dict.fromkeys(turn.speaker for turn in self.turns))

    def to_dict(self) -> dict[str, Any]:
        return {
            "uri": self.uri,
            "duration": self.duration,
            "speakers": self.speakers,
            "turns": [asdict(turn) for turn in self.turns],
            "confidence": asdict(self.confidence),
            "warnings": list(self.warnings),
            "neural_seconds": self.neural_seconds,
        }

    def render(self, format: Format) -> str:
        if format == Format.RTTM:
            return rttm.render(self.uri, self.turns)
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False) + "\n"

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save in the format that the file's ending names."""
        path = Path(path)
        try:
            format = Format(path.suffix.lower().removeprefix("."))
        except ValueError:
            raise EigenturnError(f"{path}: the ending must be .{' or .'.join(Format)}") from None
        write_atomically(path, self.render(format).encode())
