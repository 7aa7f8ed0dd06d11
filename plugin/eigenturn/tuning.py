"""Writing tuned settings as a preset, which every way in takes as its config."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import yaml

from eigenturn.formats.hparams import Outline
from eigenturn.formats.text import read_text
from eigenturn.model import load_model
from eigenturn.presets import config_file

HEADER = "# A tuned preset, for --config.\n\nmodel_file: !PLACEHOLDER  # the bundled model, or --model\n"
DETECTOR = "!apply:eigenturn.presets.with_detector [!ref <{base}>, {name}, !ref <model_file>]"


def tuned_preset(
    settings: Mapping[str, object],
    config: str | os.PathLike[str] = "default",
    model: str | os.PathLike[str] | None = None,
    embedding: str | os.PathLike[str] | None = None,
    detector: str | None = None,
    overrides: str = "",
) -> str:
    """The YAML of what `load_diarizer` builds from these arguments, with `settings` at their dotted paths.

    It holds a copy of the entries that build the config's diarizer, or of their `overrides`, so it needs
    no other config. If `model` is not the bundled one, the preset refuses any other.
    """
    entries = Outline(read_text(config_file(config))).entries() | Outline(overrides).entries()
    entries = _needed_by("diarizer", {key: text for key, text in entries.items() if key != "model_file"})
    base = _add(entries, "untuned", entries.pop("diarizer"))
    if detector is not None:
        base = _add(entries, "with_detector", DETECTOR.format(base=base, name=detector))
    values = {path: np.asarray(value).tolist() for path, value in settings.items()}  # no NumPy scalars
    if embedding is not None:
        values["method.embedding"] = str(
            Path(embedding).absolute() if Path(embedding).exists() else embedding
        )
    changes = yaml.safe_dump({"diarizer": {"settings": values}}, indent=4, sort_keys=False).partition("\n")[2]
    entries["diarizer"] = f"!apply:eigenturn.stages.with_settings\n    stage: !ref <{base}>\n{changes}"
    if (identity := load_model(model).identity) != load_model(None).identity:
        entries["tuned_for"] = f"'{identity}'  # the identity of the model that it needs"
    return HEADER + "".join(f"{key}: {text.strip(' ').rstrip()}\n" for key, text in entries.items())


def _needed_by(key: str, entries: dict[str, str]) -> dict[str, str]:
    """The entry, and those that it refers to at any remove, in their order."""
    needed, waiting = set(), {key}
    while waiting:
        needed |= waiting
        text = "".join(f"{key}: {entries[key]}\n" for key in waiting)
        waiting = (Outline(text).referred_to() & entries.keys()) - needed
    return {key: text for key, text in entries.items() if key in needed}


def _add(entries: dict[str, str], key: str, text: str) -> str:
    """Returns the key, which is longer where a preset is tuned again."""
    while key in entries:
        key += "_again"
    entries[key] = text
    return key
