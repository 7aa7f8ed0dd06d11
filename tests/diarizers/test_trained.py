import numpy as np
import pytest

import eigenturn
from eigenturn.audio import open_audio, read_samples
from eigenturn.presets import load_diarizer
from support import DEMO, cut, der, ser, shifted, take_turns, turns_by


def diarize(samples, **options):
    return eigenturn.diarize(samples, sample_rate=16000, **options)


def is_wideband(samples, rate):
    diarizer = load_diarizer()
    with open_audio(samples, rate) as audio:
        spectrogram = diarizer.filterbank(audio)
    return diarizer.method.embed(spectrogram, diarizer.detector(spectrogram)).wide


def test_a_real_conversation(sample, sample_turns):
    result = eigenturn.diarize(sample)
    assert len(result.speakers) == 2
    assert der(sample_turns, result) < 8


@pytest.mark.parametrize("speaker", ["john", "ljspeech"])
def test_a_monologue_has_one_speaker(demo, demo_turns, speaker):
    assert len(diarize(cut(demo, turns_by(speaker, demo_turns))).speakers) == 1


def test_one_sentence_each(demo):
    assert len(diarize(demo[round(16.3 * 16000) : round(23.8 * 16000)]).speakers) == 2


def test_a_short_reply_goes_to_the_one_who_gave_it(demo):
    [reply] = [turn for turn in diarize(demo).turns if turn.start < 5.3 < turn.end]
    assert reply.speaker == "SPEAKER_01"
    assert (reply.start, reply.end) == pytest.approx((5.09, 5.61), abs=0.2)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"num_speakers": n}, n) for n in (1, 2, 3, 7, 25)]
    + [({"min_speakers": 4}, 4), ({"max_speakers": 1}, 1), ({"min_speakers": 2, "max_speakers": 9}, 2)],
)
def test_counts_and_ranges_are_honoured(demo, options, expected):
    result = diarize(demo, **options)
    assert (len(result.speakers), result.warnings) == (expected, ())


def test_too_little_speech_for_the_count_is_reported(demo):
    result = diarize(demo[: 3 * 16000], num_speakers=9)
    assert result.warnings == (f"too little speech for 9 speakers; found {len(result.speakers)}",)


def test_the_band_is_judged_by_content(demo):
    call = read_samples(read_samples(DEMO, 8000), 48000, 8000)
    hissing = call + np.random.default_rng(0).normal(0, 0.01, len(call))
    assert is_wideband(demo, 16000)
    assert not is_wideband(call, 48000)
    assert not is_wideband(hissing, 48000)


def test_a_call_saved_at_48_khz_does_as_well(sample, sample_turns):
    call = read_samples(sample, 8000)
    saved = eigenturn.diarize(read_samples(call, 48000, 8000), sample_rate=48000)
    assert der(sample_turns, saved) < der(sample_turns, eigenturn.diarize(call, sample_rate=8000)) + 2


@pytest.mark.parametrize("count", [None, 4, 5])
def test_speakers_keep_their_labels_through_a_long_recording(readers, count):
    """Two are there throughout. One leaves for the whole middle, and one comes only at the end."""
    tracks, truth = take_turns(readers, [0, 1, 2] * 15 + [0, 1] * 30 + [0, 1, 2, 3] * 12)
    result = diarize(tracks.sum(0), num_speakers=count)
    assert len(result.speakers) == (count or 4)
    if count != 5:
        assert ser(truth, result) < 2


def test_audio_that_is_played_over_and_over_makes_no_more_speakers(demo, demo_turns):
    repeats, seconds = 30, len(demo) / 16000
    result = diarize(np.tile(demo, repeats))
    assert len(result.speakers) == 2
    assert der([turn for i in range(repeats) for turn in shifted(demo_turns, i * seconds)], result) < 3
