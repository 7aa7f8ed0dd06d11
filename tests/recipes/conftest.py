import logging
import runpy
import shutil
import sys

import pytest

from support import DEMO, ROOT


@pytest.fixture
def recipe(monkeypatch):
    """Runs a recipe's script as `python` would, without importing SpeechBrain again."""

    def run(name, hparams=None, **overrides):
        script = ROOT / f"recipes/{name}/{name}.py"
        options = [f"--{key}={value}" for key, value in overrides.items()]
        monkeypatch.setattr(
            sys, "argv", [str(script), str(hparams or ROOT / f"hparams/recipes/{name}.yaml"), *options]
        )
        runpy.run_path(str(script), run_name="__main__")

    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(logging.root, "handlers", [])
    return run


@pytest.fixture
def data(tmp_path, sample):
    """Two recordings with their references."""
    (tmp_path / "data").mkdir()
    for source in (DEMO, sample):
        for path in (source, source.with_suffix(".rttm")):
            shutil.copy(path, tmp_path / "data")
    return tmp_path / "data"
