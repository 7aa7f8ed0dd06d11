import json

import numpy as np
import pytest
import safetensors.numpy

from eigenturn import EigenturnError
from eigenturn.model import BUNDLED, Model


def test_saving_and_loading_lose_nothing(tmp_path):
    Model.load().save(tmp_path / "model.safetensors")
    Model.load(tmp_path).save(tmp_path / "again.safetensors")
    assert (tmp_path / "again.safetensors").read_bytes() == (tmp_path / "model.safetensors").read_bytes()


def test_the_bundled_model_is_small():
    assert BUNDLED.stat().st_size <= 4_000_000


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    header = {"eigenturn": json.dumps({"format_version": 99})}
    safetensors.numpy.save_file({}, tmp_path / "m", metadata=header)
    with pytest.raises(EigenturnError, match=r"format 99.*upgrade"):
        Model.load(tmp_path / "m")


@pytest.mark.parametrize("content", [b"", b"not a model", safetensors.numpy.save({"a": np.zeros(1)})])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(EigenturnError, match="not an eigenturn model"):
        Model.load(tmp_path / "m")
