"""Accuracy on the development corpus, where there is one."""

from functools import cache

import numpy as np
import pytest

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.formats.annotations import read_references
from support import shifted

# As measured, in percent, on the exclusive turns. The number of speakers is never given.
DEFAULT = {
    "calls": {"DER": 2.19, "SER": 1.21},
    "interviews": {"DER": 21.41, "SER": 18.59},
    "noisy": {"DER": 7.59, "SER": 3.25},
    "raised_voices": {"miss": 2.70},  # its references have one label
    "rapid": {"DER": 0.41, "SER": 0.25},
    "real_calls": {"DER": 3.02, "SER": 0.20},
}
HYBRID = {"real_calls": {"DER": 3.02, "SER": 0.20}}
# On these sets one recording's flip moves a figure by more than the margin, so they are means over SHIFTS.
SHIFTS = (0, 0.01, 0.1)
SHIFTED = {
    ("default", "meetings"): {"DER": 5.75, "SER": 4.30, "DER with overlap": 13.42},
    ("default", "real_rooms"): {"DER": 17.25, "SER": 9.29, "DER with overlap": 33.42},
    ("default", "real_talk"): {"DER": 17.77, "SER": 5.08, "DER with overlap": 31.60},
    ("hybrid", "real_rooms"): {"DER": 11.73, "SER": 3.46, "DER with overlap": 29.47},
    ("hybrid", "real_talk"): {"DER": 18.96, "SER": 6.39, "DER with overlap": 33.06},
}
PCA = {"calls": {"DER": 1.52}, "real_calls": {"DER": 0.87}}
SPECTRAL = {"rapid": {"DER": 0.39, "SER": 0.24}}


def scored(folder, **options):
    references = read_references(folder)
    results = [eigenturn.diarize(file, **options) for file in files_below(folder)]
    return [(result, score(references[result.uri].turns, result.exclusive_turns)) for result in results]


def pooled(pairs):
    return sum((errors for _, errors in pairs), DerComponents()).rates()


def assert_no_worse(rates, measured):
    """The margin is for another CPU's rounding, and for no more."""
    for name, figure in measured.items():
        assert rates[name] <= 1.02 * figure + 0.1, name


@pytest.fixture(scope="module")
def default(corpus):
    return cache(lambda name: scored(corpus / "dev" / name))


@pytest.fixture(scope="module")
def pca(corpus):
    """Given the references' speech, as in the paper."""
    return cache(lambda name: scored(corpus / "dev" / name, config="pca", speech=corpus / "dev" / name))


def test_every_set_has_its_limits(corpus):
    assert {path.name for path in (corpus / "dev").iterdir() if path.is_dir()} == {
        *DEFAULT,
        *(name for _, name in SHIFTED),
    }


@pytest.mark.parametrize("name", DEFAULT)
def test_default(default, name):
    assert_no_worse(pooled(default(name)), DEFAULT[name])


@pytest.mark.parametrize("name", HYBRID)
def test_hybrid(corpus, campplus, name):
    assert_no_worse(pooled(scored(corpus / "dev" / name, config="hybrid", embedding=campplus)), HYBRID[name])


@pytest.mark.parametrize(("preset", "name"), SHIFTED)
def test_means_over_shifts(corpus, request, preset, name):
    embedding = request.getfixturevalue("campplus") if preset == "hybrid" else None
    usual, with_overlap = DerComponents(), DerComponents()
    for item in referenced_items(corpus / "dev" / name):
        samples = read_samples(item.path, 16000)
        for shift in SHIFTS:
            delayed = np.pad(samples, (round(16000 * shift), 0))
            result = eigenturn.diarize(delayed, sample_rate=16000, config=preset, embedding=embedding)
            reference = shifted(item.reference, shift)
            usual += score(reference, result.exclusive_turns)
            with_overlap += score(reference, result.turns, collar=0, overlap=True)
    assert_no_worse(usual.rates() | {"DER with overlap": with_overlap.rates()["DER"]}, SHIFTED[preset, name])


@pytest.mark.parametrize("name", PCA)
def test_pca(pca, name):
    assert_no_worse(pooled(pca(name)), PCA[name])


@pytest.mark.parametrize("name", SPECTRAL)
def test_spectral(corpus, name):
    assert_no_worse(pooled(scored(corpus / "dev" / name, config="spectral")), SPECTRAL[name])


def test_the_spectral_ratio_finds_the_bad_calls(pca):
    ranked = sorted(pca("calls"), key=lambda pair: pair[0].confidence.spectral_ratio)
    assert pooled(ranked[len(ranked) // 5 :])["SER"] <= 0.75 * pooled(ranked)["SER"]


def test_the_expected_error_finds_the_bad_calls(default):
    ranked = sorted(default("calls"), key=lambda pair: -pair[0].confidence.expected_error)
    assert pooled(ranked[len(ranked) // 5 :])["SER"] <= 0.6 * pooled(ranked)["SER"]
    expected = 100 * np.mean([result.confidence.expected_error for result, _ in ranked])
    assert 1 / 1.6 < expected / pooled(ranked)["SER"] < 1.6


def test_streaming_is_close_to_offline(corpus):
    online, offline = DerComponents(), DerComponents()
    for item in referenced_items(corpus / "dev/calls")[:12]:
        stream = eigenturn.Stream(8000)
        online += item.score(stream.feed(read_samples(item.path, 8000)) + stream.finish())
        offline += item.score(eigenturn.diarize(item.path).turns)
    assert online.rates()["DER"] <= offline.rates()["DER"] + 2
