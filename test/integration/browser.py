"""Chromium, headless and off the network, as a reader of the pages."""
import os
import shutil
from pathlib import Path
from typing import Any

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

from servers import Closing, wait_for

TIMEOUT = 90
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is not on PATH"
    return path


class Browser(Closing):
    """Reads the page in single steps inside the browser, since it may be drawn again between any two."""

    def __init__(self, profile: Path):
        options: Any = ChromeOptions()
        options.binary_location = program("chromium")
        for flag in [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        options.ignore_local_proxy_environment_variables()
        self.driver: Any = Chrome(service=Service(program("chromedriver")), options=options)
        self.resize(1440, 900)

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def emulate(self, media: str = "", scheme: str = "light") -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"media": media, "features": [{"name": "prefers-color-scheme", "value": scheme}]})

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

    def errors(self) -> list[str]:
        """Since the last call: exceptions, failed requests and breaches of the Content-Security-Policy."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def close(self) -> None:
        self.driver.quit()
