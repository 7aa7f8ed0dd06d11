"""Channels never make a result worse than the best plain choice would."""

import json

import av
import numpy as np
import pytest
from scipy.signal import fftconvolve

import eigenturn
from eigenturn import Turn
from eigenturn.audio import open_audio, read_samples
from eigenturn.evaluation.scoring import score
from eigenturn.neural.embedding import load_embedding
from eigenturn.neural.scale import measure_scale
from eigenturn.presets import load_diarizer
from eigenturn.stages import with_setting
from eigenturn.turns import SpeakerCount
from support import der, ser, take_turns

ORDER = [0, 1, 2, 3, 1, 0, 3, 2, 0, 2, 1, 3, 0, 3, 1, 2] * 2


def diarize(rows, **options):
    return eigenturn.diarize(np.array(rows, np.float32), sample_rate=16000, **options)


def hiss(like, level=3e-4, seed=0):
    return np.random.default_rng(seed).normal(0, level, np.shape(like))


def later(samples, seconds):
    return np.pad(samples, (round(seconds * 16000), 0))[: len(samples)]


def reverberant(samples):
    response = hiss(np.zeros(8000), 1) * np.exp(-np.arange(8000) / 1600)
    return fftconvolve(samples, response / np.linalg.norm(response))[: len(samples)]


def assert_as_good_as_mono(result, talk, **options):
    mono = diarize([talk.sum(0)], **options)
    assert len(result.speakers) == len(mono.speakers)
    assert der(mono.turns, result) < 3


def write(path, tracks):
    """Each sound track is a layout's name and its channels."""
    with av.open(path, "w") as container:
        streams = [container.add_stream("flac", 16000, layout=layout) for layout, _ in tracks]
        for stream, (layout, rows) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(rows, np.float32), "fltp", layout)
            frame.sample_rate, frame.pts = 16000, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    return path


@pytest.fixture(scope="module")
def talk(readers):
    """A track for each of four people."""
    return take_turns(readers, ORDER, seconds=3)[0]


@pytest.fixture(scope="module")
def truth(readers):
    return take_turns(readers, ORDER, seconds=3)[1]


@pytest.fixture(scope="module")
def music(corpus, talk):
    samples = np.resize(read_samples(corpus / "noise/music/music02.opus", 16000), talk.shape[1])
    return 0.05 * samples / samples.std()


WIRING = {
    "one side dies": lambda x, t: [x, x * (t < 50)],
    "one side starts late, and louder": lambda x, t: [x * (t > 85), 0.1 * x],
    "a short dropout": lambda x, t: [x, x * (np.abs(t - 30) > 2.5)],
    "each side drops out": lambda x, t: [x * (np.abs(t - 70) > 9), x * (np.abs(t - 30) > 9)],
    "sides swap often": lambda x, t: [x * (t // 20 % 2), x * (1 - t // 20 % 2)],
    "sides swap once": lambda x, t: [x * (t < 50), x * (t >= 50)],
    "sides swap near the end": lambda x, t: [x * (t < 99), x * (t >= 99)],
    "one side's gain falls": lambda x, t: [x, x * np.where(t < 50, 1, 0.1)],
    "the sound wanders": lambda x, t: [x * np.cos(t / 9) ** 2, x * np.sin(t / 9) ** 2],
}


@pytest.mark.parametrize("fault", WIRING)
def test_faults_of_wiring_change_nothing(talk, fault):
    result = diarize(WIRING[fault](talk.sum(0), np.arange(talk.shape[1]) / 16000))
    assert result.channels.mode != "separate"
    assert_as_good_as_mono(result, talk)


def test_parties_who_change_sides_keep_their_labels(talk):
    sides, swapped = talk[:2] + talk[2:], np.arange(talk.shape[1]) > 50 * 16000
    assert_as_good_as_mono(diarize(np.where(swapped, sides[::-1], sides)), talk)


@pytest.mark.parametrize("width", [1, 0.7, 0.3])
def test_panned_voices_do_not_overlap(talk, width):
    angles = np.pi / 4 * (1 + width * np.linspace(-1, 1, 4))
    assert_as_good_as_mono(diarize([np.cos(angles) @ talk, np.sin(angles) @ talk]), talk)


SPOILT = {
    "music": lambda x, music: music,
    "loud music": lambda x, music: 6 * music,
    "a copy under music": lambda x, music: x + music,
    "a copy under hiss": lambda x, music: x + hiss(x, 0.03),
    "a copy that turns to music": lambda x, music: np.where(np.arange(len(x)) < len(x) / 2, x, music),
    "a distant copy": lambda x, music: reverberant(x),
    "a late copy": lambda x, music: later(x, 0.2),
    "a very late copy": lambda x, music: later(x, 2),
}


@pytest.mark.parametrize("kind", SPOILT)
def test_a_harmful_channel_is_left_out(talk, music, kind):
    result = diarize([SPOILT[kind](talk.sum(0), music), talk.sum(0)])
    assert result.turns == diarize([talk.sum(0)]).turns
    assert (result.channels.mode, result.channels.used) == ("single", (1,))
    assert list(result.channels.left_out) == [0]


@pytest.mark.parametrize("options", [{"config": "spectral"}, {"detector": "energy"}])
def test_so_it_is_under_a_vad_that_takes_music_for_speech(talk, music, options):
    assert diarize([talk.sum(0), music], **options).turns == diarize([talk.sum(0)], **options).turns


@pytest.mark.parametrize("preset", ["spectral", "pca"])
def test_a_classical_preset_with_the_trained_vad_keeps_parties_apart(readers, preset):
    sides, turns = take_turns(readers[:2], [0, 1] * 4)
    result = diarize(sides + hiss(sides), config=preset, detector="trained")
    assert result.channels.speakers == {"SPEAKER_00": 0, "SPEAKER_01": 1}
    assert ser(turns, result) < 1


def test_another_systems_turns_are_judged_without_the_music(talk, truth, music):
    def judged(*rows):
        with open_audio(np.array(rows), 16000) as audio:
            return load_diarizer().judge(audio, "talk", truth).confidence

    assert judged(talk.sum(0), 3 * music) == judged(talk.sum(0))


def test_a_party_on_hold_or_in_noise_is_not_left_out(readers, music):
    (agent, caller), truth = take_turns(readers[:2], [0, 1] * 4)
    hold = np.concatenate([music[: 60 * 16000], agent])
    result = diarize([hold, np.pad(caller, (60 * 16000, 0)) + hiss(hold, 0.015)])
    talk = [Turn(t.start - 60, t.end - 60, t.speaker) for t in result.turns if t.start >= 59.9]
    assert result.channels.mode == "separate"
    assert score(truth, talk).rates()["SER"] < 1
    assert len({turn.speaker for turn in talk}) == 2


def test_dialogue_comes_from_the_centre(talk, readers, music, tmp_path):
    """Voices in the surround channels, as a crowd or a song has, are no part of it."""
    dialogue, crowd = talk.sum(0), readers[0][-talk.shape[1] :]
    rows = [music + 0.2 * dialogue, music, dialogue, 0 * music, crowd, crowd]
    result = eigenturn.diarize(write(tmp_path / "film.mka", [("5.1", rows)]))
    assert (result.channels.used, result.channels.left_out[4]) == ((2,), "surround")
    assert_as_good_as_mono(result, talk)


@pytest.mark.parametrize("bleed", [0, 0.1])
def test_a_microphone_each_though_the_file_calls_them_surround(talk, truth, tmp_path, bleed):
    rows = (talk + bleed * (talk.sum(0) - talk) + hiss(talk)) * [[1], [0.1], [2], [1]]
    result = eigenturn.diarize(write(tmp_path / "panel.mka", [("4.0", rows)]))
    assert result.channels.speakers == {f"SPEAKER_0{number}": number for number in range(4)}
    assert ser(truth, result) < 0.5


def test_a_stereo_sound_track_each(talk, truth, tmp_path):
    host, guests = talk[0], talk[1:].sum(0)
    result = eigenturn.diarize(
        write(tmp_path / "show.mka", [("stereo", [host] * 2), ("stereo", [guests] * 2)])
    )
    assert list(result.channels.speakers.values()) == [0, 2, 2, 2]
    assert ser(truth, result) < 2
    assert list(result.speaker_embeddings) == result.speakers
    assert json.loads(result.render("json"))["channels"] == {
        "mode": "separate",
        "used": [0, 1, 2, 3],
        "left_out": [],
        "speakers": {"SPEAKER_00": 0, "SPEAKER_01": 2, "SPEAKER_02": 2, "SPEAKER_03": 2},
    }
    assert "SPEAKER_00 on 0, SPEAKER_01 on 2" in result.render("html")


@pytest.mark.parametrize("film_level", [0, 0.1])
def test_a_commentary_is_one_more_speaker(readers, film_level):
    film = take_turns(readers[:3], [0, 1, 2, 1, 0, 2] * 3)[0].sum(0)
    commentary = readers[3][: len(film)]
    result = diarize([film, commentary + film_level * film])
    assert sorted(result.channels.speakers.values()) == [0, 0, 0, 1]
    dialogue = [turn for turn in result.turns if result.channels.speakers[turn.speaker] == 0]
    assert score(diarize([film]).turns, dialogue).rates()["DER"] < 5


def test_a_dub_is_left_out(readers):
    pauses = np.arange(20 * 70400) // 70400 % 3 < 2
    original, dub = (
        take_turns(voices, [0, 1] * 10)[0].sum(0) * pauses for voices in (readers[:2], readers[2:])
    )
    result = diarize([original, dub])
    assert (result.turns, result.channels.left_out) == (diarize([original]).turns, {1: "dub"})


def test_like_voices_on_a_channel_each_are_kept_apart_and_trusted(corpus):
    names = ("8629_261139", "7367_86737")
    voices = [read_samples(corpus / f"train/librispeech/{name}.opus", 16000) for name in names]
    tracks, truth = take_turns(voices, [0, 1] * 12)
    result = diarize(tracks + hiss(tracks))
    assert ser(truth, result) == pytest.approx(0)
    assert result.confidence.expected_error < 0.03


@pytest.mark.parametrize("count", [None, 2, 3, 4, 6])
def test_two_people_on_each_channel(talk, truth, count):
    result = diarize(talk[:2] + talk[2:], num_speakers=count)
    assert (result.channels.mode, len(result.speakers)) == ("separate", count or 4)
    if count in (None, 4):
        assert ser(truth, result) < 2


@pytest.mark.parametrize("crowded", [False, True])
def test_hybrid_embeds_one_channel_at_a_time_where_one_holds_several_people(readers, campplus, crowded):
    """A hum marks each channel, and five speakers are demanded, which makes the result a doubtful one."""
    tracks = take_turns(readers, ORDER if crowded else [0, 1] * 8, seconds=3)[0]
    hums = 0.01 * np.sin(np.outer([5000, 7000], np.arange(tracks.shape[1])) * 2 * np.pi / 16000)
    marks = []

    def embed(samples):
        phases = np.outer([5000, 7000], np.arange(len(samples))) * 2j * np.pi / 16000
        marks.append(np.abs(np.exp(phases) @ samples))
        return load_embedding(campplus)(samples)

    measure_scale(load_embedding(embed))
    marks.clear()

    eager = with_setting(load_diarizer("hybrid", embedding=embed, budget=0.2), "method.least_gain", 1e-3)
    with open_audio(tracks[:2] + tracks[2:] + hums, 16000) as audio:
        result = eager(audio, "talk", SpeakerCount(5, 5) if crowded else SpeakerCount())
    assert result.channels.mode == "separate"
    assert bool(marks) == (result.neural_seconds > 0) == crowded
    assert result.neural_seconds <= 0.2 * result.duration
    assert all(mark.max() > 10 * mark.min() for mark in marks)


def test_the_result_names_a_picked_channel_and_a_mix(demo):
    picked, mixed = (diarize([demo, demo, demo], channels=choice).channels for choice in (2, "mix"))
    assert (picked.mode, picked.used, set(picked.speakers.values())) == ("single", (2,), {2})
    assert (mixed.mode, mixed.used, mixed.speakers) == ("mixed", (0, 1, 2), {})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("channels", ["auto", "separate"])
@pytest.mark.parametrize("config", ["default", "pca"])
@pytest.mark.parametrize("length", [0, 100, 6000, 12000, 20000, 40000])
def test_channels_of_any_length_give_a_valid_result(demo, channels, config, length):
    first, second = demo[8000:][:length], demo[100000:][:length]
    half = np.arange(length) < length / 2
    for rows in ([first, second], [first * half, second * ~half], [0 * first] * 3):
        for speech in (None, [(0, 0.2)], []):
            samples = np.array(rows).T if length else np.zeros((2, 0))
            result = diarize(samples, channels=channels, config=config, speech=speech)
            assert list(result.speaker_embeddings) == result.speakers
            assert json.loads(result.render("json"))["speakers"] == result.speakers
