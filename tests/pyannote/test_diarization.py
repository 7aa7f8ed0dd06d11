import io
import json
import shutil

import pytest
import soundfile
import torch
from pyannote.audio import Pipeline
from pyannote.audio.__main__ import app as pyannote_app
from pyannote.audio.pipelines.utils.hook import ProgressHook
from typer.testing import CliRunner

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.pyannote import SupervectorDiarization
from eigenturn.pyannote.annotations import turns_of
from support import DEMO, PRESETS, ROOT, SMALL_MODEL, run, write_protocol


@pytest.mark.parametrize("preset", PRESETS)
def test_every_kind_of_input_gives_the_turns_of_the_python_interface(sample, preset):
    samples, rate = soundfile.read(sample, dtype="float32")
    stereo = torch.stack([torch.zeros(len(samples)), torch.tensor(samples)])
    pipeline, expected = SupervectorDiarization(preset), eigenturn.diarize(sample, config=preset)
    for file in (
        sample,
        io.BytesIO(sample.read_bytes()),
        {"waveform": stereo[1:], "sample_rate": rate},
        {"waveform": stereo, "sample_rate": rate, "channel": 1},
    ):
        output = pipeline(file)
        assert (tuple(turns_of(output.speaker_diarization)), output.confidence) == (
            expected.turns,
            expected.confidence,
        )


@pytest.mark.filterwarnings("error::UserWarning:pyannote.audio.core.pipeline")
def test_loads_from_its_config_and_takes_counts_and_hooks(sample):
    pipeline = Pipeline.from_pretrained(ROOT / "hparams/pyannote/supervector_diarization.yaml")
    with ProgressHook() as hook:
        output = pipeline(sample, num_speakers=3, hook=hook)
    assert len(output.speaker_diarization.labels()) == 3
    assert output.serialize()["confidence"]["spectral_ratio"] > 1


def test_speaker_embeddings_compare_across_recordings_and_bands(demo):
    wide = SupervectorDiarization()(DEMO).speaker_embeddings
    call = {"waveform": torch.tensor(read_samples(DEMO, 8000))[None], "sample_rate": 8000}
    ((_, output),) = SupervectorDiarization("pca")([call])
    cosines = wide @ output.speaker_embeddings.T
    assert cosines.diagonal().min() > 0.9
    assert max(cosines[0, 1], cosines[1, 0]) < 0.5


def test_pyannotes_own_commands(tmp_path, sample):
    """`apply`, `benchmark` and `optimize`, on a pyannote.database protocol."""
    config = shutil.copy(ROOT / "hparams/pyannote/supervector_diarization.yaml", tmp_path / "config.yaml")
    protocol = [
        "Tiny.SpeakerDiarization.All",
        "--registry",
        write_protocol(tmp_path, [sample]),
        "--device",
        "cpu",
    ]
    (tmp_path / "out.rttm").touch()
    for arguments in (
        ["apply", config, sample, "--into", tmp_path / "out.rttm", "--device", "cpu"],
        ["benchmark", config, protocol[0], tmp_path, *protocol[1:]],
        ["optimize", config, *protocol, "--max-iterations", 3, "--num-speakers", "oracle", "--average-case"],
    ):
        assert (
            CliRunner().invoke(pyannote_app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
        )
    assert (tmp_path / "out.rttm").read_text() == eigenturn.diarize(sample).render("rttm")
    assert json.loads((tmp_path / "out.json").read_text())["confidence"]["expected_error"] > 0
    assert "sample" in (tmp_path / "Tiny.SpeakerDiarization.All.test.csv").read_text()
    (tuned,) = tmp_path.glob("config.Tiny*.yaml")
    assert len(Pipeline.from_pretrained(tuned)(sample, num_speakers=2).speaker_diarization.labels()) == 2


def test_a_model_that_cannot_change_the_turns_is_said():
    with pytest.warns(UserWarning, match="bic uses no trained model"):
        SupervectorDiarization("bic", model=SMALL_MODEL)


def test_a_tuned_pipeline_writes_a_preset_for_every_way_in(tmp_path, sample):
    pipeline = SupervectorDiarization().instantiate({"speaker_threshold": -100, "min_pause": 1.5})
    pipeline.write_preset(tmp_path / "tuned.yaml")
    expected = tuple(turns_of(pipeline(sample).speaker_diarization))
    assert {turn.speaker for turn in expected} == {"SPEAKER_00"}
    assert eigenturn.diarize(sample, config=tmp_path / "tuned.yaml").turns == expected
    for component in ("supervector-diarization", "confidence-gate"):
        run("export-pyannote", component, "--config", tmp_path / "tuned.yaml", "-o", tmp_path / component)
        output = Pipeline.from_pretrained(tmp_path / component)(sample)
        assert tuple(turns_of(output.speaker_diarization)) == expected


def test_freezing_one_parameter_leaves_the_others(sample):
    pipeline = SupervectorDiarization().instantiate({"speaker_threshold": -100}).freeze({"min_pause": 0.5})
    assert len(pipeline(sample).speaker_diarization.labels()) == 1
