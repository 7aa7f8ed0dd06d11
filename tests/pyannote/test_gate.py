import io

import numpy as np
import pytest
import torch
from pyannote.audio import Pipeline
from pyannote.pipeline import Optimizer

import eigenturn
from eigenturn.audio.wav import encode_wav
from eigenturn.pyannote import ConfidenceGate, SupervectorDiarization
from eigenturn.pyannote.annotations import annotation, turns_of
from support import DEMO, ROOT, cut, turns_by


def as_file(samples):
    return io.BytesIO(encode_wav(samples / max(np.abs(samples).max(), 1), 16000))


@pytest.fixture(scope="module")
def gate():
    return ConfidenceGate(fallback=SupervectorDiarization("pca", detector="trained"))


def test_a_dialogue_a_monologue_and_silence_pass_the_gate(gate, demo, demo_turns):
    for samples in (demo, cut(demo, turns_by("john", demo_turns)), np.zeros(32000)):
        output, expected = gate(as_file(samples)), eigenturn.diarize(as_file(samples))
        assert (output.escalated, output.confidence) == (False, expected.confidence)
        assert tuple(turns_of(output.speaker_diarization)) == expected.turns


def test_a_rejected_recording_goes_to_the_fallback(gate, sample_samples):
    noisy = sample_samples + np.random.default_rng(0).normal(0, 2 * sample_samples.std(), len(sample_samples))
    output = gate(as_file(noisy), num_speakers=2)
    assert output.serialize()["escalated"]
    assert output.confidence.expected_error > 0.1
    expected = eigenturn.diarize(as_file(noisy), config="pca", detector="trained")
    assert expected.turns
    assert tuple(turns_of(output.speaker_diarization)) == expected.turns


def test_it_wraps_the_stock_pipeline_by_its_folder(users_pipeline, demo):
    file = {"waveform": torch.tensor(demo)[None], "sample_rate": 16000}
    output = ConfidenceGate(users_pipeline)(file)
    assert output.speaker_diarization == Pipeline.from_pretrained(users_pipeline)(file).speaker_diarization
    assert (output.confidence, output.escalated) == (eigenturn.diarize(DEMO).confidence, False)


def test_from_its_config_with_nested_parameters():
    gate = Pipeline.from_pretrained(ROOT / "hparams/pyannote/confidence_gate.yaml")
    gate.instantiate({"pipeline": {"speaker_threshold": -100}})
    assert len(gate(DEMO).speaker_diarization.labels()) == 1


def test_embeddings_stay_in_one_space_whoever_diarizes(users_pipeline, demo):
    gate, file = ConfidenceGate(fallback=users_pipeline), as_file(demo[: 15 * 16000])
    passed = gate(file)
    escalated = gate.instantiate({"max_expected_error": 0})(file)
    assert (passed.escalated, escalated.escalated) == (False, True)
    assert np.sort(passed.speaker_embeddings @ escalated.speaker_embeddings.T)[:, -1].min() > 0.9


def test_the_fallback_may_be_hybrid(campplus, sample):
    output = ConfidenceGate(fallback="hybrid", embedding=campplus, min_spectral_ratio=100)(sample)
    assert output.escalated
    expected = eigenturn.diarize(sample, config="hybrid", embedding=campplus)
    assert tuple(turns_of(output.speaker_diarization)) == expected.turns


def test_the_optimizer_tunes_the_limits(sample, sample_turns):
    """This pipeline finds one speaker only, so it pays to escalate."""
    gate = ConfidenceGate(fallback="default", max_expected_error=1)
    children = {name: gate.pipeline.default_parameters() for name in ("pipeline", "fallback")}
    children["pipeline"]["speaker_threshold"] = -100
    optimizer = Optimizer(gate.freeze(children), seed=0)
    file = {"audio": sample, "annotation": annotation(sample_turns)}
    limits = {"max_expected_error": 1, "min_spectral_ratio": 0}
    assert optimizer.tune([file], 1, warm_start=limits, show_progress=False)["loss"] > 0.4
    assert optimizer.tune([file], 6, show_progress=False)["loss"] < 0.3
    assert optimizer.best_pipeline(sample).escalated


@pytest.mark.parametrize("noise", [5, 8])
def test_missed_speech_escalates(demo, noise):
    """The noise hides most of the speech from our VAD, or all of it."""
    drowned = demo[:320000] + np.random.default_rng(0).normal(0, noise * demo.std(), 320000)
    confidence = eigenturn.diarize(as_file(drowned)).confidence
    limit = ((confidence.expected_error or 0) + confidence.expected_missed) / 2
    assert confidence.expected_missed > max(limit, 0.1)
    assert ConfidenceGate(fallback="bic", max_expected_error=limit)(as_file(drowned)).escalated
