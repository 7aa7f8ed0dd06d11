from dataclasses import replace

import numpy as np
import pytest

import eigenturn
from eigenturn.activity import Activity
from eigenturn.audio import open_audio
from eigenturn.confidence.doubts import Cause, Options, doubts
from eigenturn.confidence.gate import Gate
from eigenturn.confidence.scatter import Scatter
from eigenturn.evaluation.scoring import score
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
        with open_audio(samples, 16000) as audio:
            spectrogram = diarizer.filterbank(audio)
        scatter = Scatter.of(diarizer.method.embed(spectrogram, diarizer.detector(spectrogram)))
        assert scatter.eigenvalues[0] / scatter.eigenvalues[1] < 2 < scatter.spectral_ratio


def diarized(samples, **options):
    return eigenturn.diarize(samples, sample_rate=16000, **options)


def test_a_clear_conversation_has_a_sure_count_and_no_doubts():
    confidence = eigenturn.diarize(DEMO).confidence
    assert confidence.count_probability > 0.7
    assert confidence.expected_missed < 0.03
    assert confidence.doubts == ()


def test_what_was_given_is_not_judged(demo_turns):
    confidence = eigenturn.diarize(DEMO, num_speakers=2, speech=demo_turns).confidence
    assert (confidence.count_probability, confidence.expected_missed) == (None, None)


def test_speech_that_drowns_is_expected_to_be_missed(demo, demo_turns):
    result = diarized(demo + np.random.default_rng(0).normal(0, 3.5 * demo.std(), len(demo)))
    assert score(demo_turns, result.turns).rates()["miss"] > 20
    assert result.confidence.expected_missed > 0.1
    assert "missed speech" in Gate(0.1).objection(replace(result.confidence, expected_error=0))
    assert "speech regions" in result.confidence.doubts[0].remedy


@pytest.mark.parametrize("level", [0, 1e-3])
def test_a_long_wait_is_not(demo, level):
    wait = np.random.default_rng(0).normal(0, level, 120 * 16000)
    assert diarized(np.concatenate([wait, demo])).confidence.expected_missed < 0.05
    assert diarized(wait).confidence.expected_missed < 0.1


@pytest.mark.parametrize(("count", "reason"), [(1, "may be two people"), (4, "may be one person")])
def test_a_wrong_count_is_explained_and_not_asked_for_again(count, reason):
    first, *_ = said = eigenturn.diarize(DEMO, num_speakers=count).confidence.doubts
    assert reason in first.reason
    assert not any("number of speakers" in doubt.remedy for doubt in said)


def test_an_unsure_count_is_asked_for_even_if_little_speech_is_at_stake():
    confidence = eigenturn.Confidence(expected_error=0.01, count_probability=0.3)
    [doubt] = doubts(confidence, (Cause.SPLIT, Cause.NOISE), Options(count=True, hybrid=True))
    assert (doubt.reason, doubt.remedy) == (Cause.SPLIT.value, "give the number of speakers")
