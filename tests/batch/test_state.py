"""Output folders of earlier releases.

frozen/format_1 was written by release 0.1.0, with `diarize calls -o out --min-speakers 2
--min-spectral-ratio 0` on the recordings below. Its state had their absolute paths, which now start `{root}`.
frozen/format_2 is of the same command, before results had conversation figures.
"""

import json
import shutil
from pathlib import Path

import pytest
import soundfile

from eigenturn import Confidence
from eigenturn.audio import read_samples
from eigenturn.batch.job import Facts
from eigenturn.batch.migrations import FORMAT_VERSION
from eigenturn.batch.state import FILE_NAME, State
from eigenturn.formats import rttm
from eigenturn.formats.outputs import OutputFolder
from support import DEMO, run

SECONDS = {"a": 6, "day 1/b": 12, "c": 0.3}


@pytest.fixture
def out(tmp_path):
    samples = read_samples(DEMO, 8000)
    (tmp_path / "calls/day 1").mkdir(parents=True)
    for name, seconds in SECONDS.items():
        soundfile.write(tmp_path / f"calls/{name}.wav", samples[: round(seconds * 8000)], 8000)
    out = shutil.copytree(Path(__file__).parent / "frozen/format_1", tmp_path / "out")
    (out / FILE_NAME).write_text((out / FILE_NAME).read_text().replace("{root}", tmp_path.as_posix()))
    return out


def records(out):
    return State(OutputFolder(out, overwrite=False)).records


def test_format_1_opens_whole_and_loses_its_absolute_paths(out, tmp_path):
    found = records(out)
    assert [(record.id, record.file) for record in found.values()] == [
        ("a", "a.wav"),
        ("c", "c.wav"),
        ("day_1/b", "day 1/b.wav"),
    ]
    assert found[Path("a.rttm")].facts == Facts(6, 2, Confidence(1.7256, 0.078, 2.4545, 1.12, 0.5503, 0, 0))
    assert found[Path("c.rttm")].facts.warnings == ("too little speech for 2 speakers; found 0",)
    assert tmp_path.name not in (out / FILE_NAME).read_text()
    assert records(out) == found


@pytest.mark.parametrize("moved", [False, True])
def test_its_results_are_known_as_ours_and_brought_up_to_date(out, tmp_path, moved):
    calls = (tmp_path / "calls").rename(tmp_path / ("moved" if moved else "calls"))
    assert run("diarize", calls, "-o", out).exit_code == 0
    assert list(rttm.read(out / "day 1/b.rttm")) == ["day_1/b"]


@pytest.mark.parametrize("gone", [False, True])
def test_another_recording_of_the_same_name_does_not_replace_one(out, tmp_path, gone):
    if gone:
        (tmp_path / "calls/a.wav").unlink()
    before = (out / "a.rttm").read_bytes()
    result = run("diarize", shutil.copy(tmp_path / "calls/day 1/b.wav", tmp_path / "a.wav"), "-o", out)
    assert (result.exit_code, (out / "a.rttm").read_bytes()) == (1, before)
    assert "holds the result of another recording" in result.stderr


def test_format_2_opens_whole(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "frozen/format_2", tmp_path / "out")
    stored = [json.loads(line) for line in (out / FILE_NAME).read_text().split("\n") if line]
    assert [record.location.as_posix() for record in records(out).values()] == [
        "a.rttm",
        "rejected/c.rttm",
        "day 1/b.rttm",
    ]
    for old, line in zip(stored, (out / FILE_NAME).read_text().splitlines(), strict=True):
        new = json.loads(line)
        assert new["facts"].pop("confidence").items() >= old["facts"].pop("confidence").items()
        assert new.pop("facts").items() >= old.pop("facts").items()
        assert new.items() >= (old | {"format_version": FORMAT_VERSION}).items()


def test_its_results_stay_in_the_summary_of_another_batch(out):
    assert run("diarize", DEMO, "-o", out).exit_code == 0
    rows = (out / "summary.csv").read_text().splitlines()
    assert rows[1:3] == [
        "a.wav,a.rttm,done,6.0,2,0.078,1.7256,,a,,,,,,,,",
        "day 1/b.wav,day 1/b.rttm,done,12.0,2,0.01,3.6426,,day_1/b,,,,,,,,",
    ]


def test_damaged_lines_spoil_no_other(out):
    text = (out / FILE_NAME).read_text()
    escaping = text.splitlines()[-1].replace('"day 1/b.rttm"', '"../b.rttm"')
    (out / FILE_NAME).write_text("\n".join([text, text[:90], "7", "[" * 100_000, escaping]))
    assert len(records(out)) == len(SECONDS)


def test_a_later_format_is_left_as_it_is(out, tmp_path):
    (out / FILE_NAME).write_text(later := json.dumps({"format_version": 99}))
    result = run("diarize", tmp_path / "calls", "-o", out)
    assert (result.exit_code, (out / FILE_NAME).read_text()) == (2, later)
    assert "a later release" in result.stderr
