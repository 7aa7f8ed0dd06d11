"""What the report's scripts are told of a result. Reports get shared, so it holds no voice vector."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from eigenturn.formats import rttm
from eigenturn.formats.outputs import digest
from eigenturn.turns import Seconds, Turn

if TYPE_CHECKING:
    from eigenturn.result import Diarization


def editor_data(result: "Diarization") -> dict[str, Any]:
    """Speakers go by their place in the list. A browser stores the corrections under `digest`."""
    numbers = {name: number for number, name in enumerate(result.speakers)}
    nearest = {name: numbers[other] for name, other in _nearest_voices(result)}
    floors = defaultdict(list)
    for turn in result.exclusive_turns:
        floors[turn.speaker].append(turn)
    return {
        "recording": rttm.field(result.uri),
        "duration": result.duration,
        "digest": digest(rttm.render(result.uri, result.turns).encode()),
        "speakers": [{"name": name, "nearest": nearest.get(name)} for name in numbers],
        "turns": [
            vars(turn) | {"speaker": numbers[turn.speaker], "masked": _masked(turn, floors[turn.speaker])}
            for turn in result.turns
        ],
    }


def _nearest_voices(result: "Diarization") -> Iterator[tuple[str, str]]:
    """Each speaker, and the likest of those who talk more on the same channel: whom they may really be."""
    embeddings, channels = result.speaker_embeddings, result.channels.speakers
    figures = result.conversation.speakers
    by_talk = sorted(
        (name for name in figures if name in embeddings), key=lambda name: -figures[name].talk_time
    )
    for rank, name in enumerate(by_talk):
        rivals = (other for other in by_talk[:rank] if channels.get(other) == channels.get(name))
        if cosines := {other: float(embeddings[name] @ embeddings[other]) for other in rivals}:
            yield name, max(cosines, key=cosines.__getitem__)


def _masked(turn: Turn, floor: Sequence[Turn]) -> list[dict[str, Seconds]]:
    """The parts of a turn that its speaker's exclusive turns, `floor`, leave to someone else."""
    first = bisect_right(floor, turn.start, key=lambda own: own.end)
    last = bisect_right(floor, turn.end, key=lambda own: own.start)
    starts = [turn.start, *(own.end for own in floor[first:last])]
    ends = [*(own.start for own in floor[first:last]), turn.end]
    return [{"start": start, "end": end} for start, end in zip(starts, ends, strict=True) if start < end]
