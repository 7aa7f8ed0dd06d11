"""Real Dask clusters, on the loopback interface."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

from archives import assert_complete, diarize, start, summary, versions
from eigenturn.batch.versions import PACKAGE
from eigenturn.presets import config_file
from support import run

WITHOUT_EIGENTURN = "import sys; sys.modules['eigenturn'] = None"


class Cluster:
    """Each process is its own, as on separate machines. The scheduler has no eigenturn."""

    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
        self.scheduler = self._start(WITHOUT_EIGENTURN, "dask_scheduler", "--host", self.address)
        self.client = stack.enter_context(Client(self.address, timeout=60, set_as_default=False))

    def worker(self, setup="pass"):
        count = len(self.client.nthreads())
        options = ["--no-nanny", "--nthreads", "1", "--host", "127.0.0.1", "--local-directory", self.folder]
        process = self._start(setup, "dask_worker", self.address, *options)
        self.client.wait_for_workers(count + 1, timeout=60)
        return process

    def _start(self, setup, module, *options):
        code = f"{setup}; from distributed.cli.{module} import main; main()"
        command = [
            sys.executable,
            "-c",
            code,
            *options,
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        process = self.stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        self.stack.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path, monkeypatch, request):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", str(getattr(request, "param", 3)))
    monkeypatch.setattr("eigenturn.batch.cluster.PATIENCE", 4)
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def assert_one_line(result, cause):
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr


def test_a_cluster_without_workers(archive, tmp_path, cluster):
    archive(1)
    assert_one_line(diarize(tmp_path, "--scheduler", cluster.address), "has had no workers")


@pytest.mark.parametrize("other", ["none", "changed", "older"])
def test_a_worker_with_other_code_is_named_and_lives_on(archive, tmp_path, cluster, other):
    archive(1)
    copy = shutil.copytree(PACKAGE, tmp_path / "other/eigenturn")
    (copy / "errors.py").write_text((copy / "errors.py").read_text() + "# changed\n")
    if other == "older":
        (copy / "batch/versions.py").unlink()
    worker = cluster.worker(
        WITHOUT_EIGENTURN if other == "none" else f"import sys; sys.path.insert(0, {str(copy.parent)!r})"
    )
    cause = {"none": "cannot import eigenturn", "changed": "another release", "older": "an older release"}
    assert_one_line(diarize(tmp_path, "--scheduler", cluster.address), cause[other])
    assert (versions(tmp_path), worker.poll()) == ({}, None)


def test_a_worker_with_another_python_is_named(archive, tmp_path, cluster):
    archive(1)
    cluster.worker("import distributed.versions as v; v.get_system_info = lambda: {'python': '3.99.0'}")
    assert_one_line(diarize(tmp_path, "--scheduler", cluster.address), "runs Python 3.99.0")


@pytest.mark.parametrize("cluster", [0], indirect=True)  # Dask gives up after one death
def test_a_recording_that_kills_its_workers_fails_alone(archive, tmp_path, cluster):
    archive(2)
    cluster.worker(
        "import os, sys; "
        "sys.addaudithook(lambda event, on: event == 'open' and 'call001' in str(on[0]) and os._exit(1))"
    )
    run("diarize", tmp_path / "in/day 0", "-o", tmp_path / "out", "--scheduler", cluster.address)
    result = run("diarize", tmp_path / "in/day 1", "-o", tmp_path / "out", "--scheduler", cluster.address)
    assert (result.exit_code, "call001.wav: its worker died" in result.stderr) == (1, True)
    assert [row["status"] for row in summary(tmp_path)] == ["done", "failed"]


def test_a_worker_with_other_files_at_the_same_paths(archive, tmp_path, cluster, monkeypatch):
    for machine, recording in zip(("ours", "theirs"), archive(2), strict=True):
        (tmp_path / machine).mkdir()
        shutil.copy(recording, tmp_path / machine / "call.wav")
        preset = config_file("default").read_text()
        changed = preset.replace("threshold: 0 ", "threshold: -99 ")
        (tmp_path / machine / "mine.yaml").write_text(preset if machine == "ours" else changed)
    monkeypatch.chdir(tmp_path / "ours")
    cluster.worker(f"import os; os.chdir({str(tmp_path / 'theirs')!r})")
    here = "/proc/self/cwd"  # each process has its own
    result = run("diarize", f"{here}/call.wav", "--scheduler", cluster.address)
    assert (result.exit_code, result.stdout, "does not see this file" in result.stderr) == (1, "", True)
    result = run("diarize", "call.wav", "--config", f"{here}/mine.yaml", "--scheduler", cluster.address)
    assert_one_line(result, "another model or config")


def test_a_killed_worker_loses_no_file(archive, tmp_path, cluster):
    files = archive(40)
    victim, _ = cluster.worker(), cluster.worker()
    with start(tmp_path, "--scheduler", cluster.address) as process:
        victim.kill()
        assert len(versions(tmp_path)) < len(files)
    assert process.returncode == 0
    assert_complete(tmp_path, files)


@pytest.mark.parametrize(
    ("victim", "how", "cause"),
    [
        ("scheduler", signal.SIGKILL, "scheduler was lost"),
        ("scheduler", signal.SIGTERM, "scheduler was lost"),
        ("scheduler", signal.SIGSTOP, "scheduler was lost"),
        ("worker", signal.SIGKILL, "has had no workers"),
    ],
)
def test_a_dying_cluster_ends_the_run_in_one_line(archive, tmp_path, cluster, victim, how, cause):
    files = archive(40)
    processes = {"scheduler": cluster.scheduler, "worker": cluster.worker()}
    cluster.client.close()
    with start(tmp_path, "--scheduler", cluster.address, stderr=subprocess.PIPE, text=True) as process:
        os.kill(processes[victim].pid, how)
        errors = process.communicate(timeout=45)[1]
    assert (process.returncode, errors.count("\n"), cause in errors) == (2, 1, True), errors
    before = versions(tmp_path)
    assert diarize(tmp_path).exit_code == 0
    assert before.items() <= versions(tmp_path).items()
    assert_complete(tmp_path, files)
