import json
import shutil
from dataclasses import asdict

import soundfile

import eigenturn
from eigenturn.confidence.gate import rank_key
from eigenturn.formats import rttm
from support import DEMO, run


def test_all_figures_or_only_those_that_need_no_diarization():
    expected = asdict(eigenturn.diarize(DEMO).confidence) | {"doubts": []}
    assert None not in expected.values()
    assert json.loads(run("confidence", DEMO).stdout)["confidence"] == expected
    quick = json.loads(run("confidence", DEMO, "--spectral-only").stdout)["confidence"]
    assert quick == dict.fromkeys(expected) | {"doubts": []} | {
        n: expected[n] for n in ("spectral_ratio", "eigenvalue_spread")
    }


def test_another_systems_turns_come_back_with_confidences(demo_turns):
    line = json.loads(run("confidence", DEMO, "--rttm", DEMO.with_suffix(".rttm")).stdout)
    assert [turn["speaker"] for turn in line["turns"]] == [turn.speaker for turn in demo_turns]
    assert line["confidence"]["expected_error"] < 0.03


def test_rejected_recordings_are_listed_and_not_printed(sample, tmp_path):
    for source in (sample, DEMO):
        shutil.copy(source, tmp_path)
    results = {source: eigenturn.diarize(source) for source in (sample, DEMO)}
    best, worst = sorted(results, key=lambda source: rank_key(results[source].confidence))
    for gate in (["--keep-best", 50], ["--max-expected-error", rank_key(results[best].confidence)]):
        result = run("diarize", tmp_path, *gate)
        assert (result.exit_code, result.stdout) == (0, results[best].render("rttm"))
        assert result.stderr.startswith(f"eigenturn: {tmp_path / worst.name}: rejected: ")


def test_too_many_speakers_to_judge_are_refused(tmp_path):
    turns = [eigenturn.Turn(number / 10, number / 10 + 0.1, str(number)) for number in range(201)]
    (tmp_path / "other.rttm").write_text(rttm.render(DEMO.stem, turns))
    result = run("confidence", DEMO, "--rttm", tmp_path / "other.rttm")
    assert (result.exit_code, "201 speakers; the limit is 200" in result.stderr) == (1, True)


def test_warnings_are_said_and_workers_change_nothing(demo, tmp_path):
    for name, seconds in (("long", 20), ("short", 1)):
        soundfile.write(tmp_path / f"{name}.wav", demo[: seconds * 16000], 16000)
    one, two = (run("confidence", tmp_path, "--num-speakers", 3, "--jobs", jobs) for jobs in (1, 2))
    assert (one.stdout, one.stdout.count("\n")) == (two.stdout, 2)
    assert f"{tmp_path}/short.wav: too little speech for 3 speakers" in two.stderr
