"""Our turns as pyannote's annotations, and back."""

from collections.abc import Iterable

from pyannote.core import Annotation, Segment

from eigenturn.turns import Turn


def annotation(turns: Iterable[Turn], uri: str | None = None) -> Annotation:
    records = ((Segment(turn.start, turn.end), track, turn.speaker) for track, turn in enumerate(turns))
    return Annotation.from_records(records, uri)


def turns_of(turns: Annotation) -> list[Turn]:
    return [Turn(max(part.start, 0), part.end, name) for part, _, name in turns.itertracks(yield_label=True)]
