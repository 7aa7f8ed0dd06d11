"""What a run may do to an output folder."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from archives import assert_complete, diarize, start, summary, versions
from eigenturn.batch.job import Job
from eigenturn.formats.outputs import OutputFolder
from support import DEMO, run

REFERENCE = "SPEAKER call000 1 0 9 <NA> <NA> Ada <NA> <NA>\n"
REJECT_ALL = ("--min-spectral-ratio", 1e9)


def results(tmp_path, pattern="*.rttm"):
    out = tmp_path / "out"
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob(pattern)}


def column(tmp_path, name):
    return [row[name] for row in summary(tmp_path)]


@pytest.mark.parametrize("options", [[], ["--overwrite"], ["--keep-best", 50]])
@pytest.mark.parametrize("mistake", ["channel", "speech", "damage"])
def test_a_failed_run_removes_nothing(archive, tmp_path, mistake, options):
    files = archive(2)
    diarize(tmp_path, "--jobs", 1)
    before = results(tmp_path)
    for file in files if mistake == "damage" else ():
        file.write_text("no longer audio")
    wrong = {"channel": ["--channels", 1], "speech": ["--speech", DEMO.with_suffix(".rttm")], "damage": []}
    assert diarize(tmp_path, "--jobs", 1, *wrong[mistake], *options).exit_code == 1
    assert results(tmp_path) == before
    assert (column(tmp_path, "status"), column(tmp_path, "output")) == (["failed"] * 2, sorted(before))
    assert all("an earlier run is kept" in note for note in column(tmp_path, "note"))


def test_after_a_mistyped_option_the_results_still_count(archive, tmp_path):
    files = archive(2)
    diarize(tmp_path)
    before = versions(tmp_path)
    diarize(tmp_path, "--channels", 1)
    assert (diarize(tmp_path).exit_code, versions(tmp_path)) == (0, before)
    assert_complete(tmp_path, files)


def test_the_gate_moves_results_with_their_reports_and_redoes_none(archive, tmp_path):
    files = archive(4)
    for format in ("html", "rttm"):
        diarize(tmp_path, "--format", format)
    before = versions(tmp_path)
    for share in (25, 75, 50):
        assert diarize(tmp_path, "--keep-best", share).exit_code == 0
        rows = summary(tmp_path)
        assert {row["output"] for row in rows} == results(tmp_path, "call*").keys()
        assert all(row["output"].startswith("rejected/") == (row["status"] == "rejected") for row in rows)
        assert (len(rows), column(tmp_path, "status").count("done")) == (8, 2 * share // 25)
        assert (tmp_path / "out/index.html").read_text().count('href="./rejected/day') == 4 - share // 25
    diarize(tmp_path, "--keep-best", 100)
    assert (versions(tmp_path), (tmp_path / "out/rejected").exists()) == (before, False)
    assert len(results(tmp_path, "*.html")) == len(files) + 1


def test_a_new_result_takes_the_place_of_the_old_whatever_the_verdict(archive, tmp_path):
    archive(1)
    diarize(tmp_path)
    diarize(tmp_path, "--num-speakers", 1, *REJECT_ALL)
    assert (list(results(tmp_path)), column(tmp_path, "speakers")) == (["rejected/day 0/call000.rttm"], ["1"])
    diarize(tmp_path)
    assert list(results(tmp_path)) == ["day 0/call000.rttm"]


@pytest.mark.parametrize("gate", [REJECT_ALL, ("--keep-best", 50)])
def test_a_rejected_result_never_replaces_a_reference(archive, tmp_path, gate):
    for file in archive(2):
        (path := tmp_path / "out" / file.parent.name / f"{file.stem}.rttm").parent.mkdir(parents=True)
        path.write_text(REFERENCE)
    diarize(tmp_path, "--overwrite", *gate)
    rejected = [row["output"] for row in summary(tmp_path) if row["status"] == "rejected"]
    assert rejected
    for output in rejected:
        assert b"SPEAKER_00" in results(tmp_path)[output]
        assert results(tmp_path)[output.removeprefix("rejected/")].decode() == REFERENCE


@pytest.mark.parametrize("reference", [REFERENCE, ""])
def test_a_reference_stays_however_often_the_run_is_tried(archive, tmp_path, reference):
    archive(1)
    (path := tmp_path / "out/day 0/call000.rttm").parent.mkdir(parents=True)
    path.write_text(reference)
    assert [diarize(tmp_path).exit_code for _ in range(2)] == [1, 1]
    assert path.read_text() == reference


@pytest.mark.parametrize("gate", [(), REJECT_ALL])
def test_an_edited_result_is_kept_where_it_is_and_is_no_failure(archive, tmp_path, gate):
    archive(1)
    diarize(tmp_path, *gate)
    (row,) = summary(tmp_path)
    (tmp_path / "out" / row["output"]).write_text(REFERENCE)
    for options in ((), REJECT_ALL, ("--num-speakers", 1), ("--keep-best", 1)):
        assert diarize(tmp_path, *options).exit_code == 0
        assert results(tmp_path) == {row["output"]: REFERENCE.encode()}
        assert summary(tmp_path) == [row | {"status": "edited"}]


def test_a_result_that_a_reviewer_took_out_of_rejected_stays_out(archive, tmp_path):
    archive(1)
    diarize(tmp_path, *REJECT_ALL)
    (tmp_path / "out/rejected/day 0").rename(tmp_path / "out/day 0")
    assert diarize(tmp_path, *REJECT_ALL).exit_code == 0
    assert list(results(tmp_path)) == column(tmp_path, "output") == ["day 0/call000.rttm"]


def test_an_edited_summary_is_kept_and_stops_nothing(archive, tmp_path):
    archive(1)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/summary.csv").write_text("my notes")
    result = diarize(tmp_path)
    assert (result.exit_code, len(results(tmp_path)), "summary.csv" in result.stderr) == (0, 1, True)
    assert (tmp_path / "out/summary.csv").read_text() == "my notes"


def test_overwrite_redoes_everything(archive, tmp_path):
    archive(2)
    diarize(tmp_path)
    before = versions(tmp_path)
    diarize(tmp_path, "--overwrite")
    assert not before.items() & versions(tmp_path).items()


def test_the_summary_and_the_index_cover_the_folder(archive, tmp_path):
    archive(2)
    (tmp_path / "in/day 0/bad.wav").write_text("minutes")
    run(
        "diarize",
        tmp_path / "in/day 0",
        tmp_path / "mistyped.wav",
        "-o",
        tmp_path / "out",
        "--format",
        "html",
    )
    run("diarize", tmp_path / "in/day 1", "-o", tmp_path / "out")
    assert list(zip(column(tmp_path, "recording"), column(tmp_path, "status"), strict=True)) == [
        ("bad", "failed"),
        ("call000", "done"),
        ("call001", "done"),
    ]
    assert "3 recordings" in (tmp_path / "out/index.html").read_text()

    (tmp_path / "in/day 0/bad.wav").unlink()
    (tmp_path / "out/call001.rttm").unlink()
    run("diarize", tmp_path / "in/day 0", "-o", tmp_path / "out", "--format", "html")
    assert column(tmp_path, "output") == ["call000.html"]


def test_a_moved_archive_is_the_same_and_a_namesake_is_not(archive, tmp_path):
    first, second = archive(2)
    run("diarize", first, "-o", tmp_path / "out")
    before = versions(tmp_path)
    moved = first.rename(tmp_path / first.name)
    assert run("diarize", moved, "-o", tmp_path / "out").exit_code == 0
    moved.unlink()
    assert run("diarize", second.rename(second.with_name(first.name)), "-o", tmp_path / "out").exit_code == 1
    assert (versions(tmp_path), column(tmp_path, "status")) == (before, ["done", "failed"])


def test_a_folder_of_recordings_called_rejected_is_not_the_gates(tmp_path):
    (tmp_path / "in/rejected").mkdir(parents=True)
    for name in ("a.opus", "rejected/a.opus"):
        shutil.copy(DEMO, tmp_path / "in" / name)
    diarize(tmp_path, "--keep-best", 50)
    assert sorted(results(tmp_path)) == ["a.rttm", "rejected/rejected~/a.rttm"]


def test_an_interrupted_run_leaves_nothing_unranked_among_the_accepted(archive, tmp_path, monkeypatch):
    archive(3)

    def interrupted(job, task, original=Job.__call__):
        if task.uri == "day_1/call001":
            signal.raise_signal(signal.SIGINT)
        return original(job, task)

    with monkeypatch.context() as patch:
        patch.setattr(Job, "__call__", interrupted)
        diarize(tmp_path, "--keep-best", 60, "--jobs", 1)
    assert column(tmp_path, "status") == ["rejected", "rejected", "not run"]
    diarize(tmp_path, "--keep-best", 60)
    assert sorted(column(tmp_path, "status")) == ["done", "done", "rejected"]


def test_a_second_run_waits_for_the_first(archive, tmp_path):
    files = archive(1)
    command = [sys.executable, "-m", "eigenturn", "diarize", tmp_path / "in", "-o", tmp_path / "out"]
    with OutputFolder(tmp_path / "out", overwrite=False).locked(on_wait=pytest.fail):
        second = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "another run is writing here" in second.stderr.readline()
        assert not results(tmp_path)
    assert (second.communicate()[1], second.returncode) == ("", 0)
    assert_complete(tmp_path, files)


def test_two_runs_at_once_do_the_work_once(archive, tmp_path):
    files = archive(16)
    with start(tmp_path, "--jobs", "1") as first:
        early = versions(tmp_path)
        assert diarize(tmp_path).exit_code == 0
    assert (first.returncode, early.items() <= versions(tmp_path).items()) == (0, True)
    assert_complete(tmp_path, files)


def test_a_full_disk_ends_the_run_in_one_line(archive, tmp_path):
    archive(3)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.eigenturn-written").symlink_to("/dev/full")
    result = diarize(tmp_path)
    assert (result.exit_code, result.stderr.count("\n"), "No space left" in result.stderr) == (2, 1, True)


def test_a_pipe_in_a_results_place_is_neither_read_nor_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / f"{DEMO.stem}.rttm")
    assert (run("diarize", DEMO, "-o", tmp_path, "--overwrite").exit_code, pipe.is_fifo()) == (1, True)


@pytest.mark.parametrize("format", ["json", "html"])
def test_no_file_names_the_folders_above_what_was_given(archive, tmp_path, format):
    archive(3)
    (tmp_path / "in/bad.wav").write_text("minutes")
    (tmp_path / "out/day 1").mkdir(parents=True)
    (tmp_path / f"out/day 1/call001.{format}").write_text("mine")
    (tmp_path / "speech.rttm").write_text(REFERENCE + REFERENCE.replace("call000", "bad"))
    diarize(tmp_path, "--format", format, "--speech", tmp_path / "speech.rttm")
    assert column(tmp_path, "status") == ["failed", "done", "failed", "failed"]
    assert column(tmp_path, "file")[0] == str(Path("in/bad.wav"))
    for path in filter(Path.is_file, (tmp_path / "out").rglob("*")):
        assert tmp_path.name.encode() not in path.read_bytes(), path
