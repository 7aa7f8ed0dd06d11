import io

import numpy as np
import pytest
import soundfile

from eigenturn import EigenturnError
from eigenturn.audio import open_audio, read_samples


def tone(rate, seconds=1.0):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(round(rate * seconds)) / rate)).astype(np.float32)


@pytest.mark.parametrize("rate", [6000, 8000, 16000, 44100, 96000])
@pytest.mark.parametrize("channels", [1, 2, 6, 8, 12])
def test_any_rate_and_channel_count_gives_the_same_tone(tmp_path, rate, channels):
    soundfile.write(tmp_path / "a.wav", np.tile(tone(rate, 5)[:, None], channels), rate)
    samples = read_samples(tmp_path / "a.wav", 8000)
    assert len(samples) == 40000
    np.testing.assert_allclose(samples[100:-100], tone(8000, 5)[100:-100], atol=2e-3)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "FLOAT", "DOUBLE", "ULAW", "ALAW"])
def test_wav_encodings(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", tone(8000), 8000, subtype)
    np.testing.assert_allclose(read_samples(tmp_path / "a.wav", 8000), tone(8000), atol=0.02)


def test_paths_file_objects_and_arrays_agree(sample):
    expected = read_samples(sample, 8000)
    integers, rate = soundfile.read(sample, dtype="int16")
    stereo = np.stack([integers, integers])
    np.testing.assert_array_equal(read_samples(io.BytesIO(sample.read_bytes()), 8000), expected)
    for array in (integers, integers / 32768, stereo, stereo.T):
        np.testing.assert_array_equal(read_samples(array, 8000, rate), expected)


@pytest.mark.parametrize(("gain", "level"), [(-1, 1), (-0.5, 0.75), (0, 0.5)])
def test_an_inverted_or_dead_channel_loses_nothing(gain, level):
    mixed = read_samples(np.stack([tone(8000), gain * tone(8000)]), 8000, 8000)
    np.testing.assert_allclose(mixed, level * tone(8000), atol=1e-6)


def test_a_channel_can_be_picked():
    with open_audio(np.array([[0.1] * 9, [0.5] * 9]), 8000, channels=1) as audio:
        assert list(next(audio.blocks(8000))) == [0.5] * 9


def test_a_name_with_a_colon_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("call 12:30.wav", tone(8000), 8000)
    soundfile.write("tcp:1.wav", tone(8000), 8000)
    assert len(read_samples("call 12:30.wav", 8000)) == len(read_samples("tcp:1.wav", 8000)) == 8000


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.flac", "a.m4a", "a.opus", "a.txt", "a"])
@pytest.mark.parametrize("content", [b"", b"minutes of the meeting\n" * 99, b"RIFF\0\0"])
def test_what_is_not_audio_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EigenturnError, match=rf"{name}: .*(empty|not audio|no sound|damaged)"):
        read_samples(tmp_path / name, 8000)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_samples_are_refused(tmp_path, value):
    samples = tone(44100)
    samples[500] = value
    soundfile.write(tmp_path / "a.wav", samples, 44100, "FLOAT")
    with pytest.raises(EigenturnError, match=r"a\.wav: .*NaN"):
        read_samples(tmp_path / "a.wav", 8000)


@pytest.mark.parametrize(
    ("source", "rate", "message"),
    [
        (np.zeros(9), None, "sample_rate"),
        (np.zeros(9), 0, "sample_rate"),
        (np.zeros((2, 2, 9)), 8000, "shape"),
        ({"audio": "a.wav"}, 8000, "expected a path"),
        ("missing.wav", None, "missing.wav: No such file"),
    ],
)
def test_bad_sources(source, rate, message):
    with pytest.raises(EigenturnError, match=message):
        read_samples(source, 8000, rate)
