"""What diarizing a recording gives."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from eigenturn.formats import writers
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds, Turn, exclusive


@dataclass(frozen=True)
class Doubt:
    """Why a result may be wrong, and what would help, each in a few words."""

    reason: str
    remedy: str


@dataclass(frozen=True)
class Confidence:
    """How far to trust a result. A figure that cannot be computed is None.

    `expected_error` is the share of the speech, from 0 to 1, that is expected to have the wrong speaker.
    `expected_missed` is the share that is expected to have no label at all, and `count_probability` the
    chance that the number of speakers is right. A trusted result has no `doubts`.
    The others are Toledo-Ronen and Aronowitz's measures; the last four need two speakers or more.
    """

    spectral_ratio: float | None = None
    expected_error: float | None = None
    eigenvalue_spread: float | None = None
    dunn: float | None = None
    davies_bouldin: float | None = None
    c_index: float | None = None
    silhouette: float | None = None
    expected_missed: float | None = None
    count_probability: float | None = None
    doubts: tuple[Doubt, ...] = ()

    @classmethod
    def from_dict(cls, figures: dict[str, Any]) -> "Confidence":
        return cls(**figures | {"doubts": tuple(Doubt(**doubt) for doubt in figures.get("doubts", ()))})


@dataclass(frozen=True, eq=False)
class Projection:
    """A PCA of the recording's segment embeddings."""

    eigenvalues: Floats  # the largest, falling
    points: Floats  # (n_segments, 2): a sample of the segments, on the first two axes
    speakers: tuple[str, ...]  # of each point


@dataclass(frozen=True)
class ChannelUse:
    """What was done with a recording's channels, which are numbered from 0 through all its sound tracks."""

    mode: Literal["single", "mixed", "separate"] = "single"
    used: tuple[int, ...] = (0,)
    left_out: dict[int, str] = field(default_factory=dict)  # why each of the others was
    speakers: dict[str, int] = field(default_factory=dict)  # the channel of each, unless they were mixed

    def to_dict(self) -> dict[str, Any]:
        left_out = [{"channel": number, "reason": reason} for number, reason in self.left_out.items()]
        return {"mode": self.mode, "used": list(self.used), "left_out": left_out, "speakers": self.speakers}


@dataclass(frozen=True)
class Diarization:
    """Who spoke when in one recording. `warnings` says where a request could not be met.

    `turns` may overlap. `exclusive_turns` never do; unless they are given, whoever has the floor keeps it.
    `neural_seconds` is how much of the audio went through a neural embedding. `speaker_embeddings` has a
    unit vector for each speaker; any two from one model compare by cosine. No output holds them.
    """

    uri: str
    duration: Seconds
    turns: tuple[Turn, ...]
    confidence: Confidence
    warnings: tuple[str, ...] = ()
    neural_seconds: Seconds = 0.0
    channels: ChannelUse = field(default_factory=ChannelUse, compare=False)
    speaker_embeddings: dict[str, Floats] = field(default_factory=dict, compare=False, repr=False)
    projection: Projection | None = field(default=None, compare=False, repr=False)
    source: Path | None = field(default=None, compare=False, repr=False)  # the file that was diarized
    exclusive_turns: tuple[Turn, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.exclusive_turns:
            object.__setattr__(self, "exclusive_turns", tuple(exclusive(self.turns)))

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
            "exclusive_turns": [dict(vars(turn)) for turn in self.exclusive_turns],
            "confidence": asdict(self.confidence),
            "warnings": list(self.warnings),
            "neural_seconds": self.neural_seconds,
            "channels": self.channels.to_dict(),
        }

    def render(self, format: str) -> str:
        return writers.render(self, format)

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Save in the format that the ending names. Only `overwrite` replaces a file that is not ours."""
        writers.write(self, Path(path), overwrite)
