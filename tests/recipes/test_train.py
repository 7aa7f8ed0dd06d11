import os
import re
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import torch
import yaml
from sklearn.metrics import roc_auc_score
from speechbrain.inference.speaker import SpeakerRecognition

import eigenturn
from eigenturn.audio import open_audio
from eigenturn.model import Model
from eigenturn.pyannote import SupervectorDiarization, SupervectorEmbedding
from eigenturn.speech.trained import TrainedDetector
from eigenturn.speechbrain import SupervectorEncoder
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.training.examples import Example
from support import DEMO, ROOT, der

ADAPT = ROOT / "hparams/recipes/adapt.yaml"
SMALL = {
    "synthetic_sounds": 2,
    "ubm_components": 8,
    "ubm_epochs": 6,
    "nap_epochs": 2,
    "speaker_epochs": 3,
    "speaker_steps_per_epoch": 12,
    "encoder_epochs": 3,
    "speaker_precision": "fp32",
    "whitening_batches": 3,
    "detector_epochs": 2,
    "detector_steps_per_epoch": 300,
    "detector_clips": 150,
    "overlap_epochs": 2,
    "overlap_steps_per_epoch": 40,
    "overlap_clips": 240,
    "count_conversations": 40,
    "valid_conversations": 8,
    "transient_clips": 8,
    "transient_frames": 200,
}


BRIEF = {
    "speaker_epochs": 1,
    "speaker_steps_per_epoch": 3,
    "speaker_precision": "fp32",
    "whitening_batches": 3,
    "detector_epochs": 1,
    "detector_steps_per_epoch": 100,
    "detector_clips": 40,
    "count_conversations": 25,
    "valid_conversations": 4,
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def command(voices, output, **changes):
    options = {"data_folder": voices, "output_folder": output} | SMALL | changes
    script = [sys.executable, ROOT / "recipes/train/train.py", ROOT / "hparams/recipes/train.yaml"]
    return script + [f"--{name}={value}" for name, value in options.items()]


def losses(output, stage):
    log = (output / "train_log.txt").read_text()
    return [float(loss) for loss in re.findall(rf"stage: {stage}, epoch: \d+ - train loss: (\S+)", log)]


@pytest.fixture(scope="module")
def trained(voices, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained")
    subprocess.run(command(voices, output), check=True)
    return output


def test_every_stage_learns(trained):
    assert losses(trained, "ubm") == sorted(losses(trained, "ubm"), reverse=True)
    for stage in ("ubm", "nap", "speaker", "encoder", "detector", "overlap"):
        assert losses(trained, stage)[-1] < losses(trained, stage)[0]
    assert Model.load(trained).cepstral.nap.shape == (8 * 19, 5)


def test_the_trained_ubm_diarizes(trained, demo_turns):
    assert der(demo_turns, eigenturn.diarize(DEMO, config="pca", model=trained)) < 5


def test_the_trained_detector_and_extractor_work(trained, demo_turns):
    """Two voices are too few to set thresholds by, so each part is judged on how it ranks."""
    result = eigenturn.diarize(DEMO, model=trained, num_speakers=2)
    assert 0 < result.confidence.expected_error < 1

    model = Model.load(trained)
    with open_audio(DEMO) as audio:
        spectrogram = model.filterbank(audio)
    speech = spectrogram.clock.mask([(turn.start, turn.end) for turn in demo_turns], len(spectrogram.power))
    assert roc_auc_score(speech, TrainedDetector(model.speech).log_ratios(spectrogram)) > 0.85
    example = Example.of(
        SegmentEmbeddings.extract(model.speakers, spectrogram, Segments.cut(speech, 50)), demo_turns
    )
    truth = example.spoken.argmax(1)
    assert (example.embeddings.cosines(truth).argmax(1) == truth).mean() > 0.95


def test_a_killed_run_resumes_to_the_same_model(trained, voices, tmp_path):
    with subprocess.Popen(command(voices, tmp_path), stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "Saved" in line and "save/speaker" in line)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    subprocess.run(command(voices, tmp_path), check=True)
    assert len(losses(tmp_path, "speaker")) == 3
    assert (tmp_path / "model.safetensors").read_bytes() == (trained / "model.safetensors").read_bytes()


def test_the_model_loads_in_both_frameworks(trained, demo):
    wavs = torch.tensor(demo[None, :48000])
    encoder = SupervectorEncoder.from_hparams(trained)
    torch.testing.assert_close(encoder.encode_batch(wavs)[0], SupervectorEmbedding(trained)(wavs[None]))
    assert not torch.allclose(encoder.encode_batch(wavs), SupervectorEncoder.bundled().encode_batch(wavs))
    assert encoder.diarize_file(DEMO).confidence == SupervectorDiarization(model=trained)(DEMO).confidence


def test_each_epoch_is_validated_and_the_best_is_kept(trained):
    log = (trained / "train_log.txt").read_text()
    assert re.match(r"summary: data: 2 voices .* 2 voices .* held out; 8 recordings", log)
    assert re.search(r"new model has DER [\d.]+ .* the bundled one DER [\d.]+ .*\n$", log)
    for stage, measure in (("speaker", "EER"), ("encoder", "EER"), ("detector", "DER")):
        errors = re.findall(rf"stage: {stage}, .* valid {measure}: ([^,]+),", log)
        kept = [yaml.safe_load(path.read_text()) for path in trained.glob(f"save/{stage}/*/CKPT.yaml")]
        assert len(errors) == SMALL[f"{stage}_epochs"]
        assert min(own["valid_error"] for own in kept) == pytest.approx(min(map(float, errors)), abs=0.01)


def test_the_output_holds_no_audio_and_its_hub_folder_no_paths_or_names(trained, voices, demo):
    assert {path.suffix for path in (trained / "save").rglob("*.*") if path.is_file()} == {
        *(".ckpt", ".yaml", ".json", ".digest")
    }
    assert not (trained / "save/voices.json").exists()
    for path in (trained / "hub").iterdir():
        for private in (trained.parent, ROOT, *(voice.name for voice in voices.iterdir())):
            assert str(private).encode() not in path.read_bytes()
    wavs = torch.tensor(demo[None, :48000])
    expected = SupervectorEncoder.from_hparams(trained).encode_batch(wavs)
    for interface in (SupervectorEncoder, SpeakerRecognition):
        torch.testing.assert_close(interface.from_hparams(str(trained / "hub")).encode_batch(wavs), expected)


def test_other_data_never_resumes_from_its_checkpoints(trained, data, recipe):
    with pytest.raises(SystemExit, match="a run on other data"):
        recipe("train", data_folder=data, output_folder=trained, **SMALL)


def test_other_settings_never_resume_from_its_checkpoints(trained, voices, recipe):
    with pytest.raises(SystemExit, match="another ubm_components"):
        recipe("train", data_folder=voices, output_folder=trained, **SMALL | {"ubm_components": 4})


def test_two_processes_give_the_em_result_of_one(trained, voices, tmp_path):
    script = command(voices, tmp_path, **BRIEF, encoder_epochs=1, ubm_epochs=6, nap_epochs=2)[1:]
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    subprocess.run(
        [*launcher, *script, "--distributed_backend=gloo", "--device=cpu"],
        check=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    one, two = Model.load(trained).cepstral, Model.load(tmp_path).cepstral
    np.testing.assert_allclose(two.ubm.means, one.ubm.means, atol=1e-3)
    np.testing.assert_allclose(two.nap, one.nap, atol=1e-3)


def test_adapting_to_recordings_with_references_starts_from_the_bundled_model(
    recipe, data, tmp_path, demo_turns
):
    options = BRIEF | {
        "speaker_learning_rate": 1e-4,
        "synthetic_sounds": 2,
        "keep_only_gains": False,
        "detector_epochs": 0,
        "speaker_steps_per_epoch": 30,
    }
    recipe(
        "train",
        ADAPT,
        data_folder=data,
        output_folder=tmp_path / "out",
        **options,
    )
    before, after = Model.load(), Model.load(tmp_path / "out")
    np.testing.assert_allclose(after.speech.frames.weights, before.speech.frames.weights, atol=1e-4)
    np.testing.assert_allclose(after.speech.sounds.weights, before.speech.sounds.weights, atol=1e-5)
    assert 0 < np.abs(after.speakers.narrow.projection - before.speakers.narrow.projection).max() < 0.01
    kernels = [model.speakers.encoder.branch.dense.kernel for model in (before, after)]
    assert 0 < np.abs(kernels[1] - kernels[0]).max() < 0.01
    assert der(demo_turns, eigenturn.diarize(DEMO, model=tmp_path / "out", num_speakers=2)) < 3


RUINOUS = BRIEF | {"synthetic_sounds": 1, "ubm_epochs": 1, "nap_epochs": 1, "speaker_learning_rate": 1}


def test_too_little_data_to_show_a_gain_gives_the_initial_model(recipe, data, tmp_path):
    options = RUINOUS | {"detector_epochs": 0, "count_conversations": 15}
    recipe("train", ADAPT, data_folder=data, output_folder=tmp_path / "out", **options)
    Model.load().save(tmp_path / "initial")
    for folder in ("out", "out/hub"):
        assert (tmp_path / folder / "model.safetensors").read_bytes() == (tmp_path / "initial").read_bytes()
    assert "INITIAL model" in (tmp_path / "out/train_log.txt").read_text().splitlines()[-1]


def test_a_teacher_labels_raw_recordings_and_a_part_that_got_worse_is_dropped(
    recipe, demo, campplus, tmp_path
):
    (raw := tmp_path / "raw").mkdir()
    for index in range(12):
        soundfile.write(raw / f"{index}.wav", demo[index * 4000 :], 16000)
    options = RUINOUS | {
        "detector_steps_per_epoch": 3,
        "recorded_detector_epochs": 1,
        "count_conversations": 10,
    }
    recipe("train", ADAPT, data_folder=raw, teacher=campplus, output_folder=tmp_path / "out", **options)
    log = (tmp_path / "out/train_log.txt").read_text()
    assert re.match(r"summary: data: 2 voices .* model-labelled", log)
    assert re.search(r"speaker: EER .* the initial one is kept", log)
    assert "stage: detector, epoch: 1" in log
    assert Model.load(tmp_path / "out").identity == Model.load().identity
    assert "model-labelled" in (tmp_path / "out/hub/README.md").read_text()
    assert not list(tmp_path.glob("out/**/*.wav"))
