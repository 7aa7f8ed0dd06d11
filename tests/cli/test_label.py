import json
import re
import sys

import av
import pysubs2
import pytest

from eigenturn.cli.label import label
from support import DEMO, ROOT, run

WHISPER_TINY = ROOT / "tests/formats/transcripts/whisper_tiny"

# In the demo she speaks until 4.6 s, and he replies from 5.1 to 5.6 s.
SRT = "1\n00:00:01,000 --> 00:00:04,000\n<i>Hello</i> & 12\ntwo lines\n\n"
SRT += "2\n00:00:05,100 --> 00:00:05,600\nYes.\n"
WORDS = [
    {"word": " So", "start": 3.0, "end": 4.5},
    {"word": " 12"},
    {"word": " <yes>", "start": 5.1, "end": 5.5},
]
WHISPER = {
    "language": "en",
    "segments": [{"id": 0, "start": 3.0, "end": 5.5, "text": " So 12 <yes>", "words": WORDS}],
}


def labelled(tmp_path, name, content, *options):
    (tmp_path / name).write_bytes(content.encode())
    return run("label", DEMO, tmp_path / name, *options)


@pytest.mark.parametrize(
    "saved", [SRT, "\ufeff" + SRT.replace("\n", "\r\n"), "\n\n" + SRT.replace(" --> ", "\t-->\t")]
)
def test_srt_keeps_everything_but_gains_speakers(tmp_path, saved):
    expected = saved.replace("<i>", "SPEAKER_00: <i>").replace("Yes", "SPEAKER_01: Yes")
    assert labelled(tmp_path, "a.SRT", saved).stdout_bytes == expected.encode()


def test_vtt_keeps_notes_and_settings_and_follows_word_times(tmp_path):
    head = "WEBVTT\n\nNOTE checked\n\nintro\n00:03.000 --> 00:05.600 align:start\n"
    assert labelled(tmp_path, "a.vtt", head + "So<00:05.100> yes\n").stdout == (
        head + "<v SPEAKER_00>So<00:05.100></v><v SPEAKER_01> yes\n"
    )


def test_whisper_json_by_word(tmp_path):
    assert labelled(tmp_path, "a.json", json.dumps(WHISPER), "-o", tmp_path / "b.json").exit_code == 0
    (segment,) = json.loads((tmp_path / "b.json").read_text())["segments"]
    assert [part.pop("speaker", None) for part in (segment, *segment["words"])] == [
        "SPEAKER_00",
        "SPEAKER_00",
        "SPEAKER_00",
        "SPEAKER_01",
    ]
    assert segment == WHISPER["segments"][0]


def test_whisper_json_becomes_subtitles_that_break_at_a_change(tmp_path):
    labelled(tmp_path, "a.json", json.dumps(WHISPER), "-o", tmp_path / "b.srt")
    cues = [
        (cue.start, cue.end, cue.plaintext.replace("\u2060", "")) for cue in pysubs2.load(tmp_path / "b.srt")
    ]
    assert cues == [(3000, 4500, "SPEAKER_00: So 12"), (5100, 5500, "SPEAKER_01: <yes>")]


def test_a_real_transcript():
    result = run("label", DEMO, WHISPER_TINY / "transformers_words.json", "--format", "vtt")
    assert result.stderr == ""
    assert "<v SPEAKER_01>That is a relief. Could I keep it for two more weeks?\n" in result.stdout


def test_a_segment_that_needs_word_times_is_pointed_out():
    result = run("label", DEMO, WHISPER_TINY / "transformers_chunked.json")
    assert (result.exit_code, "several people speak in 1 of its segments" in result.stderr) == (0, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "holds no text"), ("1\n00:00:01,000 --> 00:00:04,000\nAda: Hello\n", "has a speaker already")],
)
def test_a_transcript_that_comes_back_unchanged_says_why(tmp_path, content, cause):
    result = labelled(tmp_path, "a.srt", content)
    assert (result.exit_code, result.stdout, cause in result.stderr) == (0, content, True)


@pytest.fixture
def film(tmp_path, demo):
    """The demo, beginning 6 s after the picture."""
    with av.open(tmp_path / "film.mkv", "w") as container:
        picture = container.add_stream("mpeg4", rate=1, width=16, height=16)
        sound = container.add_stream("pcm_f32le", rate=16000, layout="mono")
        container.mux([*picture.encode(av.VideoFrame(16, 16, "yuv420p")), *picture.encode(None)])
        for first in range(0, len(demo), 16000):
            frame = av.AudioFrame.from_ndarray(demo[None, first : first + 16000], "flt", "mono")
            frame.sample_rate = 16000
            frame.pts = first + 6 * 16000
            container.mux(sound.encode(frame))
    return tmp_path / "film.mkv"


def test_json_counts_from_a_films_sound_and_subtitles_from_its_picture(tmp_path, film):
    segments = [{"start": 1.5, "end": 4, "text": "a"}, {"start": 6.5, "end": 8.5, "text": "b"}]
    (tmp_path / "a.json").write_text(json.dumps(segments))
    assert json.loads(run("label", film, tmp_path / "a.json").stdout) == [
        segments[0] | {"speaker": "SPEAKER_00"},
        segments[1] | {"speaker": "SPEAKER_01"},
    ]
    subtitles = run("label", film, tmp_path / "a.json", "--format", "srt").stdout
    assert "00:00:12,500 --> 00:00:14,500\nSPEAKER_01: b" in subtitles
    (tmp_path / "a.srt").write_text(re.sub(r"SPEAKER_0\d: ", "", subtitles))
    assert run("label", film, tmp_path / "a.srt").stdout == subtitles


@pytest.mark.parametrize(
    ("name", "output", "options", "start"),
    [
        ("a.json", "b.VTT", [], "WEBVTT"),
        ("a.json", "b", [], "{"),
        ("a.json", "b.txt", [], "[00:00:03] SPEAKER_00: So 12\n"),
        ("a.json", "b.txt", ["--format", "vtt"], "WEBVTT"),
        ("a.whisper", "b.whisper", [], "{"),
    ],
)
def test_the_ending_picks_the_format(tmp_path, name, output, options, start):
    labelled(tmp_path, name, json.dumps(WHISPER), "-o", tmp_path / output, *options)
    assert (tmp_path / output).read_text().startswith(start)


@pytest.mark.parametrize(
    ("name", "output", "options", "cause"),
    [
        ("a.json", "b.doc", [], "must be .json or .srt or .vtt or .txt or .md"),
        ("a.json", "b.srt", ["--format", "json"], "the ending says srt"),
        ("a.srt", "b.ass", [], "must be .srt"),
        ("a.srt", "b.json", [], "only JSON can be turned"),
    ],
)
def test_an_ending_that_would_mislead_is_refused(tmp_path, name, output, options, cause):
    content = SRT if name == "a.srt" else json.dumps(WHISPER)
    result = labelled(tmp_path, name, content, "-o", tmp_path / output, *options)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", SRT.replace("00:00:05,100 -->", "00:00:05,1oo -->"), "a.srt, line 7: "),
        ("a.srt", SRT.replace("00:00:05", "01:00:05"), "goes on to 3605 s"),
        ("a.json", '{"segments": [\n{"start": 1,, }]}', "line 2"),
        ("a.json", '{"segments": [{"start": "1"}]}', "segment 1 needs"),
        ("a.json", '{"text": "no times"}', "no list of `segments`"),
        ("a.json", "", "the file is empty"),
        ("a.txt", "Just words.", "not an SRT"),
    ],
)
def test_a_bad_transcript_is_named(tmp_path, name, content, cause):
    result = labelled(tmp_path, name, content)
    assert (result.exit_code, result.stdout, cause in result.stderr) == (2, "", True)


def test_a_terminal_can_show_an_old_encoding(tmp_path, monkeypatch, capsys):
    (tmp_path / "a.srt").write_bytes(SRT.replace("Yes", "Sí").encode("cp1252"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    label(DEMO, tmp_path / "a.srt")
    assert "SPEAKER_01: S\ufffd." in capsys.readouterr().out


def test_the_transcript_itself_is_not_replaced(tmp_path):
    assert labelled(tmp_path, "a.srt", SRT, "-o", tmp_path / "a.srt").exit_code == 2
    assert (tmp_path / "a.srt").read_text() == SRT
