import json
import shutil
from dataclasses import asdict

import soundfile

import eigenturn
from support import DEMO, run


def test_all_figures_or_only_those_that_need_no_diarization():
    expected = asdict(eigenturn.diarize(DEMO).confidence)
    assert None not in expected.values()
    assert json.loads(run("confidence", DEMO).stdout)["confidence"] == expected
    quick = json.loads(run("confidence", DEMO, "--spectral-only").stdout)["confidence"]
    assert quick == dict.fromkeys(expected) | {
        n: expected[n] for n in ("spectral_ratio", "eigenvalue_spread")
    }


def test_another_systems_turns_come_back_with_confidences(demo_turns):
    line = json.loads(run("confidence", DEMO, "--rttm", DEMO.with_suffix(".rttm")).stdout)
    assert [turn["speaker"] for turn in line["turns"]] == [turn.speaker for turn in demo_turns]
    assert line["confidence"]["expected_error"] < 0.03


def test_rejected_recordings_are_listed_and_leave_no_result(sample, tmp_path):
    for source in (sample, DEMO):
        shutil.copy(source, tmp_path)
    limit = eigenturn.diarize(DEMO).confidence.expected_error
    for gate in (["--keep-best", 50], ["--max-expected-error", limit]):
        assert "rejected" not in run("diarize", tmp_path, "-o", tmp_path / "out").stderr
        result = run("diarize", tmp_path, "-o", tmp_path / "out", *gate)
        assert result.exit_code == 0
        assert result.stderr.startswith(f"eigenturn: {tmp_path}/sample.wav: rejected: ")
        assert [path.stem for path in (tmp_path / "out").glob("*.rttm")] == [DEMO.stem]
        assert run("diarize", tmp_path, *gate).stdout == eigenturn.diarize(DEMO).render("rttm")


def test_warnings_are_said_and_workers_change_nothing(demo, tmp_path):
    for name, seconds in (("long", 20), ("short", 1)):
        soundfile.write(tmp_path / f"{name}.wav", demo[: seconds * 16000], 16000)
    one, two = (run("confidence", tmp_path, "--num-speakers", 3, "--jobs", jobs) for jobs in (1, 2))
    assert (one.stdout, one.stdout.count("\n")) == (two.stdout, 2)
    assert f"{tmp_path}/short.wav: too little speech for 3 speakers" in two.stderr
