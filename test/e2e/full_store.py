#!/usr/bin/python3
"""Measures each kind of API call on a state that is at its size limit, while the daemon catches up on a backlog.

The binary is $SPARKWATCH, or build/sparkwatch.
"""
import http.client
import json
import random
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from conftest import LOGS, SAMPLES  # noqa: E402
from made_logs import write_log  # noqa: E402
from made_queries import small_query  # noqa: E402
from servers import Watch, wait_for  # noqa: E402

STATE_BYTES = 512 * 2**20
BACKLOG_LOGS = 3000
TARGET_MS = 50


def fill(home: Path) -> None:
    """A state with a server of 10,000 skewed queries, the recorded logs, and earlier runs of 500 jobs like them."""
    queries = (small_query(number, 0, slow_task_ms=30_000 + number) for number in range(10_000))
    server = write_log(home / "server", *queries, name="server")
    with Watch(home, home / "logs", SAMPLES, LOGS / "cases") as watch:
        server.rename(watch.ready().logs / "server")  # after the first scan, so that it is not the first to go
        logs = 1 + len([*SAMPLES.iterdir(), *LOGS.glob("cases/*")])
        wait_for(lambda: watch.metric("logs", state="finished") == logs, 300)
    with closing(sqlite3.connect(home / "state/state.db")) as state:
        state.execute("PRAGMA synchronous = OFF")
        changed = {"sequence": "NULL", "run": "run + :n", "app_name": "app_name || (:n % 16)",
                   "application_id": "application_id || :n",
                   **dict.fromkeys(("queries", "infos", "warnings", "criticals"), "0"),
                   **{name: f"{name} - :n * 600000" for name in ("started_at", "dated_at", "observed_at")}}
        copies = []
        for table in "applications", "queries", "findings":
            state.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table} WHERE app_name != 'server'")
            columns = [changed.get(name, name) for _, name, *_ in state.execute(f"PRAGMA table_info({table})")]
            copies.append(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM first_{table}")
        number = 0
        while state.execute("SELECT * FROM pragma_page_count, pragma_page_size WHERE page_count * page_size < ?",
                            [STATE_BYTES]).fetchall():
            number += 1
            for copy in copies:
                state.execute(copy, {"n": number})
        state.commit()
        print(", ".join(f"{state.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,} {table}"
                        for table in ("applications", "queries", "findings")))


def measure(watch: Watch) -> dict[str, list[float]]:
    chance = random.Random(1)
    times: dict[str, list[float]] = defaultdict(list)
    connection = http.client.HTTPConnection("127.0.0.1", watch.port)

    def call(name: str, path: str) -> bytes:
        began = time.perf_counter()
        connection.request("GET", "/api/v1/" + path)
        reply = connection.getresponse()
        body = reply.read()
        times[name].append(1000 * (time.perf_counter() - began))
        assert reply.status in (200, 410), body
        return body

    server = json.loads(call("applications", "applications?app_name=server"))["applications"][0]["key"]
    while watch.metric("logs", state="finished") <= BACKLOG_LOGS:
        order = "findings?order=" + chance.choice(["newest", "worst"])
        page = json.loads(call("findings", order))
        call("findings, next page", f"{order}&cursor={page['next_cursor']}")
        call("findings, 1,000", order + "&limit=1000")
        call("findings, by kind and severity", order + "&kind=spill&min_severity=warning")
        call("findings, filters that nothing meets", order + "&app_name=server&kind=spill")
        call("findings, search without a match", order + "&search=nowhere")
        call("applications", "applications")
        call("applications, search without a match", "applications?search=nowhere")
        finding = chance.choice(page["findings"])
        call("application", f"application?application={finding['application_key']}")
        call("application of 10,000 queries", f"application?application={server}")
        call("query", f"query?application={finding['application_key']}&query=0&finding={finding['id']}")
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        fill(home)
        sample = home / "sample.zstd"
        sample.write_bytes((SAMPLES / "skewed-join.zstd").read_bytes())
        for number in range(BACKLOG_LOGS):
            (home / f"logs/app-{number}.zstd").hardlink_to(sample)
        began = time.monotonic()
        with Watch(home, config={"watch": {}}) as watch:
            times = measure(watch.ready())
            sizes = {name: (home / "state" / name).stat().st_size >> 20 for name in ("state.db", "state.db-wal")}
        print(f"{BACKLOG_LOGS:,} logs in {time.monotonic() - began:.0f} s; in MB, {sizes}")
    slowest = 0.0
    for name, each in times.items():
        each.sort()
        slowest = max(slowest, p99 := each[len(each) * 99 // 100])
        print(f"{name:40}{len(each):6} calls, median {each[len(each) // 2]:5.1f} ms, 99th percentile {p99:5.1f} ms")
    sys.exit(slowest > TARGET_MS)


if __name__ == "__main__":
    main()
