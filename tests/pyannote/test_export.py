"""What `export-pyannote --from` keeps of a user's pipeline."""

import shutil

import huggingface_hub
import pytest
import torch
import yaml
from pyannote.audio import Pipeline
from pyannote.core import Annotation

from support import run

FROZEN = {"segmentation": {"min_duration_off": 0.25}}


def edit(folder, change):
    config = yaml.safe_load((folder / "config.yaml").read_text())
    change(config)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture
def theirs(users_pipeline, tmp_path):
    return shutil.copytree(users_pipeline, tmp_path / "theirs")


def exported(component, start, folder):
    result = run("export-pyannote", component, "--from", start, "-o", folder)
    assert result.exit_code == 0, result.stderr
    return folder


@pytest.mark.parametrize("component", ["supervector-diarization", "speaker-diarization", "confidence-gate"])
def test_legacy_device_and_frozen_parameters_are_kept(component, theirs, tmp_path, demo):
    def change(config):
        config["pipeline"]["params"] |= {"legacy": True, "der_variant": {"collar": 0.5}}
        config["params"] |= FROZEN
        config |= {"device": "cpu", "freeze": FROZEN}

    edit(theirs, change)
    pipeline = Pipeline.from_pretrained(exported(component, theirs, tmp_path / "made"))
    assert isinstance(
        pipeline({"waveform": torch.tensor(demo[None, :80000]), "sample_rate": 16000}), Annotation
    )
    assert (pipeline.device, pipeline.get_metric().collar) == (torch.device("cpu"), 0.5)
    if component != "supervector-diarization":
        frozen = getattr(pipeline, "fallback", pipeline).parameters(frozen=True)
        assert frozen["segmentation"] == FROZEN["segmentation"]


@pytest.mark.parametrize("component", ["fusion", "confidence-gate"])
def test_relative_checkpoints_load_from_anywhere(component, theirs, tmp_path, monkeypatch, campplus):
    shutil.copy(campplus, theirs / "wespeaker.onnx")
    relative = {
        "segmentation": "segmentation/pytorch_model.bin",
        "embedding": "wespeaker.onnx",
        "plda": "plda",
    }
    edit(theirs, lambda config: config["pipeline"]["params"].update(relative))
    monkeypatch.chdir(tmp_path)
    made = exported(component, "theirs/config.yaml", tmp_path / "made")
    shutil.rmtree(theirs / "segmentation")
    monkeypatch.chdir(made)
    pipeline = Pipeline.from_pretrained(made)
    assert getattr(pipeline, "fallback", pipeline).embedding == str(theirs / "wespeaker.onnx")


def test_a_hub_name_is_read_from_the_hubs_cache(users_pipeline, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub/models--acme--diarization", "0" * 40
    shutil.copytree(users_pipeline, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    made = exported("speaker-diarization", "acme/diarization", tmp_path / "made")
    assert Pipeline.from_pretrained(made).segmentation_step == 0.25
    result = run("export-pyannote", "fusion", "--from", "acme/misspelt", "-o", tmp_path / "other")
    assert result.exit_code == 2
    assert "no such file or folder, and not to be had from the hub" in result.stderr
