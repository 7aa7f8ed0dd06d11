import json

import pytest

from eigenturn import Turn
from eigenturn.data.datasets import referenced_items
from eigenturn.formats import rttm
from support import run

TRUTH = [Turn(0, 10, "a"), Turn(20, 30, "b")]
GUESS = [Turn(0, 20, "x"), Turn(20, 30, "y")]


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    return save


def score(*arguments):
    result = run("score", *arguments, "--json", "--collar", 0)
    return json.loads(result.stdout)["total"], result.stderr


@pytest.mark.parametrize(("uem", "der"), [(None, 25), ("r 1 0 16\n", 10), ("r 1 0 12\nr 1 18 30\n", 10)])
def test_noscore_regions_are_left_out(save, tmp_path, uem, der):
    save("truth/r.rttm", rttm.render("r", TRUTH) + "NOSCORE r 1 10 5 <NA> <NA> <NA> <NA>\n")
    save("guess/r.rttm", rttm.render("r", GUESS))
    save("truth/r.wav", "")
    if uem:
        save("truth/r.uem", uem)
    assert score("truth", "guess", *(["--uem", "truth"] if uem else []))[0]["DER"] == pytest.approx(der)
    (item,) = referenced_items(tmp_path / "truth")
    assert item.score(GUESS, collar=0).rates()["DER"] == pytest.approx(der)


def test_each_recording_of_a_folder_gets_its_own_uem(save):
    for name, end in (("d1/r", 10), ("d2/r", 15)):
        save(f"truth/{name}.rttm", rttm.render("r", TRUTH))
        save(f"guess/{name}.rttm", rttm.render(name, GUESS))
        save(f"maps/{name}.uem", f"r 1 0 {end}\n")
    total, said = score("truth", "guess", "--uem", "maps")
    assert (total["DER"], said) == (pytest.approx(25), "")
    assert "several recordings are named r" in run("score", "truth", "guess", "--uem", "maps/d1/r.uem").stderr


@pytest.mark.parametrize(
    "sides", [("truth/a.rttm", "b.rttm"), ("truth/a.rttm", "guess/a.rttm"), ("truth", "guess")]
)
def test_pairing_recordings_of_different_names_is_said(save, sides):
    save("truth/a.rttm", rttm.render("monday", TRUTH))
    for name in ("b.rttm", "guess/a.rttm"):
        save(name, rttm.render("tuesday", TRUTH))
    total, said = score(*sides)
    assert (total["DER"], said.count("\n")) == (0, 1)
    assert "names tuesday, but is scored against monday" in said


def test_a_missing_result_counts_as_missed_and_a_spare_one_is_said(save):
    for name in ("truth/a", "truth/b", "guess/rejected/a", "guess/c"):
        save(f"{name}.rttm", rttm.render(name[-1], TRUTH))
    total, said = score("truth", "guess")
    assert total["miss"] == pytest.approx(50)
    assert "no result for b" in said
    assert "no recording is named c" in said


@pytest.mark.parametrize("sides", [("many.rttm", "few.rttm"), ("few.rttm", "many.rttm")])
def test_too_many_speakers_are_refused(save, sides):
    save("many.rttm", rttm.render("r", [Turn(second, second + 1, str(second)) for second in range(16000)]))
    save("few.rttm", rttm.render("r", TRUTH))
    result = run("score", *sides)
    assert (result.exit_code, result.stderr) == (
        2,
        "eigenturn: many.rttm: r has 16,000 speakers; the limit is 1,000\n",
    )
