"""The daemon's answers, on a small state and on one of a million runs that is at its size limit."""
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

import large_state
import long_logs
import shapes
from costs import Bench, Cost
from daemons import add_backlog, is_busy, new_home, wait_until_judged
from measured_daemon import MeasuredDaemon
from recorded_events import LOGS
from servers import Json, get
from table import Row, at_most, duration

SERIES_CAP = 1000  # metrics.max_app_names


def read_first_logs(home: Path, server_queries: int) -> int:
    """The recorded cases, and a server whose every query is skewed. Returns how many logs that is."""
    shutil.copytree(LOGS / "cases", home / "logs", ignore=shutil.ignore_patterns("*.json"))
    with (home / "logs/server").open("w") as log:
        log.writelines(text.replace("nightly-orders-2027-01-02", "server")
                       for text in long_logs.application(long_logs.many_queries(server_queries)))
    count = len(list((home / "logs").iterdir()))
    with MeasuredDaemon(home) as daemon:
        daemon.wait_until(count, "logs", state="finished")
        wait_until_judged(daemon)
    return count


def tool_call(tool: str, **arguments: object) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def calls_to(daemon: MeasuredDaemon) -> dict[str, str | Json]:
    """A path to get, or a message for /mcp."""
    worst = "/api/v1/findings?order=worst"
    page = json.loads(get(f"{daemon.url}{worst}&app_name=server")[1])
    application = f"application={page['findings'][0]['application_key']}"
    cursor = json.loads(get(f"{daemon.url}{worst}&limit=10")[1])["next_cursor"]
    server = page["findings"][0]["application_id"]
    job = json.loads(get(f"{daemon.url}/api/v1/jobs?limit=1")[1])["jobs"][0]
    runs = json.loads(get(f"{daemon.url}/api/v1/runs?limit=1000")[1])["runs"]
    keys = [run["job_key"] for run in runs]
    fleet = "/api/v1/jobs?order=recoverable"
    return {"a scrape": "/metrics",
            "the pages": "/",
            "findings": "/api/v1/findings",
            "findings, next page": f"{worst}&cursor={cursor}",
            "findings, the worst 1,000": f"{worst}&limit=1000",
            "findings, vain filters": f"{worst}&app_name=server&kind=spill",
            "findings, a vain search": f"{worst}&search=absent",
            "applications": "/api/v1/applications",
            "applications, a vain search": "/api/v1/applications?search=absent",
            "jobs": fleet,
            "jobs, the first 1,000": f"{fleet}&limit=1000",
            "jobs, of a day": f"{fleet}&max_age=24h",
            "jobs, of a week": f"{fleet}&max_age=7d",
            "jobs, of a team": f"{fleet}&label=team=t7",
            "the costliest job": f"/api/v1/job?job={job['key']}",
            "the busiest job": f"/api/v1/job?job={max(keys, key=keys.count)}",
            "problems": "/api/v1/problems",
            "problems, of a day": "/api/v1/problems?max_age=24h",
            "two runs compared": f"/api/v1/compare?before={runs[1]['key']}&after={runs[0]['key']}",
            "runs": "/api/v1/runs",
            "runs, of a job": f"/api/v1/runs?app_name={job['app_name']}",
            "runs, of a team": "/api/v1/runs?label=team=t7",
            "runs, of a label on all": "/api/v1/runs?label=env=live",
            "runs, a vain search": "/api/v1/runs?search=absent",
            "the largest application": f"/api/v1/application?{application}",
            "a query": f"/api/v1/query?{application}&query={page['findings'][0]['query_key']}",
            "a verdict": f"/api/v1/verdict?application_id={server}",
            "MCP rank_jobs": tool_call("rank_jobs"),
            "MCP explain_run": tool_call("explain_run", run="server"),
            "MCP get_plan": tool_call("get_plan", run=server),
            "MCP compare_runs": tool_call("compare_runs", before=runs[1]["id"], after=runs[0]["id"])}


def latency_rows(daemon: MeasuredDaemon, rounds: int, when: str) -> Iterator[Row]:
    calls = calls_to(daemon)
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    sizes = {}
    with closing(http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)) as connection:
        for _, (name, call) in itertools.product(range(rounds), calls.items()):
            start = time.perf_counter()
            if isinstance(call, str):
                connection.request("GET", call)
            else:
                connection.request("POST", "/mcp", json.dumps(call), {"Content-Type": "application/json"})
            reply = connection.getresponse()
            body = reply.read()
            seconds[name].append(time.perf_counter() - start)
            sizes[name] = len(body)
            assert reply.status == 200 and (isinstance(call, str) or b'"isError":false' in body), f"{name}: {body!r}"
    for name, times in seconds.items():
        slow = statistics.quantiles(times, n=100, method="inclusive")[-1]
        yield Row(f"{when}, {name}", Cost(slow), target=at_most(slow * 1000, 50, " ms"),
                  result=f"median {duration(statistics.median(times))}, {sizes[name] / 1000:,.0f} kB")


def small_state_rows(bench: Bench) -> Iterator[Row]:
    """watch, answering on a state of the recorded cases: the 99th percentile"""
    home = new_home(bench)
    logs = read_first_logs(home, 200)
    with MeasuredDaemon(home) as daemon:
        daemon.wait_until(logs, "logs", state="finished")
        yield from latency_rows(daemon, 3 if bench.quick else 100, "idle")


def serving_rows(bench: Bench) -> Iterator[Row]:
    """watch, answering on a full state and at the series cap, idle and during catch-up: the 99th percentile"""
    runs, jobs, server_queries, rounds = (20_000, 400, 200, 6) if bench.quick else (1_000_000, 20_000, 2000, 200)
    home = new_home(bench)
    logs = read_first_logs(home, server_queries)
    with closing(sqlite3.connect(home / "state/state.db")) as state:
        size = large_state.add_history(state, runs, jobs, but_for="server")
        for table in ("jobs", "runs", "shapes", "queries", "findings"):
            yield Row(f"{table} in {size >> 20:,} MiB",
                      result=f"{state.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,}")
    for number, text in enumerate(shapes.troubled_logs(SERIES_CAP + 10)):
        (home / f"logs/job-{number}").write_text(text)
    start = time.perf_counter()
    with MeasuredDaemon(home, config={"retention": {"max_size": f"{size}B", "max_age": "90d"}}) as daemon:
        yield Row("from the start until ready", Cost(time.perf_counter() - start))
        daemon.wait_until(logs + SERIES_CAP + 10, "logs", state="finished")
        assert daemon.metric("findings_total", app_name="other"), "the series are not at their cap"
        wait_until_judged(daemon)
        yield from latency_rows(daemon, rounds // 2, "idle")
        add_backlog(bench, daemon)
        yield from latency_rows(daemon, rounds, "busy")
        assert is_busy(daemon), "the backlog ran out too early"
        yield Row("memory", result=f"{daemon.peak_mb():,.0f} MB")
