import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

import eigenturn
from eigenturn import Turn
from eigenturn.audio import open_audio
from eigenturn.model import Model
from eigenturn.numeric.arrays import spread
from eigenturn.speech import overlap as detection
from eigenturn.speech.overlap import Overlap
from eigenturn.training.overlap import OverlapTraining
from eigenturn.turns import FrameClock
from support import DEMO, SMALL_MODEL, cut, take_turns, turns_by

RATE = 16000
CLOCK = FrameClock(0.02)


def overlapped(turns, start, end):
    """The share of that time in which several speak."""
    return (CLOCK.activity(turns, CLOCK.frames(end)).counts()[CLOCK.frames(start) :] > 1).mean()


def speakers_at(turns, time):
    return {turn.speaker for turn in turns if turn.start <= time < turn.end}


@pytest.fixture(scope="module")
def quarrel(sample_samples, sample_turns, demo, demo_turns):
    """One speaks for 5 s, both for 4 s, and the other for 5 s."""
    voices = [
        cut(demo, turns_by("john", demo_turns)),
        cut(
            sample_samples,
            [turn for turn in sample_turns if turn.speaker == "speaker91" and turn.duration > 3],
        ),
    ]
    first, second = (0.05 * voice[: 9 * RATE] / voice.std() for voice in voices)
    return np.pad(first, (0, 5 * RATE)) + np.pad(second, (5 * RATE, 0))


@pytest.fixture(scope="module")
def result(quarrel):
    return eigenturn.diarize(quarrel, sample_rate=RATE)


def test_a_long_overlap_gets_both_speakers_and_is_no_third(result):
    assert len(result.speakers) == 2
    assert overlapped(result.turns, 5, 9) > 0.6
    assert overlapped(result.turns, 0, 4.5) == overlapped(result.turns, 9.5, 14) == 0


def test_exclusive_turns_cover_the_same_speech_one_at_a_time(result):
    assert all(one.end <= other.start for one, other in pairwise(result.exclusive_turns))
    both, one = (CLOCK.activity(turns, 800).counts() for turns in (result.turns, result.exclusive_turns))
    assert ((both > 0) == (one == 1)).all()
    for turn in result.exclusive_turns:
        assert turn.speaker in speakers_at(result.turns, turn.start)


def test_any_stretch_has_its_own_purity(result):
    first, second = result.speakers
    stretches = [Turn(0.5, 3, first), Turn(4, 9, first), Turn(11, 13, second)]
    before, across, after = pickle.loads(pickle.dumps(result)).with_purities(stretches)
    assert across.purity < 0.1
    assert min(before.purity, after.purity) > 0.6
    assert all(0 <= turn.purity <= 1 for turn in result.turns + result.exclusive_turns)


def test_given_turns_that_hide_an_overlap_are_impure(quarrel):
    turns = [Turn(0, 3, "a"), Turn(3, 7, "a"), Turn(7, 11, "b"), Turn(11, 14, "b")]
    judged = eigenturn.diarize(quarrel, sample_rate=RATE, turns=turns).turns
    assert judged == tuple(turns)
    assert [turn.purity > 0.3 for turn in judged] == [True, False, False, True]
    assert all(turn.confidence is not None for turn in judged)


def test_a_hint_in_an_overlap_is_obeyed(quarrel):
    hinted = eigenturn.diarize(quarrel, sample_rate=RATE, hints=[(6, 8, "Ada")])
    assert speakers_at(hinted.exclusive_turns, 7) == {"Ada"}


def test_clean_turns_have_no_overlap():
    clean = eigenturn.diarize(DEMO)
    assert clean.turns == clean.exclusive_turns
    assert np.median([turn.purity for turn in clean.turns]) > 0.8


def test_an_older_model_gives_one_speaker_at_a_time(quarrel):
    old = eigenturn.diarize(quarrel, sample_rate=RATE, model=SMALL_MODEL)
    assert old.turns == old.exclusive_turns
    assert {turn.purity for turn in old.turns} == {None}


def test_overlap_stays_out_of_the_embeddings(readers):
    tracks, _ = take_turns(readers[:2], [0, 1] * 3)
    both = sum(reader[-20 * RATE :] for reader in readers[:2])
    clean, mixed = (
        eigenturn.diarize(samples, sample_rate=RATE)
        for samples in (tracks.sum(0), np.append(tracks.sum(0), both))
    )
    assert mixed.speakers == clean.speakers
    for name, embedding in clean.speaker_embeddings.items():
        assert embedding @ mixed.speaker_embeddings[name] > 0.95


def test_two_people_on_one_channel_can_overlap(readers):
    tracks, turns = take_turns(readers[:3], [0, 2, 1, 2] * 3)
    span = slice(round(turns[4].start * RATE), round(turns[4].end * RATE))
    tracks[1, span] = readers[1][-4 * RATE :]
    apart = eigenturn.diarize(np.stack([tracks[0] + tracks[1], tracks[2]]), sample_rate=RATE)
    assert apart.channels.mode == "separate"
    assert len(apart.speakers) == 3
    assert overlapped(apart.turns, turns[4].start, turns[4].end) > 0.5
    assert all(one.end <= other.start for one, other in pairwise(apart.exclusive_turns))


def test_blocks_do_not_change_the_log_odds(quarrel, monkeypatch):
    model = Model.load()
    with open_audio(quarrel, RATE) as audio:
        spectrogram = model.filterbank(audio)
    spectrogram = replace(spectrogram, power=spectrogram.power[:-1])  # no whole number of steps
    speech = np.ones(len(spectrogram.power), bool)
    whole = model.overlap.network.log_odds_in_speech(spectrogram, speech)
    monkeypatch.setattr(detection, "STEPS_AT_ONCE", 37)
    assert model.overlap.network.log_odds_in_speech(spectrogram, speech) == pytest.approx(whole, abs=1e-3)


def test_numpy_computes_what_torch_trained():
    training, frames = OverlapTraining(56, [[3, 10, 2, 4, 8]], hidden=8, context=3), torch.randn(2, 80, 56)
    expected = training.model().log_odds(frames).detach().numpy()
    assert training.export().log_odds(frames.numpy()) == pytest.approx(expected, abs=1e-5)


def test_overlapped_frames_take_the_nearest_value():
    speech, alone = np.array([[1, 1, 1, 1, 1, 0, 1, 1], [0, 1, 0, 0, 1, 0, 0, 1]], bool)
    filled = Overlap(speech, alone, np.zeros(8)).filled(np.array([5, 6, 7]))
    assert spread(filled, speech, -1).tolist() == [5, 5, 5, 6, 6, -1, 7, 7]
