"""The manual's commands and snippets, run as they stand."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest
import soundfile

from eigenturn.neural import embedding
from support import DEMO, ROOT, run, turns_by

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        )
        if language == "python" or re.search(r"^eigenturn ", code, re.MULTILINE)
    ]


@pytest.fixture
def desk(tmp_path, monkeypatch, demo, demo_turns, voices):
    """The files that the manual names."""
    monkeypatch.chdir(tmp_path)
    for folder in ("archive", "references", "SET"):
        (tmp_path / folder).mkdir()
    for name in ("call", "meeting", "archive/call", "SET/call"):
        soundfile.write(f"{name}.wav", demo, 16000)
    for name in ("other", "references/call", "SET/call"):
        (tmp_path / f"{name}.rttm").write_text(
            DEMO.with_suffix(".rttm").read_text().replace(DEMO.stem, "call")
        )
    (tmp_path / "call.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    (tmp_path / "whisper.json").write_text(
        json.dumps({"segments": [{"start": 1, "end": 2, "text": "Hello"}]})
    )
    (tmp_path / "labels.txt").write_text("1.0\t3.5\tAda\n")
    first = np.zeros(len(demo), bool)
    for turn in turns_by(demo_turns[0].speaker, demo_turns):
        first[round(turn.start * 16000) : round(turn.end * 16000)] = True
    soundfile.write("stereo.wav", np.transpose([demo * first, demo * ~first]), 16000)
    (tmp_path / "episode").mkdir()
    soundfile.write("episode/Ada.wav", demo * first, 16000)
    soundfile.write("episode/Bob.wav", demo * ~first, 16000)
    shutil.copytree(voices, "voices")
    run("diarize", "archive", "-o", "results")
    run("export-pyannote", "supervector-diarization", "-o", "pipeline")


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("code", blocks("sh"))
def test_commands(code, request, monkeypatch):
    if "hybrid" in code:
        monkeypatch.setattr(embedding, "DEFAULT_EMBEDDING", str(request.getfixturevalue("campplus")))
    if "campplus.onnx" in code:
        shutil.copy(request.getfixturevalue("campplus"), "campplus.onnx")
    for command in re.findall(r"^eigenturn (.*)", code, re.MULTILINE):
        result = run(*shlex.split(command, comments=True))
        assert result.exit_code == 0, result.stderr


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("code", blocks("python"))
def test_snippets(code, capsys):
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_scripts_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {heading.lower().replace(" ", "-") for heading in headings}
    assert all(
        (ROOT / path).exists() for path in re.findall(r"\b(?:recipes|hparams)/[\w/]+\.(?:py|yaml)", text)
    )
