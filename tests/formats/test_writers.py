"""Each format, read back by an independent library where there is one."""

import csv
import html
import io
import json

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid
from pyannote.database.util import load_rttm

from eigenturn import Confidence, Diarization, EigenturnError, Turn
from eigenturn.formats import rttm
from eigenturn.turns import exclusive

NASTY = ["Zoë", "=1+1", '<b>"A" & B</b>', "a --> b", "x\ny", "{\\an8}", "#", ";;"]
names = st.sampled_from(NASTY) | st.text(
    st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1
).filter(str.strip)
turns = st.builds(
    lambda start, length, speaker: Turn(start / 1000, (start + length) / 1000, speaker),
    st.integers(0, 9 * 3600_000),
    st.integers(1, 100_000),
    names,
)
results = st.builds(
    lambda uri, turns: Diarization(uri, 10 * 3600.0, tuple(exclusive(turns)), Confidence()),
    names,
    st.lists(turns, max_size=6),
)


def plain(result):
    return [(pytest.approx(t.start), pytest.approx(t.end), " ".join(t.speaker.split())) for t in result.turns]


@given(result=results)
def test_rttm(result, tmp_path_factory):
    result.write(path := tmp_path_factory.mktemp("rttm") / "a.rttm")
    expected = [Turn(t.start, t.end, t.speaker) for t in result.turns]
    assert rttm.read(path) == ({rttm.field(result.uri): expected} if expected else {})


def test_rttm_as_pyannote_reads_it(tmp_path):
    Diarization("my call", 9, (Turn(1, 2.5, "Zoë B"),), Confidence()).write(tmp_path / "a.rttm")
    ((segment, _, speaker),) = load_rttm(tmp_path / "a.rttm")["my_call"].itertracks(yield_label=True)
    assert (*segment, speaker) == (1, 2.5, "Zoë%20B")


@given(results)
def test_json_and_csv(result):
    assert json.loads(result.render("json")) == result.to_dict()
    rows = list(csv.DictReader(io.StringIO(result.render("csv"), newline="")))
    assert [(float(row["start"]), float(row["end"])) for row in rows] == [
        (t.start, t.end) for t in result.turns
    ]
    for row, turn in zip(rows, result.turns, strict=True):
        assert row["speaker"] in (turn.speaker, f"'{turn.speaker}")
        assert not any(row[column].lstrip().startswith(tuple("=+-@")) for column in ("recording", "speaker"))


@given(results, st.sampled_from(["srt", "vtt"]))
def test_subtitles(result, format):
    events = pysubs2.SSAFile.from_string(result.render(format), format)
    unescape = html.unescape if format == "vtt" else lambda text: text.replace("\u2060", "")
    assert [(event.start / 1000, event.end / 1000, unescape(event.text)) for event in events] == plain(result)


@given(result=results)
def test_textgrid(result, tmp_path_factory):
    result.write(path := tmp_path_factory.mktemp("praat") / "a.TextGrid")
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=False, duplicateNamesMode="rename")
    assert sorted(tuple(entry) for tier in grid.tiers for entry in tier.entries) == plain(result)


@given(results)
def test_audacity(result):
    rows = csv.reader(io.StringIO(result.render("audacity")), delimiter="\t", quoting=csv.QUOTE_NONE)
    assert [(float(start), float(end), label) for start, end, label in rows] == plain(result)


def test_subtitles_have_one_speaker_at_a_time_and_the_other_formats_the_overlap():
    result = Diarization("a", 9, (Turn(0, 5, "A"), Turn(1, 2, "B"), Turn(4, 8, "B")), Confidence())
    for format in ("srt", "vtt"):
        cues = pysubs2.SSAFile.from_string(result.render(format), format)
        assert [(cue.start, cue.end, cue.text) for cue in cues] == [(0, 5000, "A"), (5000, 8000, "B")]
    assert [len(result.render(format).splitlines()) for format in ("rttm", "audacity")] == [3, 3]
    written = json.loads(result.render("json"))
    assert [turn["start"] for turn in written["turns"]] == [0, 1, 4]
    assert [turn["start"] for turn in written["exclusive_turns"]] == [0, 5]


def test_writing_never_replaces_a_reference(tmp_path):
    one, two = (Diarization("a", 9, (Turn(1, end, "A"),), Confidence()) for end in (2, 3))
    (path := tmp_path / "a.rttm").write_text(one.render("rttm"))
    with pytest.raises(EigenturnError, match="did not write"):
        two.write(path)
    two.write(path, overwrite=True)
    one.write(path)
    assert path.read_text() == one.render("rttm")
