import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from eigenturn import EigenturnError
from eigenturn.neural import hub
from eigenturn.neural.embedding import DEFAULT_EMBEDDING
from support import DEMO


def command(folder, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "eigenturn", "diarize", *map(str, arguments), "--config", "hybrid"],
        env={**os.environ, "HF_HUB_CACHE": str(folder / "cache"), **environment},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def local_hub(campplus):
    """Serves CAM++ as the default embedding. Gives its address, and the requests for the file."""
    repository, revision, file = hub.ADDRESS.fullmatch(DEFAULT_EMBEDDING).group(
        "repository", "revision", "file"
    )
    content, requests = campplus.read_bytes(), []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if self.path != f"/{repository}/resolve/{revision}/{file}":
                return self.send_error(404)
            requests.append(self.command)
            self.send_response(200)
            for name, value in {
                "X-Repo-Commit": revision,
                "ETag": '"1"',
                "Content-Length": len(content),
            }.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(content if self.command == "GET" else b"")

        do_GET = do_HEAD  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_the_default_is_downloaded_once_and_says_so(tmp_path, local_hub):
    address, requests = local_hub
    inputs = [shutil.copy(DEMO, tmp_path / f"{name}.opus") for name in "ab"]
    first = command(tmp_path, *inputs, "-o", tmp_path / "results", "--jobs", 2, HF_ENDPOINT=address)
    assert first.returncode == 0, first.stderr
    assert first.stderr.count("eigenturn: downloading csukuangfj/") == 1
    assert requests == ["HEAD", "GET"]
    second = command(tmp_path, DEMO, HF_ENDPOINT=address)
    assert (second.returncode, second.stderr, requests) == (0, "", ["HEAD", "GET"])


@pytest.mark.parametrize("offline", ["0", "1"])
def test_no_network_is_one_line(tmp_path, offline):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = command(tmp_path, DEMO, HF_ENDPOINT=address, HF_HUB_OFFLINE=offline)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "hub cannot be reached" in line


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(EigenturnError, match=r"install eigenturn\[onnx\]"):
        hub.download(DEFAULT_EMBEDDING)


@pytest.mark.usefixtures("segmentation")  # skips where the hub cannot be reached
def test_a_revision_of_a_real_repository():
    repository = "hf://onnx-community/pyannote-segmentation-3.0"
    file = hub.download(f"{repository}@main/onnx/model.onnx")
    assert file.stat().st_size > 5e6
    assert hub.download(f"{repository}@{file.parents[1].name}/onnx/model.onnx") == file
