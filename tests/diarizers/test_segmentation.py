"""A neural segmentation gives speech and overlap, and never an identity."""

from dataclasses import replace

import numpy as np
import pytest

from eigenturn.audio import open_audio
from eigenturn.diarizers.segmentation import Segmentation
from eigenturn.evaluation.scoring import score
from eigenturn.presets import load_diarizer
from eigenturn.turns import SpeakerCount


@pytest.fixture(scope="module")
def analysed(demo):
    with open_audio(demo, 16000) as audio:
        return load_diarizer().features_and_vad(audio, None)


def diarized(spectrogram, vad, masks, min_pause=0):
    """With one chunk for the whole recording."""
    segmentation = Segmentation(np.array([0]), np.array([masks]), len(vad))
    frames = segmentation.identify(load_diarizer(), spectrogram, vad, SpeakerCount())
    return segmentation.retimed(frames, min_pause).result("demo")


def speech_of(turns, spectrogram):
    return spectrogram.clock.mask([(turn.start, turn.end) for turn in turns], len(spectrogram.power))


def test_two_voices_in_one_local_speaker_are_parted(analysed, demo_turns):
    speech = speech_of(demo_turns, analysed[0])
    result = diarized(*analysed, [speech])
    assert score(demo_turns, result.turns).rates()["DER"] < 2
    assert (speech_of(result.turns, analysed[0]) == speech).all()


def test_a_voice_that_our_vad_misses_is_found(analysed, demo_turns):
    spectrogram, vad = analysed
    missed = speech_of([turn for turn in demo_turns if turn.speaker == "john"], spectrogram)
    for found in (vad & ~missed, np.zeros_like(vad)):
        result = diarized(spectrogram, found, [speech_of(demo_turns, spectrogram)])
        assert score(demo_turns, result.turns).rates()["DER"] < 2


def test_a_voice_that_only_our_vad_finds_is_no_speaker(analysed, demo_turns):
    john = speech_of([turn for turn in demo_turns if turn.speaker == "john"], analysed[0])
    assert len(diarized(*analysed, [john]).speakers) == 1
    assert not diarized(*analysed, [np.zeros_like(john)]).turns


def test_an_overlap_gets_the_other_speaker_and_the_exclusive_turns_do_not(analysed, demo_turns):
    longest = max(demo_turns, key=lambda turn: turn.duration)
    interjection = replace(longest, start=longest.start + 1, end=longest.start + 1.5)
    masks = [speech_of(turns, analysed[0]) for turns in (demo_turns, [interjection])]
    result, without = diarized(*analysed, masks), diarized(*analysed, masks[:1])
    (second,) = set(result.turns) - set(without.turns)
    assert (second.start, second.end) == pytest.approx((interjection.start, interjection.end), abs=0.02)
    assert result.exclusive_turns == without.turns


def test_only_short_pauses_of_one_speaker_are_bridged(analysed, demo_turns):
    longest, speech = max(demo_turns, key=lambda turn: turn.duration), speech_of(demo_turns, analysed[0])
    pause = replace(longest, start=longest.start + 1, end=longest.start + 1.1)
    paused = speech & ~speech_of([pause], analysed[0])
    whole = diarized(*analysed, [speech]).turns
    assert len(diarized(*analysed, [paused], 0.08).turns) == len(whole) + 1
    assert diarized(*analysed, [paused], 0.14).turns == whole
