import shutil

import pytest
import yaml

from support import run


@pytest.fixture(scope="session")
def users_pipeline(tmp_path_factory, segmentation, campplus):
    """A folder with the stock pipeline and a neural embedding, as a user would have it."""
    folder = tmp_path_factory.mktemp("users")
    assert (
        run(
            "export-pyannote", "supervector-embedding", "-o", folder, "--segmentation", segmentation
        ).exit_code
        == 0
    )
    shutil.rmtree(folder / "embedding")
    config = yaml.safe_load((folder / "config.yaml").read_text())
    onnx = shutil.copy(campplus, tmp_path_factory.mktemp("neural") / "wespeaker-campplus.onnx")
    config["pipeline"]["params"] |= {"embedding": str(onnx), "segmentation_step": 0.25}
    config["params"]["clustering"]["threshold"] = 0.5
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder
