"""The commands that read logs once, on each shape and in each stored form."""
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench_logs import SPARK_CODECS, size_of
from conftest import BINARY, analyze
from costs import Bench, Cost
from daemons import is_busy, link_all, new_home
from measured_daemon import MeasuredDaemon
from peer_rows import bare
from servers import wait_for
from serving_rows import tool_call
from shapes import SHAPES, job_name
from table import Row, Target, at_least, at_most, duration

ALL_SHAPES = ("small", *SHAPES)
FORMATS = ("text", "json", "markdown", "html")


def start_target(shape: str, cost: Cost) -> Target | None:
    return at_most(cost.seconds * 1000, 20, " ms") if shape == "small" else None


def analyze_rows(bench: Bench) -> Iterator[Row]:
    """analyze, in each format"""
    for shape in ALL_SHAPES:
        log = bench.logs.plain(shape)
        [report] = analyze(log)
        assert (report["skipped_lines"], report["gaps"]) == (0, []), f"{shape} is not a sound log: {report['gaps']}"
        content = f"queries: {len(report['executions']):,}, findings: {len(report['findings']):,}"
        for form in FORMATS:
            cost = bench.sparkwatch("analyze", "--format", form, log)
            yield Row(f"{shape}, {form}", cost, size_of(log), content * (form == "text"), start_target(shape, cost))


def codec_rows(bench: Bench) -> Iterator[Row]:
    """analyze --format json, from each codec and layout"""
    for shape in ("small", "tasks", "plans"):
        size = size_of(bench.logs.plain(shape))
        plain = bench.analyze(bench.logs.plain(shape))
        yield Row(f"{shape}, plain", plain, size)
        for form in (*SPARK_CODECS, "rolling", "gz", "zip"):
            log = bench.logs.stored(shape, form)
            cost = bench.analyze(log)
            if form == "rolling" and shape != "small":
                alone = bench.process("taskset", "-c", min(os.sched_getaffinity(0)), BINARY, "analyze", "--format",
                                      "json", log).seconds
                yield Row(f"{shape}, {form}", cost, size, f"{cost.seconds / alone:.2f}x one core's {duration(alone)}",
                          at_most(cost.seconds / alone, 0.6, "x"))
                continue
            if form not in SPARK_CODECS or shape == "small":
                yield Row(f"{shape}, {form}", cost, size, target=start_target(shape, cost))
                continue
            unpacking = bare(bench, size, "unpack", form, log).seconds
            share = cost.seconds / (plain.seconds + unpacking)
            yield Row(f"{shape}, {form}", cost, size, f"{share:.2f}x plain + bare {duration(unpacking)}",
                      None if form == "lzf" else at_most(share, 1, "x"))


def plan_rows(bench: Bench) -> Iterator[Row]:
    """plan, of the five longest queries and of all"""
    for shape in ALL_SHAPES:
        log = bench.logs.plain(shape)
        yield Row(shape, bench.sparkwatch("plan", log), size_of(log))
        yield Row(f"{shape}, --all", bench.sparkwatch("plan", "--all", log), size_of(log))
        yield Row(f"{shape}, json", bench.sparkwatch("plan", "--format", "json", log), size_of(log))


def compare_rows(bench: Bench) -> Iterator[Row]:
    """compare, of a log with itself"""
    logs = {shape: bench.logs.plain(shape) for shape in ALL_SHAPES} | {"small logs": bench.logs.small_logs()}
    for name, log in logs.items():
        for form in ("text", "markdown"):
            yield Row(f"{name}, {form}", bench.sparkwatch("compare", "--format", form, log, log), 2 * size_of(log))


def jobs_rows(bench: Bench) -> Iterator[Row]:
    """jobs and backtest, against analyze in the same format"""
    small = bench.logs.plain("small")
    cost = bench.sparkwatch("jobs", small)
    yield Row("small, text", cost, size_of(small), target=start_target("small", cost))
    for name, directory in (("ordinary", bench.logs.ordinary_logs()), ("small", bench.logs.small_logs())):
        logs = f"{len(list(directory.iterdir())):,} {name} logs"
        for form in ("text", "json"):
            jobs, batch = (bench.sparkwatch(command, "--format", form, directory) for command in ("jobs", "analyze"))
            share = jobs.seconds / batch.seconds
            yield Row(f"{logs}, {form}", jobs, result=f"{share:.2f}x analyze's {duration(batch.seconds)}",
                      target=at_most(share, 1.2, "x"))
        for form in ("csv", "markdown", "html"):
            yield Row(f"{logs}, {form}", bench.sparkwatch("jobs", "--format", form, directory))
        yield Row(f"{logs}, backtest", bench.sparkwatch("backtest", directory))


def mcp_rows(bench: Bench) -> Iterator[Row]:
    """mcp, from its start until it has read the logs and ranked their jobs"""
    call = bench.scratch / "call"
    call.write_text(json.dumps(tool_call("rank_jobs")) + "\n")
    logs = {shape: bench.logs.plain(shape) for shape in ("small", "tasks")} | {"small logs": bench.logs.small_logs()}
    for name, log in logs.items():
        yield Row(name, bench.process("sh", "-c", 'exec "$0" mcp "$1" < "$2"', BINARY, log, call), size_of(log))


def small_log_rows(bench: Bench) -> Iterator[Row]:
    """analyze, of a directory of small logs"""
    large, directory = bench.logs.plain("tasks"), bench.logs.small_logs()
    size = size_of(directory)
    for form in FORMATS:
        one, many = (bench.sparkwatch("analyze", "--format", form, path) for path in (large, directory))
        share = size / many.seconds / (size_of(large) / one.seconds)
        yield Row(f"{bench.logs.small_count:,} logs, {form}", many, size, f"{share:.2f}x the MB/s of tasks",
                  at_least(share, 0.5))
    for name, app in (("one id", "app-7"), ("one job", job_name(7))):
        yield Row(f"--app, {name}", bench.analyze("--app", app, directory))


def text_size(bench: Bench, path: Path) -> int:
    """As the daemon counts it, since the logs may be in any codec and layout."""
    home = new_home(bench)
    assert analyze(path), f"{path} holds no event logs"
    subprocess.run(["cp", "-R", path, link_all([], home / "logs")], check=True)
    with MeasuredDaemon(home) as daemon:
        wait_for(lambda: daemon.metric("read_bytes_total") and not is_busy(daemon), 1800)
        return int(daemon.metric("read_bytes_total"))


def extra_rows(bench: Bench) -> Iterator[Row]:
    """the logs that --log names"""
    for path in bench.extra_logs:
        name, size = "/".join(path.parts[-2:]), text_size(bench, path)
        for form in FORMATS:
            yield Row(f"{name}, {form}", bench.sparkwatch("analyze", "--format", form, path), size)
        yield Row(f"{name}, plan", bench.sparkwatch("plan", path), size)
        yield Row(f"{name}, compare", bench.sparkwatch("compare", path, path), 2 * size)
