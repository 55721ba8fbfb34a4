#!/usr/bin/python3
"""Holds the daemon's memory, CPU time and delays against its targets, on very large logs.

usage: soak.py [CHECK...]. The binary is $SPARKWATCH or build/sparkwatch. It takes about 1 GB under $TMPDIR.
"""
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import long_logs
from recorded_events import LOGS, text_of

sys.path.append(str(LOGS.parent / "integration"))
from measured_daemon import MB, MeasuredDaemon  # noqa: E402
from runs import run  # noqa: E402
from servers import Webhook, wait_for  # noqa: E402

ZSTD = ["zstd", "-1"]  # Spark's level, which sets the window that a reader must keep


@dataclass
class Figure:
    name: str
    value: float
    limit: float
    unit: str


class Daemon(MeasuredDaemon):
    def read(self, log: Path, size: int) -> None:
        """Has it read the log to its end, with no line skipped."""
        os.link(log, self.logs / log.name)
        self.wait_until(1, "logs", state="finished")
        assert (self.metric("read_bytes_total"), self.metric("skipped_lines_total")) == (size, 0), self.log()

    def found_skew(self) -> bool:
        return self.metric("findings_total", kind="skew") > 0


def write_log(home: Path, body: Iterable[str]) -> tuple[Path, int]:
    """A compressed log, and the size of its text."""
    log = home / "application_1.zstd"
    with subprocess.Popen([*ZSTD, "-qfo", log], stdin=subprocess.PIPE) as zstd:
        assert zstd.stdin
        return log, sum(map(zstd.stdin.write, map(str.encode, long_logs.application(body))))


def peak_mb(home: Path, body: Iterable[str]) -> float:
    log, size = write_log(home, body)
    with Daemon(Path(tempfile.mkdtemp(dir=home))) as daemon:
        daemon.read(log, size)
        assert daemon.found_skew()
        print(f"      {size / MB:,.0f} MB of text in {daemon.cpu_seconds():.1f} s of CPU")
        return daemon.peak_mb()


def stream(home: Path) -> Iterator[Figure]:
    yield Figure("one million micro-batches", peak_mb(home, long_logs.stream(1_000_000)), 100, "MB")


def tasks(home: Path) -> Iterator[Figure]:
    yield Figure("a stage of one million tasks", peak_mb(home, long_logs.one_stage(1_000_000)), 400, "MB")


def applications(home: Path) -> Iterator[Figure]:
    """Recorded logs grow side by side, cut at any byte: so each waits within a frame, a line and a stage."""
    count, steps = 200, 10
    text = text_of(LOGS / "cases" / "tiny-tasks.zstd")
    stored = subprocess.run(ZSTD, input=text, capture_output=True, check=True).stdout
    step = len(stored) // steps + 1
    with Daemon(home) as daemon:
        logs = [daemon.logs / f"application_{number}.zstd.inprogress" for number in range(count)]
        for start in range(0, len(stored), step):
            for log in logs:
                with log.open("ab") as file:
                    file.write(stored[start:start + step])
            time.sleep(1)  # longer than a poll, so that none is called caught up before its growth is seen
            daemon.wait_until(count, "logs", state="live")
        for log in logs:
            log.rename(log.with_suffix(""))
        daemon.wait_until(count, "logs", state="finished")
        assert daemon.metric("read_bytes_total") == count * len(text)
        yield Figure(f"{count} live applications", daemon.peak_mb(), 256, "MB")


def line(home: Path) -> Iterator[Figure]:
    without = peak_mb(home, [long_logs.text(long_logs.skewed_query())])
    for filling, text in long_logs.long_lines(50 * MB).items():
        length = max(map(len, text.splitlines())) / MB
        added = peak_mb(home, [text]) - without
        yield Figure(f"a {length:.0f} MB line of {filling} adds", added / length, 5, "times its length")


def depth(home: Path) -> Iterator[Figure]:
    yield Figure("a plan 15,000 operators deep", peak_mb(home, [long_logs.large_plan(15_000, deep=True)]), 100, "MB")


def cpu_seconds(home: Path, body: Iterable[str]) -> float:
    """The least of three readings, without start-up."""
    log, size = write_log(home, body)
    readings = []
    for _ in range(3):
        with Daemon(Path(tempfile.mkdtemp(dir=home))) as daemon:
            before = daemon.cpu_seconds()
            daemon.read(log, size)
            readings.append(daemon.cpu_seconds() - before)
            assert daemon.found_skew()
    return min(readings)


def growth(home: Path) -> Iterator[Figure]:
    shapes: list[tuple[str, int, Callable[[int], Iterable[str]]]] = [
        ("tasks in a stage", 30_000, long_logs.one_stage),
        ("executions", 500, long_logs.many_queries),
        ("skewed stages of one operator", 1000, long_logs.one_query),
        ("skewed stages of an operator each", 100, long_logs.union_of_joins),
        ("operators in a chain", 1500, partial(long_logs.large_plans, deep=True)),
        ("operators side by side", 1500, partial(long_logs.large_plans, deep=False))]
    for name, count, make in shapes:
        small, large = (cpu_seconds(home, make(each)) for each in (count, 10 * count))
        yield Figure(f"{10 * count:,} {name} ({large:.2f} s) against {count:,}", large / small, 12, "times as long")


def seconds_until(condition: Callable[[], object]) -> float:
    start = time.monotonic()
    wait_for(condition, 60)
    return time.monotonic() - start


def idle(home: Path) -> Iterator[Figure]:
    count = 100_000
    finished = write_log(home, [])[0].read_bytes()
    (home / "logs").mkdir()
    for number in range(count):
        log = home / "logs" / f"application_1798884000000_{number:06}.zstd"
        log.write_bytes(finished)
        os.utime(log, (time.time() - 86400,) * 2)
    with Daemon(home) as daemon:
        daemon.wait_until(count, "logs", state="finished")

    start = time.monotonic()
    with Webhook() as alertmanager, Daemon(home, "--alertmanager", alertmanager.url) as daemon:
        yield Figure(f"ready after a restart with {count:,} logs", time.monotonic() - start, 5, "s")
        yield from new_logs(daemon, alertmanager, "just after the restart")
        before = daemon.cpu_seconds()
        time.sleep(60)
        yield Figure("idle for a minute", (daemon.cpu_seconds() - before) / 60 * 100, 2, "% of a core")
        yield Figure("memory", daemon.peak_mb(), 256, "MB")
        yield from new_logs(daemon, alertmanager, "later")


def new_logs(daemon: Daemon, alertmanager: Webhook, when: str) -> Iterator[Figure]:
    """Each log appears right after the last was found, which is the worst moment: a scan has just ended."""
    found, alerted, logs = [], [], []
    for letter in "abc":
        name = f"{when} {letter}"
        head, query, rest = run(name=name).partition(b'{"Event":"SparkListenerJobStart"')
        logs.append((name, daemon.logs / f"{name}.inprogress", query + rest))
        read = daemon.metric("read_bytes_total")
        logs[-1][1].write_bytes(head)
        found.append(seconds_until(lambda: daemon.metric("read_bytes_total") > read))
    for name, log, tail in logs:
        with log.open("ab") as file:
            file.write(tail)
        alerted.append(seconds_until(lambda: name in str(alertmanager.posts)))
        log.rename(log.with_suffix(""))
    daemon.wait_until(0, "logs", state="live")
    yield Figure(f"finds a new log, {when}", max(found), 10, "s")
    yield Figure(f"alerts on a live log, {when}", max(alerted), 2, "s")


CHECKS = {check.__name__: check for check in (stream, applications, tasks, line, depth, growth, idle)}


def main(names: list[str]) -> int:
    if not set(names) <= set(CHECKS):
        print(f"{__doc__}The checks are: {' '.join(CHECKS)}", file=sys.stderr)
        return 2
    passed = True
    for name in names or CHECKS:
        with tempfile.TemporaryDirectory() as home:
            for figure in CHECKS[name](Path(home)):
                passed &= (within := figure.value <= figure.limit)
                print(f"{'ok  ' if within else 'FAIL'}  {name}: {figure.name}: {figure.value:.2f} {figure.unit}"
                      f" (at most {figure.limit})", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
