"""`analyze --format json` beside other programs, on the same files."""
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench_logs import BARE, size_of
from conftest import analyze
from costs import Bench, Cost, best
from measured_daemon import cpu_seconds_of
from recorder.history import History, history_server
from recorder.session import spark_version
from table import Row, Unavailable, at_least, at_most, megabytes

SPEED_TARGETS = {"tasks": 25, "plans": 60}
# It holds one application, so asking for two in turn makes it replay each time. And it keeps all that it reads.
HISTORY_SETTINGS = {"history.retainedApplications": 1, **dict.fromkeys(
    ("ui.retainedJobs", "ui.retainedStages", "ui.retainedTasks", "sql.ui.retainedExecutions"), 10_000_000)}


def replay(history: History, application: str) -> Cost:
    cpu, start = cpu_seconds_of(history.pid), time.perf_counter()
    history.get(f"{application}/sql?length=1&planDescription=false")
    return Cost(time.perf_counter() - start, cpu_seconds_of(history.pid) - cpu)


def history_rows(bench: Bench) -> Iterator[Row]:
    """The Spark History Server, warm, replaying a log to rebuild its plans and metrics"""
    if not {"SPARK_HOME", "JAVA_HOME"} <= os.environ.keys():
        raise Unavailable("run `micromamba create -p ENV -c conda-forge pyspark=4.1 python=3.11 openjdk=17`, and set "
                          "JAVA_HOME=ENV/lib/jvm and SPARK_HOME=ENV/lib/python3.11/site-packages/pyspark")
    logs = {shape: bench.logs.plain(shape) for shape in SPEED_TARGETS}
    reports = {shape: analyze(log)[0] for shape, log in logs.items()}
    ours = {shape: bench.analyze(log) for shape, log in logs.items()}
    replays: dict[str, list[Cost]] = {shape: [] for shape in logs}
    with history_server(list(logs.values()), bench.scratch, HISTORY_SETTINGS, "4g") as history:
        for last in [True] if bench.quick else [False, False, False, True]:
            for shape, report in reports.items():
                application = "/".join(filter(None, ["applications", report["id"], report["attempt"]]))
                replays[shape].append(replay(history, application))
                if last:
                    theirs = history.get(f"{application}/sql?length=100000&details=false&planDescription=false")
                    assert len(theirs) == len(report["executions"]), f"the two read {shape} differently"
    for shape, log in logs.items():
        us, them = ours[shape], best(replays[shape])
        assert us.cpu_seconds and them.cpu_seconds and us.peak_mb
        speed, thrift = them.seconds / us.seconds, them.cpu_seconds / us.cpu_seconds
        yield Row(f"{shape}, History Server {spark_version()}", them, size_of(log))
        yield Row(f"{shape}, analyze", us, size_of(log), f"{speed:.1f}x as fast", at_least(speed, SPEED_TARGETS[shape]))
        yield Row("  CPU", result=f"{thrift:.1f}x less", target=at_least(thrift, 15) if shape == "tasks" else None)
        peak = max(us.peak_mb, bench.analyze(bench.logs.stored(shape, "zstd")).peak_mb or 0)
        yield Row("  memory, plain or from zstd", result=megabytes(peak), target=at_most(peak, 64, " MB"))


def duckdb_rows(bench: Bench) -> Iterator[Row]:
    """DuckDB, warm, working out only each stage's median and longest task"""
    python = os.environ.get("DUCKDB_PYTHON", "python3")
    if subprocess.run(["env", python, "-c", "import duckdb"], capture_output=True).returncode:
        raise Unavailable("run `micromamba create -p ENV -c conda-forge python-duckdb`, and set "
                          "DUCKDB_PYTHON=ENV/bin/python")
    log = bench.logs.plain("tasks")
    answers = []

    def ask() -> Cost:
        answers.append(json.loads(subprocess.check_output([python, Path(__file__).with_name("duckdb_query.py"), log])))
        return Cost(answers[-1]["seconds"], answers[-1]["cpu_seconds"])

    them, us = bench.best_of(ask), bench.analyze(log)
    longest = {(stage["id"], stage["attempt"], stage["task_run_time_ms"]["max"]) for stage in analyze(log)[0]["stages"]}
    assert longest == {(stage, attempt, most) for stage, attempt, _, most in answers[0]["stages"]}, "the answers differ"
    speed = them.seconds / us.seconds
    yield Row(f"tasks, DuckDB {answers[0]['version']}", them, size_of(log))
    yield Row("tasks, analyze", us, size_of(log), f"{speed:.1f}x as fast", at_least(speed, 5))


def bare(bench: Bench, size: int, *arguments: object) -> Cost:
    """A run of bare.cpp that must get through `size` bytes of text."""
    done = subprocess.check_output([BARE, *map(str, arguments)], text=True)
    assert int(done) == size, f"bare {arguments} read {done.strip()} bytes of {size}"
    return bench.process(BARE, *arguments)


def limit_rows(bench: Bench) -> Iterator[Row]:
    """simdjson's index of every byte on all cores, and nothing else"""
    for shape in ("small", *SPEED_TARGETS):
        log = bench.logs.plain(shape)
        limit, us = bare(bench, size_of(log), "index", log), bench.analyze(log)
        yield Row(f"{shape}, bare index", limit, size_of(log))
        yield Row(f"{shape}, analyze", us, size_of(log), f"{us.seconds / limit.seconds:.2f}x the index's time")
