"""Files that have lost sound, and files that only look as if they had."""

import io
import re

import av
import numpy as np
import pytest
import soundfile

import eigenturn
from eigenturn import EigenturnError
from eigenturn.audio import read_samples
from encoding import Pipe, encode, read
from support import der, run

SECONDS = 20
RANDOM = np.random.default_rng(0).bytes(200_000)
FASTSTART = {"movflags": "faststart"}


@pytest.fixture(scope="module")
def speech(demo):
    return demo[: SECONDS * 16000]


def said_missing(warnings):
    (warning,) = warnings
    return float(re.search(r"([\d.]+) s of its sound are missing", warning)[1])


def spoil(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def cut_in_half(content):
    return content[: len(content) // 2 + 1]


def assert_the_rest_is_said_to_be_missing(source, tolerance=0.3):
    samples, warnings = read(source)
    assert 0.3 < len(samples) / 16000 / SECONDS < 0.7
    assert said_missing(warnings) == pytest.approx(SECONDS - len(samples) / 16000, abs=tolerance)


@pytest.mark.parametrize("format", ["WAV", "RF64", "W64", "AIFF", "CAF", "AU", "NIST", "FLAC", "MP3"])
def test_a_cut_file_says_how_much_is_missing(tmp_path, speech, format):
    soundfile.write(path := tmp_path / "a", speech, 16000, format=format)
    spoil(path, cut_in_half)
    for source in (path, io.BytesIO(path.read_bytes()), Pipe(path)):
        assert_the_rest_is_said_to_be_missing(source)


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("a.mp3", {}, 0.3),
        ("a.webm", {}, 0.3),
        ("a.wv", {}, 0.3),
        ("a.m4a", FASTSTART, 0.3),
        ("a.mp4", {"codec": "aac", "video": True, **FASTSTART}, 0.3),
        ("a.mkv", {"codec": "aac", "video": True}, 0.3),
        # These state only their size.
        ("a.wma", {"codec": "wmav2"}, 1),
        ("a.avi", {"codec": "pcm_s16le", "video": True}, 1),
        ("a.flv", {"codec": "aac", "video": True}, 2),
    ],
)
def test_a_cut_download_says_how_much_is_missing(tmp_path, speech, name, options, tolerance):
    path = encode(tmp_path / name, speech, **options)
    assert read(path)[1] == []
    assert_the_rest_is_said_to_be_missing(spoil(path, cut_in_half), tolerance)


@pytest.mark.parametrize("ending", [".mp3", ".aac", ".flac", ".webm", ".ts"])
def test_a_download_whose_second_half_is_still_zeros(tmp_path, speech, ending):
    path = spoil(encode(tmp_path / f"a{ending}", speech), lambda x: cut_in_half(x).ljust(len(x), b"\0"))
    assert_the_rest_is_said_to_be_missing(path, tolerance=2)


def test_a_cut_ogg_file_cannot_say_how_much(tmp_path, speech):
    samples, warnings = read(spoil(encode(tmp_path / "a.opus", speech), cut_in_half))
    assert warnings == [
        f"its end is missing, and it does not state its length; {len(samples) / 16000:.1f} s are left"
    ]


def test_a_file_cut_before_its_sound_is_refused(tmp_path, speech):
    soundfile.write(path := tmp_path / "a.wav", speech, 16000)
    with pytest.raises(EigenturnError, match="cut off"):
        read(spoil(path, lambda x: x[:44]))


def with_a_hole(content, filler):
    size = len(content) // 10
    return content[: 5 * size] + filler[:size] + content[6 * size :]


@pytest.mark.parametrize("filler", [RANDOM, bytes(len(RANDOM))], ids=["noise", "zeros"])
@pytest.mark.parametrize("ending", [".mp3", ".m4a", ".opus", ".flac", ".webm", ".ts"])
def test_a_hole_is_silence_of_its_length_and_later_times_stay(tmp_path, speech, ending, filler):
    whole, _ = read(path := encode(tmp_path / f"a{ending}", speech))
    samples, warnings = read(spoil(path, lambda x: with_a_hole(x, filler)))
    assert len(samples) == pytest.approx(len(whole), abs=0.1 * 16000)
    longest_silence = np.diff(np.flatnonzero(samples)).max() / 16000
    assert said_missing(warnings) == pytest.approx(longest_silence, abs=0.3)
    assert 1.5 < said_missing(warnings) < 6


@pytest.mark.parametrize("ending", [".mp3", ".m4a"])
def test_the_turns_around_a_hole_are_right(tmp_path, demo, ending):
    clean = eigenturn.diarize(path := encode(tmp_path / f"a{ending}", demo))
    result = eigenturn.diarize(spoil(path, lambda x: with_a_hole(x, RANDOM)))
    speech_seconds = sum(turn.end - turn.start for turn in clean.turns)
    assert der(clean.turns, result) < 100 * said_missing(result.warnings) / speech_seconds + 2


def test_a_hole_in_raw_aac_is_measured_by_its_bytes(tmp_path, speech):
    path = spoil(encode(tmp_path / "a.aac", speech), lambda x: with_a_hole(x, RANDOM))
    assert said_missing(read(path)[1]) == pytest.approx(SECONDS / 10, abs=0.5)


def test_damage_at_the_start_does_not_move_the_rest(tmp_path, speech):
    path = spoil(encode(tmp_path / "a.m4a", speech), lambda x: x[:44] + bytes(9000) + x[9044:])
    samples, warnings = read(path)
    assert len(samples) / 16000 == pytest.approx(SECONDS, abs=0.1)
    assert said_missing(warnings) > 0.5


def test_lost_packets_add_up(tmp_path, speech):
    """Each is too short to be a gap, as where a call recorder misses one packet in 25."""
    samples, warnings = read(encode(tmp_path / "a.webm", speech, shift=lambda time: 0.02 * int(time / 0.5)))
    assert len(samples) / 16000 == pytest.approx(SECONDS + 0.8, abs=0.12)
    assert said_missing(warnings) == pytest.approx(0.8, abs=0.15)


def test_a_gap_in_oggs_timestamps_is_silence(tmp_path, speech):
    samples, warnings = read(encode(tmp_path / "a.opus", speech, shift=lambda time: 30 * (time > 10)))
    assert (round(len(samples) / 16000), said_missing(warnings)) == (SECONDS + 30, 30)


def test_every_way_in_tells_of_a_loss(tmp_path, speech):
    soundfile.write(path := tmp_path / "a.wav", speech, 16000)
    spoil(path, cut_in_half)
    with pytest.warns(UserWarning, match="a.wav: about 10.0 s"):
        read_samples(path, 8000)
    for command in ("diarize", "stream", "confidence"):
        result = run(command, path)
        assert (result.exit_code, "a.wav: about 10.0 s" in result.stderr) == (0, True)


@pytest.mark.parametrize("xing", ["0", "1"])
@pytest.mark.parametrize(
    "tail",
    [
        b"\0",
        bytes(3000),
        b"LYRICSBEGIN" + b"la " * 3000 + b"009011LYRICS200" + b"TAG".ljust(128),
        b"APETAGEX" + RANDOM,
    ],
    ids=["a byte", "padding", "Lyrics3", "APE"],
)
def test_what_follows_an_mp3_is_no_loss(tmp_path, speech, tail, xing):
    whole, _ = read(path := encode(tmp_path / "a.mp3", speech, write_xing=xing))
    samples, warnings = read(spoil(path, lambda x: x + tail))
    np.testing.assert_array_equal(samples[: len(whole)], whole)
    assert (len(samples) - len(whole) < 1600, warnings) == (True, [])


@pytest.mark.parametrize("ending", [".mp3", ".aac", ".flac", ".opus", ".webm", ".ts"])
def test_files_joined_end_to_end_are_one_recording(tmp_path, speech, ending):
    long = encode(tmp_path / f"a{ending}", speech).read_bytes()
    short = encode(tmp_path / f"b{ending}", speech[:80000]).read_bytes()
    samples, warnings = read(io.BytesIO(long + short))
    assert (round(len(samples) / 16000), warnings) == (SECONDS + 5, [])


def test_a_picture_between_joined_mp3_files_is_no_loss(tmp_path, speech):
    mp3 = encode(tmp_path / "a.mp3", speech).read_bytes()
    samples, warnings = read(io.BytesIO(mp3 + b"ID3\3\0\0\0\4\0\0" + RANDOM[: 1 << 16] + mp3))
    assert (round(len(samples) / 16000), warnings) == (2 * SECONDS, [])


def test_broadcasts_with_clocks_far_apart_are_joined(tmp_path, speech):
    first = encode(tmp_path / "a.ts", speech).read_bytes()
    second = encode(tmp_path / "b.ts", speech, shift=lambda time: 5000).read_bytes()
    samples, warnings = read(io.BytesIO(first + second))
    assert (round(len(samples) / 16000), warnings) == (2 * SECONDS, [])


def copy(source, path, first, last, offset=0):
    """As `ffmpeg -c copy` trims a file, or cuts it in segments."""
    with av.open(source) as original, av.open(path, "w") as container:
        stream = container.add_stream_from_template(original.streams.audio[0])
        for packet in original.demux():
            if packet.size and first <= packet.pts * packet.time_base < last:
                ticks = round(offset / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + ticks, packet.dts + ticks, stream
                container.mux(packet)
    return path


@pytest.mark.parametrize(("first", "offset"), [(0, 0), (8, 0), (8, 30000)])
@pytest.mark.parametrize("ending", [".flac", ".mp3", ".opus", ".ogg", ".m4a", ".mka", ".ts"])
def test_a_part_copied_out_of_a_file_is_whole(tmp_path, speech, ending, first, offset):
    if ending == ".ogg":
        soundfile.write(source := tmp_path / "a.ogg", speech, 16000)
    else:
        source = encode(tmp_path / f"a{ending}", speech)
    samples, warnings = read(copy(source, tmp_path / f"part{ending}", first, first + 6, offset))
    assert (len(samples) / 16000, warnings) == (pytest.approx(6, abs=0.3), [])


def test_a_stream_that_has_run_for_days_is_not_too_long(tmp_path, speech):
    samples, warnings = read(encode(tmp_path / "a.opus", speech, shift=lambda time: 100 * 3600))
    assert (round(len(samples) / 16000), warnings) == (SECONDS, [])


def test_an_unfinished_matroska_file_is_not_held_to_a_guessed_length(tmp_path, speech):
    samples, warnings = read(encode(tmp_path / "a.mka", np.tile(speech, 15), "pcm_u8", rate=8000, live="1"))
    assert (len(samples), warnings) == (15 * len(speech), [])
