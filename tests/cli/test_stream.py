import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import eigenturn
from eigenturn.audio.wav import encode_wav
from support import beside_noise, run


def expected_lines(pcm):
    stream = eigenturn.Stream(16000)
    turns = stream.feed(np.frombuffer(pcm, "<i2")) + stream.finish()
    return [{"start": turn.start, "end": turn.end, "speaker": turn.speaker} for turn in turns]


def start(*options):
    command = [sys.executable, "-m", "eigenturn", "stream", "-", *options]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.mark.parametrize("raw", [False, True])
def test_lines_come_while_the_pipe_is_still_open(demo, raw):
    wav = encode_wav(demo, 16000)
    header, pcm = wav[:40] + b"\xff\xff\xff\xff", wav[44:]  # a recorder does not know the length
    with start(*["--raw-rate", "16000"] * raw) as process:
        process.stdin.write(header * (not raw) + pcm[: 25 * 32000 + 1])
        process.stdin.flush()
        lines = [json.loads(process.stdout.readline())]
        while lines[-1]["end"] < 22:
            lines.append(json.loads(process.stdout.readline()))
        process.stdin.write(pcm[25 * 32000 + 1 :])
        process.stdin.close()
        lines += map(json.loads, process.stdout)
    assert (process.returncode, lines) == (0, expected_lines(pcm))


def test_ctrl_c_in_the_prefix_still_gives_the_answer(demo):
    with start("--raw-rate", "16000") as process:
        process.stdin.write(
            encode_wav(demo[: 7 * 16000], 16000)[44:]
        )  # returns once most of it has been read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.readline())["speaker"] == "SPEAKER_00"


def test_a_file(demo, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav := encode_wav(demo, 16000))
    lines = run("stream", tmp_path / "a.wav").stdout.splitlines()
    assert list(map(json.loads, lines)) == expected_lines(wav[44:])


def test_a_files_harmful_channel_is_left_out(demo, tmp_path):
    stereo = beside_noise(demo)
    soundfile.write(tmp_path / "both.wav", stereo, 16000)
    soundfile.write(tmp_path / "speech.wav", stereo[:, 1], 16000)
    expected = run("stream", tmp_path / "speech.wav").stdout
    assert "SPEAKER_01" in expected
    assert run("stream", tmp_path / "both.wav").stdout == expected
