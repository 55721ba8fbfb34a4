"""The daemon's answers, on a state that is at its size limit and with all the series that it may have."""
import http.client
import itertools
import json
import shutil
import sqlite3
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import long_logs
import shapes
from costs import Bench, Cost
from daemons import add_backlog, is_busy, new_home
from measured_daemon import MeasuredDaemon
from recorded_events import LOGS
from servers import get
from table import Row, at_most, duration

SERIES_CAP = 200  # metrics.max_app_names
STATE_BYTES = 512 << 20  # retention.max_size
TABLES = ("runs", "shapes", "queries", "stages", "findings", "evidence", "advice")


def read_first_logs(home: Path, server_queries: int) -> int:
    """The recorded cases, and a server whose every query is skewed. Returns how many logs that is."""
    shutil.copytree(LOGS / "cases", home / "logs", ignore=shutil.ignore_patterns("*.json"))
    with (home / "logs/server").open("w") as log:
        log.writelines(text.replace("nightly-orders-2027-01-02", "server")
                       for text in long_logs.application(long_logs.many_queries(server_queries)))
    count = len(list((home / "logs").iterdir()))
    with MeasuredDaemon(home) as daemon:
        daemon.wait_until(count, "logs", state="finished")
    return count


def add_earlier_runs(state: sqlite3.Connection, size: int) -> None:
    """Copies the cases' rows under other names and times. Reading as many logs would take minutes."""
    state.executescript("""
        INSERT INTO jobs SELECT job + 1000 * n.value, app_name || n.value, 'app_name=' || app_name || n.value
          || char(31) FROM jobs, json_each('[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]') AS n;
        CREATE TEMP TABLE cases AS SELECT run FROM runs WHERE name != 'server'""")
    changed = {**{name: f"{name} + :copy * 1000000" for name in ("sequence", "finding")}, "run": "run + :copy",
               "job": "job + 1000 * (1 + :copy % 16)", "app_name": "app_name || (1 + :copy % 16)",
               "application_id": "application_id || :copy",
               **{name: f"{name} - :copy * 600000" for name in ("started_at", "dated_at", "observed_at")},
               **dict.fromkeys(("queries", "infos", "warnings", "criticals"), "0")}  # triggers count these
    inserts = []
    for table in TABLES:
        names = [name for _, name, *_ in state.execute(f"PRAGMA table_info({table})")]
        of_cases = "run IN cases" if "run" in names else "finding IN (SELECT sequence FROM first_findings)"
        state.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table} WHERE {of_cases}")
        inserts.append(f"INSERT INTO {table} SELECT {', '.join(changed.get(name, name) for name in names)} "
                       f"FROM first_{table}")
    for copy in itertools.count(1):
        if state.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0] > size:
            return state.commit()
        for insert in inserts:
            state.execute(insert, {"copy": copy})


def calls_to(daemon: MeasuredDaemon) -> dict[str, str]:
    worst = "/api/v1/findings?order=worst"
    page = json.loads(get(f"{daemon.url}{worst}&app_name=server")[1])
    application = f"application={page['findings'][0]['application_key']}"
    return {"a scrape": "/metrics",
            "the pages": "/",
            "findings": "/api/v1/findings",
            "findings, next page": f"{worst}&app_name=server&cursor={page['next_cursor']}",
            "findings, the worst 1,000": f"{worst}&limit=1000",
            "findings, vain filters": f"{worst}&app_name=server&kind=spill",
            "findings, a vain search": f"{worst}&search=absent",
            "applications": "/api/v1/applications",
            "applications, a vain search": "/api/v1/applications?search=absent",
            "a job's runs": "/api/v1/runs?app_name=nightly-orders1",
            "the largest application": f"/api/v1/application?{application}",
            "a query": f"/api/v1/query?{application}&query={page['findings'][0]['query_key']}"}


def latency_rows(daemon: MeasuredDaemon, rounds: int, when: str) -> Iterator[Row]:
    calls = calls_to(daemon)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    sizes = {}
    with closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)) as connection:
        for _, (name, path) in itertools.product(range(rounds), calls.items()):
            start = time.perf_counter()
            connection.request("GET", path)
            reply = connection.getresponse()
            sizes[name] = len(reply.read())
            seconds[name].append(time.perf_counter() - start)
            assert reply.status == 200, f"{path} gave {reply.status}"
    for name, times in seconds.items():
        slow = statistics.quantiles(times, n=100, method="inclusive")[-1]
        yield Row(f"{when}, {name}", Cost(slow), target=at_most(slow * 1000, 50, " ms"),
                  result=f"median {duration(statistics.median(times))}, {sizes[name] / 1000:,.0f} kB")


def serving_rows(bench: Bench) -> Iterator[Row]:
    """watch, answering on a full store and at the series cap, idle and during catch-up: the 99th percentile"""
    size, server_queries, rounds = (STATE_BYTES // 32, 200, 6) if bench.quick else (STATE_BYTES, 2000, 200)
    home = new_home(bench)
    logs = read_first_logs(home, server_queries)
    with closing(sqlite3.connect(home / "state/state.db")) as state:
        add_earlier_runs(state, size)
        for table in TABLES:
            yield Row(f"{table} in {size >> 20} MiB",
                      result=f"{state.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,}")
    for number, text in enumerate(shapes.troubled_logs(SERIES_CAP + 10)):
        (home / f"logs/job-{number}").write_text(text)
    with MeasuredDaemon(home, config={"retention": {"max_size": f"{size}B"}}) as daemon:
        daemon.wait_until(logs + SERIES_CAP + 10, "logs", state="finished")
        assert daemon.metric("findings_total", app_name="other"), "the series are not at their cap"
        yield from latency_rows(daemon, rounds // 2, "idle")
        add_backlog(bench, daemon)
        yield from latency_rows(daemon, rounds, "busy")
        assert is_busy(daemon), "the backlog ran out too early"
