import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

import eigenturn
from archives import assert_complete, diarize, start, summary, versions
from support import run


def test_jobs_change_nothing_and_keep_the_order(archive, tmp_path):
    archive(6)
    one, two = (run("diarize", tmp_path / "in", "--format", "csv", "--jobs", n).stdout for n in (1, 2))
    assert one == two
    assert one.count("recording,start") == 1
    assert run("diarize", tmp_path / "in", "--format", "srt").exit_code == 2


def test_the_summary_has_a_row_for_each_file(archive, tmp_path, monkeypatch):
    (file,) = archive(1)
    monkeypatch.chdir(tmp_path / "in")
    (tmp_path / "in/=bad.wav").write_text("minutes")
    shutil.copy(file, "summary.wav")
    assert run("diarize", ".", "-o", tmp_path / "out", "--format", "csv").exit_code == 1
    bad, good, namesake = summary(tmp_path)
    assert (bad["file"], bad["status"], "not audio" in bad["note"]) == ("'=bad.wav", "failed", True)
    assert (good["output"], good["speakers"], round(float(good["duration"]))) == (
        "day 0/call000.csv",
        "2",
        32,
    )
    assert float(good["expected_error"]) == eigenturn.diarize(file).confidence.expected_error
    assert namesake["output"] == "summary.wav.csv"


def test_a_rerun_redoes_only_what_is_stale(archive, tmp_path):
    files = archive(4)
    diarize(tmp_path)
    before, table = versions(tmp_path), summary(tmp_path)
    assert (diarize(tmp_path).exit_code, versions(tmp_path), summary(tmp_path)) == (0, before, table)

    shutil.copy(files[3], files[0])
    (tmp_path / "out/day 0/call002.rttm").unlink()
    diarize(tmp_path)
    assert {name for name, version in versions(tmp_path).items() if version != before[name]} == {
        "call000.rttm",
        "call002.rttm",
    }
    diarize(tmp_path, "--num-speakers", 1)
    assert {row["speakers"] for row in summary(tmp_path)} == {"1"}


def test_a_changed_model_or_config_makes_results_stale(archive, tmp_path):
    archive(1)
    config = shutil.copy(eigenturn.presets.config_file("default"), tmp_path / "mine.yaml")
    diarize(tmp_path, "--config", config)
    config.write_text(config.read_text().replace("threshold: 0 ", "threshold: -99 "))
    diarize(tmp_path, "--config", config)
    assert summary(tmp_path)[0]["speakers"] == "1"


def test_so_does_a_change_to_a_file_that_the_config_names(archive, tmp_path):
    archive(1)
    base = shutil.copy(eigenturn.presets.config_file("default"), tmp_path / "base.yaml")
    (tmp_path / "mine.yaml").write_text(f"diarizer: !apply:eigenturn.presets.load_diarizer [{base}]")
    diarize(tmp_path, "--config", tmp_path / "mine.yaml")
    base.write_text(base.read_text().replace("threshold: 0 ", "threshold: -99 "))
    command = [sys.executable, "-m", "eigenturn", "diarize", "in", "-o", "out", "--config", "mine.yaml"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert summary(tmp_path)[0]["speakers"] == "1"


def test_a_later_input_of_the_same_name_does_not_take_an_earlier_ones_file(archive, tmp_path):
    first, second = archive(2)
    second = second.rename(second.with_name(first.name))
    assert [run("diarize", file, "-o", tmp_path / "out").exit_code for file in (first, second)] == [0, 1]
    assert (tmp_path / "out/call000.rttm").read_text() == eigenturn.diarize(first).render("rttm")


def test_linked_folders_are_walked_once(archive, tmp_path):
    archive(2)
    (tmp_path / "in/day 1").rename(tmp_path / "elsewhere")
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "in")
    diarize(tmp_path)
    assert [row["output"] for row in summary(tmp_path)] == ["day 0/call000.rttm", "link/call001.rttm"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_goes_on(archive, tmp_path, stop):
    files = archive(40)
    with start(tmp_path, "--jobs", "2") as process:
        workers = psutil.Process(process.pid).children()
        process.send_signal(stop)
    while any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers):
        time.sleep(0.01)
    before = versions(tmp_path)
    assert len(before) < len(files)
    assert diarize(tmp_path).exit_code == 0
    assert len(before.items() - versions(tmp_path).items()) <= 1  # the one being written, at most
    assert_complete(tmp_path, files)


def test_a_killed_local_worker_loses_no_file(archive, tmp_path):
    files = archive(40)
    with start(tmp_path, "--jobs", "2") as process:
        psutil.Process(process.pid).children()[0].kill()
    assert process.returncode == 0
    assert_complete(tmp_path, files)


def test_a_run_opens_no_network_connection(archive, tmp_path):
    archive(2)
    watch = "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and print(event))"
    watch += "; import eigenturn.__main__"
    command = [
        sys.executable,
        "-c",
        watch,
        "diarize",
        tmp_path / "in",
        "-o",
        tmp_path / "out",
        "--format",
        "html",
    ]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == ""
    assert (tmp_path / "out/index.html").exists()
