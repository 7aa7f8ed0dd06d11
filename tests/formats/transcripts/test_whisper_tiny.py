"""Real transcripts of the demo clip, labelled with its reference turns."""

import json
import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("whisper_tiny")
FILES = sorted(path.name for path in FOLDER.iterdir() if path.suffix != ".md")
DIALOGUE = [
    ("SPEAKER_00", "Good morning, you have reached the town library. How can I help you today?"),
    ("SPEAKER_01", "Hello, I borrowed a book about selling last month, and I think it is overdue."),
    ("SPEAKER_00", "Let me have a look. It was due on Tuesday, but nobody else is waiting for it."),
    ("SPEAKER_01", "That is a relief. Could I keep it for two more weeks?"),
    ("SPEAKER_00", "Of course, I have renewed it until the end of the month."),
    ("SPEAKER_01", "Thank you very much. I will bring it back as soon as I reach the last chapter."),
    ("SPEAKER_00", "You are welcome and enjoy the rest of the book."),
]
ADDED = re.compile(rb',\s*"speaker": "SPEAKER_0[01]"|SPEAKER_0[01]: |<v SPEAKER_0[01]>|</v>')


@pytest.fixture
def turns(demo_turns):
    labels = {"ljspeech": "SPEAKER_00", "john": "SPEAKER_01"}
    return [replace(turn, speaker=labels[turn.speaker]) for turn in demo_turns]


def dialogue(cues):
    lines = [text.split(": ", 1) for *_, text in cues]
    return [(name, " ".join(text for _, text in own)) for name, own in groupby(lines, lambda line: line[0])]


def load(name):
    return json.loads((FOLDER / name).read_text())


@pytest.mark.parametrize("name", FILES)
def test_only_speakers_are_added_and_only_once(label, turns, name):
    original = (FOLDER / name).read_bytes()
    labelled = label(original, turns=turns)
    assert labelled != original
    assert ADDED.sub(b"", labelled) == original
    assert label(labelled, turns=turns) == labelled


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith("json") and "chunked" not in name])
def test_json_becomes_the_dialogue(cues, turns, name):
    assert dialogue(cues((FOLDER / name).read_bytes(), turns)) == DIALOGUE


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith("json")])
def test_subtitles_take_turns(label, turns, name):
    speakers = re.findall(r"SPEAKER_\d\d", label((FOLDER / name).read_text(), turns=turns))
    assert [speaker for speaker, _ in groupby(speakers)] == [speaker for speaker, _ in DIALOGUE]


def test_a_word_list_becomes_readable_cues(cues, turns):
    made = cues(load("transformers_words.json"), turns)
    assert len(made) <= 12
    assert all(end - start <= 7 and len(text.split(": ")[1]) <= 84 for start, end, text in made)


@pytest.mark.parametrize("with_segments", [True, False])
def test_bare_words_get_their_punctuation_from_the_text(cues, turns, with_segments):
    """As OpenAI's API lists them, here beside a segment that spans five turns."""
    document = load("transformers_chunked.json")
    segments = [
        dict(zip(["start", "end"], c["timestamp"], strict=True), text=c["text"]) for c in document["chunks"]
    ]
    words = [word for segment in load("openai_whisper.json")["segments"] for word in segment["words"]]
    answer = {
        "text": document["text"].strip(),
        "segments": segments if with_segments else None,
        "words": [word | {"word": word["word"].strip(" ,.?")} for word in words],
    }
    assert dialogue(cues(answer, turns)) == DIALOGUE


def test_a_segment_for_each_token(cues, turns):
    """As whisper.cpp writes with `--max-len 1`."""
    tokens = [token for segment in load("whisper_cpp.json")["transcription"] for token in segment["tokens"]]
    segments = [
        {
            "offsets": token["offsets"],
            "text": "" if "[_" in token["text"] else token["text"],
            "tokens": [token],
        }
        for token in tokens
    ]
    assert dialogue(cues({"transcription": segments}, turns)) == DIALOGUE


def test_what_is_not_speech_gets_no_speaker(label, turns):
    stable = label(load("stable_ts.json"), turns=turns)
    assert stable["nonspeech_sections"] == load("stable_ts.json")["nonspeech_sections"] != []
    tokens = label(load("whisper_cpp.json"), turns=turns)["transcription"][0]["tokens"]
    assert [token["text"] for token in tokens if "speaker" not in token] == ["[_BEG_]", "[_TT_250]"]
