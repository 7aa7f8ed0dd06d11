import json
import shutil

import pytest

from support import run

LABELS = "11.2\t14.0\tAda Lovelace\n22.0\t25.0\tZoë\n"
RTTM = "SPEAKER {0} 1 11.2 2.8 <NA> <NA> Ada <NA> <NA>\nSPEAKER {0} 1 22 3 <NA> <NA> Bob <NA> <NA>\n"


def speakers(text):
    return set(json.loads(text)["speakers"])


@pytest.mark.parametrize(
    "content",
    [
        LABELS,
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace(".", ",").replace("ë", "e\u0308"),
        LABELS.replace("\n", "\n\\\t100.0\t4000.0\n"),
        LABELS.replace("\t", "  ").replace("\n", " \n\n"),
    ],
)
def test_labels_as_people_save_them(tmp_path, sample, content):
    (tmp_path / "Labels 1.TXT").write_bytes(content.encode())
    result = run("diarize", sample, "--hints", tmp_path / "Labels 1.TXT", "--format", "json")
    assert speakers(result.stdout) == {"Ada Lovelace", "Zoë"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("h.txt", "1\t2\t\n", "h.txt, line 1: the label has no name"),
        ("h.txt", LABELS + "3\t2\tAda\n", "h.txt, line 3: the label ends before it starts"),
        ("h.txt", "Ada starts\n", "h.txt, line 1: expected a label"),
        ("h.rttm", RTTM.format("other"), "has no recording named sample, only other"),
    ],
)
def test_hints_that_cannot_be_read(tmp_path, sample, name, content, cause):
    (tmp_path / name).write_text(content)
    result = run("diarize", sample, "--hints", tmp_path / name)
    assert result.exit_code
    assert cause in result.stderr


def test_a_batch_takes_each_recordings_hints_and_follows_their_changes(tmp_path, sample):
    calls, out = tmp_path / "calls", tmp_path / "out"
    calls.mkdir()
    for name in "abc":
        shutil.copy(sample, calls / f"{name}.wav")
    (calls / "a.txt").write_text(LABELS, encoding="utf-8")
    (calls / "b.rttm").write_text(RTTM.format("b"))
    (calls / "c.txt").write_text("A transcript, and no labels.\n")
    command = ("diarize", calls, "--hints", calls, "-o", out, "--format", "json", "--jobs", 1)
    assert "has no hints for c" in run(*command).stderr
    assert speakers((out / "a.json").read_bytes()) == {"Ada Lovelace", "Zoë"}
    assert speakers((out / "b.json").read_bytes()) == {"Ada", "Bob"}
    assert "SPEAKER_00" in speakers((out / "c.json").read_bytes())
    (calls / "b.rttm").write_text(RTTM.format("b").replace("Bob", "Cy"))
    run(*command)
    assert speakers((out / "b.json").read_bytes()) == {"Ada", "Cy"}
