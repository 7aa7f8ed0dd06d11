"""What diarizing a recording gives."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from eigenturn.audio import Microphones
from eigenturn.conversation import Conversation
from eigenturn.errors import EigenturnError
from eigenturn.formats import writers
from eigenturn.numeric.arrays import Floats, unit_length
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
        doubts = tuple(Doubt(**doubt) for doubt in figures.get("doubts", ()))
        return replace(cls(**figures), doubts=doubts)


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
    `with_purities` takes any stretches of them, and gives each the purity of just that stretch.
    `neural_seconds` is how much of the audio went through a neural embedding. `speaker_embeddings` has a
    unit vector for each speaker; any two with one `model_identity` compare by cosine. No output holds
    them unless it is asked to. `recognised` has the names that known voices gave, each with its probability.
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
    source: Path | Microphones | None = field(default=None, compare=False, repr=False)  # what was diarized
    sound_start: Seconds = field(default=0.0, compare=False, repr=False)  # in a video, after the picture
    exclusive_turns: tuple[Turn, ...] = field(default=(), compare=False, repr=False)
    with_purities: Callable[[Sequence[Turn]], tuple[Turn, ...]] = field(
        default=tuple, compare=False, repr=False
    )
    model_identity: str | None = field(default=None, compare=False, repr=False)
    recognised: dict[str, float] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.exclusive_turns:
            object.__setattr__(self, "exclusive_turns", tuple(exclusive(self.turns)))

    @property
    def speakers(self) -> list[str]:
        """The labels, in the order in which their speakers first speak."""
        return list(dict.fromkeys(turn.speaker for turn in self.turns))

    @property
    def conversation(self) -> Conversation:
        return Conversation.of(self.turns, self.duration)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With new labels for some speakers, in every field. Those who then share a label become one."""
        seconds = talk_time(self.turns)
        for old, name in names.items():
            if old not in seconds:
                raise EigenturnError(f"{old!r} is not a speaker of {self.uri}; there are {self.speakers}")
            if not isinstance(name, str) or not name.strip():
                raise EigenturnError(f"{old} cannot be named {name!r}; a name is text, and not blank")
        new = {old: names.get(old, old) for old in seconds}
        sums: dict[str, Floats] = {}
        for old, embedding in self.speaker_embeddings.items():
            sums[new[old]] = sums.get(new[old], 0) + seconds[old] * embedding
        channels = {new[old]: channel for old, channel in self.channels.speakers.items()}
        projection = self.projection and replace(
            self.projection, speakers=tuple(new.get(old, old) for old in self.projection.speakers)
        )
        return replace(
            self,
            turns=_renamed(self.turns, new),
            exclusive_turns=_renamed(self.exclusive_turns, new),
            channels=replace(self.channels, speakers=channels),
            speaker_embeddings={name: unit_length(total) for name, total in sums.items()},
            projection=projection,
            recognised={name: chance for name, chance in self.recognised.items() if new[name] == name},
        )

    def to_dict(self, *, vectors: bool = False) -> dict[str, Any]:
        """With `vectors`, it holds the speakers' embeddings, which are voice data."""
        asked = {}
        if vectors:
            lists = {
                name: own.astype(float).round(6).tolist() for name, own in self.speaker_embeddings.items()
            }
            asked["vectors"] = {"model": self.model_identity, "speakers": lists}
        return {
            "uri": self.uri,
            "duration": self.duration,
            "speakers": self.speakers,
            "turns": [dict(vars(turn)) for turn in self.turns],
            "exclusive_turns": [dict(vars(turn)) for turn in self.exclusive_turns],
            "confidence": asdict(self.confidence) | {"doubts": list(map(asdict, self.confidence.doubts))},
            "conversation": asdict(self.conversation),
            "warnings": list(self.warnings),
            "neural_seconds": self.neural_seconds,
            "channels": self.channels.to_dict(),
            "recognised": self.recognised,
            **asked,
        }

    def render(self, format: str) -> str:
        return writers.render(self, format)

    def write(self, path: str | os.PathLike[str], *, overwrite: bool = False, vectors: bool = False) -> None:
        """Save in the format that the ending names. Only `overwrite` replaces a file that is not ours."""
        writers.write(self, Path(path), overwrite, vectors)


def talk_time(turns: Iterable[Turn]) -> dict[str, Seconds]:
    seconds: dict[str, Seconds] = {}
    for turn in turns:
        seconds[turn.speaker] = seconds.get(turn.speaker, 0) + turn.duration
    return seconds


def _renamed(turns: Iterable[Turn], names: Mapping[str, str]) -> tuple[Turn, ...]:
    """Where the turns of merged speakers meet, they are joined, and keep the longer one's figures."""
    merged = {name for name, uses in Counter(names.values()).items() if uses > 1}
    renamed: list[Turn] = []
    for turn in sorted(turns, key=lambda turn: (names[turn.speaker], turn.start)):
        name, start, end = names[turn.speaker], turn.start, turn.end
        if name in merged and renamed and renamed[-1].speaker == name and start <= renamed[-1].end:
            earlier = renamed.pop()
            start, end = earlier.start, max(earlier.end, end)
            turn = max(earlier, turn, key=lambda one: one.duration)
        renamed.append(replace(turn, start=start, end=end, speaker=name))
    return tuple(sorted(renamed))
