import json
import os
import shutil
import subprocess
import sys

import pytest

import eigenturn
from support import DEMO, PRESETS, run


@pytest.mark.parametrize("preset", PRESETS)
def test_the_commands_give_what_python_gives(sample, preset):
    expected = eigenturn.diarize(sample, config=preset)
    assert run("diarize", sample, "--config", preset).stdout == expected.render("rttm")
    assert (
        json.loads(run("diarize", sample, "--config", preset, "--format", "json").stdout)
        == expected.to_dict()
    )
    alone = json.loads(run("confidence", sample, "--config", preset).stdout)
    assert alone["confidence"]["spectral_ratio"] == expected.confidence.spectral_ratio


def test_a_new_process_agrees_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "eigenturn", "diarize", DEMO]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert process.stdout == eigenturn.diarize(DEMO).render("rttm")
    assert "numpy" in imported
    assert not imported & {"torch", "sklearn", "scipy.signal", "pyannote.core", "pandas"}


def test_bad_files_do_not_stop_a_batch(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    (tmp_path / "in/empty.wav").touch()
    shutil.copy(DEMO, tmp_path / "in/sub/Zoë [b] call.OPUS")
    result = run("diarize", tmp_path / "missing.wav", tmp_path / "in", "--output-dir", tmp_path / "out")
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        f"eigenturn: {tmp_path}/missing.wav: No such file or directory",
        f"eigenturn: {tmp_path}/in/empty.wav: the file is empty",
    ]
    assert (tmp_path / "out/sub/Zoë [b] call.rttm").read_text().startswith("SPEAKER sub/Zoë_[b]_call 1 ")


def test_only_our_own_unedited_files_are_replaced(tmp_path):
    output = tmp_path / f"{DEMO.stem}.rttm"
    assert run("diarize", DEMO, "-o", tmp_path).exit_code == 0
    assert run("diarize", DEMO, "-o", tmp_path, "--num-speakers", 1).exit_code == 0
    assert "SPEAKER_01" not in output.read_text()

    output.write_text(edited := output.read_text().replace("SPEAKER_00", "Ada"))
    kept = run("diarize", DEMO, "-o", tmp_path)
    assert (kept.exit_code, output.read_text()) == (0, edited)
    assert "--overwrite" in kept.stderr
    assert run("diarize", DEMO, "-o", tmp_path, "--overwrite").exit_code == 0
    assert "Ada" not in output.read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--num-speakers", 0], "1 or more"),
        (["--min-speakers", 3, "--max-speakers", 2], "above"),
        (["--config", "pca", "--num-speakers", 3], "spectral preset"),
        (["--config", "pca", "--max-expected-error", 0.1], "no calibration"),
        (["--config", "hybrid", "--embedding", "nope.onnx"], "no such file"),
        (["--config", "nope"], "nope: neither a preset"),
        (["--model", "nope"], "nope: No such file"),
        (["--model", DEMO], "not an eigenturn model"),
        (["--speech", "nope.rttm"], "nope.rttm: No such file"),
        (["--output-dir", DEMO], "exists"),
    ],
)
def test_impossible_options_give_one_line(options, cause):
    result = run("diarize", DEMO, *options)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_scoring_what_was_diarized(tmp_path):
    run("diarize", DEMO, "-o", tmp_path, "--speech", DEMO.parent)
    total = json.loads(run("score", DEMO.parent, tmp_path, "--json").stdout)["total"]
    assert (total["DER"], total["purity"]) == pytest.approx((0, 100), abs=0.1)
    table = run("score", DEMO.with_suffix(".rttm"), tmp_path).stdout
    assert table.splitlines()[-1].split()[:2] == ["TOTAL", "0.0"]


@pytest.mark.parametrize("sink", ["full disk", "closed pipe"])
@pytest.mark.parametrize("command", ["diarize", "label", "score"])
def test_output_that_cannot_be_written_gives_one_line(command, sink, tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
    reference = DEMO.with_suffix(".rttm")
    inputs = {"diarize": [DEMO], "label": [DEMO, tmp_path / "a.srt"], "score": [reference, reference]}
    arguments = [command, *inputs[command]]
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "wb") as full, open(writer, "wb") as pipe:
        stdout, cause = (full, "No space left on device") if sink == "full disk" else (pipe, "Broken pipe")
        process = subprocess.run(
            [sys.executable, "-m", "eigenturn", *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True
        )
    assert (process.returncode, process.stderr) == (2, f"eigenturn: standard output: {cause}\n")


def test_simulated_conversations_can_be_diarized_and_scored(voices, tmp_path):
    options = ["--conversations", 2, "--num-speakers", 2, "--duration", 15, "--telephone"]
    for folder in ("talks", "again"):
        assert run("simulate", voices, "-o", tmp_path / folder, *options).exit_code == 0
    first, again = ((tmp_path / folder / "conversation001.wav").read_bytes() for folder in ("talks", "again"))
    assert first == again
    run("diarize", tmp_path / "talks", "-o", tmp_path / "found", "--num-speakers", 2)
    scores = json.loads(run("score", tmp_path / "talks", tmp_path / "found", "--json").stdout)
    assert list(scores["recordings"]) == ["conversation000", "conversation001"]
    assert scores["total"]["DER"] < 25


def test_simulating_needs_enough_speakers(voices, tmp_path):
    result = run("simulate", voices, "-o", tmp_path, "--num-speakers", 5)
    assert (result.exit_code, result.stderr) == (
        2,
        f"eigenturn: {voices}: holds 4 speaker(s), and 5 are needed\n",
    )
