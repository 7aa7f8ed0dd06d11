"""Headers that are wrong, unusual or absent."""

import io
import struct

import numpy as np
import pytest
import soundfile

from eigenturn import EigenturnError
from eigenturn.audio import open_audio, read_samples, readers
from encoding import Pipe, encode, read

CHUNK = b"id3 " + struct.pack("<I", 50_000) + np.random.default_rng(0).bytes(50_000)


def written(samples, format="WAV", subtype="PCM_16", **options):
    soundfile.write(file := io.BytesIO(), samples, 16000, subtype, format=format, **options)
    return file.getvalue()


def assert_reads_as(source, content):
    samples, warnings = read(source)
    np.testing.assert_array_equal(samples, read(io.BytesIO(content))[0])
    assert warnings == []


@pytest.mark.parametrize("seconds", [0, 10])
@pytest.mark.parametrize(
    ("format", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "ALAW", "GSM610", "IMA_ADPCM")),
        *((format, "PCM_16") for format in ("WAVEX", "RF64", "W64", "AIFF", "CAF")),
    ],
)
def test_a_crashed_recorders_file_is_read_to_its_end(tmp_path, demo, format, subtype, seconds):
    whole = written(demo, format, subtype)
    early = written(demo[: seconds * 16000], format, subtype)
    header = len(written(demo[:0], format, subtype))
    (path := tmp_path / "a").write_bytes(early[:header] + whole[header:])
    assert_reads_as(path, whole)


@pytest.mark.parametrize("size", [0, 320_000, 0x7FFF0000, 0xFFFFFFFF])
def test_a_long_pipe_is_read_past_the_size_in_its_header(monkeypatch, demo, size):
    monkeypatch.setattr(readers, "IN_MEMORY", 2000)
    whole, field = written(demo), struct.pack("<I", size)
    assert_reads_as(Pipe(whole[:4] + field + whole[8:40] + field + whole[44:]), whole)


def test_silence_that_looks_like_a_chunk_is_sound():
    whole = written(np.zeros(160_000), subtype="ALAW").replace(b"\xd5", b"U")
    size = whole.index(b"data") + 4
    assert_reads_as(io.BytesIO(whole[:size] + struct.pack("<I", 8000) + whole[size + 4 :]), whole)


@pytest.mark.parametrize(
    "tail", [CHUNK, b"ID3\3\0" + CHUNK, bytes(3000), b"\0"], ids=["chunk", "ID3", "padding", "byte"]
)
def test_what_follows_the_sound_is_not_sound(demo, tail):
    assert_reads_as(io.BytesIO(written(demo) + tail), written(demo))


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT"])
def test_big_endian_wav(demo, subtype):
    content = written(demo, subtype=subtype, endian="BIG")
    assert content.startswith(b"RIFX")
    assert_reads_as(io.BytesIO(content), written(demo, subtype=subtype))


def test_joined_wav_files_are_refused_rather_than_read_in_part(demo):
    with pytest.raises(EigenturnError, match="WAV files end to end"):
        read(io.BytesIO(2 * written(demo)))


@pytest.mark.parametrize(
    ("ending", "subtype", "rate"),
    [
        *((ending, "ULAW", 8000) for ending in (".ulaw", ".ul", ".PCMU")),
        *((ending, "ALAW", 8000) for ending in (".alaw", ".al")),
        (".sln", "PCM_16", 8000),
        (".sln16", "PCM_16", 16000),
        (".sln44", "PCM_16", 44100),
        (".gsm", "GSM610", 8000),
        (".vox", "VOX_ADPCM", 8000),
    ],
)
def test_headerless_telephone_files(tmp_path, demo, ending, subtype, rate):
    form = {"samplerate": rate, "subtype": subtype, "format": "RAW"}
    soundfile.write(path := tmp_path / f"a{ending}", read_samples(demo[:80000], rate, 16000), **form)
    with soundfile.SoundFile(path, channels=1, **form) as file:
        expected = file.read(5 * rate, dtype="float32")
    with path.open("rb") as file:
        for source in (path, file):
            with open_audio(source) as audio:
                np.testing.assert_allclose(np.concatenate(list(audio.blocks(rate))), expected, atol=1e-3)
                assert (audio.rate, audio.warnings) == (rate, [])


@pytest.mark.parametrize(
    ("ending", "codec", "rate", "delay"), [(".g722", "g722", 16000, 22), (".g726-32", "g726le", 8000, 0)]
)
def test_headerless_adpcm(tmp_path, demo, ending, codec, rate, delay):
    samples, _ = read(encode(tmp_path / f"a{ending}", demo[:80000], codec, rate=rate, format=codec))
    assert len(samples) == 80000
    assert np.corrcoef(samples[delay:], demo[: 80000 - delay])[0, 1] > 0.9


@pytest.mark.parametrize("ending", [".vox", ".gsm", ".ulaw", ".pcm", ".mp3", ""])
def test_a_header_counts_for_more_than_the_ending(tmp_path, demo, ending):
    (path := tmp_path / f"a{ending}").write_bytes(written(demo))
    assert_reads_as(path, written(demo))
