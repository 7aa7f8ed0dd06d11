import re
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
import yaml

import eigenturn
from eigenturn.audio import open_audio
from eigenturn.evaluation.scoring import score
from eigenturn.presets import DETECTORS, config_file, load_diarizer
from support import DEMO, PRESETS, SMALL_MODEL, run


def unstated(stage, node):
    """The settings that a `!new:` entry, or one inside it, leaves to the class."""
    stated = {key.value: value for key, value in node.value}
    for field in fields(stage):
        value = getattr(stage, field.name)
        if value is None or field.name == "model_identity":  # an optional part, or one that loading adds
            continue
        if field.name not in stated:
            yield f"{type(stage).__name__}.{field.name}"
        elif is_dataclass(value) and stated[field.name].tag.startswith("!new:"):
            yield from unstated(value, stated[field.name])


def test_the_default_preset_states_every_setting():
    entries = {key.value: value for key, value in yaml.compose(config_file("default").read_text()).value}
    assert list(unstated(load_diarizer(), entries["diarizer"])) == []


@pytest.mark.parametrize("model", [None, SMALL_MODEL])
def test_the_hybrid_preset_has_the_defaults_very_stages(model):
    default, hybrid = load_diarizer("default", model), load_diarizer("hybrid", model)
    assert hybrid.detector is default.detector
    for field in fields(default.method):
        assert getattr(hybrid.method, field.name) is getattr(default.method, field.name)


def edited(folder, preset, right, wrong):
    """`right` starts a line, whose rest is dropped."""
    text, found = re.subn(rf"(?<= ){re.escape(right)}.*", wrong, config_file(preset).read_text(), count=1)
    assert found
    (folder / "mine.yaml").write_text(text)
    return folder / "mine.yaml"


@pytest.mark.parametrize(
    ("preset", "right", "wrong", "message"),
    [
        (
            "default",
            "threshold: 0",
            'threshold: "0"',
            "`method.clustering.threshold` is the text '0'; it must be a number",
        ),
        ("default", "peak:", "peak:", "`detector.peak` is null"),
        ("default", "peak:", "peak: .nan", "`detector.peak` is nan"),
        ("default", "min_pause:", "min_pause: 0,3", "`detector.smoothing.min_pause` is the text '0,3'"),
        (
            "default",
            "passes:",
            "passes: 1.5",
            "`method.resegmentation.passes` is 1.5; it must be a whole number",
        ),
        ("default", "sharpness:", "sharpness: [40]", "`method.clustering.sharpness` is a list"),
        ("default", "calibration:", "calibration: false", "is false; it must be a Calibration or null"),
        ("default", "speakers:", "speakers: <model.speakers>", "`method.speakers` is the text"),
        ("default", "speakers:", "speakers: !ref <model.speech>", "`method.speakers` is a "),
        ("hybrid", "budget: 0", "budget: 35%", "`method.budget` is the text '35%'"),
        ("hybrid", "embedding:", "embedding: 3", "`method.embedding` is 3"),
        ("pca", "detector:", "detector: energy", "`detector` is the text 'energy'"),
        (
            "pca",
            "detector:",
            "detector: !name:eigenturn.speech.energy.EnergyDetector",
            "`detector` .* lacks `!new:`",
        ),
        ("pca", "nap:", "nap: none", "`method.extractor.nap` is the text 'none'"),
        ("spectral", "deltas:", 'deltas: "false"', "deltas` is the text 'false'; it must be true or false"),
        ("spectral-lle", "neighbours:", "neighbours: five", "`method.manifold.neighbours`"),
    ],
)
def test_a_wrong_type_names_its_key(tmp_path, preset, right, wrong, message):
    with pytest.raises(eigenturn.EigenturnError, match=rf"mine\.yaml: .*{message}"):
        load_diarizer(edited(tmp_path, preset, right, wrong))


def test_so_does_a_wrong_argument():
    with pytest.raises(eigenturn.EigenturnError, match="`budget` is the text"):
        load_diarizer("hybrid", budget="0.2")


def test_a_users_own_class_may_stand_in_for_a_stage(tmp_path):
    config = edited(tmp_path, "default", "calibration:", "calibration: !new:argparse.Namespace")
    assert type(load_diarizer(config).method.calibration).__name__ == "Namespace"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"config": "spectral"}, True),
        ({"config": "bic", "detector": "energy"}, True),
        ({"config": "spectral", "detector": "transient"}, False),
        ({"config": "spectral", "model": None}, False),
        ({"config": "pca"}, False),
    ],
)
def test_a_model_that_cannot_change_the_turns_is_said(sample, options, said):
    warnings = eigenturn.diarize(sample, **{"model": SMALL_MODEL} | options).warnings
    assert any("uses no trained model" in warning for warning in warnings) == said


def test_the_command_says_so_once(sample):
    result = run("diarize", sample, DEMO, "--config", "spectral", "--model", SMALL_MODEL, "--jobs", 1)
    assert (result.exit_code, result.stderr.count("spectral uses no trained model")) == (0, 1)


def test_so_does_label(sample, tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:07,000 --> 00:00:08,000\nHello.\n")
    result = run("label", sample, tmp_path / "a.srt", "--config", "bic", "--model", SMALL_MODEL)
    assert (result.exit_code, result.stderr.count("bic uses no trained model")) == (0, 1)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("preset", PRESETS)
def test_any_preset_takes_any_vad(sample, sample_turns, preset, detector):
    result = eigenturn.diarize(sample, config=preset, detector=detector)
    rates = score(sample_turns, result.turns).rates()
    assert rates["miss"] + rates["false alarm"] < 10


@pytest.mark.parametrize("stereo", [False, True])
def test_the_trained_vad_finds_the_same_speech_under_any_filterbank(tmp_path, demo, stereo):
    trained = "detector: !new:eigenturn.speech.trained.TrainedDetector [!ref <model.speech>]"
    first_half = np.arange(len(demo)) < len(demo) / 2
    samples = np.stack([demo * first_half, demo * ~first_half]) if stereo else demo

    def speech_by_the_millisecond(diarizer):
        with open_audio(samples, 16000) as audio:
            spectrogram, speech = diarizer.features_and_vad(audio, None)
        assert len(speech) == len(spectrogram.power)
        return np.repeat(speech, round(1000 * spectrogram.clock.hop))[: len(demo) // 16]

    expected = speech_by_the_millisecond(load_diarizer("default", detector="trained"))
    assert 0.5 < expected.mean() < 1
    for diarizer in (
        load_diarizer("spectral", detector="trained"),
        load_diarizer(edited(tmp_path, "pca", "detector:", trained)),
    ):
        assert np.array_equal(speech_by_the_millisecond(diarizer), expected)


def test_the_trained_method_refuses_another_filterbank(tmp_path):
    other = "filterbank: !new:eigenturn.features.Filterbank [0.025, 0.01, 32, 8]"
    with pytest.raises(eigenturn.EigenturnError, match=r"mine\.yaml: .*<model\.filterbank>"):
        load_diarizer(edited(tmp_path, "default", "filterbank:", other))
