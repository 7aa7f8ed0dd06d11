"""Saying why a result is doubtful, and what would help."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from eigenturn.numeric.feature_table import FeatureTable
from eigenturn.result import Confidence, Doubt

DOUBTFUL = 0.05  # of the speech, wrong or missed
LIKELY_COUNT = 0.5
NOISY = 15  # dB of speech over background
LITTLE_SPEECH = 10  # seconds for a speaker
NOTABLE_RISK = 0.01  # of the speech


class Cause(Enum):
    SPLIT = "two of the speakers may be one person"
    MERGED = "one of the speakers may be two people"
    NOISE = "the speech is noisy"
    SHORT = "each speaker says little"
    ALIKE = "the voices are hard to tell apart"


@dataclass(frozen=True)
class Options:
    """What the user has not tried yet."""

    count: bool = False
    hybrid: bool = False
    channel: bool = False


def causes(summary: FeatureTable) -> tuple[Cause, ...]:
    """From a recording's `count_features`: the likelier fault of the count, and what makes the audio hard."""
    row = dict(zip(summary.names, summary.values[0], strict=True))
    split, merged = row["mean_merge_risk"], row["mean_split_risk"]
    found = [Cause.SPLIT if split > merged else Cause.MERGED]
    if max(split, merged) < NOTABLE_RISK:
        found.insert(0, Cause.ALIKE)
    if 10 * row["mean_log_snr"] / np.log(10) < NOISY:
        found.append(Cause.NOISE)
    if np.exp(row["mean_log_speaker_seconds"]) < LITTLE_SPEECH:
        found.append(Cause.SHORT)
    return tuple(found)


def doubts(confidence: Confidence, found: tuple[Cause, ...], untried: Options) -> tuple[Doubt, ...]:
    """None for a result that can be trusted."""
    said = []
    if (confidence.expected_missed or 0) > DOUBTFUL:
        remedy = "pick the clearest channel" if untried.channel else "give the speech regions"
        said.append(Doubt("some speech may be too faint or distorted to be found", remedy))
    has_errors = (confidence.expected_error or 0) > DOUBTFUL
    may_miscount = confidence.count_probability is not None and confidence.count_probability < LIKELY_COUNT
    for cause in found:
        if cause not in (Cause.SPLIT, Cause.MERGED):
            is_said = has_errors
        else:
            is_said = may_miscount or (has_errors and Cause.ALIKE not in found)
        if is_said:
            said.append(Doubt(cause.value, _remedy(cause, untried)))
    return tuple(said)


def _remedy(cause: Cause, untried: Options) -> str:
    if cause in (Cause.SPLIT, Cause.MERGED) and untried.count:
        return "give the number of speakers"
    if cause is Cause.NOISE and untried.channel:
        return "pick the clearest channel"
    if cause is not Cause.SHORT and untried.hybrid:
        return "use the hybrid preset"
    return "mark a few seconds of each speaker as hints"
