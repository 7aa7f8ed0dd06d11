"""Large and odd transcripts get a result or one line, and soon."""

import contextlib
import json
import re
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eigenturn import EigenturnError, Turn
from eigenturn.formats.transcripts import MAX_ITEMS, MAX_MEGABYTES, read_transcript

N = 60_000
CUE = "WEBVTT\n\n00:18.000 --> 00:22.000\n"
WORD = {"word": "ab", "start": 1, "end": 30}
LONG = {
    "dashes": CUE + "0:0" + "-" * N,
    "digits": CUE + "1" * N,
    "spaces": CUE + "00:01.000" + " " * N + "a",
    "returns": CUE + "\r" * N + "a",
    "open tags": CUE + "<v " * N,
    "nested tags": CUE + "<i>" * (N // 4) + "a<00:20.000> b" + "</i>" * (N // 4),
    "overrides": CUE + "{\\" * N,
    "full stops": CUE + "a" + "." * N + "a<00:20.000> b",
    "cues": "00:01,000 --> 00:39,000\na\n" * (N // 10),
    "unmatched words": json.dumps({"text": "a" * N, "words": [WORD] * (N // 10)}),
    "one long word": json.dumps({"text": "ab" * (N // 5), "words": [WORD] * (N // 5)}),
    "untimed words": json.dumps({"words": [WORD, *[{"word": "a"}] * (N // 10)]}),
    "quotes": json.dumps({"text": '"' * N, "words": [WORD]}),
}


@pytest.mark.parametrize("case", LONG)
def test_time_is_not_quadratic(label, case):
    turns = [Turn(index / 100, (index + 1) / 100, f"SPEAKER_0{index % 2}") for index in range(4000)]
    started = time.process_time()
    assert "SPEAKER_0" in label(LONG[case], turns=turns)
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000 + "]" * 100_000, "nested too deeply"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("[" + "{}," * MAX_ITEMS, "the limit is 5,000,000"),
        ("\n" * (MAX_ITEMS + 1), "the limit is 5,000,000"),
    ],
    ids=["lists", "objects", "items", "lines"],
)
def test_too_much_is_refused(label, text, cause):
    with pytest.raises(EigenturnError, match=cause):
        label(text)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.srt").open("wb") as file:
        file.truncate(MAX_MEGABYTES * 1_000_000 + 1)
    with pytest.raises(EigenturnError, match="limit of 250 MB"):
        read_transcript(tmp_path / "huge.srt")


ONE_FIXTURE = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
fragments = st.sampled_from(
    [*"\n\n -1你", "\r\n", "yes", "<i>", "</i>", "<00:20.000>", "{\\an8}", "\n\n00:22.000 --> 00:23.000\n"]
)
times = st.sampled_from([None, 0, 1, 19.9, 20, 25, -1])
texts = st.sampled_from(["", " ", "a", " b.", "a b.", " a a b", "你", "?", None])
spans = {"start": times, "end": times}
words = st.lists(st.fixed_dictionaries({"word": texts}, optional=spans), max_size=4)
segments = st.lists(st.fixed_dictionaries({"text": texts}, optional=spans | {"words": words}), max_size=3)


@ONE_FIXTURE
@given(header=st.sampled_from(["", "WEBVTT\n\n"]), body=st.lists(fragments, max_size=20).map("".join))
def test_any_subtitles_only_gain_speakers(label, header, body):
    text = f"{header}00:18.000 --> 00:22.000\n{body}"
    labelled = label(text)
    assert re.sub(r"SPEAKER_0\d: |<v SPEAKER_0\d>|</v>", "", labelled) == text
    assert label(labelled) == labelled


@ONE_FIXTURE
@given(key=st.sampled_from(["segments", "chunks"]), segments=segments, words=words)
def test_any_json_only_gains_speakers(label, cues, key, segments, words):
    text = json.dumps({key: segments, "words": words})
    with contextlib.suppress(EigenturnError):
        labelled = label(text)
        assert re.sub(r', "speaker": "SPEAKER_0\d"', "", labelled) == text
        assert label(labelled) == labelled
        assert all(0 <= start < end for start, end, _ in cues(text))
        if segments and all(segment["text"] and segment["text"].strip() for segment in segments):
            shown = "".join(re.sub(r"SPEAKER_0\d:| ", "", line) for *_, line in cues(text))
            assert shown == "".join(segment["text"] for segment in segments).replace(" ", "")
