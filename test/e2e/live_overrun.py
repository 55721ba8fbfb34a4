#!/usr/bin/python3
"""Checks that a run on real Spark at three times its job's usual length notifies once, before it ends."""
import statistics
import time
from pathlib import Path

from live_spark import application, driver, expect, pause, show, workspace

from servers import wait_for
from watched_logs import alerting

NAME = "nightly-totals"
USUAL_RUNS = 5
USUAL_ROWS = 3200  # of 20 ms each, on two cores


def totals(work: Path, events: Path, rows: int) -> float:
    """In a driver. Returns how long it took."""
    start = time.time()
    with application(work, NAME, events, {}, 2) as run:
        run.query(NAME, f"select sum(checked) from (select {pause('20')} checked from range(0, {rows}, 1, 8))")
    return time.time() - start


def main() -> None:
    with workspace() as work, alerting(work) as stack, driver(work) as spark:
        stack.watch.reload({"watch": {}, "alerts": {"min_lost": "1m"}})
        usual = statistics.median(spark.run(totals, work, stack.watch.logs, USUAL_ROWS) for _ in range(USUAL_RUNS))
        stack.watch.finished(USUAL_RUNS)
        expect(not stack.notifications(NAME), f"{USUAL_RUNS} usual runs, of about {usual:.0f} s, notified nobody")
        took = spark.run(totals, work, stack.watch.logs, round(3 * usual * 100))
        ended_at = time.time()
        (regression,) = wait_for(lambda: stack.watch.findings(kind="regression"))
        wait_for(lambda: any(alert["annotations"]["summary"] == regression["summary"]
                             for alert in stack.alertmanager.alerts()))
        time.sleep(3)  # Alertmanager's group_interval is 1 s
        notifications = stack.notifications(NAME)
        names = [(alert["labels"]["alertname"], alert["status"]) for _, alert in notifications]
        expect(names == [("SparkOverrun", "firing")], f"a run of {took:.0f} s called the webhook once: {names}")
        at, alert = notifications[0]
        print(f"  {alert['annotations']['summary']}")
        expect(at < ended_at, f"that was {ended_at - at:.0f} s before the run ended")
        expect("has run for" in alert["annotations"]["summary"], "it named the late query")
        show(regression)
        expect(regression["cause"] == "input", "the regression, under the same alert, blames the input")


if __name__ == "__main__":
    main()
