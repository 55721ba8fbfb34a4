"""Chromium or Firefox, headless and off the network, as a reader of the pages."""
import json
import os
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.firefox.service import Service as FirefoxService

from servers import Closing, wait_for

TIMEOUT = 90
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# Runs before the page's own script. A task that is queued in an animation frame runs once that frame is painted.
WHEN_PAINTED = """window.painted = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!%s.every((selector) => document.querySelector(selector))) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {childList: true, subtree: true}))"""


def program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not on PATH"
    return path


class Browser(Closing, ABC):
    """Reads the page in single steps inside the browser, since it may be drawn again between any two."""

    driver: Any

    @abstractmethod
    def resize(self, width: int, height: int) -> None: ...

    @abstractmethod
    def emulate(self, media: str = "", scheme: str = "light") -> None: ...

    @abstractmethod
    def errors(self) -> list[str]:
        """Since the last call: exceptions and breaches of the Content-Security-Policy."""

    def open(self, url: str) -> None:
        """Loads it anew, even if only its fragment is new."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector: str) -> list[str]:
        return list(self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector))

    def shows(self, selector: str, text: str = "") -> None:
        """Waits until an element that matches holds the text."""
        try:
            wait_for(lambda: any(text in each for each in self.texts(selector)), TIMEOUT)
        except TimeoutError:
            raise AssertionError(f"no {selector} with {text!r} in {self.texts('main')}; {self.errors()}") from None

    def has_in_view(self, selector: str) -> None:
        """Waits until its middle is on the screen, with nothing over it."""
        script = """const element = document.querySelector(arguments[0]);
            const {x, y, width, height} = element?.getBoundingClientRect() ?? new DOMRect();
            return element?.contains(document.elementFromPoint(x + width / 2, y + height / 2))"""
        wait_for(lambda: bool(self.run(script, selector)), TIMEOUT)

    def fits(self) -> bool:
        return bool(self.run("return document.documentElement.scrollWidth <= innerWidth"))

    def click(self, selector: str) -> None:
        self.shows(selector)
        self.driver.find_element("css selector", selector).click()

    def press(self, selector: str, keys: str) -> None:
        self.shows(selector)
        self.driver.find_element("css selector", selector).send_keys(keys)

    def close(self) -> None:
        self.driver.quit()


class Chromium(Browser):
    def __init__(self, profile: Path):
        options: Any = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=ChromeService(program("chromedriver")), options=options)
        self.resize(1440, 900)

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def emulate(self, media: str = "", scheme: str = "light") -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def errors(self) -> list[str]:
        """Failed requests too."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def seconds_to_paint(self, url: str, selectors: list[str]) -> float:
        """From the start of navigation until all of these are painted."""
        script = self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                                             {"source": WHEN_PAINTED % json.dumps(selectors)})
        self.open(url)
        seconds = float(self.run("return window.painted")) / 1000
        self.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)
        return seconds


class Firefox(Browser):
    """WebDriver cannot set a narrow viewport or a medium, nor read the console, so these ask Firefox's own frame."""

    def __init__(self, profile: Path):
        options: Any = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.add_argument("-headless")
        for name, value in ("network.proxy.type", 0), ("network.dns.disabled", True):
            options.set_preference(name, value)
        options.ignore_local_proxy_environment_variables()
        service: Any = FirefoxService
        self.driver = webdriver.Firefox(options=options, service=service(
            program("geckodriver"), service_args=["--allow-system-access"], log_path=str(profile / "geckodriver.log")))
        self.driver.set_window_size(1600, 1200)
        self.resize(1440, 900)

    def in_frame(self, script: str, *arguments: object) -> Any:
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.driver.execute_script(script, *arguments)

    def resize(self, width: int, height: int) -> None:
        self.in_frame("Object.assign(gBrowser.selectedBrowser.style, {width: arguments[0], height: arguments[1]})",
                      f"{width}px", f"{height}px")
        wait_for(lambda: list(self.run("return [innerWidth, innerHeight]")) == [width, height], TIMEOUT)

    def emulate(self, media: str = "", scheme: str = "light") -> None:
        self.in_frame("Object.assign(gBrowser.selectedBrowser.browsingContext, "
                      "{mediumOverride: arguments[0], prefersColorSchemeOverride: arguments[1]})", media, scheme)
        wait_for(lambda: bool(self.run("return matchMedia(arguments[0]).matches", media or "screen")), TIMEOUT)

    def errors(self) -> list[str]:
        return list(self.in_frame("""const messages = Services.console.getMessageArray();
            Services.console.reset();
            return messages.filter((each) => each instanceof Ci.nsIScriptError && each.flags === each.errorFlag &&
                /^(http|file)/.test(each.sourceName)).map((each) => each.errorMessage)"""))
