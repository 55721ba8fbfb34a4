#!/usr/bin/python3
"""Watches three real Spark jobs side by side: one with a straggler, one with long even tasks, and a hot stream."""
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from live_spark import PATIENCE, build_tables, check_each, chosen, driver, expect, pause, run_query, show, workspace

import hot_stream
from servers import Json, wait_for
from watched_logs import Alerting, GrowingLog, alerting

TASKS = 200
STRAGGLER = 120
# A second notification would come within this many seconds; Alertmanager's group_interval is one.
SETTLING = 5


def run_stage(work: Path, stack: Alerting, name: str, cores: int, task_ms: str) -> GrowingLog:
    events = stack.watch.logs / name
    sql = f"select {pause(task_ms)} from range(0, {TASKS}, 1, {TASKS})"
    with driver(work) as spark, GrowingLog(events) as log:
        spark.run(run_query, work, name, events, {}, cores, sql)
    return log


def watch_straggler(work: Path, stack: Alerting) -> Callable[[], None]:
    name = "straggler"
    with ThreadPoolExecutor() as threads:
        job = threads.submit(run_stage, work, stack, name, 4, f"if(id = {STRAGGLER}, 180000, 200)")
        wait_for(lambda: stack.notifications(name) or job.done(), PATIENCE)
        early = stack.findings(name)
    log = job.result()

    def judge() -> None:
        print(f"{name}: {log.file().relative_to(log.directory)}")
        final, notifications = stack.findings(name), stack.notifications(name)
        for finding in early + final:
            show(finding)
        (task,) = (event["Task Info"] for event in log.events("TaskEnd") if event["Task Info"]["Index"] == STRAGGLER)
        started, ended = task["Launch Time"] / 1000, task["Finish Time"] / 1000
        expect(notifications and notifications[0][1]["labels"]["alertname"] == "SparkStraggler", "an alert was raised")
        notified = notifications[0][0]
        expect(started < notified < ended, f"it came {notified - started:.0f} s into a {ended - started:.0f} s task")
        expect(len(early) == 1 and early[0].get("provisional"), "the finding was provisional then")
        expect([(each["id"], each["cause"], each.get("provisional")) for each in final]
               == [(early[0]["id"], "compute", None)], "the same finding is now confirmed, with its cause")
        expect(len(notifications) == 1, "there was no second notification")
    return judge


def watch_even_tasks(work: Path, stack: Alerting) -> Callable[[], None]:
    name = "even-tasks"
    log = run_stage(work, stack, name, TASKS // 2, "100000")  # in the second wave, the log has task ends to go by

    def judge() -> None:
        print(f"{name}: {log.file().relative_to(log.directory)}")
        for finding in stack.findings(name):
            show(finding)
        silences = [round(seconds) for seconds in log.silences() if seconds > 80]
        expect(len(silences) == 2, f"the log was silent in both waves: {silences} s")
        expect(not stack.findings(name) and not stack.notifications(name), "there was no finding and no notification")
    return judge


def watch_stream(work: Path, stack: Alerting) -> Callable[[], None]:
    name, key, batches = hot_stream.NAME, hot_stream.KEY, hot_stream.BATCHES
    events = stack.watch.logs / name
    with driver(work) as spark:
        spark.run(build_tables, work, hot_stream.TABLES)
        hot = spark.run(hot_stream.run_stream, work, events, 0, "true")
        filtered = spark.run(hot_stream.run_stream, work, events, batches, f"{key} != {hot_stream.HOT_VALUE}")

    def warnings(run: hot_stream.Progress) -> list[Json]:
        print(f"  batches {run.batches} took {run.seconds} s and gave {run.rows_out} rows")
        findings = [each for each in stack.findings(name) if each["application_id"] == run.application_id]
        for finding in findings:
            show(finding)
        return [each for each in findings if each["severity"] != "info" or each["kind"] == "skew"]

    def judge() -> None:
        print(name)
        found, notifications = warnings(hot), stack.notifications(name)
        expect([each["kind"] for each in found] == ["skew"] and key in found[0]["summary"], f"one finding, on {key}")
        for _, alert in notifications:
            print(f"  {alert['status']} {alert['labels']}: {alert['annotations']['summary']}")
        # The alert may resolve once the second run has proved clean.
        fired = [alert["labels"]["alertname"] for at, alert in notifications
                 if alert["status"] == "firing" or at < hot.ended_at]
        expect(fired == ["SparkSkew"], "one notification")
        lead = hot.ended_at - notifications[0][0]
        expect(lead > 0, f"it came {lead:.0f} s before the stream stopped")
        expect(f"filter out the hot value of `{key}` before the stateful operator" in found[0]["advice"][0],
               "the advice is the filter that the second run adds")
        expect(not warnings(filtered), "the finding did not come back")
        expect(filtered.batches == list(range(batches, 2 * batches)) and all(filtered.rows_out),
               "the query resumed from its checkpoint, with its state")
    return judge


JOBS = {"straggler": watch_straggler, "even-tasks": watch_even_tasks, "hot-stream": watch_stream}


def main() -> None:
    names = chosen(__doc__, JOBS)
    with workspace() as work, alerting(work) as stack:
        with ThreadPoolExecutor() as threads:
            jobs = {name: threads.submit(JOBS[name], work, stack) for name in names}
        stack.watch.finished(len(list(stack.watch.logs.glob("*/[!.]*"))))
        time.sleep(SETTLING)
        check_each(names, lambda name: jobs[name].result()())


if __name__ == "__main__":
    main()
