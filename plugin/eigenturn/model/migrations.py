"""Bringing a model of an older format up to date. Nothing here may depend on today's classes or constants."""

from collections.abc import Callable
from functools import reduce
from operator import getitem

import numpy as np

from eigenturn.model.storage import Tree

_KINDS_1 = {
    "filterbank": ["filterbank", "cepstral.filterbank"],
    "gmm": ["speech.sounds", "speech.classes", "speakers.narrow.ubms", "speakers.wide.ubms", "cepstral.ubm"],
    "frame_map": ["speech.frames", "speakers.narrow.frames", "speakers.wide.frames"],
    "gmm_vad": ["speech"],
    "extractor": ["speakers"],
    "linear_branch": ["speakers.narrow", "speakers.wide"],
    "wccn": ["speakers.narrow_whitening", "speakers.wide_whitening"],
    "cepstral": ["cepstral"],
    "mfcc": ["cepstral.mfcc"],
    "transient_vad": ["transient"],
    "transient_features": ["transient.features"],
    "pyramid": ["transient.pyramid"],
}
_MERGE_FEATURES_1 = """
    cosine normalised_cosine excess_distance log_d_prime lead_of_nearest second_cosine
    small_coherence large_coherence pooled_coherence
    log_spectral_distance log_pitch_band_distance log_upper_band_distance level_difference relative_level
    log_small_seconds log_large_seconds log_total_seconds mean_segment_seconds log_clusters two_clusters
    narrowband_over_two wideband
    log_turns log_alternations_per_turn log_onsets log_joins_per_segment share_of_joins share_of_pauses
"""
_CONFIDENCE_FEATURES_1 = """
    margin stretch_margin speaker_margin relative_stretch_fit speaker_fit
    log_segment_seconds log_stretch_seconds log_speaker_seconds mean_margin share_of_small_margins mean_fit
    merge_log_odds purity_log_odds minority_share merge_risk split_risk mean_merge_log_odds
    mean_purity_log_odds root_mean_merge_risk root_mean_split_risk log_speakers one_speaker
    log_snr mean_log_snr log_spectral_ratio log_unexplained_axis log_total_seconds log_turn_rate wideband
"""
_COMPARISON_FEATURES_1 = """
    disagrees our_error_log_odds disagreement our_expected_error log_count_ratio
    share_of_their_cluster share_of_our_cluster
"""


def _from_format_1(model: Tree) -> None:
    """Format 1 had no kinds, took features by position, and left their settings to the code."""

    def logistic(part: Tree, features: str) -> Tree:
        return part | {"kind": "quadratic_logistic", "features": features.split()}

    model["kind"] = "model"
    for kind, paths in _KINDS_1.items():
        for path in paths:
            reduce(getitem, path.split("."), model)["kind"] = kind
    for band in ("narrow", "wide"):
        model["speakers"][f"{band}_wccn"] = model["speakers"].pop(f"{band}_whitening")
    model["redundancy"] = {
        "kind": "merge_model",
        "classifier": logistic(model["redundancy"], _MERGE_FEATURES_1),
        "segment": 1.0,
        "pitch_bands": 20,
    }
    if calibration := model["calibration"]:
        model["calibration"] = {
            "kind": "calibration",
            "own": logistic(_with_channel(calibration["own"]), _CONFIDENCE_FEATURES_1 + "free_count channel"),
            "other": logistic(calibration["other"], _CONFIDENCE_FEATURES_1 + _COMPARISON_FEATURES_1),
        }


def _with_channel(logistic: Tree) -> Tree:
    """With a last feature, of 0 or 1, that lowers the log odds by 3: a channel seldom hides a speaker."""
    weights = np.pad(logistic["weights"], (0, 1))
    weights[0, [0, -1]] -= 1.5  # the feature is scaled to -1 or 1
    return {
        "lowest": np.append(logistic["lowest"], 0),
        "highest": np.append(logistic["highest"], 1),
        "weights": weights,
    }


MIGRATIONS: dict[int, Callable[[Tree], None]] = {1: _from_format_1}
"""Each changes a model of that format into one of the next, in place."""
FORMAT_VERSION = max(MIGRATIONS) + 1


def migrate(model: Tree, version: int) -> None:
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](model)
