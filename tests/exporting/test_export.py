"""Exports, as the toolkits that they are for load them."""

import csv
import json
import shutil

import lhotse
import numpy as np
import pytest
import soundfile
from lhotse.kaldi import load_kaldi_data_dir
from speechbrain.dataio.dataio import read_audio
from speechbrain.dataio.dataset import DynamicItemDataset

import eigenturn
from eigenturn import EigenturnError, Turn
from eigenturn.formats import rttm
from support import DEMO, cut, run, turns_by

ANY = {"min_purity": 0, "min_confidence": 0}
TURNS = [Turn(0.5, 4.5, "Ann"), Turn(6, 8.5, "Ann-Marie"), Turn(10, 11.5, "=Zoë {B}|$x")]
FILES = ["dev/call {0} $a.wav", "a | touch b |.wav", "two\nlines.wav", "=1+1.flac"]


def write_calls(folder, names, samples):
    for number, name in enumerate(names):
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples[number * 500 :][: 12 * 16000], 16000)
        path.with_suffix(".rttm").write_text(rttm.render(path.stem, TURNS), encoding="utf-8")
    return folder


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module", params=["in place", "clips"])
def exported(request, tmp_path_factory, demo):
    """The folder, and the speaker and samples that each segment should have, by ID."""
    root = tmp_path_factory.mktemp("export")
    calls = write_calls(root / "calls", FILES, demo)
    clips = request.param == "clips"
    segments = eigenturn.export(calls, root / "{out}", turns=calls, clips=clips, shared_names=clips, **ANY)
    assert [(own.start, own.end) for own in segments] == [(turn.start, turn.end) for turn in TURNS] * 4
    assert len({own.speaker for own in segments}) == (3 if clips else 12)
    assert sum(own.audio.is_relative_to(calls) for own in segments) == (0 if clips else 3)
    sources = {rttm.field(name.rpartition(".")[0]): soundfile.read(calls / name)[0] for name in FILES}
    return root / "{out}", {
        own.id: (own.speaker, sources[own.recording][round(own.start * 16000) : round(own.end * 16000)])
        for own in segments
    }


def assert_holds(found, expected):
    assert found.keys() == expected.keys()
    for id, (speaker, samples) in found.items():
        assert speaker == expected[id][0]
        np.testing.assert_array_equal(samples, expected[id][1])


def lhotse_segments(recordings, supervisions):
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    assert {source.type for recording in recordings for source in recording.sources} == {"file"}
    return {
        own.id: (own.speaker, recordings[own.recording_id].load_audio(0, own.start, own.duration)[0])
        for own in supervisions
    }


def test_lhotse(exported):
    out, expected = exported
    recordings, supervisions, cuts = (
        lhotse.load_manifest(out / f"lhotse/{name}.jsonl.gz")
        for name in ("recordings", "supervisions", "cuts")
    )
    assert_holds(lhotse_segments(recordings, supervisions), expected)
    lhotse.validate(cuts, read_data=True)
    assert_holds({cut.id: (cut.supervisions[0].speaker, cut.load_audio()[0]) for cut in cuts}, expected)


def test_kaldi(exported):
    out, expected = exported
    assert_holds(lhotse_segments(*load_kaldi_data_dir(out / "kaldi", 16000)[:2]), expected)
    assert not any("|" in line for line in lines(out / "kaldi/wav.scp"))
    # What validate_data_dir.sh asks: one order, whether by utterance or by speaker.
    pairs = [line.split() for line in lines(out / "kaldi/utt2spk")]
    assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
    by_speaker = [line.split() for line in lines(out / "kaldi/spk2utt")]
    assert pairs == [[id, speaker] for speaker, *ids in by_speaker for id in ids]


def test_speechbrain(exported):
    out, expected = exported
    data = DynamicItemDataset.from_json(
        out / "speechbrain/manifest.json", output_keys=["id", "wav", "spk_id"]
    )
    assert_holds({item["id"]: (item["spk_id"], read_audio(item["wav"]).numpy()) for item in data}, expected)


def test_nemo(exported):
    out, expected = exported
    found = {}
    for entry in map(json.loads, lines(out / "nemo/manifest.json")):
        frames, first = round(entry["duration"] * 16000), round(entry["offset"] * 16000)
        found[entry["id"]] = (entry["label"], soundfile.read(entry["audio_filepath"], frames, first)[0])
    assert_holds(found, expected)


@pytest.mark.parametrize("exported", ["clips"], indirect=True)
def test_the_audio_folder_and_the_table(exported):
    out, expected = exported
    entries = list(map(json.loads, lines(out / "clips/metadata.jsonl")))
    found = {e["id"]: (e["speaker"], soundfile.read(out / "clips" / e["file_name"])[0]) for e in entries}
    assert_holds(found, expected)
    assert not any("dev" in entry["file_name"] for entry in entries)
    with (out / "segments.csv").open(encoding="utf-8", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


def test_the_defaults_give_clips_of_one_speaker(tmp_path, demo_turns):
    result = run("export", DEMO, "-o", tmp_path, "--format", "nemo")
    assert (result.exit_code, "of 2 speaker(s)" in result.stdout) == (0, True)
    assert not (tmp_path / "kaldi").exists()
    people = {}
    for entry in map(json.loads, lines(tmp_path / "nemo/manifest.json")):
        start, end = entry["offset"], entry["offset"] + entry["duration"]
        heard = {turn.speaker for turn in demo_turns if min(turn.end, end) - max(turn.start, start) > 0.3}
        assert people.setdefault(entry["label"], heard) == heard
    assert sorted(map(len, people.values())) == [1, 1]


@pytest.mark.parametrize("given", [False, True])
def test_clips_and_tracks_keep_the_rate_and_the_speakers_own_channel(tmp_path, demo, demo_turns, given):
    names = list(dict.fromkeys(turn.speaker for turn in demo_turns))
    sides = np.random.default_rng(0).normal(0, 1e-3, (len(demo), 2))
    for turn in demo_turns:
        span = slice(round(turn.start * 16000), round(turn.end * 16000))
        sides[span, names.index(turn.speaker)] += demo[span]
    soundfile.write(path := tmp_path / f"{DEMO.stem}.wav", sides.repeat(2, axis=0), 32000)
    source = soundfile.read(path)[0]
    turns = DEMO.with_suffix(".rttm") if given else None
    segments = eigenturn.export(path, tmp_path / "out", clips=True, tracks=True, turns=turns)
    assert (
        len({(own.speaker, own.channel) for own in segments}) == len({own.channel for own in segments}) == 2
    )
    for own in segments:
        first, stop = round(own.start * 32000), round(own.end * 32000)
        clip, rate = soundfile.read(own.audio)
        assert rate == 32000
        np.testing.assert_array_equal(clip, source[first:stop, own.channel])
        tracks = {one.stem: soundfile.read(one)[0] for one in (tmp_path / "out/tracks" / DEMO.stem).iterdir()}
        track, (other,) = tracks.pop(own.speaker.partition("@")[0]), tracks.values()
        assert (len(track), other[first:stop].any()) == (len(source), False)
        np.testing.assert_array_equal(track[first + 200 : stop - 200], clip[200:-200])


@pytest.mark.parametrize("option", ["link", "voices"])
def test_people_who_are_known_have_one_id_in_all_recordings(tmp_path, demo, demo_turns, option):
    for folder in ("calls", "voices"):
        (tmp_path / folder).mkdir()
    for name in "ab":
        soundfile.write(tmp_path / f"calls/{name}.wav", demo, 16000)
    soundfile.write(
        tmp_path / "voices/Ada King.wav", cut(demo, turns_by(demo_turns[0].speaker, demo_turns)), 16000
    )
    options = {"link": True} if option == "link" else {"voices": tmp_path / "voices"}
    plain = eigenturn.export(tmp_path / "calls", tmp_path / "plain")
    known = eigenturn.export(tmp_path / "calls", tmp_path / "known", **options)
    assert [(own.start, own.end, own.purity) for own in known] == [
        (own.start, own.end, own.purity) for own in plain
    ]
    expected = {
        "link": {"PERSON_0001", "PERSON_0002"},
        "voices": {"Ada_King", "SPEAKER_01@a", "SPEAKER_01@b"},
    }
    assert {own.speaker for own in known} == expected[option]


@pytest.fixture
def export(tmp_path, demo):
    """Exports two calls to a folder inside theirs."""
    calls = write_calls(tmp_path, ["a.wav", "b.wav"], demo)
    fixed = ("-o", calls / "out", "--rttm", calls, "--min-purity", 0, "--jobs", 1)
    return lambda *options: run("export", calls, *fixed, *options)


def clips_in(folder):
    return {path.relative_to(folder).as_posix(): path.stat().st_mtime_ns for path in folder.rglob("*/*.wav")}


def test_a_rerun_does_only_what_is_missing_and_keeps_all_up_to_date(export, tmp_path):
    out = tmp_path / "out"
    export("--clips", "--format", "kaldi", "--jobs", 2)
    before = clips_in(out / "clips")
    (out / "clips/b/000000500.wav").unlink()
    assert export("--format", "nemo").exit_code == 0
    after = clips_in(out / "clips")
    assert (after.keys(), len(after)) == (before.keys(), 6)
    assert {name[0] for name in after if after[name] != before[name]} == {"b"}

    shutil.copy(tmp_path / "a.wav", out / "clips/a/mine.wav")
    export("--format", "nemo", "--min-duration", 3)
    assert sorted(clips_in(out / "clips")) == ["a/000000500.wav", "a/mine.wav", "b/000000500.wav"]
    assert len(lines(out / "kaldi/segments")) == len(lines(out / "clips/metadata.jsonl")) == 2


def test_the_users_changes_stay(export, tmp_path):
    out = tmp_path / "out"
    export("--clips")
    (out / "segments/a.jsonl").write_text(lines(out / "segments/a.jsonl")[0])
    (out / "clips/b/000000500.wav").write_text("denoised")
    (out / "kaldi/text").write_text("transcribed")
    result = export("--max-duration", 19)
    assert (result.exit_code, "000000500.wav: eigenturn did not write" in result.stderr) == (1, True)
    assert lines(out / "clips/b/000000500.wav") + lines(out / "kaldi/text") == ["denoised", "transcribed"]
    assert len(lines(out / "nemo/manifest.json")) == 1 + 3


def test_an_edited_list_cannot_put_a_command_in_a_manifest(export, tmp_path):
    export()
    path = tmp_path / "out/segments/a.jsonl"
    path.write_text(path.read_text().replace("a.wav", "a.wav |"))
    result = export()
    assert (result.exit_code, "a.jsonl, line 1: " in result.stderr) == (2, True)
    assert "|" not in (tmp_path / "out/kaldi/wav.scp").read_text()


def test_manifests_follow_recordings_that_were_moved(tmp_path, demo):
    calls = write_calls(tmp_path / "calls", ["a.wav"], demo)
    eigenturn.export(calls, tmp_path / "out", turns=calls, **ANY)
    moved = calls.rename(tmp_path / "moved")
    assert {own.audio for own in eigenturn.export(moved, tmp_path / "out", turns=moved, **ANY)} == {
        moved / "a.wav"
    }


def test_python_raises_for_a_failure_once_the_rest_is_done(tmp_path, demo):
    calls = write_calls(tmp_path / "calls", ["b.wav"], demo)
    (calls / "a.wav").write_text("not audio")
    with pytest.warns(UserWarning, match="a.wav"), pytest.raises(EigenturnError, match=r"a\.wav"):
        eigenturn.export(calls, tmp_path / "out", formats="kaldi", **ANY)
    assert lines(tmp_path / "out/kaldi/wav.scp") == [f"b {calls / 'b.wav'}"]


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("a|b", {}, "cannot name a folder"),
        (".", {}, "folder of its own"),
        ("out", {"formats": "csv"}, "nemo"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, output, options, cause):
    with pytest.raises(EigenturnError, match=cause):
        eigenturn.export(tmp_path, tmp_path / output, **options)
    assert not list(tmp_path.iterdir())
