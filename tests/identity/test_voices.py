"""Known voices and linking as users meet them, on the sample call and the demo."""

import csv
import json
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile

import eigenturn
from eigenturn import EigenturnError
from eigenturn.batch import voice_store
from eigenturn.batch.job import Job
from eigenturn.formats import rttm
from eigenturn.formats.writers import Format
from eigenturn.model import Model
from eigenturn.voices import enrol
from support import DEMO, SMALL_MODEL, cut, run, take_turns, turns_by


def save(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, 16000)
    return path


@pytest.fixture(scope="module")
def people(demo, demo_turns):
    """All that each of the demo's two voices says."""
    return [cut(demo, turns_by(name, demo_turns)) for name in dict.fromkeys(t.speaker for t in demo_turns)]


@pytest.fixture
def known(tmp_path, people):
    return save(tmp_path / "voices/Ada.wav", people[0]).parent


@pytest.fixture
def archive(tmp_path, demo, sample):
    """a and c have the demo's voices, in either order; b has two others."""
    save(tmp_path / "in/a.wav", demo)
    shutil.copy(sample, tmp_path / "in/b.wav")
    save(tmp_path / "in/c.wav", np.roll(demo, -5 * 16000))
    return tmp_path / "in"


def speakers_in(path):
    return list(dict.fromkeys(turn.speaker for turn in rttm.read(path)[path.stem]))


def table(folder):
    with (folder / "summary-people.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def results(folder):
    return {path.name: path.read_bytes() for path in [*folder.glob("*.rttm"), folder / "summary-people.csv"]}


def test_readers_are_named_and_linked_from_other_speech(readers, tmp_path):
    for name, reader in zip(("Al", "Bea"), readers, strict=False):
        save(tmp_path / f"{name}.wav", reader[-25 * 16000 :])
    calls = [
        take_turns([readers[own][start * 16000 :] for own in pair], [0, 1] * 6)[0].sum(0)
        for start, pair in [(0, (0, 3)), (60, (2, 1)), (120, (3, 2))]
    ]
    named = [eigenturn.diarize(call, sample_rate=16000, voices=tmp_path) for call in calls]
    assert [list(result.recognised) for result in named] == [["Al"], ["Bea"], []]
    assert [result.speakers for result in eigenturn.link(named)] == [
        ["Al", "PERSON_0001"],
        ["PERSON_0002", "Bea"],
        ["PERSON_0001", "PERSON_0002"],
    ]


@pytest.mark.parametrize("options", [{}, {"config": "spectral"}, {"turns": DEMO.with_suffix(".rttm")}])
def test_a_voice_is_named_under_any_preset_and_in_given_turns(known, demo_turns, options):
    if "turns" in options:
        numbers = {
            name: f"SPEAKER_0{n}" for n, name in enumerate(dict.fromkeys(t.speaker for t in demo_turns))
        }
        options = {"turns": [eigenturn.Turn(t.start, t.end, numbers[t.speaker]) for t in demo_turns]}
    assert eigenturn.diarize(DEMO, voices=known, **options).speakers == ["Ada", "SPEAKER_01"]


def test_a_name_is_whole_in_every_output(tmp_path, people):
    name = "=Zoë O'Neil <b>"
    save(tmp_path / "voices" / unicodedata.normalize("NFD", name) / "1.wav", people[0])
    (tmp_path / "call.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
    options = (DEMO, "--voices", tmp_path / "voices", "-o")
    run("diarize", *options, tmp_path / "out", "--link", *(f"--format={own}" for own in Format))
    run("label", DEMO, tmp_path / "call.srt", *options[1:], tmp_path / "call.txt")
    run("export", *options, tmp_path / "set", "--format", "nemo", "--min-purity", 0)
    written = tmp_path / "out" / DEMO.name
    assert speakers_in(written.with_suffix(".rttm")) == [name, "PERSON_0001"]
    assert json.loads(written.with_suffix(".json").read_text())["speakers"][0] == name
    assert table(tmp_path / "out")[0]["person"] == f"'{name}"
    assert name in (tmp_path / "call.txt").read_text()
    assert "Neil <b>" not in written.with_suffix(".html").read_text()
    assert all("Zoë" in written.with_suffix(own.ending).read_text() for own in Format if own != Format.HTML)
    assert any("Neil" in path.read_text() for path in (tmp_path / "set").rglob("*.json*"))


def test_files_that_cannot_be_enrolled_are_named_and_left_out(known, people, demo):
    save(known / "Both.wav", demo)
    save(known / "Brief.wav", people[1][:16000])
    save(known / "Silent.wav", np.zeros(64000))
    (known / "Text.wav").write_text("no audio")
    for second in range(6):
        save(known / f"Clips/{second}.wav", people[1][second * 16000 :][:16000])
    voices = enrol(known)
    assert voices.names == ("Ada", "Clips")
    causes = [
        "Both.wav: seems to hold several people",
        "Silent.wav: holds no speech",
        "Text.wav: ",
        "Brief has",
    ]
    assert all(cause in warning for cause, warning in zip(causes, voices.warnings, strict=True))


def test_a_folder_without_a_voice_and_a_model_without_a_matcher_are_refused(tmp_path, known):
    for folder, cause in [(tmp_path / "none", "not a folder of voices"), (known / "Ada.wav", "not a folder")]:
        with pytest.raises(EigenturnError, match=cause):
            enrol(folder)
    with pytest.raises(EigenturnError, match="cannot compare voices"):
        enrol(known, SMALL_MODEL)
    with pytest.raises(EigenturnError, match="do not compare"):
        eigenturn.link([eigenturn.diarize(DEMO, model=SMALL_MODEL)])
    save(known / "Ada.wav", np.zeros(64000))
    with pytest.raises(EigenturnError, match=r"Ada\.wav: holds no speech"):
        enrol(known)


def test_a_changed_folder_redoes_a_batch(archive, known, tmp_path):
    command = ("diarize", archive, "-o", tmp_path / "out", "--voices", known, "--jobs", 2)
    run(*command)
    (known / "Ada.wav").rename(known / "Eve.wav")
    run(*command)
    assert [speakers_in(tmp_path / f"out/{name}.rttm")[0] for name in "ab"] == ["Eve", "SPEAKER_00"]
    assert not (tmp_path / "out" / voice_store.FILE_NAME).exists()


def test_vectors_are_given_only_on_request():
    assert "vectors" not in json.loads(run("diarize", DEMO, "--format", "json").stdout)
    vectors = json.loads(run("diarize", DEMO, "--format", "json", "--vectors").stdout)["vectors"]
    assert vectors["model"] == Model.load().identity
    for name, embedding in eigenturn.diarize(DEMO).speaker_embeddings.items():
        assert vectors["speakers"][name] == pytest.approx(embedding, abs=1e-6)
    assert "needs --format json" in run("diarize", DEMO, "--vectors").stderr


def test_a_stored_result_is_written_as_the_original_is(demo):
    result = eigenturn.diarize(np.stack([demo, np.zeros_like(demo)]), sample_rate=16000)
    stored = voice_store.decode(voice_store.encode(result))
    assert all(stored.render(format) == result.render(format) for format in Format)


def test_linking_gives_one_answer_however_the_work_was_done(archive, tmp_path, monkeypatch):
    run("diarize", archive, "-o", tmp_path / "whole", "--link", "--jobs", 2)
    assert [
        (row["person"][-1], row["recording"], row["recordings"]) for row in table(tmp_path / "whole")
    ] == [tuple(row) for row in ("1a2", "1c2", "2a2", "2c2", "3b1", "4b1")]
    assert speakers_in(tmp_path / "whole/c.rttm") == ["PERSON_0002", "PERSON_0001"]

    diarized, work = [], Job.__call__

    def interrupted_once(job, task):
        diarized.extend([] if task.finished else [task.uri])
        if diarized == ["c", "b"]:
            raise KeyboardInterrupt
        return work(job, task)

    monkeypatch.setattr(Job, "__call__", interrupted_once)
    monkeypatch.chdir(tmp_path)
    backwards = ("diarize", *sorted(archive.iterdir(), reverse=True), "-o", "resumed", "--link", "--jobs", 1)
    assert [run(*backwards).exit_code for _ in range(3)] == [130, 0, 0]
    assert diarized == ["c", "b", "b", "a"]
    whole = {name: content.replace(b"in/", b"") for name, content in results(tmp_path / "whole").items()}
    assert results(tmp_path / "resumed") == whole


def test_an_archive_grows_without_losing_labels_or_edits(archive, known, tmp_path):
    out = tmp_path / "out"
    run("diarize", archive / "b.wav", archive / "c.wav", "-o", out, "--link", "--jobs", 1)
    edited = (out / "b.rttm").read_text().replace("PERSON_0001", "Diane")
    (out / "b.rttm").write_text(edited)
    run("diarize", archive / "a.wav", "-o", out, "--link")
    assert speakers_in(out / "a.rttm") == ["PERSON_0004", "PERSON_0003"]

    (archive / "broken.wav").write_text("no audio")
    rerun = run("diarize", archive, "-o", out, "--link", "--voices", known, "--jobs", 1)
    assert (rerun.exit_code, rerun.stderr.count("broken.wav"), rerun.stderr.count("edited")) == (1, 1, 1)
    assert speakers_in(out / "c.rttm") == ["PERSON_0003", "Ada"]
    assert (out / "b.rttm").read_text() == edited


def test_linked_labels_in_given_turns_are_kept_and_spread(archive):
    first, second = (eigenturn.diarize(archive / f"{name}.wav") for name in "ac")
    corrected = first.renamed({"SPEAKER_00": "PERSON_0001", "SPEAKER_01": "host"})
    assert [own.speakers for own in eigenturn.link([second, corrected])] == [
        ["PERSON_0002", "PERSON_0001"],
        ["PERSON_0001", "host"],
    ]


def test_a_recording_whose_results_are_removed_is_forgotten(archive, tmp_path):
    out = tmp_path / "out"
    run("diarize", archive, "-o", out, "--link", "--jobs", 1)
    embedding = eigenturn.diarize(archive / "b.wav").speaker_embeddings["SPEAKER_00"].tobytes()
    assert embedding in (out / voice_store.FILE_NAME).read_bytes()
    for path in (archive / "b.wav", out / "b.rttm"):
        path.unlink()
    run("diarize", archive, "-o", out, "--link", "--jobs", 1)
    assert {row["recording"] for row in table(out)} == {"a", "c"}
    assert embedding not in (out / voice_store.FILE_NAME).read_bytes()


def test_linking_needs_a_folder_and_a_sound_store(tmp_path):
    assert "needs an --output-dir" in run("diarize", DEMO, "--link").stderr
    (tmp_path / voice_store.FILE_NAME).write_text("something else" * 100)
    assert "not a database" in run("diarize", DEMO, "--link", "-o", tmp_path).stderr
