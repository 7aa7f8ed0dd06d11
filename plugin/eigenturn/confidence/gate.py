"""Accepting or rejecting recordings by their confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from eigenturn.errors import EigenturnError
from eigenturn.result import Confidence

UNJUDGED = "too little speech to judge"


@dataclass(frozen=True)
class Gate:
    """Rejects nothing but what a limit asks for. `keep_best` is a percentage of a batch, rounded up.

    `max_expected_error` bounds the speech that has the wrong speaker and that which was missed, together.
    """

    max_expected_error: float | None = None
    min_spectral_ratio: float | None = None
    keep_best: float | None = None

    def __post_init__(self) -> None:
        ranges = {
            "max_expected_error": (0, 1, "a share from 0 to 1, such as 0.1"),
            "min_spectral_ratio": (0, math.inf, "0 or more"),
            "keep_best": (1, 100, "a percentage from 1 to 100, such as 80"),
        }
        for name, (lowest, highest, wanted) in ranges.items():
            if (value := getattr(self, name)) is not None and not lowest <= value <= highest:
                raise EigenturnError(f"{name.replace('_', '-')} is {value}; it must be {wanted}")

    @property
    def is_set(self) -> bool:
        return self != Gate()

    def check(self, calibrated: bool) -> None:
        if self.max_expected_error is not None and not calibrated:
            raise EigenturnError(
                "this preset or model has no calibration, so no expected error; "
                "set a minimum spectral ratio instead, or use the default preset"
            )

    def objection(self, confidence: Confidence) -> str | None:
        """Why the limits reject one recording, or None if they accept it."""
        ratio = confidence.spectral_ratio
        if (most := self.max_expected_error) is not None:
            if confidence.expected_error is None:
                return UNJUDGED
            if rank_key(confidence) > most:
                return f"{_figure(confidence)} is above {most:g}"
        if (least := self.min_spectral_ratio) is not None and (ratio is None or ratio < least):
            return UNJUDGED if ratio is None else f"spectral ratio {ratio:g} is below {least:g}"
        return None

    def objections(self, batch: Sequence[Confidence]) -> list[str | None]:
        """The same for each of a batch, and `keep_best` too."""
        objections = [self.objection(confidence) for confidence in batch]
        if self.keep_best is not None:
            ranked = sorted(range(len(batch)), key=lambda index: rank_key(batch[index]))
            for index in ranked[math.ceil(self.keep_best * len(batch) / 100) :]:
                reason = f"not among the best {self.keep_best:g}% ({_figure(batch[index])})"
                objections[index] = objections[index] or reason
        return objections


def rank_key(confidence: Confidence) -> float:
    """A key that sorts one preset's results from the most trusted to the least."""
    if confidence.expected_error is not None:
        missed = confidence.expected_missed or 0
        return missed + (1 - missed) * confidence.expected_error
    return math.inf if confidence.spectral_ratio is None else 1 / confidence.spectral_ratio


def _figure(confidence: Confidence) -> str:
    if confidence.expected_error is not None:
        missed = f" with missed speech {confidence.expected_missed:g}" if confidence.expected_missed else ""
        return f"expected error {confidence.expected_error:g}{missed}"
    return UNJUDGED if confidence.spectral_ratio is None else f"spectral ratio {confidence.spectral_ratio:g}"
