"""Files with several sound tracks, and films."""

import io
from dataclasses import dataclass

import av
import numpy as np
import pytest
import soundfile

from eigenturn.audio import Channel, open_audio, readers
from encoding import Pipe


@dataclass
class Sound:
    """A track that is silent but for a click in its last channel, `click` seconds into the file."""

    click: float
    rate: int = 16000
    start: float = 0
    seconds: float = 4
    layout: str = "mono"
    default: bool = False
    codec: str = "pcm_s16le"


def write(path, sounds, picture=False):
    """One track after the other, which is the worst order for a reader."""
    with av.open(path, "w", options={"max_interleave_delta": "1"}) as container:
        streams = [container.add_stream(x.codec, x.rate, layout=x.layout) for x in sounds]
        for stream, sound in zip(streams, sounds, strict=True):
            stream.disposition = av.stream.Disposition.default if sound.default else 0
        if picture:
            video = container.add_stream("mpeg4", 5, width=32, height=32)
            container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        for stream, sound in zip(streams, sounds, strict=True):
            width = av.AudioLayout(sound.layout).nb_channels
            samples = np.zeros((round(sound.seconds * sound.rate), width), np.float32)
            samples[round((sound.click - sound.start) * sound.rate), -1] = 0.9
            for first in range(0, len(samples), 4000):
                part = samples[first : first + 4000].reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(part, "flt", sound.layout)
                frame.rate, frame.pts = sound.rate, round(sound.start * sound.rate) + first
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return path


def clicks(audio):
    """The time of each channel's click, and the length."""
    samples = np.abs(np.concatenate(list(audio.native_blocks), axis=1))
    times = [round(x.argmax() / audio.rate, 2) if x.max() > 0.1 else None for x in samples]
    return times, round(samples.shape[1] / audio.rate, 1)


@pytest.mark.parametrize("ending", [".mkv", ".mov"])
@pytest.mark.parametrize("as_source", [lambda path: path, lambda path: io.BytesIO(path.read_bytes()), Pipe])
def test_tracks_of_any_rate_start_and_length_come_on_one_clock(tmp_path, monkeypatch, ending, as_source):
    monkeypatch.setattr(readers, "IN_MEMORY", 2000)
    sounds = [
        Sound(1.5, rate=8000, seconds=2),
        Sound(2.5, rate=44100, layout="stereo", default=True),
        Sound(11, start=3, seconds=9),
    ]
    with open_audio(as_source(write(tmp_path / f"a{ending}", sounds))) as audio:
        assert (audio.rate, [channel.track for channel in audio.layout]) == (44100, [0, 0, 1, 2])
        assert clicks(audio) == ([None, 2.5, 1.5, 11], 12)
        assert audio.warnings == []


def test_a_channel_of_any_track_can_be_picked(tmp_path):
    path = write(tmp_path / "a.mkv", [Sound(1, layout="stereo"), Sound(3, codec="flac")])
    with open_audio(path, channels=2) as audio:
        assert (audio.layout, clicks(audio)) == ((Channel("FC", 1),), ([3], 4))


def test_channels_have_the_names_that_the_file_states(tmp_path):
    with open_audio(write(tmp_path / "a.flac", [Sound(1, layout="5.1(side)", codec="flac")])) as audio:
        assert [channel.name for channel in audio.layout] == ["FL", "FR", "FC", "LFE", "SL", "SR"]
    soundfile.write(tmp_path / "array.wav", np.zeros((9, 6)), 8000)
    with open_audio(tmp_path / "array.wav") as audio:
        assert audio.layout == (Channel(),) * 6


@pytest.mark.parametrize("ending", [".mkv", ".mov"])
@pytest.mark.parametrize(("picture", "delay", "start"), [(True, 0, 0), (True, 3, 3), (False, 3, 0)])
def test_start_is_how_long_the_picture_runs_before_the_sound(tmp_path, ending, picture, delay, start):
    with open_audio(write(tmp_path / f"a{ending}", [Sound(delay + 1, start=delay)], picture)) as audio:
        assert audio.start == pytest.approx(start, abs=0.002)
        assert clicks(audio) == ([start + 1], start + 4)


def test_no_track_waits_in_memory_for_another(tmp_path):
    class Counting(io.FileIO):
        count = 0

        def read(self, size):
            content = super().read(size)
            self.count += len(content)
            return content

    path = write(tmp_path / "a.mkv", [Sound(1, seconds=300), Sound(1, seconds=2)])
    with Counting(path) as file, open_audio(file) as audio:
        for _ in range(20):  # past the end of the short track
            next(audio.native_blocks)
        count = file.count
        assert len(list(audio.native_blocks)) > 1000
        # The long track is read as it is used, and so was not being held.
        assert file.count - count > 0.9 * path.stat().st_size


def test_a_track_that_cannot_be_decoded_is_left_out_and_said_to_be(tmp_path):
    path = write(tmp_path / "a.mkv", [Sound(1, codec="flac"), Sound(2)])
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_NONE"))
    with open_audio(path) as audio:
        assert clicks(audio) == ([2], 4)
        assert audio.warnings == ["left out 1 sound track(s) that cannot be decoded"]
