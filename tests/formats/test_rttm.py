import pytest
from pyannote.database.util import load_rttm

from eigenturn import EigenturnError, Turn
from eigenturn.formats import rttm

CLEAN = (
    "SPEAKER call 1 0.500 1.250 <NA> <NA> Zoë <NA> <NA>\nSPEAKER call 1 2.000 1.000 <NA> <NA> b <NA> <NA>\n"
)
TURNS = [Turn(0.5, 1.75, "Zoë"), Turn(2, 3, "b")]


def saved(folder, text, name="call.rttm"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def test_pyannote_reads_what_we_write(tmp_path):
    annotation = load_rttm(saved(tmp_path, rttm.render("my call", TURNS)))["my_call"]
    assert [Turn(s.start, s.end, who) for s, _, who in annotation.itertracks(yield_label=True)] == TURNS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" <NA>\n", "\n\n"),
        ";; made by a tool\n# a note\nSPKR-INFO call 1 <NA> <NA> <NA> unknown b <NA> <NA>\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert rttm.read(saved(tmp_path, text)) == {"call": TURNS}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2.000", "2,0"),
        ("1.000", "-1"),
        ("1.000", "nan"),
        ("2.000", "1e308"),
        (" <NA> <NA> b", ""),
        (" b <NA>", " b c"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, old, new):
    with pytest.raises(EigenturnError, match=r"call\.rttm, line 2: "):
        rttm.read(saved(tmp_path, CLEAN.replace(old, new)))
