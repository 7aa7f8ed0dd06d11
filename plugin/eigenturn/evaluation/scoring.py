"""Diarization error rate and its relatives."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.numeric.matching import partners
from eigenturn.turns import Region, Seconds, Turn

TOUCHING = 1e-6  # seconds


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
    collars = np.concatenate([np.zeros(0), *(regions.ravel() for regions in truth)])[:, None] + [
        -collar,
        collar,
    ]
    wanted = np.reshape([(0, np.inf)] if within is None else within, (-1, 2))
    edges = np.unique(np.concatenate([[0], *(x.ravel() for x in (*truth, *guess, collars, wanted))]))
    edges = edges[np.isfinite(edges)]
    said, found = (
        np.array([_covered(x, edges) for x in side], float).reshape(len(side), len(edges) - 1)
        for side in (truth, guess)
    )
    n_said, n_found = said.sum(0), found.sum(0)
    in_map = _covered(wanted, edges)
    seconds = np.diff(edges) * (in_map & ~_covered(collars, edges) & (overlap | (n_said < 2)))
    shared = found * seconds @ said.T  # (n_clusters, n_speakers)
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
        counted_right=int(np.count_nonzero(said @ in_map) == np.count_nonzero(found @ in_map)),
    )


def intervals(recordings: Sequence[DerComponents], resamples: int = 1000) -> dict[str, tuple[float, float]]:
    """95% bootstrap intervals over recordings, for each pooled rate that has one."""
    table = np.array([astuple(errors) for errors in recordings])
    picks = np.random.default_rng(0).multinomial(len(table), np.full(len(table), 1 / len(table)), resamples)
    draws = [DerComponents(*totals).rates() for totals in (picks @ table).tolist()]
    values = {name: [draw[name] for draw in draws if draw[name] is not None] for name in draws[0]}
    return {name: tuple(np.percentile(np.array(x), [2.5, 97.5]).tolist()) for name, x in values.items() if x}


def _by_speaker(turns: Iterable[Turn]) -> list[Floats]:
    """Each speaker's (start, end) rows, with those that touch joined."""
    speakers: dict[str, list[list[Seconds]]] = {}
    for turn in sorted(turn for turn in turns if turn.duration > TOUCHING):
        own = speakers.setdefault(turn.speaker, [])
        if own and turn.start <= own[-1][1] + TOUCHING:
            own[-1][1] = max(own[-1][1], turn.end)
        else:
            own.append([turn.start, turn.end])
    return [np.array(own, float) for own in speakers.values()]


def _covered(regions: Floats, edges: Floats) -> Bools:
    """For each span between two edges, whether a region holds it."""
    starts, ends = np.sort(regions, axis=0).T
    return np.searchsorted(starts, edges[:-1], "right") > np.searchsorted(ends, edges[:-1], "right")
