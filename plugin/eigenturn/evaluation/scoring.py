"""Diarization error rate and its relatives."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.numeric.matching import partners
from eigenturn.turns import Region, Seconds, Turn

TOUCHING = 1e-6  # seconds
MAX_SCORED_SPEAKERS = 1000  # in a recording; the time goes with speakers × turns


@dataclass(frozen=True)
class DerComponents:
    """Seconds of each kind. They add up across recordings, and are divided last."""

    speech: Seconds = 0
    missed: Seconds = 0
    false_alarm: Seconds = 0
    confusion: Seconds = 0
    clustered: Seconds = 0
    pure: Seconds = 0
    recordings: int = 0
    counted_right: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def rates(self) -> dict[str, float | None]:
        """In percent; None where there is nothing to divide by."""
        shares = {
            "DER": (self.missed + self.false_alarm + self.confusion, self.speech),
            "miss": (self.missed, self.speech),
            "false alarm": (self.false_alarm, self.speech),
            "confusion": (self.confusion, self.speech),
            "SER": (self.confusion, self.speech - self.missed),
            "purity": (self.pure, self.clustered),
            "count right": (self.counted_right, self.recordings),
        }
        return {name: 100 * part / whole if whole > 1e-6 else None for name, (part, whole) in shares.items()}


def score(
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    collar: Seconds = 0.25,
    overlap: bool = False,
    within: Sequence[Region] | None = None,
) -> DerComponents:
    """`collar` is left unscored on each side of every reference boundary, as NIST means it.

    It gives pyannote.metrics' figures, which takes longer to score an hour than we take to diarize it.
    """
    truth, guess = _by_speaker(reference), _by_speaker(hypothesis)
    if (most := max(len(truth), len(guess))) > MAX_SCORED_SPEAKERS:
        raise EigenturnError(f"a recording has {most:,} speakers; the limit is {MAX_SCORED_SPEAKERS:,}")
    said, found = (np.concatenate([np.zeros((0, 2)), *side]) for side in (truth, guess))
    collars = said.reshape(-1, 1) + np.array([-collar, collar])
    wanted = np.reshape([(0, np.inf)] if within is None else within, (-1, 2))
    # Between two edges nothing changes, so all that follows has an entry for each such span.
    edges = np.unique(np.concatenate([[0], *(x.ravel() for x in (said, found, collars, wanted))]))
    edges = edges[np.isfinite(edges)]
    n_said, n_found = _depth(said, edges), _depth(found, edges)
    in_map = _depth(wanted, edges) > 0
    is_scored = in_map & (_depth(collars, edges) == 0) & (overlap | (n_said < 2))
    seconds = np.where(is_scored, np.diff(edges), 0)

    speakers, clusters = _Spans(truth, edges), _Spans(guess, edges)
    shared = np.zeros((len(guess), len(truth)))  # seconds
    for cluster, regions in enumerate(guess):
        shared[cluster] = speakers.totals(np.where(_depth(regions, edges) > 0, seconds, 0))
    correct = sum(shared[row, column] for row, column in enumerate(partners(shared)) if column >= 0)
    return DerComponents(
        speech=float(n_said @ seconds),
        missed=float(np.maximum(n_said - n_found, 0) @ seconds),
        false_alarm=float(np.maximum(n_found - n_said, 0) @ seconds),
        confusion=max(float(np.minimum(n_said, n_found) @ seconds - correct), 0),
        clustered=float(shared.sum()),
        # Spingarn's average cluster purity, with seconds in place of utterances.
        pure=float(sum((row**2).sum() / row.sum() for row in shared if row.any())),
        recordings=1,
        counted_right=int(
            np.count_nonzero(speakers.totals(in_map)) == np.count_nonzero(clusters.totals(in_map))
        ),
    )


def intervals(recordings: Sequence[DerComponents], resamples: int = 1000) -> dict[str, tuple[float, float]]:
    """95% bootstrap intervals over recordings, for each pooled rate that has one."""
    table = np.array([astuple(errors) for errors in recordings])
    picks = np.random.default_rng(0).multinomial(len(table), np.full(len(table), 1 / len(table)), resamples)
    draws = [DerComponents(*totals).rates() for totals in (picks @ table).tolist()]
    values = {name: [draw[name] for draw in draws if draw[name] is not None] for name in draws[0]}
    return {name: tuple(np.percentile(np.array(x), [2.5, 97.5]).tolist()) for name, x in values.items() if x}


def _by_speaker(turns: Iterable[Turn]) -> list[Floats]:
    """Each speaker's (start, end) rows, with those that overlap joined."""
    speakers: dict[str, list[list[Seconds]]] = {}
    for turn in sorted(turn for turn in turns if turn.duration > TOUCHING):
        own = speakers.setdefault(turn.speaker, [])
        if own and turn.start < own[-1][1] - TOUCHING:
            own[-1][1] = max(own[-1][1], turn.end)
        else:
            own.append([max(turn.start, own[-1][1]) if own else turn.start, turn.end])
    return [np.array(own, float) for own in speakers.values()]


def _depth(regions: Floats, edges: Floats) -> Ints:
    """For each span between two edges, how many regions hold it."""
    starts, ends = (
        np.bincount(np.searchsorted(edges, times), minlength=len(edges) + 1) for times in regions.T
    )
    return np.cumsum(starts - ends)[: len(edges) - 1]


class _Spans:
    """Which spans each speaker's regions hold. A table of speakers × spans would take gigabytes."""

    def __init__(self, speakers: list[Floats], edges: Floats) -> None:
        self._owners = np.repeat(np.arange(len(speakers)), np.array([len(own) for own in speakers], int))
        self._firsts, self._stops = np.searchsorted(edges, np.concatenate([np.zeros((0, 2)), *speakers])).T

    def totals(self, values: Floats | Bools) -> Floats:
        """For each speaker, the sum of their spans' values."""
        running = np.concatenate([[0], np.cumsum(values)])
        return np.bincount(self._owners, running[self._stops] - running[self._firsts]).astype(float)
