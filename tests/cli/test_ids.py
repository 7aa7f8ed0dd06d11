"""A recording has one ID, whichever command writes or reads it."""

import csv
import io
import json

import pytest
import soundfile

import eigenturn
from eigenturn.formats import rttm
from support import run

IDS = {"a b": "a%20b", "a_b": "a_b", "d1/call": "d1/call", "d2/call": "d2/call", "summary": "summary"}


@pytest.fixture
def folder(tmp_path, demo):
    for number, name in enumerate(IDS):
        (path := tmp_path / f"in/{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, demo[: (3 + 2 * number) * 16000], 16000)
    return tmp_path / "in"


def lines(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_every_output_has_the_same_ids(folder, tmp_path):
    for format in ("rttm", "json", "csv"):
        run("diarize", folder, "-o", tmp_path / "out", "--format", format, "--jobs", 1)
    for name, id in IDS.items():
        assert list(rttm.read(tmp_path / f"out/{name}.rttm")) == [id]
        assert json.loads((tmp_path / f"out/{name}.json").read_text())["uri"] == id
    table = csv.DictReader(io.StringIO((tmp_path / "out/summary.wav.csv").read_text()))
    assert {row["recording"] for row in table} == {"summary"}
    for command in (["diarize", "--format", "json"], ["confidence"]):
        assert [line["uri"] for line in lines(run(*command, folder))] == list(IDS.values())
    assert eigenturn.diarize(folder / "a b.wav").uri == "a_b"


def test_every_reader_takes_what_was_written(folder, tmp_path):
    run("diarize", folder, "-o", tmp_path / "out")
    (shared := tmp_path / "all.rttm").write_text(run("diarize", folder).stdout)
    ends = {id: turns[-1].end for id, turns in rttm.read(shared).items()}
    for written in (shared, tmp_path / "out"):
        for command in (["confidence", "--rttm"], ["diarize", "--format", "json", "--speech"]):
            found = lines(run(*command, written, folder))
            assert {line["uri"]: line["turns"][-1]["end"] for line in found} == pytest.approx(ends)
        assert eigenturn.diarize(folder / "d2/call.wav", speech=written).turns[-1].end == ends["d2/call"]
    for sides in ((shared, tmp_path / "out"), (tmp_path / "out", shared)):
        result = run("score", *sides, "--json")
        assert {id: rates["DER"] for id, rates in lines(result)[0]["recordings"].items()} == dict.fromkeys(
            ends, 0
        )
        assert result.stderr == ""


def test_one_flat_file_does_not_serve_two_recordings(folder, tmp_path):
    (tmp_path / "call.rttm").write_text("SPEAKER call 1 0 2 <NA> <NA> a <NA> <NA>\n")
    result = run("diarize", folder / "d1", folder / "d2", "--speech", tmp_path / "call.rttm")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.count("several recordings are named call") == 2
