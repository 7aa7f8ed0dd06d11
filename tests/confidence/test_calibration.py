from dataclasses import replace

import numpy as np
import pytest

import eigenturn
from eigenturn.activity import Activity
from eigenturn.audio import open_audio, read_samples
from eigenturn.model import Model
from eigenturn.presets import load_diarizer
from eigenturn.turns import FrameClock, Turn
from support import DEMO, cut, turns_by


def test_a_clear_conversation_is_trusted():
    result = eigenturn.diarize(DEMO)
    assert result.confidence.expected_error < 0.05
    reply, *sentences = sorted(result.turns, key=lambda turn: turn.duration)
    assert all(0.9 < turn.confidence <= 1 for turn in sentences)
    assert 0.6 < reply.confidence < min(turn.confidence for turn in sentences)  # half a second shows little


@pytest.mark.parametrize("count", [1, 4])
def test_a_wrong_count_is_not(count):
    assert eigenturn.diarize(DEMO, num_speakers=count).confidence.expected_error > 0.1


@pytest.mark.parametrize("preset", ["pca", "spectral"])
def test_a_preset_without_calibration_makes_no_guess(preset):
    result = eigenturn.diarize(DEMO, config=preset)
    assert {result.confidence.expected_error, *(turn.confidence for turn in result.turns)} == {None}


def test_a_turn_has_the_mean_confidence_of_its_frames():
    activity = Activity.of_entries(4, np.array([0, 1, 3]), np.array([0, 0, 1]), np.array([0.1, 0.3, 0.5]))
    turns = FrameClock(0.1).turns(activity, 0.4)
    assert [turn.confidence for turn in turns] == [0.8, 0.5]


def judged(turns):
    with open_audio(DEMO) as audio:
        return load_diarizer().judge(audio, "demo", turns)


def test_another_systems_right_turns_are_trusted(demo_turns):
    result = judged(demo_turns)
    assert result.turns == tuple(demo_turns)
    assert result.confidence.expected_error < 0.03
    assert result.confidence.silhouette < 0.1


def test_its_wrong_turn_is_pointed_out(demo_turns):
    other = next(turn.speaker for turn in demo_turns if turn.speaker != demo_turns[4].speaker)
    result = judged([replace(turn, speaker=other) if i == 4 else turn for i, turn in enumerate(demo_turns)])
    assert [turn.confidence < 0.5 for turn in result.turns] == [i == 4 for i in range(len(demo_turns))]
    share = demo_turns[4].duration / sum(turn.duration for turn in demo_turns)
    assert result.confidence.expected_error == pytest.approx(share, abs=0.06)


def test_its_merged_speakers_are_noticed(demo_turns):
    assert judged([replace(turn, speaker="all") for turn in demo_turns]).confidence.expected_error > 0.25


@pytest.mark.parametrize("turns", [[], [Turn(0, 30, "a"), Turn(0, 30, "b")], [Turn(900, 901, "a")]])
def test_nothing_to_judge_gives_no_figure(turns):
    result = judged(turns)
    assert {result.confidence.expected_error, *(turn.confidence for turn in result.turns)} == {None}


def test_a_model_without_calibration_makes_no_guess(tmp_path):
    replace(Model.load(), calibration=None).save(tmp_path / "model.safetensors")
    result = eigenturn.diarize(DEMO, model=tmp_path)
    assert (result.turns, result.confidence.expected_error) == (eigenturn.diarize(DEMO).turns, None)


def test_the_spectral_ratio_is_high_for_any_clear_count(demo, demo_turns, sample_samples, sample_turns):
    diarizer, dialogue = load_diarizer(), cut(demo, demo_turns)
    third = cut(sample_samples, turns_by("speaker90", sample_turns))
    for samples in (cut(demo, turns_by("ljspeech", demo_turns)), np.concatenate([dialogue, third])):
        with open_audio(read_samples(samples, 8000, 16000), 8000) as audio:  # the third has no wider band
            spectrogram = diarizer.filterbank(audio)
        scatter = diarizer.method.scatter(spectrogram, diarizer.detector(spectrogram))
        assert scatter.eigenvalues[0] / scatter.eigenvalues[1] < 2 < scatter.spectral_ratio
