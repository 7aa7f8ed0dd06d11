from dataclasses import replace

import numpy as np
import pytest

import eigenturn
from eigenturn import EigenturnError, Turn
from support import PRESETS, ROOT, SMALL_MODEL, ser, take_turns


def diarize(samples, hints, **options):
    return eigenturn.diarize(samples, sample_rate=16000, hints=hints, **options)


def speakers_within(result, start, end):
    return {t.speaker for t in result.exclusive_turns if t.start < end - 0.011 and t.end > start + 0.011}


def assert_obeyed(result, hints):
    for hint in hints:
        assert speakers_within(result, hint.start, hint.end) == {hint.speaker}


def share_named(result, turns, name):
    """Of the speech that was found in these turns."""
    seconds = {}
    for found in result.exclusive_turns:
        shared = sum(max(min(found.end, t.end) - max(found.start, t.start), 0) for t in turns)
        seconds[found.speaker] = seconds.get(found.speaker, 0) + shared
    return seconds.get(name, 0) / sum(seconds.values())


def hint(turn, name, seconds=3):
    return Turn(turn.start + 0.5, min(turn.start + 0.5 + seconds, turn.end), name)


@pytest.fixture(scope="module")
def pair(sample_turns):
    """A hint for each of the sample's two people, from their longest turn."""
    people = dict.fromkeys(turn.speaker for turn in sample_turns)
    longest = [max((t for t in sample_turns if t.speaker == x), key=lambda t: t.duration) for x in people]
    return [hint(turn, name, 2) for turn, name in zip(longest, ["Ada Lovelace", "Bob"], strict=True)]


@pytest.mark.parametrize("model", [None, SMALL_MODEL])
def test_speakers_take_the_names_of_their_hints(sample, sample_turns, pair, model):
    result = eigenturn.diarize(sample, hints=pair, model=model)
    assert set(result.speakers) == set(result.speaker_embeddings) == {"Ada Lovelace", "Bob"}
    assert_obeyed(result, pair)
    assert ser(sample_turns, result) < 8


def test_no_hints_change_nothing(sample):
    assert eigenturn.diarize(sample, hints=[]) == eigenturn.diarize(sample)


def test_whoever_has_no_hint_is_numbered_apart_from_those_who_have(sample, pair):
    hints = [replace(pair[1], speaker="SPEAKER_00")]
    result = eigenturn.diarize(sample, hints=hints, num_speakers=2)
    assert_obeyed(result, [*hints, replace(pair[0], speaker="SPEAKER_01")])


@pytest.mark.parametrize("model", [None, SMALL_MODEL])
def test_one_name_is_one_speaker_and_two_names_are_two(readers, model):
    tracks, turns = take_turns(readers, [0, 1, 2] * 4)
    hints = [hint(turns[0], "both"), hint(turns[1], "both"), hint(turns[2], "early"), hint(turns[11], "late")]
    result = diarize(tracks.sum(0), hints, num_speakers=3, model=model)
    assert sorted(result.speakers) == ["both", "early", "late"]
    assert_obeyed(result, hints)


def test_people_without_hints_are_still_found(readers):
    tracks, turns = take_turns(readers, [0, 1, 2, 3] * 4)
    result = diarize(tracks.sum(0), [hint(turns[5], "Ada"), hint(turns[2], "Bob")])
    assert result.speakers == ["SPEAKER_00", "Ada", "Bob", "SPEAKER_01"]
    assert ser(turns, result) < 2


def test_a_hint_that_spills_does_not_take_the_next_speaker(readers):
    tracks, turns = take_turns(readers, [0, 1] * 5)
    result = diarize(tracks.sum(0), [Turn(turns[2].start - 0.3, turns[3].start + 0.7, "Ada")])
    assert share_named(result, turns[::2], "Ada") > 0.97
    assert share_named(result, turns[1::2], "SPEAKER_00") > 0.9


def test_the_shorter_of_two_overlapping_hints_counts(readers):
    tracks, turns = take_turns(readers, [0, 1] * 3)
    result = diarize(tracks.sum(0), [Turn(0, turns[2].end, "Ada"), replace(turns[1], speaker="Bob")])
    assert share_named(result, turns[::2], "Ada") > 0.97
    assert share_named(result, turns[1::2], "Bob") > 0.97


def test_a_point_names_the_speech_that_follows(sample, pair):
    result = eigenturn.diarize(sample, hints=[(one.start, one.start, one.speaker) for one in pair])
    assert_obeyed(result, [replace(one, end=one.start + 1) for one in pair])


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [(100, 105, "lies outside the recording"), (-3, -1, "lies outside"), (31, 34, "marks no speech")],
)
def test_a_hint_without_speech_is_told(sample_samples, pair, start, end, cause):
    result = diarize(np.pad(sample_samples, (0, 80000)), [*pair, (start, end, "Cy")])
    assert set(result.speakers) == {"Ada Lovelace", "Bob"}
    assert f"the hint for Cy at {start} s {cause}" in result.warnings[0]


def test_a_hint_vouches_for_a_voice_that_the_vad_missed(sample_samples, pair):
    hum = 0.05 * np.sign(np.sin(2 * np.pi * 220 * np.arange(48000) / 16000))
    samples = np.concatenate([sample_samples, np.zeros(16000), hum, np.zeros(16000)])
    assert not speakers_within(diarize(samples, pair), 31.5, 33.5)
    assert_obeyed(diarize(samples, [*pair, (31.5, 33.5, "Cy")]), [*pair, Turn(31.5, 33.5, "Cy")])


def test_the_shortest_hints_and_recordings(sample_samples):
    hints = [Turn(0.1, 0.14, "Ada"), Turn(0.14, 0.2, "Bob"), Turn(0.3, 0.32, "Cy")]
    for seconds in (0.4, 10):
        samples = sample_samples[11 * 16000 :][: round(seconds * 16000)]
        assert_obeyed(diarize(samples, hints, speech=[(0, seconds)]), hints)


def test_hinted_speech_is_certain(sample, sample_turns):
    result = eigenturn.diarize(sample, hints=[(0, 15, "Ada"), (15, 30, "Bob")], num_speakers=3)
    assert result.confidence.expected_error == 0
    assert result.speakers == ["Ada", "Bob"]


@pytest.mark.parametrize("options", [{}, {"num_speakers": 5}, {"model": SMALL_MODEL}])
def test_hints_hold_across_the_sections_of_a_long_recording(readers, options):
    tracks, turns = take_turns(readers, [0, 1, 2, 3] * 32)
    hints = [
        hint(turns[0], "early"),
        hint(turns[124], "late"),
        hint(turns[1], "Ada"),
        hint(turns[125], "Ada"),
    ]
    result = diarize(tracks.sum(0), hints, **options)
    assert_obeyed(result, hints)
    assert sorted(result.speakers) == ["Ada", "SPEAKER_00", "SPEAKER_01", "early", "late"]
    assert share_named(result, turns[1::4], "Ada") > 0.97


def test_hybrid_obeys_hints(readers, campplus, tmp_path):
    tracks, turns = take_turns(readers, [0, 1, 2] * 3)
    noisy = tracks.sum(0) + np.random.default_rng(0).normal(0, 0.03, tracks.shape[1])
    hints = [hint(turns[0], "both"), hint(turns[1], "both"), hint(turns[2], "early"), hint(turns[8], "late")]
    eager = tmp_path / "eager.yaml"  # hints leave little in doubt
    eager.write_text((ROOT / "hparams/presets/hybrid.yaml").read_text().replace("gain: 0.07", "gain: 0.0001"))
    result = diarize(noisy, hints, config=eager, embedding=str(campplus))
    assert result.neural_seconds > 0
    assert_obeyed(result, hints)


def test_a_hint_names_the_channel_that_speaks_in_it(readers):
    tracks, turns = take_turns(readers[:2], [0, 1] * 4)
    result = diarize(tracks, [Turn(turns[1].start - 1, turns[1].end + 1, "Bob")])
    assert result.channels.speakers == {"SPEAKER_00": 0, "Bob": 1}
    assert ser(turns, result) == 0


@pytest.mark.parametrize("count", [None, 3])
def test_two_names_on_one_channel(readers, count):
    tracks, turns = take_turns(readers[:3], [0, 1, 2, 1] * 3)
    hints = [hint(turns[0], "Ada"), hint(turns[2], "Cy")]
    result = diarize([tracks[0] + tracks[2], tracks[1]], hints, num_speakers=count)
    assert result.channels.speakers == {"Ada": 0, "SPEAKER_00": 1, "Cy": 0}
    assert ser(turns, result) < 2


@pytest.mark.parametrize("channels", ["auto", "separate"])
def test_one_name_on_two_channels(readers, channels):
    tracks, turns = take_turns(readers[:2], [0, 1] * 3)
    hints = [hint(turns[0], "Ada"), hint(turns[1], "Ada")]
    assert_obeyed(diarize(tracks, hints, channels=channels), hints)


def test_more_names_than_speakers_are_refused(sample, pair):
    with pytest.raises(EigenturnError, match=r"the hints name 2 speakers \(.*Bob.*\), but .* at most 1"):
        eigenturn.diarize(sample, hints=pair, max_speakers=1)


@pytest.mark.parametrize("bad", [(2, 1, "Ada"), (1, np.nan, "Ada"), (1, 2, " "), (1, 2), "Ada"])
def test_what_is_no_hint_is_refused(sample, bad):
    with pytest.raises(EigenturnError, match="a hint needs a start, an end"):
        eigenturn.diarize(sample, hints=[bad])


@pytest.mark.parametrize("config", [name for name in PRESETS if name != "default"])
def test_other_presets_refuse_hints(sample, pair, config):
    with pytest.raises(EigenturnError, match="cannot obey hints"):
        eigenturn.diarize(sample, hints=pair, config=config)
