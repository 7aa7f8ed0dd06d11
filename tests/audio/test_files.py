"""Recordings as people really save them."""

import http.server
import io
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile

import eigenturn
from eigenturn import EigenturnError
from eigenturn.audio import open_audio, read_samples, readers
from encoding import Pipe, encode, read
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
@pytest.mark.parametrize("ending", [".MP3", ".m4a", ".opus", ".webm", ".flac", ".ts", ".wv"])
def test_compressed_formats(tmp_path, demo, clean, ending):
    result = eigenturn.diarize(encode(tmp_path / f"a{ending}", demo, rate=48000))
    assert (der(clean, result) < 1, result.warnings) == (True, ())


@pytest.mark.parametrize("ending", [".mp4", ".mkv"])
@pytest.mark.parametrize("delay", [0, 2])
def test_the_sound_of_a_film_keeps_its_time(tmp_path, demo, clean, ending, delay):
    path = encode(tmp_path / f"a{ending}", demo, "aac", rate=48000, video=True, shift=lambda time: delay)
    result = eigenturn.diarize(path)
    assert (der(shifted(clean, delay), result) < 1, result.warnings) == (True, ())


def test_tags_in_an_old_encoding_do_not_matter(tmp_path, demo, clean):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 16000, 1) as file:
        file.title = "Zo?"
        file.write(demo)
    path.write_bytes(path.read_bytes().replace(b"Zo?", b"Zo\xeb", 1))
    assert der(clean, eigenturn.diarize(path)) < 1


def test_a_gap_in_a_call_recorders_file_keeps_later_times_and_is_reported(tmp_path, demo, clean):
    result = eigenturn.diarize(encode(tmp_path / "a.webm", demo, shift=lambda time: 3 * (time > 16)))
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
        with pytest.raises(EigenturnError, match="not audio but a playlist"):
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


def write_long_header(path, hours, format, whole):
    """8 kHz, 16 bits. The file is sparse."""
    soundfile.write(path, np.zeros(8000), 8000, "PCM_16", format=format)
    header, size = bytearray(path.read_bytes()), hours * 3600 * 16000
    start = len(header) - 16000
    field, width = {"WAV": (start - 4, 4), "RF64": (28, 8), "W64": (start - 8, 8)}[format]
    header[field : field + width] = size.to_bytes(width, "little")
    with path.open("wb") as file:
        file.write(header)
        file.truncate(start + size if whole else None)


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("format", ["WAV", "RF64", "W64"])
def test_a_stated_length_past_the_limit_is_refused_on_opening(tmp_path, format, whole):
    write_long_header(path := tmp_path / "a.wav", 49, format, whole)
    with pytest.raises(EigenturnError, match="48 hours"), open_audio(path):
        pass
    write_long_header(path, 47, format, whole)
    with open_audio(path) as audio:
        assert audio.rate == 8000


@pytest.mark.parametrize("ending", [".opus", ".mka", ".ulaw"])
def test_a_length_past_the_limit_is_refused_on_opening_in_other_formats(tmp_path, demo, ending):
    path = tmp_path / f"a{ending}"
    if ending == ".ulaw":
        with path.open("wb") as file:
            file.truncate(49 * 3600 * 8000)
    else:
        encode(path, demo[:64000], shift=lambda time: 49 * 3600 * (time > 2))
    with pytest.raises(EigenturnError, match="48 hours"), open_audio(path):
        pass


@pytest.mark.parametrize("held", [1 << 25, 2000], ids=["short pipe", "long pipe"])
@pytest.mark.parametrize("ending", [".wav", ".flac", ".m4a", ".opus", ".webm", ".ts"])
def test_a_pipe_and_a_part_of_a_file_give_the_files_samples(tmp_path, monkeypatch, demo, ending, held):
    monkeypatch.setattr(readers, "IN_MEMORY", held)
    path = encode(tmp_path / f"a{ending}", demo[:160000], "pcm_s16le" if ending == ".wav" else None)
    inside = io.BytesIO(b"an archive's header" + path.read_bytes())
    inside.seek(19)
    for source in (Pipe(path), inside):
        samples, told = read(source)
        np.testing.assert_array_equal(samples, read(path)[0])
        assert told == []


def test_ctrl_c_during_a_read_is_not_lost(tmp_path, demo):
    class Interrupted(io.BytesIO):
        def read(self, count):
            if 500_000 < self.tell() < 600_000:
                raise KeyboardInterrupt
            return super().read(count)

    with pytest.raises(KeyboardInterrupt):
        read(Interrupted(encode(tmp_path / "a.wav", demo, "pcm_s16le").read_bytes()))


def test_threads_read_their_own_results_and_leave_the_process_alone(tmp_path, demo):
    whole = encode(tmp_path / "whole.mp3", demo[:160000])
    (cut := tmp_path / "cut.mp3").write_bytes(whole.read_bytes()[:10000])
    expected = {path: read(path) for path in (whole, cut)}
    before = list(warnings.filters), av.logging.get_level()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(read, [whole, cut] * 8))
    assert (list(warnings.filters), av.logging.get_level()) == before
    assert [len(expected[path][1]) for path in (whole, cut)] == [0, 1]
    for path, (samples, told) in zip([whole, cut] * 8, results, strict=True):
        np.testing.assert_array_equal(samples, expected[path][0])
        assert told == expected[path][1]


SPHERE = (
    b"NIST_1A\n   1024\nsample_count -i 8000\nsample_n_bytes -i 1\nchannel_count -i 2\nsample_rate -i 8000\n"
    b"sample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
)


@pytest.mark.parametrize(
    ("name", "start", "cause"),
    [
        ("a.sph", SPHERE.ljust(1024) + b"ajkg\2", "shorten.*sph2pipe"),
        ("a.m4a", b"\0\0\0\x10ftypM4A \0\0\0\0\0\0\0\0mdat", "index is missing"),
        ("a.amr", b"\2#!SILK_V3", "SILK"),
        ("a.pcm", b"", r"no header states its encoding and rate.*\.sln16"),
        ("a.sw", b"", "no header states"),
        ("a.mp3", b"", "not audio"),
        ("a.aac", b"", "not audio"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(tmp_path, name, start, cause):
    (tmp_path / name).write_bytes(start + np.random.default_rng(0).bytes(100_000))
    with pytest.raises(EigenturnError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_a_file_opened_as_text_is_refused():
    with DEMO.open() as file, pytest.raises(EigenturnError, match="open it with 'rb'"):
        read(file)
