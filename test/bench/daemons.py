"""What the rows that run the daemon share."""
import os
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from costs import Bench
from measured_daemon import MeasuredDaemon
from servers import wait_for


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


def is_busy(daemon: MeasuredDaemon) -> bool:
    return bool(daemon.metric("logs", state="waiting") or daemon.metric("behind_bytes"))


def wait_until_judged(daemon: MeasuredDaemon) -> None:
    with closing(sqlite3.connect(daemon.home / "state/state.db")) as state:
        wait_for(lambda: not state.execute("SELECT 1 FROM unjudged LIMIT 1").fetchall(), 1800)


def add_backlog(bench: Bench, daemon: MeasuredDaemon) -> None:
    """The small logs, and more large ones than it can read in minutes, all at once."""
    logs = [*large_logs(bench, 1000), *sorted(bench.logs.small_logs().iterdir())]
    link_all(logs, daemon.home / "backlog").rename(daemon.logs / "backlog")
    wait_for(lambda: is_busy(daemon))
