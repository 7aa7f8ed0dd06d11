"""Accuracy on the development corpus, where there is one."""

import pytest

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.formats.annotations import read_references


def scored(folder, **options):
    references = read_references(folder)
    results = [eigenturn.diarize(file, **options) for file in files_below(folder)]
    return [(result, score(references[result.uri].turns, result.turns)) for result in results]


def pooled(pairs):
    return sum((errors for _, errors in pairs), DerComponents()).rates()


@pytest.fixture(scope="module")
def pca_calls(corpus):
    return scored(corpus / "dev/calls", config="pca", speech=corpus / "dev/calls")


def test_pca_on_calls(corpus, pca_calls):
    assert pooled(pca_calls)["DER"] <= 3.0
    assert (
        pooled(scored(corpus / "dev/real_calls", config="pca", speech=corpus / "dev/real_calls"))["DER"]
        <= 2.5
    )


def test_the_spectral_ratio_finds_the_bad_calls(pca_calls):
    ranked = sorted(pca_calls, key=lambda pair: pair[0].confidence.spectral_ratio)
    assert pooled(ranked[len(ranked) // 5 :])["SER"] <= 0.75 * pooled(ranked)["SER"]


def test_spectral_on_rapid_turns(corpus):
    rates = pooled(scored(corpus / "dev/rapid", config="spectral"))
    assert rates["SER"] <= 5
    assert rates["DER"] <= 12


@pytest.mark.parametrize(
    ("name", "count", "der", "ser"),
    [("calls", 2, 4, 1.3), ("real_calls", 2, 5, 1.5), ("rapid", None, 3, 1.5), ("meetings", None, 9, 5)],
)
def test_default(corpus, name, count, der, ser):
    rates = pooled(scored(corpus / "dev" / name, num_speakers=count))
    assert rates["DER"] <= der
    assert rates["SER"] <= ser


def test_the_expected_error_finds_the_bad_calls(corpus):
    ranked = sorted(scored(corpus / "dev/calls"), key=lambda pair: -pair[0].confidence.expected_error)
    assert pooled(ranked[len(ranked) // 5 :])["SER"] <= 0.55 * pooled(ranked)["SER"]


def test_streaming_is_close_to_offline(corpus):
    online, offline = DerComponents(), DerComponents()
    for item in referenced_items(corpus / "dev/calls")[:12]:
        stream = eigenturn.Stream(8000)
        online += item.score(stream.feed(read_samples(item.path, 8000)) + stream.finish())
        offline += item.score(eigenturn.diarize(item.path).turns)
    assert online.rates()["DER"] <= offline.rates()["DER"] + 2


@pytest.mark.parametrize(("name", "count", "ser"), [("real_calls", 2, 0.6), ("real_rooms", None, 8.1)])
def test_hybrid(corpus, campplus, name, count, ser):
    results = scored(corpus / "dev" / name, config="hybrid", embedding=campplus, num_speakers=count)
    assert pooled(results)["SER"] <= ser
