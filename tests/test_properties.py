"""What holds for any input."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import eigenturn
from eigenturn import EigenturnError
from eigenturn.formats import rttm, uem
from eigenturn.formats.transcripts import read_transcript
from support import PRESETS, der

clips = st.tuples(st.integers(0, 400_000), st.integers(0, 300_000))
fragments = st.sampled_from(
    [
        *"\n \t\ufeff#{}[],:\0",
        ";;",
        "SPEAKER",
        "a 1 ",
        "1",
        "-2",
        "nan",
        "1e999",
        "<NA>",
        "WEBVTT\n",
        "00:01:02,500",
        " --> ",
        "<00:01.000>",
        '"segments"',
        '"start"',
        "null",
    ]
)


@given(clips, st.sampled_from(PRESETS), st.none() | st.integers(1, 5), st.booleans())
def test_turns_are_sorted_within_the_audio_and_honour_the_count(demo, clip, preset, count, stereo):
    samples, count = demo[clip[0] : sum(clip)], 2 if preset == "pca" else count
    audio = np.stack([samples, samples[::-1]]) if stereo and len(samples) > 2 else samples
    result = eigenturn.diarize(audio, sample_rate=16000, config=preset, num_speakers=count)
    assert list(result.turns) == sorted(result.turns)
    assert all(0 <= turn.start < turn.end <= len(samples) / 16000 + 5e-4 for turn in result.turns)
    assert result.speakers == [f"SPEAKER_{n:02}" for n in range(len(result.speakers))]
    if count is not None and len(result.speakers) != count:
        assert len(result.speakers) < count
        assert result.warnings or not result.turns


@settings(max_examples=25)
@given(clips, st.sampled_from(PRESETS), st.integers(-20, 20))
def test_gain_changes_nothing(demo, clip, preset, exponent):
    samples = demo[clip[0] : sum(clip)]
    plain, scaled = (
        eigenturn.diarize(x, sample_rate=16000, config=preset)
        for x in (samples, samples * 2.0 ** (exponent / 2))
    )
    assert (der(plain.turns, scaled) or 0) < 0.5


@settings(max_examples=400)
@given(text=st.lists(fragments, max_size=25).map("".join))
def test_any_text_is_read_or_refused_by_name(text, tmp_path_factory):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_bytes(text.encode())
    for read in (rttm.read, lambda path: list(uem.entries(path)), read_transcript):
        try:
            read(path)
        except EigenturnError as error:
            assert str(path) in str(error)  # noqa: PT017
