"""Several formats in one run, and given turns in place of diarizing."""

import csv
import json

import pytest

import eigenturn
from archives import diarize, summary, versions
from eigenturn import Turn
from support import DEMO, run

BOTH = ("--format", "rttm", "--format", "json", "--jobs", 1)
NAMES = ["Zoë van Dijk", "李\u3000明", "100%", "=SUM(A1)", "a_b;;"]
CORRECTED = tuple(Turn(5 * n + 0.123, 5 * n + 5.5, name) for n, name in enumerate(NAMES))


def test_each_format_is_written_and_resumed(archive, tmp_path):
    archive(2)
    assert diarize(tmp_path, *BOTH, "--format", "rttm").exit_code == 0
    assert [(row["output"][-5:], row["status"]) for row in summary(tmp_path)] == [
        (".json", "done"),
        (".rttm", "done"),
    ] * 2
    before = versions(tmp_path)
    diarize(tmp_path, *BOTH)
    diarize(tmp_path, "--format", "rttm")
    assert versions(tmp_path) == before


def test_an_edited_format_stays_while_the_others_follow_it(archive, tmp_path):
    archive(1)
    diarize(tmp_path, *BOTH)
    edited = tmp_path / "out/day 0/call000.rttm"
    edited.write_text(text := edited.read_text().replace("SPEAKER_00", "Ada%20King"))
    assert diarize(tmp_path, *BOTH, "--rttm", tmp_path / "out").exit_code == 0
    assert edited.read_text() == text
    assert json.loads(edited.with_suffix(".json").read_text())["speakers"][0] == "Ada King"
    assert [row["status"] for row in summary(tmp_path)] == ["done", "edited"]


def test_given_turns_come_back_exactly_with_their_figures(tmp_path):
    eigenturn.diarize(DEMO, turns=CORRECTED).write(tmp_path / "corrected.rttm")
    assert eigenturn.diarize(DEMO, turns=tmp_path / "corrected.rttm").turns == CORRECTED
    assert run("diarize", DEMO, "--rttm", tmp_path, "-o", tmp_path / "out", *BOTH).exit_code == 0
    assert (tmp_path / f"out/{DEMO.stem}.rttm").read_bytes() == (tmp_path / "corrected.rttm").read_bytes()
    conversation = json.loads((tmp_path / f"out/{DEMO.stem}.json").read_bytes())["conversation"]
    assert (list(conversation["speakers"]), conversation["overlap"]) == (NAMES, 1.508)
    assert {(row["overlap"], row["turns"]) for row in summary(tmp_path)} == {("1.508", "5")}
    with (tmp_path / "out/summary-speakers.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row["speaker"], row["talk_time"]) for row in csv.DictReader(file)]
    assert rows == [(name.replace("=", "'="), "5.377") for name in NAMES]


@pytest.mark.parametrize("turn", [(0, 1, "Ada"), Turn(0, 1, 7), Turn(0, 1, " "), Turn(2, 1, "Ada")])
def test_a_turn_that_is_none_is_refused(turn):
    with pytest.raises(eigenturn.EigenturnError, match="needs"):
        eigenturn.diarize(DEMO, turns=[turn])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (BOTH, "several formats need an --output-dir"),
        (("--rttm", DEMO.with_suffix(".rttm"), "--num-speakers", 2), "take no number of speakers"),
    ],
)
def test_what_cannot_be_done_is_refused(options, cause):
    result = run("diarize", DEMO, *options)
    assert (result.exit_code, cause in result.stderr) == (2, True)
