#!/usr/bin/python3
"""Checks that a skewed join on real Spark reaches Alertmanager's webhook and Prometheus while its query runs."""
from datetime import datetime

from live_spark import (JOIN_CONF, JOIN_TABLES, PATIENCE, build_tables, driver, expect, pause, run_query, show,
                        skewed_join, workspace)

from servers import Prometheus, wait_for
from watched_logs import GrowingLog, alerting

NAME = "skewed-join"
# The stage after the join takes 10 s over its four rows.
QUERY = f"select *, {pause('2500')} from ({skewed_join('tier')})"
MOST_DELAY = 2.0


def main() -> None:
    with (workspace() as work, alerting(work) as stack, Prometheus(work / "prometheus", stack.watch) as prometheus,
          driver(work) as spark):
        spark.run(build_tables, work, JOIN_TABLES)
        with GrowingLog(stack.watch.logs) as log:
            job = spark.start(run_query, work, NAME, stack.watch.logs, JOIN_CONF, 4, QUERY)
            wait_for(lambda: stack.notifications(NAME) or job.ready(), PATIENCE)
            # Alertmanager sets updatedAt when it receives an alert, so this is read before the alert is sent again.
            alerts = stack.alertmanager.alerts()
            job.get(PATIENCE)
        stack.watch.finished(1)
        print(f"  log: {log.file().relative_to(stack.watch.logs)}")
        for finding in stack.findings(NAME):
            show(finding)
        names = [(alert["labels"]["alertname"], alert["labels"]["cause"]) for alert in alerts]
        expect(names == [("SparkSkew", "join_key")], f"Alertmanager had the skew's alert and no other: {names}")
        (skew,) = (finding for finding in stack.findings(NAME) if finding["kind"] == "skew")
        (stage_end,) = (event for event in log.events("StageCompleted")
                        if event["Stage Info"]["Stage ID"] in skew["stage_ids"])
        (query_end,) = (event["time"] / 1000 for event in log.events("SQLExecutionEnd")
                        if event["executionId"] == skew["execution_id"])
        delay = datetime.fromisoformat(alerts[0]["updatedAt"]).timestamp() - log.reached_file_at(stage_end)
        expect(0 < delay < MOST_DELAY, f"it arrived {delay:.3f} s after the stage's completion reached the file")

        notifications = stack.notifications(NAME)
        expect(len(notifications) == 1, f"the webhook was called once: {notifications[0][1]['labels']}")
        lead = query_end - notifications[0][0]
        expect(lead > 0, f"that was {lead:.1f} s before the query ended")

        series = f'sparkwatch_findings_total{{app_name="{NAME}", kind="skew", cause="join_key", severity="warning"}}'
        (scraped,) = wait_for(lambda: prometheus.query(f"{series}[1h]"))
        counted_at = [at for at, value in scraped["values"] if value == "1"]
        expect(counted_at and scraped["values"][-1][1] == "1", f"Prometheus has {series} at 1")
        expect(counted_at[0] < query_end, f"it scraped that {query_end - counted_at[0]:.1f} s before the query ended")


if __name__ == "__main__":
    main()
