import json

import pysubs2
import pytest

from support import DEMO, run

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
    text = labelled(tmp_path, "a.SRT", saved).stdout
    assert (
        text.strip().replace("\t", " ")
        == SRT.replace("<i>", "SPEAKER_00: <i>").replace("Yes", "SPEAKER_01: Yes").strip()
    )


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
        None,
        "SPEAKER_01",
    ]
    assert segment == WHISPER["segments"][0]


def test_whisper_json_becomes_subtitles_that_break_at_a_change(tmp_path):
    labelled(tmp_path, "a.json", json.dumps(WHISPER), "-o", tmp_path / "b.srt")
    cues = [
        (cue.start, cue.end, cue.plaintext.replace("\u2060", "")) for cue in pysubs2.load(tmp_path / "b.srt")
    ]
    assert cues == [(3000, 4500, "SPEAKER_00: So 12"), (5100, 5500, "SPEAKER_01: <yes>")]


@pytest.mark.parametrize(
    "document",
    [
        [{"start": 5.1, "end": 5.5, "text": "a"}],
        {"chunks": [{"timestamp": [5.2, None], "text": "a"}]},
        {"transcription": [{"offsets": {"from": 5100, "to": 5500}, "text": "a"}]},
        {"words": [{"start": 5.7, "end": 5.7, "word": "a"}]},
    ],
)
def test_other_whispers(tmp_path, document):
    assert "<v SPEAKER_01>a\n" in labelled(tmp_path, "a.json", json.dumps(document), "--format", "vtt").stdout


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", SRT.replace("00:00:05,100 -->", "00:00:05,1oo -->"), "a.srt, line 7: "),
        ("a.srt", SRT.replace("04,000", "00,500"), "a.srt, line 2: "),
        ("a.srt", SRT.replace("00:00:05", "01:00:05"), "goes on to 3605 s"),
        ("a.json", '{"segments": [\n{"start": 1,, }]}', "line 2"),
        ("a.json", '{"segments": [{"start": "1"}]}', "segment 1 needs"),
        ("a.json", '{"text": "no times"}', "no list of `segments`"),
        ("a.txt", "Just words.", "not an SRT"),
    ],
)
def test_a_bad_transcript_is_named(tmp_path, name, content, cause):
    result = labelled(tmp_path, name, content)
    assert (result.exit_code, result.stdout, cause in result.stderr) == (2, "", True)


def test_the_transcript_itself_is_not_replaced(tmp_path):
    assert labelled(tmp_path, "a.srt", SRT, "-o", tmp_path / "a.srt").exit_code == 2
    assert (tmp_path / "a.srt").read_text() == SRT
