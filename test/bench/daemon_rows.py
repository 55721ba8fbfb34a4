"""The daemon, with its default settings: catching up and alerting."""
import random
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from alert_delay import delay, live_log
from bench_logs import size_of
from costs import Bench, Cost
from daemons import add_backlog, is_busy, large_logs, link_all, new_home, wait_until_judged
from measured_daemon import MeasuredDaemon
from recorded_events import text_of
from servers import Webhook
from table import Row, at_most, duration

ALERT_SECONDS = 2


def catch_up(bench: Bench, directory: Path, count: int, size: int) -> Cost:
    home = new_home(bench)
    (home / "logs").symlink_to(directory)
    start = time.perf_counter()
    with MeasuredDaemon(home) as daemon:
        daemon.wait_until(count, "logs", 0.1, state="finished")
        wait_until_judged(daemon)
        cost = Cost(time.perf_counter() - start, daemon.cpu_seconds(), daemon.peak_mb())
        assert daemon.metric("read_bytes_total") == size
    shutil.rmtree(home)
    return cost


def catch_up_rows(bench: Bench) -> Iterator[Row]:
    """watch, from its start with no state until it has read a backlog and judged each run by its history"""
    small, ordinary = bench.logs.small_logs(), bench.logs.ordinary_logs()
    large = link_all(large_logs(bench, 1), bench.scratch / "large")
    text_size = sum(len(text_of(log)) for log in ordinary.iterdir())
    for name, directory, size, most in (("ordinary zstd logs", ordinary, text_size, 1.5),
                                        ("small logs", small, size_of(small), 2),
                                        ("large logs", large, size_of(large), 1.5)):
        count = len(list(directory.iterdir()))
        daemon, batch = bench.best_of(lambda: catch_up(bench, directory, count, size)), bench.analyze(directory)
        assert daemon.cpu_seconds and batch.cpu_seconds
        share = daemon.cpu_seconds / batch.cpu_seconds
        yield Row(f"{count:,} {name}", daemon, size, f"{share:.2f}x analyze's CPU, {duration(batch.cpu_seconds)}",
                  at_most(share, most, "x"))


def alert_rows(bench: Bench) -> Iterator[Row]:
    """watch, from a skewed stage's end reaching a live log to the alert's POST: the longest delay"""
    chance, count = random.Random(1), 3 if bench.quick else 12
    for name in ("idle", "during catch-up"):
        with Webhook() as peer, MeasuredDaemon(new_home(bench), "--alertmanager", peer.url) as daemon:
            logs = [live_log(daemon, chance) for _ in range(count)]
            if name != "idle":
                add_backlog(bench, daemon)
            delays = [delay(log, peer, chance) for log in logs]
            assert is_busy(daemon) == (name != "idle")
        yield Row(name, Cost(max(delays)), result=f"median {duration(statistics.median(delays))} of {count}",
                  target=at_most(max(delays), ALERT_SECONDS, " s"))
