"""What differs on Windows, as far as another system can show it."""

import sys
from pathlib import Path

import pytest

from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Job
from eigenturn.batch.layout import output_name
from eigenturn.batch.workers import local_workers
from eigenturn.turns import SpeakerCount


@pytest.mark.parametrize("jobs", [None, 100])
def test_no_more_workers_than_it_can_wait_for(monkeypatch, jobs):
    monkeypatch.setattr("os.cpu_count", lambda: 128)
    monkeypatch.setattr(sys, "platform", "win32")
    pool = local_workers(Job("default", None, SpeakerCount(), "auto"), jobs, recordings=1000)
    assert (pool.count, pool.context.get_start_method()) == (61, "spawn")


@pytest.mark.parametrize(
    ("name", "output"),
    [("nul", "nul~.rttm"), ("AUX/com1.take", "AUX~/com1~.take.rttm"), ("conference", "conference.rttm")],
)
def test_no_result_is_named_as_a_device(monkeypatch, name, output):
    recording = Recording(Path(f"{name}.wav"), Path(name), name, Path())
    monkeypatch.setattr(sys, "platform", "win32")
    assert output_name(recording, ".rttm").as_posix() == output
