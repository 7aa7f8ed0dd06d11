"""How much speech the VAD is likely to have missed.

Trained models depend on every constant here: a feature whose definition changes needs a new name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import distance_transform_cdt, maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.special import expit

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.speech.trained import TrainedDetector

BLOCK = 10  # frames that are judged together
REACHES = {"near": 5, "around": 21, "far": 151}  # spans, in blocks
MAX_LOG_ODDS = 10
MAX_LOG_CONTRAST = 12  # about 52 dB
LEAST_MODULATION = 0.1  # in log power
LONG_PAUSE = 50  # blocks
LEAST_SPEECH = 0.2  # of any recording is taken to be speech, so that little is missed of a silent one


@dataclass(frozen=True)
class Detection:
    """What the trained VAD made of one signal."""

    spectrogram: Spectrogram
    log_ratios: Floats
    speech: Bools

    @classmethod
    def by(cls, detector: TrainedDetector, spectrogram: Spectrogram) -> Self:
        log_ratios = detector.log_ratios(spectrogram)
        return cls(spectrogram, log_ratios, detector.decide(log_ratios, spectrogram.clock))


def expected_missed(classifier: Classifier, detections: Sequence[Detection]) -> float:
    """The share of a recording's speech that was found in none of its signals."""
    found = np.any([detection.speech for detection in detections], axis=0)
    if found.all():
        return 0.0
    log_odds = np.max([classifier.log_odds(miss_features(own)) for own in detections], axis=0)
    missed = expit(log_odds) @ in_blocks(~found).sum(1)
    return round(float(missed / max(missed + found.sum(), LEAST_SPEECH * len(found))), 4)


def in_blocks(frames: Floats | Bools) -> Floats:
    """(n_blocks, BLOCK). The last frame fills up the last block."""
    return np.pad(frames.astype(np.float32), (0, -len(frames) % BLOCK), "edge").reshape(-1, BLOCK)


def miss_features(detection: Detection) -> FeatureTable:
    """A row for each block, from the VAD's log odds and its decisions, and from the sound's level."""
    found = in_blocks(detection.speech).mean(1)
    odds = in_blocks(detection.log_ratios.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS))
    mean_odds, top_odds = odds.mean(1), odds.max(1)
    # Voices stand out from most noises best in the lower half of the telephone band.
    half = detection.spectrogram.filterbank.narrow_bands // 2
    power = detection.spectrogram.power[:, :half] @ np.ones(half, np.float32)
    levels = in_blocks(np.log(power + 1e-9 * power.max() + TINY))
    level = levels.mean(1)
    modulation = np.log(levels.std(1) + np.abs(np.diff(level, prepend=level[0])) + LEAST_MODULATION)
    background = minimum_filter1d(level, REACHES["around"])
    contrast = np.minimum(level - background, MAX_LOG_CONTRAST)

    def of_speech(values: Floats, otherwise: float) -> float:
        return float((found @ values + otherwise) / (found.sum() + 1))

    def of_the_rest(values: Floats) -> float:
        return float(np.average(values, weights=1.001 - found))

    distances = distance_transform_cdt(found == 0) if found.any() else LONG_PAUSE
    columns = {
        "found": found,
        "mean_odds": mean_odds,
        "top_odds": top_odds,
        "contrast": contrast,
        "modulation": modulation,
        "relative_level": np.maximum(level - of_speech(level, level.max()), -MAX_LOG_CONTRAST),
        "log_distance": np.log1p(np.minimum(distances, LONG_PAUSE)),
        "speech_share": found.mean(),
        "odds_of_speech": of_speech(mean_odds, 0),
        "odds_of_the_rest": of_the_rest(mean_odds),
        "contrast_of_speech": of_speech(contrast, 0),
        "contrast_of_the_rest": of_the_rest(contrast),
    }
    for name, span in REACHES.items():
        columns[f"found_{name}"] = uniform_filter1d(found, span)
        columns[f"mean_odds_{name}"] = uniform_filter1d(mean_odds, span)
        columns[f"top_odds_{name}"] = maximum_filter1d(top_odds, span)
        columns[f"modulation_{name}"] = uniform_filter1d(modulation, span)
    return FeatureTable.of(len(found), columns)
