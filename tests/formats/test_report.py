"""What a report holds. tests/formats/test_report_in_browsers.py has what it does."""

import html
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import eigenturn
from eigenturn import Confidence, Diarization, Turn
from eigenturn.formats.report_data import editor_data
from eigenturn.result import ChannelUse, Doubt
from support import beside_noise

TURNS = (Turn(0, 9, "a"), Turn(10, 16, "b"), Turn(17, 20, "c"))
VECTORS = {"a": np.array([1, 0]), "b": np.array([0.123, 0.992]), "c": np.array([0.345, 0.939])}


def verdict(confidence):
    page = Diarization("x", 20, TURNS, confidence).render("html")
    section = re.search(r'<section id="verdict".*?>(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<.*?>", " ", section)).split())


@pytest.mark.parametrize(
    ("error", "missed", "count", "headline"),
    [
        (0.01, 0.01, 0.95, "Likely right"),
        (0.05, 0.01, 0.95, "Probably right"),
        (0.01, 0.05, 0.95, "Probably right"),
        (0.01, 0.01, 0.7, "Probably right"),
        (0.01, None, None, "Probably right"),
        (0.2, 0.01, 0.95, "Uncertain"),
        (0.01, 0.2, 0.95, "Uncertain"),
        (0.01, 0.01, 0.0, "Uncertain"),
        (None, 0.2, None, "Uncertain"),
        (None, None, None, "Not judged"),
    ],
)
def test_the_verdict_is_as_good_as_the_worst_estimate(error, missed, count, headline):
    words = verdict(Confidence(expected_error=error, expected_missed=missed, count_probability=count))
    assert words.startswith(headline)
    assert words.count("No estimate") == [error, missed, count].count(None)


def test_the_verdict_gives_each_estimate_and_doubt():
    doubts = (Doubt("two voices are <alike>", "give --hints"),)
    words = verdict(
        Confidence(expected_error=0.004, expected_missed=0.02, count_probability=0.999, doubts=doubts)
    )
    assert words.startswith("Uncertain")
    assert "Under 1% of the speech is expected to have the wrong speaker" in words
    assert "2% of the speech is expected to have been missed" in words
    assert "Over 99% chance that there are exactly 3 speakers" in words
    assert "Two voices are <alike>. Give --hints." in words


def test_a_speaker_is_compared_with_the_likest_who_talks_more_on_the_same_channel():
    def nearest(result):
        return [speaker["nearest"] for speaker in editor_data(result)["speakers"]]

    result = Diarization("x", 20, TURNS, Confidence(), speaker_embeddings=VECTORS)
    assert nearest(result) == [None, 0, 1]
    apart = ChannelUse("separate", (0, 1), speakers={"a": 0, "b": 1, "c": 0})
    assert nearest(replace(result, channels=apart)) == [None, None, 0]
    assert nearest(replace(result, speaker_embeddings={})) == [None, None, None]


def test_a_report_holds_no_voice_vector():
    result = Diarization("x", 20, TURNS, Confidence(), speaker_embeddings=VECTORS)
    others = {"a": np.array([0, 0, 1]), "b": np.array([0, 1, 0]), "c": np.array([0.6, 0.8, 0])}
    assert result.render("html") == replace(result, speaker_embeddings=others).render("html")


def test_a_turn_is_masked_where_the_exclusive_turns_give_another_the_floor():
    turns = (Turn(0, 9, "a"), Turn(3, 5, "b"), Turn(8, 12, "b"))
    floors = (Turn(0, 3, "a"), Turn(3, 5, "b"), Turn(5, 9, "a"), Turn(9, 12, "b"))
    data = editor_data(Diarization("x", 20, turns, Confidence(), exclusive_turns=floors))
    masked = [turn["masked"] for turn in data["turns"]]
    assert masked == [[{"start": 3, "end": 5}], [], [{"start": 8, "end": 9}]]


@pytest.mark.parametrize("channels", ["auto", 1])
def test_the_player_has_the_channels_that_were_diarized(tmp_path, demo, channels):
    def audio_address(samples, **options):
        soundfile.write(tmp_path / "a.wav", samples, 16000)
        page = eigenturn.diarize(tmp_path / "a.wav", **options).render("html")
        return re.search(r'src="(data:audio[^"]+)"', page)[1]

    stereo = beside_noise(demo[: 10 * 16000])
    assert audio_address(stereo, channels=channels) == audio_address(stereo[:, 1])
