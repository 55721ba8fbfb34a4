"""The last minutes of a day of the largest published fleet, in real time. README.md says how it is scaled."""
import io
import itertools
import random
import re
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import long_logs
import shapes
from costs import Bench, Cost
from daemons import new_home, wait_until_judged
from measured_daemon import MB, MeasuredDaemon
from servers import Webhook, wait_for
from table import Row, at_most

DAY = 86_400
SCRAPE_SECONDS = 15
RUN_BYTES = 20 * MB
WRITE_BYTES = 200_000  # of text
WRITES_IN_A_FRAME = 5  # so most live logs wait within a frame, where a reader must keep zstd's window
# Of five live runs, three are heavy in tasks, one in plans, and one runs many short queries.
LIVE_RUNS = ("load/wide-shuffles", "cases/tiny-tasks", "cases/healthy-uneven-tasks", "load/join-chain",
             "cases/healthy-reports")


@dataclass(frozen=True)
class Fleet:
    runs: int  # in a day
    jobs: int
    live: int


def frame(text: str) -> bytes:
    return subprocess.run(["zstd", "-1", "--no-check"], input=text.encode(), capture_output=True, check=True).stdout


def uncompressed_frame(text: str) -> bytes:
    """As RFC 8878 has it: the magic number, a header with a window of 128 KiB, and one raw block."""
    return b"\x28\xb5\x2f\xfd\x00\x38" + (len(text.encode()) << 3 | 1).to_bytes(3, "little") + text.encode()


class Script:
    """A log in zstd frames, which any number of runs can write under their own names."""

    def __init__(self, text: str, started_at: float):
        first = int(re.findall(re.escape(shapes.START) + r'.*"Timestamp":(\d+)', text)[0])
        steps = dict.fromkeys((*long_logs.TIMES, "Timestamp"), int(started_at * 1000) - first)
        lines = long_logs.Repeatable(text, steps)[1].splitlines(True)
        start = next(at for at, line in enumerate(lines) if line.startswith(shapes.START))
        self.head, self.start, self.end = frame("".join(lines[:start])), lines[start], frame(lines[-1])
        body = io.StringIO("".join(lines[start + 1:-1]))
        pieces = iter(lambda: body.readlines(WRITES_IN_A_FRAME * WRITE_BYTES), [])
        self.writes = [data[len(data) * part // WRITES_IN_A_FRAME:len(data) * (part + 1) // WRITES_IN_A_FRAME]
                       for data in map(frame, map("".join, pieces)) for part in range(WRITES_IN_A_FRAME)]

    def opening(self, number: int, fleet: Fleet) -> bytes:
        return self.head + uncompressed_frame(shapes.renamed(self.start, number, fleet.jobs))


class LiveRun:
    """Written as Spark 4 does by default: a rolling log in zstd. It begins with this share of its work done."""

    def __init__(self, logs: Path, number: int, script: Script, fleet: Fleet, done: float):
        folder = logs / f"eventlog_v2_app-{number}"
        folder.mkdir()
        self.marker, self.file = folder / f"appstatus_app-{number}.inprogress", folder / f"events_1_app-{number}.zstd"
        self.marker.touch()
        first = int(done * len(script.writes))
        self.append(script.opening(number, fleet) + b"".join(script.writes[:first]))
        self.end, self.writes = script.end, deque(script.writes[first:])

    def append(self, data: bytes) -> None:
        with self.file.open("ab") as file:
            file.write(data)

    def grow(self) -> None:
        self.append(self.writes.popleft())
        if not self.writes:
            self.append(self.end)
            self.marker.rename(self.marker.with_suffix(""))


def write_ended_runs(logs: Path, fleet: Fleet, count: int) -> None:
    """Small logs. Each job's runs are spread over the day, and every twentieth job has a finding."""
    healthy, faulty = (next(itertools.islice(shapes.small_logs(), skipped, None)) for skipped in (1, 0))
    for first in range(0, count, fleet.jobs):
        scripts = [Script(text, time.time() - DAY + DAY * first / fleet.runs) for text in (healthy, faulty)]
        for number in range(first, min(first + fleet.jobs, count)):
            script = scripts[number % 20 == 0]
            (logs / f"app-{number}.zstd").write_bytes(
                b"".join([script.opening(number, fleet), *script.writes, script.end]))


class LiveFleet:
    """Runs of every age, which grow in turn. A new one takes the place of each that ends."""

    def __init__(self, logs: Path, fleet: Fleet, first_number: int):
        scripts = [Script("".join(shapes.repeated(name, RUN_BYTES)), time.time()) for name in LIVE_RUNS]
        shares = itertools.chain((each / fleet.live for each in range(fleet.live)), itertools.repeat(0))
        self.new_runs = (LiveRun(logs, number, scripts[number % len(scripts)], fleet, done)
                         for number, done in enumerate(shares, first_number))
        self.runs = deque(itertools.islice(self.new_runs, fleet.live))
        random.Random(1).shuffle(self.runs)
        self.ended = 0

    def grow(self, bytes_a_second: float, seconds: float) -> None:
        start = time.monotonic()
        for written in range(0, int(bytes_a_second * seconds), WRITE_BYTES):
            time.sleep(max(start + written / bytes_a_second - time.monotonic(), 0))
            run = self.runs.popleft()
            run.grow()
            self.runs.append(run if run.writes else next(self.new_runs))
            self.ended += not run.writes


def live_minutes(daemon: MeasuredDaemon, fleet: Fleet, first_number: int, seconds: int) -> Iterator[Row]:
    live, rate = LiveFleet(daemon.logs, fleet, first_number), fleet.runs * RUN_BYTES / DAY
    # Until the daemon has read what is there, they grow just enough not to be taken for lost.
    while daemon.metric("logs", state="live") < 0.99 * fleet.live:
        live.grow(rate / 8, 5)
    live.grow(rate, SCRAPE_SECONDS)

    cpu, read, start, ended = daemon.cpu_seconds(), daemon.metric("read_bytes_total"), time.monotonic(), live.ended
    for _ in range(seconds // SCRAPE_SECONDS):
        live.grow(rate, SCRAPE_SECONDS)
        size = int(daemon.metric("read_bytes_total") - read)
    cost = Cost(time.monotonic() - start, daemon.cpu_seconds() - cpu, daemon.peak_mb())
    assert cost.cpu_seconds and cost.peak_mb
    assert size > 0.8 * rate * seconds, f"it fell behind, and read {size / rate / seconds:.0%} of the text"
    cores = cost.cpu_seconds / cost.seconds
    yield Row(f"{fleet.live:,} live, {live.ended - ended:,} ending", cost, size, f"{cores:.2f} cores",
              at_most(cores, 0.5, " cores"))
    yield Row("memory", result=f"{cost.peak_mb:,.0f} MB", target=at_most(cost.peak_mb, 4000, " MB"))
    wait_for(lambda: daemon.metric("logs", state="finished") >= first_number + live.ended, 60)


def day_rows(home: Path, fleet: Fleet, ended: int, seconds: int) -> Iterator[Row]:
    (home / "logs").mkdir()
    write_ended_runs(home / "logs", fleet, ended)
    start = time.perf_counter()
    with Webhook() as peer, MeasuredDaemon(home, "--alertmanager", peer.url) as daemon:
        daemon.wait_until(ended, "logs", 1, state="finished")
        wait_until_judged(daemon)
        cost = Cost(time.perf_counter() - start, daemon.cpu_seconds(), daemon.peak_mb())
        yield Row(f"{ended:,} ended runs, {fleet.jobs:,} jobs", cost, int(daemon.metric("read_bytes_total")),
                  f"a state of {(home / 'state/state.db').stat().st_size / MB:,.0f} MB")
        yield from live_minutes(daemon, fleet, ended, seconds)


def fleet_day_rows(bench: Bench) -> Iterator[Row]:
    """watch, on a day of 400,000 runs: catching up with those that have ended, and then following the live ones"""
    fleet, seconds = (Fleet(4000, 200, 50), 30) if bench.quick else (Fleet(400_000, 20_000, 5000), 120)
    return day_rows(new_home(bench), fleet, fleet.runs - fleet.live, seconds)
