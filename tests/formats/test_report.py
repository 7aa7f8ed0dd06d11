import re
import shutil

import pytest
import soundfile
from playwright.sync_api import sync_playwright

import eigenturn
from eigenturn import Confidence, Diarization, Turn
from support import DEMO, beside_noise, run

NAME = "<img src=x onerror=alert(1)> & #1?"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    """Offline. It must ask for nothing but the pages that it is sent to, and raise no error."""
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on(
        "request",
        lambda request: (
            request.url.startswith("data:") or request.is_navigation_request() or trouble.append(request)
        ),
    )
    for event in ("pageerror", "dialog"):
        page.on(event, lambda cause: trouble.append(cause))
    yield page
    assert not trouble


@pytest.fixture(scope="module")
def reports(tmp_path_factory, sample):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "in").mkdir()
    shutil.copy(DEMO, folder / "in/clear.opus")
    shutil.copy(sample, folder / f"in/{NAME}.wav")
    (folder / "in/broken.wav").touch()
    run("diarize", folder / "in", "-o", folder / "out", "--format", "html")
    shutil.rmtree(folder / "in")
    return folder / "out"


def position(page):
    return page.evaluate("document.querySelector('audio').currentTime")


def test_the_index_leads_to_the_least_certain_first(page, reports):
    page.goto((reports / "index.html").as_uri())
    assert [text.strip() for text in page.locator("td:first-child").all_inner_texts()] == [
        "broken",
        NAME.replace(" ", "_"),
        "clear",
    ]
    page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.inner_text("h1") == page.title() == NAME.replace(" ", "_")


def test_the_timeline_seeks_by_mouse_and_keyboard(page, reports):
    result = eigenturn.diarize(DEMO)
    page.goto((reports / "clear.html").as_uri())
    page.wait_for_function("() => document.querySelector('audio').duration")
    assert page.evaluate("document.querySelector('audio').duration") == pytest.approx(
        result.duration, abs=0.2
    )
    assert page.locator(".turn").count() == len(result.turns)
    assert page.locator("circle").count() > 20
    assert "Likely right" in page.inner_text(".verdict")

    page.locator("#lanes").click()
    assert position(page) == pytest.approx(result.duration / 2, abs=0.1)
    for key in ("Home", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    assert position(page) == pytest.approx(next(turn.start for turn in result.turns if turn.start > 5))
    page.keyboard.press("Space")
    assert not page.evaluate("document.querySelector('audio').paused")


def test_uncertain_turns_are_marked_and_names_stay_text(page, tmp_path):
    turns = (Turn(1, 2, NAME, 0.99), Turn(3, 4, "</script>", 0.4))
    Diarization("a", 9, turns, Confidence(2, 0.3)).write(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert page.locator(".names div").all_inner_texts() == [NAME, "</script>"]
    assert page.locator(".turn.uncertain").get_attribute("data-start") == "3"
    assert page.get_by_role("button").all_inner_texts() == ["0:03 · 40%"]
    assert "Uncertain" in page.inner_text(".verdict")


def test_a_long_recording_is_played_from_a_file_whose_folders_stay_unnamed(page, tmp_path, monkeypatch):
    monkeypatch.setattr("eigenturn.formats.report.LONGEST_EMBEDDED", 10)
    result = eigenturn.diarize(DEMO)
    result.write(tmp_path / "a.html")
    assert DEMO.parent.name not in (tmp_path / "a.html").read_text()
    page = page.context.new_page()  # this one may ask for a file
    for beside in (False, True):
        if beside:
            shutil.copy(DEMO, tmp_path)
        page.goto((tmp_path / "a.html").as_uri())
        if not beside:
            page.set_input_files("input[type=file]", DEMO)
        duration = page.wait_for_function("() => document.querySelector('audio').duration").json_value()
        assert duration == pytest.approx(result.duration, abs=0.2)


@pytest.mark.parametrize("channels", ["auto", 1])
def test_the_player_has_the_channels_that_were_diarized(tmp_path, demo, channels):
    def audio_address(samples, **options):
        soundfile.write(tmp_path / "a.wav", samples, 16000)
        html = eigenturn.diarize(tmp_path / "a.wav", **options).render("html")
        return re.search(r'src="(data:audio[^"]+)"', html)[1]

    stereo = beside_noise(demo[: 10 * 16000])
    assert audio_address(stereo, channels=channels) == audio_address(stereo[:, 1])


@pytest.mark.parametrize("seconds", [0, 0.7, 3])
@pytest.mark.parametrize("preset", ["default", "pca"])
def test_a_clip_with_little_or_no_speech(page, tmp_path, demo, seconds, preset):
    soundfile.write(tmp_path / "a.wav", demo[8000 : 8000 + round(seconds * 16000)], 16000)
    eigenturn.diarize(tmp_path / "a.wav", config=preset).write(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert ("No speech" in page.inner_text(".verdict")) == (seconds == 0)
