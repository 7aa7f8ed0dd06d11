import json

import pytest
import soundfile

from eigenturn import EigenturnError
from eigenturn.data.speakers import Take, find_speakers


@pytest.fixture
def folder(tmp_path):
    for name in ("a", "b"):
        soundfile.write(tmp_path / f"{name}.wav", [0.0] * 80000, 8000)
    return tmp_path


def test_both_kinds_of_manifest(folder):
    csv = "\ufeffID,duration,wav,start,stop,spk_id\r\n"
    csv += "1,1,$data_root/a.wav,8000,16000,Zoë\r\n\r\n2,10,b.wav,,,7\r\n"
    part = {"file": "{data_root}/a.wav", "start": 8000, "stop": 16000}
    entries = {"1": {"wav": part, "spk_id": "Zoë"}, "2": {"wav": str(folder / "b.wav"), "spk_id": 7}}
    for name, text in (("m.csv", csv), ("m.json", json.dumps(entries))):
        (folder / name).write_bytes(text.encode())
        expected = {"Zoë": [Take(folder / "a.wav", ((1, 2),))], "7": [Take(folder / "b.wav")]}
        assert find_speakers(folder, folder / name) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.csv", "ID,wav,spk_id\n1,a.wav,x\n2,c.wav,y\n", r"line 3: .*c\.wav does not exist"),
        ("m.csv", "ID,wav\n1,a.wav\n", "line 2: needs a `spk_id`"),
        ("m.csv", "ID,wav,start,stop,spk_id\n1,a.wav,0.5,1.5,x\n", "line 2: start and stop must be sample"),
        (
            "m.json",
            '{\n"1": {"wav": "a.wav", "spk_id": 1},\n"2": {"wav": "c.wav"}}',
            "line 3: .*does not exist",
        ),
        ("m.json", '{\n"1": }', "line 2"),
    ],
)
def test_a_fault_names_its_line(folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(EigenturnError, match=cause):
        find_speakers(folder, folder / name)


def test_references_give_each_recordings_speakers_where_they_speak_alone(folder):
    line = "SPEAKER {} 1 {} 4 <NA> <NA> {} <NA> <NA>\n".format
    (folder / "all.rttm").write_text(line("a", 0, "agent") + line("a", 3, "caller") + line("b", 1, "agent"))
    regions = [takes[0].regions for takes in find_speakers(folder).values()]
    assert regions == [((0.05, 2.95),), ((4.05, 6.95),), ((1.05, 4.95),)]
