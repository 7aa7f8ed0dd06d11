import re
from dataclasses import fields, is_dataclass

import pytest
import yaml

import eigenturn
from eigenturn.presets import config_file, load_diarizer
from support import DEMO, SMALL_MODEL, run


def unstated(stage, node):
    """The settings that a `!new:` entry, or one inside it, leaves to the class."""
    stated = {key.value: value for key, value in node.value}
    for field in fields(stage):
        value = getattr(stage, field.name)
        if value is None:  # an optional part that the default does without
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
