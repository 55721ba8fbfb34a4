#!/usr/bin/python3
"""Checks that real Spark jobs that fail, die or fall behind each notify once through a real Alertmanager."""
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from live_spark import PATIENCE, Driver, application, check_each, chosen, driver, expect, pause, show, workspace

from servers import wait_for
from watched_logs import Alerting, alerting

# The default of five minutes would only make the check longer.
CONFIG = {"detectors": {"run_failed": {"silence": "45s"}}}
SLOW_BATCH_SECONDS = 9


def raise_in_a_task(work: Path, events: Path) -> None:
    """In a driver."""
    with application(work, "raises", events, {}, 2) as run:
        run.sql("select sum(100 div (id - 7)) from range(10)").collect()


def run_many_tasks(work: Path, events: Path) -> None:
    """In a driver: leaves its JVM's process id in a file, and runs a long stage."""
    with application(work, "killed", events, {}, 8) as run:
        context = run.spark.sparkContext
        rows = run.spark.range(0, 20_000, 1, 20_000).selectExpr(pause("50 + 0 * id"))
        (work / "pid").write_text(str(context._jvm.ProcessHandle.current().pid()))
        rows.collect()


def run_stream(work: Path, events: Path) -> None:
    """In a driver: a stream whose sink is slow while the file `slow` exists, and raises once `fail` does."""
    def write(batch: Any, _number: int) -> None:
        batch.write.format("noop").mode("append").save()
        if (work / "fail").exists():
            raise KeyError("no such tenant")
        time.sleep(SLOW_BATCH_SECONDS if (work / "slow").exists() else 0)

    with application(work, "stream", events, {}, 2) as run:
        rows = run.spark.readStream.format("rate").option("numPartitions", 1).load()
        writer = rows.writeStream.queryName("ticks").foreachBatch(write).trigger(processingTime="2 seconds")
        writer.start(checkpointLocation=str(work / "checkpoint"))
        wait_for((work / "leave").exists, PATIENCE)


def told(stack: Alerting, name: str) -> list[tuple[str, str, str]]:
    return [(alert["labels"]["alertname"], alert["labels"]["cause"], alert["status"])
            for _, alert in stack.notifications(name)]


def expect_one_failure(stack: Alerting, name: str, cause: str, status: str) -> None:
    wait_for(lambda: told(stack, name), PATIENCE)
    wait_for(lambda: stack.watch.metric("runs_total", app_name=name, status=status) == 1)
    time.sleep(3)  # for a second notification, if there is one
    for finding in stack.findings(name):
        show(finding)
    expect(told(stack, name) == [("SparkRunFailed", cause, "firing")], f"it notified once: {told(stack, name)}")


def raises(work: Path, stack: Alerting, spark: Driver) -> None:
    job = spark.start(raise_in_a_task, work, stack.watch.logs)
    job.wait(PATIENCE)
    expect(not job.successful(), "the job raised")
    expect_one_failure(stack, "raises", "exception", "failed")
    expect("DIVIDE_BY_ZERO" in stack.notifications("raises")[0][1]["annotations"]["summary"], "it names the error")


def killed(work: Path, stack: Alerting, spark: Driver) -> None:
    before = stack.watch.metric("read_bytes_total")
    job = spark.start(run_many_tasks, work, stack.watch.logs)
    wait_for(lambda: job.ready() or stack.watch.metric("read_bytes_total") > before + 2**21, PATIENCE)
    expect(not job.ready(), "the job is well under way")
    os.kill(int((work / "pid").read_text()), signal.SIGKILL)
    killed_at = time.time()
    expect_one_failure(stack, "killed", "driver_lost", "unfinished")
    print(f"  that was {stack.notifications('killed')[0][0] - killed_at:.0f} s after the kill")


def stream(work: Path, stack: Alerting, spark: Driver) -> None:
    def last_batch() -> float:
        return stack.watch.metric("stream_last_batch_timestamp_seconds", stream="ticks")

    job = spark.start(run_stream, work, stack.watch.logs)
    first = wait_for(last_batch, PATIENCE)
    wait_for(lambda: last_batch() > first + 40, PATIENCE)
    expect(not told(stack, "stream"), "a stream that keeps up notifies nobody")
    lag = ("SparkStreamLag", "slow_batches")
    failure = ("SparkRunFailed", "exception", "firing")
    steps: list[tuple[str, Callable[[], None], tuple[str, str, str]]] = [
        ("slowed down", (work / "slow").touch, (*lag, "firing")),
        ("recovered", (work / "slow").unlink, (*lag, "resolved")),
        ("made to raise", (work / "fail").touch, failure)]
    for number, (what, act, news) in enumerate(steps):
        act()
        since = time.time()
        wait_for(lambda: told(stack, "stream")[number:], 300)  # noqa: B023
        expect(told(stack, "stream")[number:] == [news], f"{time.time() - since:.0f} s after it was {what}: {news}")
    (work / "leave").touch()
    job.get(PATIENCE)
    wait_for(lambda: stack.watch.metric("runs_total", app_name="stream"))
    time.sleep(3)
    for finding in stack.findings("stream"):
        show(finding)
    expect(len(told(stack, "stream")) == len(steps), "the application's end added no notification")


CASES = {case.__name__: case for case in (raises, killed, stream)}


def main() -> None:
    names = chosen(__doc__, CASES)
    with workspace() as work, alerting(work, CONFIG) as stack:
        def check(name: str) -> None:
            print(name, flush=True)
            with driver(work) as spark:
                CASES[name](work, stack, spark)

        check_each(names, check)


if __name__ == "__main__":
    main()
