"""Running batches from tmp_path/in to tmp_path/out."""

import csv
import subprocess
import sys
import time

import eigenturn
from eigenturn.formats import rttm
from support import run


def diarize(tmp_path, *options):
    return run("diarize", tmp_path / "in", "-o", tmp_path / "out", *options)


def start(tmp_path, *options, **streams):
    """In a process of its own. It returns once there are a few results."""
    command = [
        sys.executable,
        "-m",
        "eigenturn",
        "diarize",
        tmp_path / "in",
        "-o",
        tmp_path / "out",
        *options,
    ]
    process = subprocess.Popen(command, start_new_session=True, **streams)
    while len(versions(tmp_path)) < 3:
        assert process.poll() is None
        time.sleep(0.005)
    return process


def summary(tmp_path):
    with (tmp_path / "out/summary.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def versions(tmp_path):
    return {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in (tmp_path / "out").rglob("*.rttm")
    }


def assert_complete(tmp_path, files):
    assert [row["status"] for row in summary(tmp_path)] == ["done"] * len(files)
    for file in files[::7]:
        output = tmp_path / "out" / file.relative_to(tmp_path / "in").with_suffix(".rttm")
        id = f"{file.parent.name}/{file.stem}".replace(" ", "_")
        assert rttm.read(output) == {id: list(eigenturn.diarize(file).turns)}
