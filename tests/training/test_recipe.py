import re
import signal
import subprocess
import sys

import pytest
from sklearn.metrics import roc_auc_score

import eigenturn
from eigenturn.audio import open_audio
from eigenturn.clustering.voiceprints import Voiceprints
from eigenturn.model import Model
from eigenturn.speech.trained import TrainedDetector
from eigenturn.supervectors.pieces import Pieces
from eigenturn.training.redundancy import Example
from support import DEMO, ROOT, der

SMALL = {
    "synthetic_sounds": 2,
    "ubm_components": 8,
    "ubm_epochs": 6,
    "nap_epochs": 2,
    "speaker_epochs": 3,
    "speaker_steps_per_epoch": 12,
    "speaker_precision": "fp32",
    "whitening_batches": 3,
    "detector_epochs": 2,
    "detector_steps_per_epoch": 300,
    "detector_clips": 150,
    "count_conversations": 40,
}


def command(voices, output):
    options = {"data_folder": voices, "output_folder": output} | SMALL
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
    for stage in ("ubm", "nap", "speaker", "detector"):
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
    example = Example.of(Voiceprints.extract(model.speakers, spectrogram, Pieces.cut(speech, 50)), demo_turns)
    truth = example.spoken.argmax(1)
    assert (example.prints.cosines(truth).argmax(1) == truth).mean() > 0.95


def test_a_killed_run_resumes_to_the_same_model(trained, voices, tmp_path):
    with subprocess.Popen(command(voices, tmp_path), stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "Saved" in line and "save/speaker" in line)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    subprocess.run(command(voices, tmp_path), check=True)
    assert len(losses(tmp_path, "speaker")) == 3
    assert (tmp_path / "model.safetensors").read_bytes() == (trained / "model.safetensors").read_bytes()
