from dataclasses import fields, is_dataclass

import pytest
import yaml

from eigenturn.presets import config_file, load_diarizer
from support import SMALL_MODEL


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
