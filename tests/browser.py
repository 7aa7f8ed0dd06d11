"""Chromium and Firefox, driven as a user would."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP, PHONE = (1100, 800), (390, 844)
PATIENCE = 60  # seconds; only a failing test waits so long
MODIFIERS = {"Ctrl": Keys.CONTROL, "Shift": Keys.SHIFT}
# The page's policy forbids any request, so one that is tried shows as a violation.
NOTE_TROUBLE = """() => {
    window.trouble = [];
    for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
        addEventListener(type, event => trouble.push(`${event.message ?? event.reason ?? event.blockedURI}`));
}"""


def program(*names):
    """Given no path, Selenium would download one."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on the PATH")


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "google-chrome")
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-quic", "disable-component-update"):
        options.add_argument(f"--{flag}")
    preferences = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", preferences)
    return webdriver.Chrome, options, webdriver.ChromeService(program("chromedriver"))


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox, options, webdriver.FirefoxService(program("geckodriver"))


class Browser:
    def __init__(self, engine, downloads):
        start, options, service = engine(downloads)
        options.enable_bidi = True
        options.unhandled_prompt_behavior = "accept"
        self.driver, self.downloads = start(options=options, service=service), downloads
        self.driver.script.pin(NOTE_TROUBLE)

    def open(self, path, size=DESKTOP):
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, viewport=viewport)
        self.driver.get(path.as_uri())

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def wait(self, expression):
        return self.until(lambda: self.value(expression))

    def until(self, condition):
        return WebDriverWait(self.driver, PATIENCE, poll_frequency=0.02).until(lambda _: condition())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter(one => one.checkVisibility())"
        return [
            " ".join(text.split())
            for text in self.value(f"{shown}.map(one => one.innerText ?? one.textContent)", selector)
        ]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def click(self, selector):
        element = self.find(selector)
        self.value("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, *keys):
        """Each is text to type, or a chord such as `Ctrl+Shift+z`."""
        actions = ActionChains(self.driver)
        for key in keys:
            *held, last = key.split("+") if key.startswith(tuple(MODIFIERS)) else [key]
            for modifier in held:
                actions.key_down(MODIFIERS[modifier])
            actions.send_keys(last)
            for modifier in held:
                actions.key_up(MODIFIERS[modifier])
        actions.perform()

    def download(self, name):
        """Firefox first makes an empty file of that name."""
        path = self.downloads / name
        self.until(lambda: list(self.downloads.iterdir()) == [path] and path.stat().st_size)
        return path
