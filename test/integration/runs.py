"""Recorded logs, told again as other runs: under another name and id, at another time."""
import itertools
import json
import re
import time
from functools import cache
from pathlib import Path

from conftest import LOGS, plain_log

HOUR = 3600
SKEW = "samples/skewed-join"
SPILL = "samples/spilling-sort"
FANOUT = "samples/join-fanout"
SERIAL = itertools.count(1)


@cache
def recorded(log: str) -> bytes:
    return plain_log(LOGS / f"{log}.zstd")


@cache
def around_times(log: str) -> list[bytes]:
    """Every second piece is a timestamp."""
    return re.split(rb'(?<=(?:ime|amp)":)(\d{13})\b', recorded(log))


def run(log: str = SKEW, *, name: str | None = None, ago: float = 0, properties: dict[str, str] | None = None) -> bytes:
    """A new application that ended `ago` seconds ago."""
    ended = int(around_times(log)[-2])
    shift = int((time.time() - ago) * 1000) - ended
    text = b"".join(b"%d" % (int(piece) + shift) if number % 2 else piece
                    for number, piece in enumerate(around_times(log)))
    text = re.sub(rb'"App ID":"[^"]*"', b'"App ID":"app-%d"' % next(SERIAL), text)
    if name is not None:
        text = re.sub(rb'"App Name":"[^"]*"', lambda _: b'"App Name":' + json.dumps(name).encode(), text)
    for key, value in (properties or {}).items():
        member = json.dumps({key: value})[1:-1].encode()
        text = text.replace(b'"Spark Properties":{', b'"Spark Properties":{%s,' % member)
    return text


def healed(text: bytes) -> bytes:
    """The same queries with nothing wrong: the log without its tasks."""
    return b"".join(line for line in text.splitlines(True) if not line.startswith(b'{"Event":"SparkListenerTask'))


def split_at_skew(text: bytes) -> tuple[bytes, bytes]:
    """Cuts after the completion of the stage that has the longest task."""
    lines = text.splitlines(True)
    events = [json.loads(line) for line in lines]
    slowest = max((event for event in events if event["Event"] == "SparkListenerTaskEnd"),
                  key=lambda task: int(task["Task Metrics"]["Executor Run Time"]))
    cut = next(number for number, event in enumerate(events, 1) if event["Event"] == "SparkListenerStageCompleted"
               and event["Stage Info"]["Stage ID"] == slowest["Stage ID"])
    return b"".join(lines[:cut]), b"".join(lines[cut:])


def arrive(directory: Path, text: bytes, name: str | None = None) -> Path:
    """Puts a whole log in place at once."""
    directory.mkdir(parents=True, exist_ok=True)
    draft = directory / ".draft"  # hidden, or a scan could take it for a log
    draft.write_bytes(text)
    return draft.rename(directory / (name or f"log-{next(SERIAL)}"))


def append(path: Path, text: bytes) -> None:
    with path.open("ab") as log:
        log.write(text)
