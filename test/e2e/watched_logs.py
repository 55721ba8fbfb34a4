"""The daemon with its default settings and a real Alertmanager, and a record of how Spark's logs grew."""
import json
import subprocess
import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from servers import Alertmanager, Json, Watch, Webhook


@dataclass
class Alerting:
    watch: Watch
    alertmanager: Alertmanager
    webhook: Webhook

    def notifications(self, app_name: str) -> list[tuple[float, Json]]:
        """Each alert, firing or resolved, that the webhook was told of, and when."""
        return [(at, alert) for at, _, body in list(self.webhook.posts) for alert in body["alerts"]
                if alert["labels"].get("app_name") == app_name]

    def findings(self, app_name: str) -> list[Json]:
        return [finding for finding in self.watch.findings() if finding["app_name"] == app_name]


@contextmanager
def alerting(work: Path, config: Json | None = None) -> Iterator[Alerting]:
    with Webhook() as webhook, Alertmanager(work / "alertmanager", webhook) as alertmanager:
        # The empty section undoes the quick polling that Watch sets for tests.
        settings: Json = {"watch": {}, **(config or {})}
        with Watch(work / "watch", "--alertmanager", alertmanager.url, config=settings) as watch:
            yield Alerting(watch.ready(), alertmanager, webhook)


class GrowingLog:
    """Notes each change in the size of the one log in a directory, while it is used as a context manager."""

    def __init__(self, directory: Path):
        self.directory = directory
        self.growth: list[tuple[float, int]] = []  # the last time that the file was seen smaller, and its new size
        self.done = threading.Event()
        self.thread = threading.Thread(target=self.follow)

    def __enter__(self) -> "GrowingLog":
        self.thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.done.set()
        self.thread.join()

    def file(self) -> Path:
        """These logs are too small to roll over to a second part."""
        (file,) = (path for path in self.directory.rglob("[!.]*") if path.is_file() and "appstatus" not in path.name)
        return file

    def follow(self) -> None:
        looked_at, size = time.time(), 0
        while not self.done.wait(0.02):
            now = time.time()
            with suppress(ValueError, FileNotFoundError):  # not there yet, or being renamed
                if (grown := self.file().stat().st_size) > size:
                    self.growth.append((looked_at, size := grown))
            looked_at = now

    def events(self, name: str, size: int | None = None) -> list[Json]:
        """Those that are whole within the file's first `size` bytes."""
        data = self.file().read_bytes()[:size]
        if self.file().suffix == ".zstd":  # zstd fails at a cut frame, after writing what it could
            data = subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=False).stdout
        return [event for event in map(json.loads, data.split(b"\n")[:-1]) if event["Event"].endswith(name)]

    def reached_file_at(self, event: Json) -> float:
        """Errs on the early side."""
        first = bisect_left(self.growth, True, key=lambda step: event in self.events(event["Event"], step[1]))
        return self.growth[first][0]

    def silences(self) -> list[float]:
        return [later - earlier for (earlier, _), (later, _) in pairwise(self.growth)]
