import os

import soundfile

from eigenturn.audio.media import files_below, passed_over
from support import run


def touch(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def test_a_folder_gives_the_files_of_recorders_exchanges_and_broadcasts(tmp_path):
    touch(tmp_path, names := "a.G722 b.mpga c.sln16 d.ts day/e.ulaw day/f.vox day/g.wv")
    touch(tmp_path, "._a.wav .cache/a.wav a.rttm a.TextGrid summary.csv")
    assert files_below(tmp_path) == [tmp_path / name for name in names.split()]
    assert passed_over(tmp_path) is None


def test_what_was_passed_over_takes_one_short_line(tmp_path):
    touch(tmp_path, "a.wav 1.pcm 2.pcm day/3.pcm day/call")
    assert "passed over 4 file(s): 3 .pcm, day/call." in passed_over(tmp_path)
    touch(tmp_path, " ".join(f"call.{number}" for number in range(500)))
    assert len(passed_over(tmp_path)) < len(str(tmp_path)) + 200


def test_a_folder_run_skips_a_pipe_and_says_so_but_not_of_its_own_outputs(tmp_path, demo):
    soundfile.write(tmp_path / "a.wav", demo[:48000], 16000)
    os.mkfifo(tmp_path / "x.wav")
    for format in ("html", "rttm"):
        result = run("diarize", tmp_path, "-o", tmp_path / "out", "--format", format)
        assert (result.exit_code, "passed over 1 file(s): x.wav." in result.stderr) == (0, True)
    assert (tmp_path / "out/a.rttm").exists()
