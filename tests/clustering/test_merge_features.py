"""Inputs small enough to work out by hand. Every segment lasts a second."""

import numpy as np
import pytest

from eigenturn.clustering.merge_features import merge_features
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.turns import FrameClock

X, Y, Z = np.eye(3)


def features(script, voices=None, vectors=None, spectra=None, levels=None, wide=False):
    """In `script` a letter is a segment of that cluster, and a space a pause. Gives each cluster's row."""
    starts = np.array([10 * place for place, letter in enumerate(script) if letter != " "])
    labels = np.array(["abc".index(letter) for letter in script.replace(" ", "")])
    count = len(labels)
    vectors = np.array(voices or [X, Y, Z])[labels] if vectors is None else np.array(vectors)
    embeddings = SegmentEmbeddings(
        segments=Segments(starts, np.full(count, 10)),
        vectors=vectors,
        telephone=vectors,
        spectra=np.zeros((count, 2)) if spectra is None else np.array(spectra, float),
        levels=np.zeros(count) if levels is None else np.array(levels, float),
        backgrounds=np.zeros(count),
        wide=wide,
        clock=FrameClock(0.1),
    )
    clusters, table = merge_features(embeddings, labels, pitch_bands=1)
    return {
        "abc"[c]: dict(zip(table.names, row, strict=True))
        for c, row in zip(clusters, table.values, strict=True)
    }


def assert_has(row, **expected):
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=2e-3)


def test_a_cluster_is_set_beside_the_most_similar_larger_one():
    rows = features("aaaabbc", voices=[X, 0.6 * X + 0.8 * Y, 0.28 * X + 0.96 * Y])
    assert list(rows) == ["c", "b"]
    assert_has(rows["c"], cosine=0.936, lead_of_nearest=0, second_cosine=0.28, log_large_seconds=np.log(2))
    assert_has(rows["b"], cosine=0.6, lead_of_nearest=0.936 - 0.6, log_large_seconds=np.log(4))


def test_coherence_is_the_mean_cosine_within_a_cluster_drawn_to_the_recordings():
    # a has 6 ordered pairs, with the cosines 1, 0 and 0 twice each; b has 2, with the cosine 0.6.
    row = features("aaabb", vectors=[X, X, Y, Z, 0.8 * Y + 0.6 * Z])["b"]
    pooled = (2 + 1.2 + 0.5) / (6 + 2 + 1)
    small, large = (1.2 + 4 * pooled) / (2 + 4), (2 + 4 * pooled) / (6 + 4)
    assert_has(row, pooled_coherence=pooled, small_coherence=small, large_coherence=large)
    # The centres are (2/3, 1/3, 0) and (0, 0.4, 0.8).
    distance = (2 / 3) ** 2 + (0.4 - 1 / 3) ** 2 + 0.8**2
    assert_has(
        row,
        normalised_cosine=0.4 / 3 / np.sqrt(small * large),
        excess_distance=np.arcsinh(5 * (distance / (1 - pooled) - 1 / 2 - 1 / 3)),
    )


def test_one_noisy_voice_shows_no_more_distance_than_sampling_explains():
    """Each segment has the voice, and noise along an axis of its own, so any two have the cosine 0.5."""
    vectors = np.sqrt(0.5) * np.column_stack([np.ones(5), np.eye(5)])
    row = features("aaabb", vectors=vectors)["b"]
    assert row["cosine"] < 0.75
    assert_has(row, normalised_cosine=1, excess_distance=0, pooled_coherence=0.5)


def test_d_prime_counts_only_the_scatter_between_the_centres():
    """The centres are ±0.6 X. All the scatter is along Y, so only the prior's variance is left."""
    vectors = [0.6 * X + 0.8 * Y, 0.6 * X - 0.8 * Y, -0.6 * X + 0.8 * Y, -0.6 * X - 0.8 * Y]
    row = features("aabb", vectors=vectors)["a"]
    variance = 2 * (1 - row["pooled_coherence"]) / 30 / (4 + 2)
    assert_has(row, log_d_prime=np.log(1.2 / np.sqrt(variance)))
    # The centres are (0.5, 0.5) and (-1, 0), and the segments of a lie ±(0.5, -0.5) from theirs.
    row = features("aabbb", vectors=[X, Y, -X, -X, -X])["a"]
    line = np.array([1.5, 0.5]) / np.sqrt(2.5)
    scatter = 2 * (line @ [0.5, -0.5]) ** 2
    variance = (scatter + 2 * (1 - row["pooled_coherence"]) / 30) / (5 + 2)
    assert_has(row, log_d_prime=np.log(np.sqrt(2.5 / variance)))


def test_spectra_differ_in_units_of_their_variance_within_clusters():
    around = np.array([[1, 2], [1, -2], [-1, 2], [-1, -2]])  # the variances 1 and 4, uncorrelated
    row = features("aaaaaaaabbbb", spectra=[*around, *around, *(around + np.array([3, 2]))])["b"]
    ridge = 2.5 * (0.05 + 10 / 12)
    assert_has(
        row,
        log_pitch_band_distance=np.log(9 / 1),
        log_upper_band_distance=np.log(4 / 4),
        log_spectral_distance=np.log((9 / (1 + ridge) + 4 / (4 + ridge)) / 2),
    )


def test_levels():
    assert_has(features("aaab", levels=[1, 2, 3, -2])["b"], level_difference=4, relative_level=-2 - 1)


@pytest.mark.parametrize(
    ("script", "wide", "two", "crowded"),
    [("aaabb", False, 1, 0), ("aaabbc", False, 0, 1), ("aaabbc", True, 0, 0)],
)
def test_sizes(script, wide, two, crowded):
    assert_has(
        features(script, wide=wide)["b"],
        log_small_seconds=np.log(2),
        log_large_seconds=np.log(3),
        log_total_seconds=np.log(len(script)),
        mean_segment_seconds=1,
        log_clusters=np.log(len(set(script))),
        two_clusters=two,
        narrowband_over_two=crowded,
        wideband=int(wide),
    )


def test_turn_taking():
    # With no pause b meets a twice and c once. Across pauses too, and then also itself, which counts twice.
    row = features("aaba bc b b aa", voices=[X, 0.6 * X + 0.8 * Y, Z])["b"]
    assert_has(
        row,
        log_turns=np.log(3),
        log_alternations_per_turn=np.log(4 / 3),  # a b a b b a, without c
        log_onsets=np.log(3 + 3 + 1),
        log_joins_per_segment=np.log((2 + 0.5) / (4 + 1)),
        share_of_joins=(2 + 0.25) / (3 + 1),
        share_of_pauses=(2 + 0.25) / (5 + 1),
    )


@pytest.mark.parametrize("script", ["ab", "abc", "a b", "aaaab"])
def test_identical_segments_and_lone_ones_give_finite_features(script):
    for row in features(script, voices=[X, X, X]).values():
        assert np.isfinite(list(row.values())).all()
