import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from selenium.webdriver import ActionChains, Keys

import eigenturn
from browser import DESKTOP, PHONE, Browser, chromium, firefox
from eigenturn import Confidence, Diarization, Turn
from eigenturn.formats import rttm
from support import DEMO, run

NAME = "<img src=x onerror=alert(1)> & #1?"
AUDIO = "document.querySelector('audio')"
A, B, C = "SPEAKER_00", "SPEAKER_01", "SPEAKER_02"
# At stake: 1.8 s in whether B is A, 1.55 s in whether C is A, and 1.2 s and 0.9 s in two turns.
TURNS = (
    Turn(1, 8, A, 0.99),
    Turn(7, 13, B, 0.9),
    Turn(14, 14.1, A, 0.9),
    Turn(15, 19, A, 0.99),
    Turn(20, 22, B, 0.4),
    Turn(23, 26, C, 0.7),
    Turn(27, 28.5, C, 0.82),
    Turn(29, 31, C, 0.81),
)
VECTORS = {A: np.array([1, 0]), B: np.array([0, 1]), C: np.array([0.8, 0.6])}
CALL = Diarization("call", 32, TURNS, Confidence(2, 0.2), speaker_embeddings=VECTORS, source=DEMO)


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request, tmp_path_factory):
    browser = Browser(request.param, tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(browser):
    """It must ask for nothing, and raise no error."""
    yield browser
    trouble = browser.value("trouble")
    browser.value("localStorage.clear()")
    for path in browser.downloads.iterdir():
        path.unlink()
    assert not trouble


@pytest.fixture
def show(page, tmp_path):
    def show(result, size=DESKTOP):
        result.write(tmp_path / "report.html")
        page.open(tmp_path / "report.html", size)
        if result.source:
            page.wait(f"{AUDIO}.duration")

    return show


@pytest.fixture(scope="module")
def reports(tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "in/day 1").mkdir(parents=True)
    shutil.copy(DEMO, folder / "in/day 1/clear.opus")
    shutil.copy(sample, folder / f"in/day 1/{NAME}.wav")
    (folder / "in/broken.wav").touch()
    run("diarize", folder / "in", "-o", folder / "out", "--format", "html", "--keep-best", "50")
    return folder / "out"


@pytest.fixture(scope="module")
def panel():
    """Three hours, 40 people and 5,400 turns."""
    chance = random.Random(0)
    names = [f"SPEAKER_{number:02}" for number in range(39)] + ["Wolfeschlegelstein" * 5]
    turns = tuple(Turn(2 * i, 2 * i + 1.5, names[i % 40], chance.random()) for i in range(5400))
    return Diarization("panel" * 20, 10800, turns, Confidence(2, 0.5))


def position(page):
    return pytest.approx(page.value(f"{AUDIO}.currentTime"), abs=0.02)


def saved(page, name="call.rttm"):
    page.press("Ctrl+s")
    path = page.download(name)
    (turns,) = rttm.read(path).values()
    path.unlink()
    return turns


def speakers(page):
    return page.texts("#speakers .name")


def questions(page):
    labels = page.texts("#questions .name")
    return list(zip(labels[::2], labels[1::2], strict=True))


def warns_on_leaving(page):
    return page.value("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def overflows(page):
    return page.value("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def test_the_index_and_the_reports_lead_to_each_other(page, reports):
    listed = ["broken", f"day 1/{NAME}".replace(" ", "_"), "day_1/clear"]
    page.open(reports / "index.html", PHONE)
    for row in (2, 3):  # one was rejected, and lies a folder deeper
        assert page.texts("tbody th") == listed
        assert not overflows(page)
        page.click(f"tbody tr:nth-child({row}) a")
        page.wait("document.querySelector('#index-link[href]')")
        assert page.text("h1") == page.driver.title == listed[row - 1]
        assert page.value("document.querySelectorAll('circle').length") > 20
        page.click("#index-link")
        page.until(lambda: page.driver.current_url == (reports / "index.html").as_uri())


def test_questions_come_by_their_stakes_and_answers_correct(page, show):
    show(CALL)
    assert not page.texts("#index-link")
    assert questions(page) == [(B, A), (C, A), ("This turn", B)]
    page.press("n")
    assert questions(page) == [(C, A), ("This turn", B), ("This turn", C)]
    page.press("y")
    assert speakers(page) == [A, B]
    assert questions(page) == [("This turn", B)]
    page.press("n", Keys.ENTER)
    assert page.texts("#no-questions")
    assert [turn.speaker for turn in saved(page)] == [A, B, A, A, A, A, A, A]


def test_a_brief_speaker_is_asked_about_unless_certain(page, show):
    show(replace(CALL, turns=(Turn(0, 9, A, 0.99), Turn(10, 11, B, 0.85), Turn(12, 13, C, 0.99))))
    assert questions(page) == [(B, A)]


def test_a_yes_keeps_the_name_that_was_given(page, show):
    show(CALL.renamed({A: "PERSON_0007", B: "Ada"}))
    page.click("#questions .row button")
    assert speakers(page) == ["Ada", C]
    assert saved(page)[0] == Turn(1, 13, "Ada")  # nobody overlaps themselves


def test_every_correction_from_the_keyboard_with_undo_and_redo(page, show):
    show(CALL)
    page.press("jr", "Ada", Keys.ENTER)
    page.press("jj2")
    page.press("jg", "Cy", Keys.ENTER)
    page.press("Shift+" + Keys.RIGHT, "Shift+" + Keys.RIGHT, "cg", "ad", Keys.ENTER)
    page.press("jjm", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    corrected = [
        Turn(1, 8, "Ada"),
        Turn(7, 13, B),
        Turn(14, 14.1, B),
        Turn(15, 15.41, "Cy"),
        Turn(15.41, 19, "Ada"),
        *(replace(turn, speaker=B) for turn in TURNS[4:]),
    ]
    assert saved(page) == corrected
    assert page.texts("#speakers .talk") == ["10.6 s · 41%", "14.6 s · 57%", "0.4 s · 2%"]
    assert "before your corrections" in page.text("#conversation")

    page.press(*["Ctrl+z"] * 7)
    assert "before your corrections" not in page.text("main")
    page.press("Ctrl+s")
    assert page.download("call.rttm").read_text() == CALL.render("rttm")
    page.download("call.rttm").unlink()
    page.press(*["Ctrl+Shift+z"] * 7)
    assert saved(page) == corrected


def test_the_saved_turns_go_back_into_the_command(page, reports, tmp_path):
    page.open(next(reports.rglob("clear.html")))
    page.press("jr", "Zoë O'Hara;; 100%", Keys.ENTER, "Ctrl+s")
    path = page.download("day_1_clear.rttm")
    shutil.copytree(reports.parent / "in", tmp_path / "in", ignore=lambda *_: ["broken.wav", f"{NAME}.wav"])
    assert run("diarize", tmp_path / "in", "--rttm", path).stdout == path.read_text()
    hinted = run("diarize", tmp_path / "in", "--hints", page.downloads, "--format", "csv").stdout
    assert hinted.splitlines()[1].split(",")[::3] == ["day_1/clear", "Zoë O'Hara;; 100%"]


def test_names_stay_text(page, show):
    names = {A: NAME, B: "</script><!--", C: "#"}
    show(CALL.renamed(names))
    assert speakers(page) == page.texts("#lane-names .name") == list(names.values())
    page.click("#speakers li:last-child .row button")
    page.press("<b>$& __proto__", Keys.ENTER)
    assert page.texts("#conversation .name")[2] == "<b>$& __proto__"
    assert not page.texts("img, b")
    page.press("Ctrl+z")
    assert saved(page) == list(CALL.renamed(names).turns)

    odd = CALL.renamed({A: "a\tb\x85c\x1fd\ufeffe\u2003f"})
    show(odd)
    assert saved(page) == list(odd.turns)


def test_a_name_in_use_merges(page, show):
    show(CALL)
    page.press("jr", C, Keys.ENTER)
    assert speakers(page) == [B, C]


def test_corrections_outlast_a_reload(page, show):
    show(CALL)
    assert not warns_on_leaving(page)
    page.press("jr", "Ada", Keys.ENTER, "r", "Bo", Keys.ENTER, "Ctrl+z")
    page.driver.refresh()
    assert speakers(page) == ["Ada", B, C]
    assert warns_on_leaving(page)
    page.press("Ctrl+y")
    assert saved(page)[0].speaker == "Bo"
    assert not warns_on_leaving(page)

    show(replace(CALL, turns=TURNS[:-1]))  # another result of the same recording
    assert speakers(page) == [A, B, C]


def test_full_storage_stops_no_correction(page, show):
    show(CALL)
    page.value("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }")
    page.press("y")
    assert speakers(page) == [A, C]
    assert "save before you leave" in page.text("#news")
    assert warns_on_leaving(page)


def test_a_clip_pauses_and_stops_at_its_end(page, show):
    show(CALL)
    assert page.texts("#checks button") == [f"{B} 0:20 · 2.0 s · 40%", f"{C} 0:23 · 3.0 s · 70%"]
    page.value(f"{AUDIO}.playbackRate = 0.1")
    page.find("#checks button").send_keys(Keys.SPACE)
    page.wait(f"{AUDIO}.currentTime > 20.03")
    page.press(Keys.SPACE)
    assert page.value(f"{AUDIO}.paused && {AUDIO}.currentTime > 20.03")
    page.value(f"{AUDIO}.playbackRate = 4")
    page.press(Keys.SPACE)
    page.wait(f"{AUDIO}.paused && {AUDIO}.currentTime > 21.9")
    assert position(page) == 22
    assert page.text("#speaking") == B


def test_the_timeline_by_mouse_and_keyboard(page, show):
    show(CALL)
    lanes = page.find("#lanes")
    page.click("#lanes")
    beside_short_turn = round((14.2 / 32 - 0.5) * lanes.size["width"]), 40 - lanes.size["height"] // 2
    ActionChains(page.driver).move_to_element_with_offset(lanes, *beside_short_turn).click().perform()
    assert position(page) == 14
    page.press(Keys.UP)
    assert page.texts("#speaking .name") == [A, B]  # A has the floor
    assert page.text("#turn").startswith(f"{B} at 0:07")
    assert page.texts("#lane-names div")[-1] == "Overlap"

    page.value(f"{AUDIO}.playbackRate = 0.1")
    page.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT, Keys.SPACE)
    page.wait(f"{AUDIO}.currentTime > 10.02")
    page.press(Keys.UP)
    assert page.text("#turn").startswith(f"{A} at 0:01")


def test_zoom_centres_on_the_playhead_and_leaves_the_view_to_the_user(page, show):
    scroller = "document.querySelector('#scroller')"
    show(CALL)
    page.press("jjjj++")
    playhead, view = page.find("#playhead").rect, page.find("#scroller").rect
    assert playhead["x"] == pytest.approx(view["x"] + view["width"] / 2, abs=3)
    assert {"0:13", "0:15", "0:17"} <= set(page.texts("#lanes text"))

    page.value(f"{AUDIO}.playbackRate = 0.1")
    page.press(Keys.SPACE)
    page.value(f"{scroller}.scrollLeft = 0")
    page.until(lambda: "0:01" in page.texts("#lanes text"))
    page.wait(f"{AUDIO}.currentTime > {page.value(f'{AUDIO}.currentTime') + 0.05}")
    assert page.value(f"{scroller}.scrollLeft") == 0
    page.press("j")
    page.until(lambda: "0:21" in page.texts("#lanes text"))


@pytest.mark.parametrize(("size", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_three_hours_and_forty_speakers(page, show, panel, size, scheme):
    show(panel, size)
    page.value(f"document.documentElement.style.colorScheme = '{scheme}'")
    background = page.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(background) < 128) == (scheme == "dark")
    assert not overflows(page)
    assert page.find("#scroller").size["width"] > size[0] / 2
    assert page.find(".talk").size["height"] < 30
    colours = "[...document.querySelectorAll('.turns')].map(lane => getComputedStyle(lane).fill)"
    assert len(set(page.value(colours))) == 40

    uncertain = sum(turn.confidence < 0.8 for turn in panel.turns)
    assert page.texts("#checks button")[-1] == f"{uncertain - 12} more…"
    page.click("#checks button:last-child")
    assert len(page.texts("#checks .clip")) == 48
    page.press("j1")
    assert saved(page, f"{panel.uri}.rttm") == [panel.turns[0], Turn(2, 3.5, A), *panel.turns[2:]]


def test_a_long_recording_is_played_from_a_file_whose_folders_stay_unnamed(page, tmp_path, monkeypatch):
    monkeypatch.setattr("eigenturn.formats.report.LONGEST_EMBEDDED", 10)
    CALL.write(tmp_path / "a.html")
    assert f"{DEMO.parent.name}/" not in (tmp_path / "a.html").read_text()
    for beside in (False, True):
        if beside:
            shutil.copy(DEMO, tmp_path)
        page.open(tmp_path / "a.html")
        if not beside:
            page.wait(f"{AUDIO}.error")
            page.find("input[type=file]").send_keys(str(DEMO))
        assert page.wait(f"{AUDIO}.duration") == pytest.approx(soundfile.info(DEMO).duration, abs=0.2)
        page.wait("document.querySelector('#play').ariaDisabled === 'false'")


@pytest.mark.parametrize(("seconds", "preset"), [(0, "default"), (0.7, "default"), (0.7, "pca"), (3, "pca")])
def test_a_clip_with_little_or_no_speech(page, tmp_path, demo, seconds, preset):
    soundfile.write(tmp_path / "a.wav", demo[8000 : 8000 + round(seconds * 16000)], 16000)
    eigenturn.diarize(tmp_path / "a.wav", config=preset).write(tmp_path / "a.html")
    page.open(tmp_path / "a.html")
    assert ("No speech" in page.text("#verdict")) == (seconds == 0)
    assert bool(speakers(page)) == (seconds > 0)
