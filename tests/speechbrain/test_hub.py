import shutil

import huggingface_hub.constants
import pytest

import eigenturn
from eigenturn.model import Model
from eigenturn.speechbrain import SupervectorEncoder
from eigenturn.speechbrain.hub import write_hub_folder
from support import DEMO, SMALL_MODEL, run

NAME = "hf://owner/name"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A hub folder, as the hub's client holds it once it is downloaded."""
    repository, commit = tmp_path / "cache/models--owner--name", "a" * 40
    write_hub_folder(repository / "snapshots" / commit, Model.load(SMALL_MODEL), None, "some voices", "Good.")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


@pytest.mark.usefixtures("published")
def test_a_hub_name_works_wherever_a_model_is_named(tmp_path):
    expected = eigenturn.diarize(DEMO, model=SMALL_MODEL)
    assert eigenturn.diarize(DEMO, model=f"{NAME}@main").confidence == expected.confidence
    assert SupervectorEncoder.from_hparams(NAME).diarize_file(DEMO).confidence == expected.confidence
    (tmp_path / "in").mkdir()
    shutil.copy(DEMO, tmp_path / "in")
    assert run("diarize", tmp_path / "in", "-o", tmp_path / "out", "--model", NAME).exit_code == 0
    assert (tmp_path / f"out/{DEMO.stem}.rttm").read_text() == expected.render("rttm")
    run("export-pyannote", "supervector-diarization", "--model", NAME, "-o", tmp_path / "pipeline")
    assert Model.load(tmp_path / "pipeline").identity == Model.load(SMALL_MODEL).identity
    assert "owner/other/model.safetensors: " in run("diarize", DEMO, "--model", "hf://owner/other").stderr
