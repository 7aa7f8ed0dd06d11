"""Diarization error rate and its relatives."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Self

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from eigenturn.turns import Seconds, Turn


@dataclass(frozen=True)
class Errors:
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
    reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Seconds = 0.25, overlap: bool = False
) -> Errors:
    """`collar` is left unscored on each side of every reference boundary, as NIST means it."""
    truth, guess = annotation(reference).support(), annotation(hypothesis).support()
    whole = Timeline([Segment(0, max((turn.end for turn in (*reference, *hypothesis)), default=0) + 1)])
    metric = DiarizationErrorRate(collar=2 * collar, skip_overlap=not overlap)
    parts = metric(truth, guess, uem=whole, detailed=True)
    scored_truth, scored_guess = metric.uemify(truth, guess, whole, 2 * collar, not overlap)
    shared = scored_guess * scored_truth  # seconds, (n_clusters, n_speakers)
    return Errors(
        speech=parts["total"],
        missed=parts["missed detection"],
        false_alarm=parts["false alarm"],
        confusion=parts["confusion"],
        clustered=float(shared.sum()),
        # Spingarn's average cluster purity, with seconds in place of utterances.
        pure=float(sum((row**2).sum() / row.sum() for row in shared if row.any())),
        recordings=1,
        counted_right=int(len(truth.labels()) == len(guess.labels())),
    )


def turns_of(turns: Annotation) -> list[Turn]:
    return [Turn(max(part.start, 0), part.end, name) for part, _, name in turns.itertracks(yield_label=True)]


def annotation(turns: Iterable[Turn], uri: str | None = None) -> Annotation:
    result = Annotation(uri=uri)
    for track, turn in enumerate(turns):
        result[Segment(turn.start, turn.end), track] = turn.speaker
    return result
