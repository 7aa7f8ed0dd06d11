"""Recordings as people really save them."""

import http.server
import io
import threading

import av
import numpy as np
import pytest
import soundfile

import eigenturn
from eigenturn import EigenturnError
from eigenturn.audio import read_samples
from eigenturn.audio.samples import as_frame
from support import DEMO, der, shifted

BY_SOUNDFILE = [
    *(
        (".wav", "WAV", kind)
        for kind in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "ULAW", "ALAW", "GSM610", "IMA_ADPCM")
    ),
    (".sph", "NIST", "PCM_16"),
    (".SPH", "NIST", "ULAW"),
    (".flac", "FLAC", "PCM_24"),
    (".aiff", "AIFF", "PCM_16"),
    (".ogg", "OGG", "VORBIS"),
]
BY_FFMPEG = {".MP3": "libmp3lame", ".m4a": "aac", ".opus": "libopus", ".webm": "libopus", ".flac": "flac"}


def encode(path, samples, codec, video=False, delay=0, gap=0):
    """At 48 kHz. The sound starts `delay` seconds into the picture, and halfway its clock jumps by `gap`."""
    with av.open(
        path, "w", options={"movflags": "faststart"} if codec == "aac" and path.suffix != ".mkv" else {}
    ) as container:
        sound = container.add_stream(codec, 48000, layout="mono")
        if video:
            picture = container.add_stream("mpeg4", 1, width=32, height=32)
            for _ in range(36):
                container.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            container.mux(picture.encode(None))
        frame = as_frame(read_samples(samples, 48000, 16000), 48000)
        frame.pts = 0
        packets = sound.encode(frame) + sound.encode(None)
        for number, packet in enumerate(packets):
            shift = round((delay + gap * (number >= len(packets) // 2)) / packet.time_base)
            packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
            container.mux(packet)
    return path


@pytest.fixture(scope="module")
def clean():
    return eigenturn.diarize(DEMO).turns


@pytest.mark.parametrize(("ending", "format", "subtype"), BY_SOUNDFILE)
def test_telephone_and_studio_formats(tmp_path, clean, ending, format, subtype):
    soundfile.write(
        path := tmp_path / f"Zoë's call 1{ending}", read_samples(DEMO, 8000), 8000, subtype, format=format
    )
    assert der(clean, eigenturn.diarize(path)) < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("ending", "codec"), BY_FFMPEG.items())
def test_compressed_formats(tmp_path, demo, clean, ending, codec):
    result = eigenturn.diarize(encode(tmp_path / f"a{ending}", demo, codec))
    assert (der(clean, result) < 1, result.warnings) == (True, ())


@pytest.mark.parametrize("ending", [".mp4", ".mkv"])
@pytest.mark.parametrize("delay", [0, 2])
def test_the_sound_of_a_film_keeps_its_time(tmp_path, demo, clean, ending, delay):
    result = eigenturn.diarize(encode(tmp_path / f"a{ending}", demo, "aac", video=True, delay=delay))
    assert (der(shifted(clean, delay), result) < 1, result.warnings) == (True, ())


def test_tags_in_an_old_encoding_do_not_matter(tmp_path, demo, clean):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 16000, 1) as file:
        file.title = "Zo?"
        file.write(demo)
    path.write_bytes(path.read_bytes().replace(b"Zo?", b"Zo\xeb", 1))
    assert der(clean, eigenturn.diarize(path)) < 1


def test_a_gap_in_a_call_recorders_file_keeps_later_times_and_is_reported(tmp_path, demo, clean):
    result = eigenturn.diarize(encode(tmp_path / "a.webm", demo, "libopus", gap=3))
    assert result.turns[-1].start == pytest.approx(clean[-1].start + 3, abs=0.1)
    assert result.warnings[0].startswith("3.0 s of its sound are missing")


@pytest.mark.parametrize(
    "spoil",
    [lambda x: x * 1e-5, lambda x: np.clip(20 * x, -1, 1), lambda x: 0.1 * x + 0.5],
    ids=["quiet", "clipped", "offset"],
)
@pytest.mark.parametrize("rate", [16000, 44100])
def test_levels(clean, spoil, rate):
    assert der(clean, eigenturn.diarize(spoil(read_samples(DEMO, rate)), sample_rate=rate)) < 2


@pytest.mark.parametrize("ending", [".wav", ".sph", ".aiff", *BY_FFMPEG])
def test_a_file_that_is_cut_short_is_refused(tmp_path, demo, ending):
    path = tmp_path / f"a{ending}"
    if ending in BY_FFMPEG:
        encode(path, demo, BY_FFMPEG[ending])
    else:
        soundfile.write(path, demo, 16000, format="NIST" if ending == ".sph" else None)
    path.write_bytes(cut := path.read_bytes()[: path.stat().st_size * 2 // 3])
    for source in (path, io.BytesIO(cut)):
        with pytest.raises(EigenturnError, match="damaged"):
            eigenturn.diarize(source)


@pytest.mark.parametrize("ending", [".MP3", ".m4a", ".opus", ".flac"])
@pytest.mark.parametrize("zeros", [False, True])
def test_a_hole_in_the_middle_is_refused(tmp_path, demo, ending, zeros):
    content = bytearray(encode(path := tmp_path / f"a{ending}", demo, BY_FFMPEG[ending]).read_bytes())
    size = len(content) // 10
    content[5 * size : 6 * size] = bytes(size) if zeros else np.random.default_rng(0).bytes(size)
    path.write_bytes(content)
    with pytest.raises(EigenturnError, match="damaged"):
        eigenturn.diarize(path)


@pytest.mark.parametrize("size", [b"\xff\xff\xff\xff", b"\0\0\0\0", b"\x24\0\0\x80"])
def test_a_wav_file_that_came_through_a_pipe_is_whole(tmp_path, demo, clean, size):
    soundfile.write(path := tmp_path / "a.wav", demo, 16000)
    content = path.read_bytes()
    path.write_bytes(content[:4] + size + content[8:40] + size + content[44:])
    assert der(clean, eigenturn.diarize(path)) < 1


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile secret.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:40\n#EXTINF:33,\nsecret.wav\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:40\n#EXTINF:33,\nhttp://127.0.0.1:{port}/a.wav\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.wav", "list.m3u8"])
def test_a_playlist_is_not_followed(tmp_path, demo, playlist, name):
    soundfile.write(tmp_path / "secret.wav", demo, 16000)
    visits = []
    with http.server.HTTPServer(("127.0.0.1", 0), lambda *request: visits.append(request)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (tmp_path / name).write_text(playlist.format(port=server.server_port))
        with pytest.raises(EigenturnError, match="not audio"):
            eigenturn.diarize(tmp_path / name)
        server.shutdown()
    assert not visits


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.zeros(9), {"sample_rate": 100}, "2000 to 768000"),
        (np.broadcast_to(np.float32(0), 49 * 3600 * 8000), {"sample_rate": 8000}, "48 hours"),
        (np.zeros((65, 99)), {"sample_rate": 8000}, "64 channels"),
        (DEMO, {"num_speakers": 201}, "limit is 200"),
        (DEMO, {"channels": 1}, "no channel 1"),
        (DEMO, {"channels": "left"}, "auto, mix, separate"),
    ],
)
def test_past_a_limit_it_refuses(source, options, cause):
    with pytest.raises(EigenturnError, match=cause):
        eigenturn.diarize(source, **options)
