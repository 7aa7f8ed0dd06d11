"""Choosing the stretches of a recording that hold one speaker and nobody else."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from eigenturn.conversation import joined
from eigenturn.errors import EigenturnError
from eigenturn.result import Diarization
from eigenturn.turns import Seconds, Turn

GUARD = 0.1  # seconds kept clear of another speaker's turn, whose edges are not exact
RETREAT = 0.4  # seconds within which a cut beside another speaker looks for a pause
LONGEST_PAUSE = 0.5  # seconds within a segment
LEAST_DIVIDED = 4.0  # seconds; the middle of anything shorter may have no pause

Quietest: TypeAlias = Callable[[str, Seconds, Seconds], Seconds]
"""The moment between two times at which a speaker's channel is quietest."""


@dataclass(frozen=True)
class Selection:
    """A figure that a preset does not give meets any limit."""

    min_purity: float = 0.98  # 1% of simulated segments are then polluted, which leaves room for real talk
    min_confidence: float = 0.9
    min_duration: Seconds = 1.0
    max_duration: Seconds = 20.0

    def __post_init__(self) -> None:
        for name in ("min_purity", "min_confidence"):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise EigenturnError(f"{name.replace('_', '-')} is {value}; it must be from 0 to 1")
        if not 0 <= self.min_duration <= self.max_duration or self.max_duration < 1:
            raise EigenturnError(
                f"min-duration is {self.min_duration} and max-duration {self.max_duration}; "
                "they must be seconds in rising order, the second 1 or more"
            )

    def __call__(self, result: Diarization, quietest: Quietest) -> list[Turn]:
        """The segments, in order."""
        segments: list[Turn] = []
        others = _Others(result.turns)
        for turn in result.exclusive_turns:
            pause_in = partial(quietest, turn.speaker)
            for alone in others.cut_from(replace(turn, end=min(turn.end, result.duration)), pause_in):
                for part in self._trusted(result, list(self._short_enough(alone, pause_in)), pause_in):
                    if segments and self._can_join(segments[-1], part, others):
                        segments[-1] = _as_one(segments[-1], part)
                    else:
                        segments.append(part)
        return [own for own in segments if round(own.duration, 3) >= max(self.min_duration, 0.001)]

    def _trusted(
        self, result: Diarization, turns: Sequence[Turn], pause_in: Callable[[Seconds, Seconds], Seconds]
    ) -> Iterator[Turn]:
        """One doubtful moment should not cost a long turn, so that is divided, and its parts judged anew."""
        for turn in result.with_purities(turns):
            if self._is_trusted(turn):
                yield turn
            elif turn.duration >= LEAST_DIVIDED:
                cut = pause_in(turn.start + turn.duration / 4, turn.end - turn.duration / 4)
                yield from self._trusted(result, [replace(turn, end=cut), replace(turn, start=cut)], pause_in)

    def _is_trusted(self, turn: Turn) -> bool:
        limits = ((turn.purity, self.min_purity), (turn.confidence, self.min_confidence))
        return all(figure is None or figure >= least for figure, least in limits)

    def _can_join(self, first: Turn, second: Turn, others: "_Others") -> bool:
        if first.speaker != second.speaker or round(second.start - first.end, 3) > LONGEST_PAUSE:
            return False
        both = _as_one(first, second)
        return both.duration <= self.max_duration and self._is_trusted(both) and not others.within(both)

    def _short_enough(self, turn: Turn, pause_in: Callable[[Seconds, Seconds], Seconds]) -> Iterator[Turn]:
        """Each cut leaves enough on both sides, where the limits allow that."""
        shortest = max(self.min_duration, self.max_duration / 4)
        while turn.duration > self.max_duration:
            earliest = turn.start + shortest
            latest = min(turn.start + self.max_duration, max(turn.end - shortest, earliest))
            cut = pause_in(earliest, latest)
            yield replace(turn, end=cut)
            turn = replace(turn, start=cut)
        yield turn


def speech_of(speaker: str, turns: Sequence[Turn]) -> list[Turn]:
    """All of a speaker's turns, with the short pauses between them in which nobody else speaks."""
    own, others = joined((turn for turn in turns if turn.speaker == speaker), 0), _Others(turns)
    pauses = (Turn(before.end, after.start, speaker) for before, after in pairwise(own))
    return joined([*own, *(p for p in pauses if p.duration <= LONGEST_PAUSE and not others.within(p))], 0)


class _Others:
    """Where anyone but a turn's own speaker speaks."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = sorted(turns)
        self._starts = np.array([turn.start for turn in self._turns])
        self._latest_ends = np.maximum.accumulate([turn.end for turn in self._turns])

    def within(self, turn: Turn, margin: Seconds = 0) -> list[Turn]:
        start, end = round(turn.start - margin, 3), round(turn.end + margin, 3)
        near = self._turns[self._latest_ends.searchsorted(start) : self._starts.searchsorted(end)]
        return [other for other in near if other.speaker != turn.speaker and other.end > start]

    def cut_from(self, turn: Turn, pause_in: Callable[[Seconds, Seconds], Seconds]) -> Iterator[Turn]:
        """What is left of a turn. A new edge moves inward to a pause, so as to cut no word in half."""
        blocked = [(other.start - GUARD, other.end + GUARD) for other in self.within(turn, GUARD)]
        free_from = turn.start
        for first, last in [*blocked, (turn.end, math.inf)]:
            start, end = free_from, min(first, turn.end)
            if start > turn.start and start < end:
                start = pause_in(start, min(start + RETREAT, end))
            if end < turn.end and start < end:
                end = pause_in(max(end - RETREAT, start), end)
            if start < end:
                yield replace(turn, start=start, end=end)
            free_from = max(free_from, last)


def _as_one(first: Turn, second: Turn) -> Turn:
    """It is pure only if both are, and as sure as the less sure of them."""
    purities = [turn.purity for turn in (first, second) if turn.purity is not None]
    confidences = [turn.confidence for turn in (first, second) if turn.confidence is not None]
    purity = round(math.prod(purities), 3) if purities else None
    return Turn(first.start, second.end, first.speaker, min(confidences, default=None), purity)
