import io

import numpy as np
import pytest
import torch
from pyannote.audio import Pipeline

import eigenturn
from eigenturn.audio.wav import encode_wav
from eigenturn.pyannote import ConfidenceGate, SupervectorDiarization
from eigenturn.pyannote.annotations import turns_of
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
