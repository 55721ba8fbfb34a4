"""The daemon, with its default settings: catching up, alerting and serving."""
import http.client
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import shapes
from alert_delay import delay, live_log
from bench_logs import size_of
from costs import Bench, Cost
from measured_daemon import MeasuredDaemon as Daemon
from servers import Webhook, get
from table import Row, at_most, duration

ALERT_SECONDS = 2
SERIES_CAP = 200  # metrics.max_app_names
STORE_BYTES = 512 << 20  # retention.max_size


def link_all(logs: Iterable[Path], directory: Path) -> Path:
    """Copies that take no room."""
    directory.mkdir(parents=True, exist_ok=True)
    for number, log in enumerate(logs):
        os.link(log, directory / f"{number:05}-{log.name}")
    return directory


def new_home(bench: Bench) -> Path:
    return Path(tempfile.mkdtemp(dir=bench.scratch))


def large_logs(bench: Bench, copies: int) -> list[Path]:
    return [bench.logs.plain(shape) for shape in ("tasks", "plans", "stream")] * copies


def add_backlog(bench: Bench, daemon: Daemon, copies: int) -> None:
    """Large logs and small, all at once."""
    logs = [*large_logs(bench, copies), *sorted(bench.logs.small_logs().iterdir())]
    link_all(logs, daemon.home / "backlog").rename(daemon.logs / "backlog")
    while not daemon.metric("behind_bytes") and not daemon.metric("logs", state="waiting"):
        time.sleep(0.02)


def require_busy(daemon: Daemon) -> None:
    assert daemon.metric("logs", state="waiting") or daemon.metric("behind_bytes"), "the backlog ran out too early"


def catch_up(bench: Bench, directory: Path, count: int) -> Cost:
    home = new_home(bench)
    (home / "logs").symlink_to(directory)
    start = time.perf_counter()
    with Daemon(home) as daemon:
        daemon.wait_until(count, "logs", 0.03, state="finished")
        cost = Cost(time.perf_counter() - start, daemon.cpu_seconds(), daemon.peak_mb())
        assert daemon.metric("read_bytes_total") == size_of(directory)
    shutil.rmtree(home)
    return cost


def catch_up_rows(bench: Bench) -> Iterator[Row]:
    """watch, from its start with no state until it has read a backlog"""
    backlogs = {"small logs": bench.logs.small_logs(),
                "large logs": link_all(large_logs(bench, 3), bench.scratch / "large")}
    for name, directory in backlogs.items():
        count = len(list(directory.iterdir()))
        daemon, batch = bench.best_of(lambda: catch_up(bench, directory, count)), bench.analyze(directory)
        share = daemon.seconds / batch.seconds
        yield Row(f"{count:,} {name}", daemon, size_of(directory), f"{share:.2f}x analyze's {duration(batch.seconds)}",
                  at_most(share, 1.5, "x"))


def alert_rows(bench: Bench) -> Iterator[Row]:
    """watch, from a skewed stage's end reaching a live log to the alert's POST: the longest delay"""
    chance, count = random.Random(1), 3 if bench.quick else 12
    for name in ("idle", "during catch-up"):
        with Webhook() as peer, Daemon(new_home(bench), "--alertmanager", peer.url) as daemon:
            logs = [live_log(daemon, chance) for _ in range(count)]
            if name != "idle":
                add_backlog(bench, daemon, 300)
            delays = [delay(log, peer, chance) for log in logs]
            if name != "idle":
                require_busy(daemon)
        yield Row(name, Cost(max(delays)), result=f"median {duration(statistics.median(delays))} of {count}",
                  target=at_most(max(delays), ALERT_SECONDS, " s"))


def fill_store(daemon: Daemon, size: int) -> None:
    """With more jobs than get series of their own, until the state is within 2% of its limit or stops growing."""
    logs, finished, used = shapes.troubled_logs(SERIES_CAP + 50), 0, 0
    while used < 0.98 * size:
        wave = daemon.home / "wave"
        wave.mkdir()
        for text in itertools.islice(logs, max(SERIES_CAP + 50, size // 500_000)):
            (wave / f"app-{(finished := finished + 1)}").write_text(text)
        wave = wave.rename(daemon.logs / f"wave-{finished}")
        daemon.wait_until(finished, "logs", 0.1, state="finished")
        shutil.rmtree(wave)
        before, used = used, max(file.stat().st_size for file in (daemon.home / "state").iterdir())
        if used == before:
            return


def calls_to(daemon: Daemon) -> dict[str, str]:
    [finding] = json.loads(get(f"{daemon.url}/api/v1/findings?limit=1")[1])["findings"]
    application = f"application={finding['application_key']}"
    return {"a scrape at the series cap": "/metrics",
            "the pages": "/",
            "findings, newest": "/api/v1/findings",
            "findings, the worst 1,000": "/api/v1/findings?order=worst&limit=1000",
            "findings, a vain search": "/api/v1/findings?order=worst&search=absent",
            "applications": "/api/v1/applications",
            "one application": f"/api/v1/application?{application}",
            "one query": f"/api/v1/query?{application}&query={finding['query_key']}"}


def latency_rows(daemon: Daemon, calls: dict[str, str], count: int, when: str) -> Iterator[Row]:
    for name, path in calls.items():
        seconds = []
        with closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)) as connection:
            for _ in range(count):
                start = time.perf_counter()
                connection.request("GET", path)
                reply = connection.getresponse()
                size = len(reply.read())
                seconds.append(time.perf_counter() - start)
                assert reply.status == 200, f"{path} gave {reply.status}"
        slow = statistics.quantiles(seconds, n=100, method="inclusive")[-1]
        yield Row(f"{when}, {name}", Cost(slow), result=f"median {duration(statistics.median(seconds))}, "
                  f"{size / 1000:,.0f} kB", target=at_most(slow * 1000, 50, " ms"))


def serving_rows(bench: Bench) -> Iterator[Row]:
    """watch, answering on a full store, idle and during catch-up: the 99th percentile"""
    size, count = (STORE_BYTES // 100, 5) if bench.quick else (STORE_BYTES, 200)
    with Daemon(new_home(bench), config={"retention": {"max_size": f"{size}B"}}) as daemon:
        fill_store(daemon, size)
        assert daemon.metric("findings_total", app_name="other"), "the series are not at their cap"
        yield Row("the store", result=f"{size_of(daemon.home / 'state') >> 20} MiB, "
                  f"after {daemon.metric('findings_total'):,.0f} findings")
        yield from latency_rows(daemon, calls_to(daemon), count, "idle")
        add_backlog(bench, daemon, 1000)
        yield from latency_rows(daemon, calls_to(daemon), count, "busy")
        require_busy(daemon)


def extra_rows(bench: Bench) -> Iterator[Row]:
    """the logs that --log names"""
    for path in bench.extra_logs:
        name, home = "/".join(path.parts[-2:]), new_home(bench)
        subprocess.run(["cp", "-R", path, logs := link_all([], home / "logs")], check=True)
        with Daemon(home) as daemon:  # to learn the size of their text
            while not daemon.metric("read_bytes_total") or daemon.metric("behind_bytes") or daemon.metric(
                    "logs", state="waiting"):
                time.sleep(0.1)
            size = int(daemon.metric("read_bytes_total"))
        shutil.rmtree(logs)
        for form in ("text", "json", "html"):
            yield Row(f"{name}, {form}", bench.sparkwatch("analyze", "--format", form, path), size)
        yield Row(f"{name}, plan", bench.sparkwatch("plan", path), size)
        yield Row(f"{name}, compare", bench.sparkwatch("compare", path, path), 2 * size)
