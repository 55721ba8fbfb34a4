"""How often a fault that nobody fixes notifies, and what notifies by a day's cost."""
import json
import re
import time

from made_runs import Cluster, Query, Stage
from runs import HOUR, arrive, healed
from servers import Alertmanager, Watch, Webhook, wait_for
from test_backtest import at, backtest


def told_again(cluster, tmp_path, ago, *queries):
    """A made-up run that ended `ago` seconds ago."""
    text = cluster.run(tmp_path / "made", *queries).read_bytes()
    times = rb'(?<=(?:ime|amp)":)\d{13}\b'
    shift = int((time.time() - ago) * 1000) - max(map(int, re.findall(times, text)))
    return re.sub(times, lambda found: b"%d" % (int(found[0]) + shift), text).replace(b'"app-1"', b'"app-%d"' % ago)


def skewed(tmp_path, ago, seconds):
    query = Query([Stage([20] * 31 + [seconds], megabytes_a_second=20)])
    return told_again(Cluster(executors=1, name="nightly"), tmp_path, ago, query)


def test_a_nightly_fault_notifies_when_new_doubled_or_back_and_otherwise_weekly(tmp_path):
    for night in range(30):
        text = skewed(tmp_path, at(2 + 24 * night) + 600 * (night % 2), (200 if night < 9 else 500) + 20 * (night % 3))
        arrive(tmp_path / "logs", healed(text) if night == 19 else text)
    rows, _ = backtest(tmp_path, {"alerts": {"kinds": ["skew"]}})  # the doubling is a regression too
    assert [(row[0][-2:], row[1], row[-1]) for row in rows] == [
        (day, "skew", "1") for day in ("01", "08", "10", "17", "21", "28")]
    assert len(backtest(tmp_path, {"alerts": {"kinds": ["skew"], "repeat_after": "1s"}})[0]) == 29


def test_a_known_fault_stays_quiet_across_restarts(tmp_path):
    config = {"alerts": {"hold": "100ms", "recurrence_window": "1h"}}
    runs = [(200, False), (220, False), (500, False), (500, True), (200, False), (200, False)]
    started = []
    with Webhook() as peer:
        for number, (seconds, is_clean) in enumerate(runs, 1):
            with Watch(tmp_path, "--alertmanager", peer.url, config=config) as watch:
                text = skewed(tmp_path, (20 - 3 * number) * HOUR, seconds)
                arrive(watch.ready().logs, healed(text) if is_clean else text)
                wait_for(lambda: watch.finished(number).metric("alerts_waiting") + watch.metric("active_findings") == 0)
            started.append(len({alert["startsAt"] for _, _, body in peer.posts for alert in body}))
    assert started == [1, 1, 2, 2, 3, 3]


def test_a_finding_about_a_whole_run_notifies_once_a_days_runs_add_up(tmp_path):
    cluster = Cluster(executors=8, name="waits")  # 64 cores idle for 4 minutes: about 4 core-hours a run
    queries = Query([Stage([20] * 64)]), Query([Stage([20] * 64)], pause=240)
    with (Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager,
          Watch(tmp_path, "--alertmanager", alertmanager.url, config={"alerts": {"min_lost": "1m"}}) as watch):
        for number, hours_ago in enumerate((20, 15, 10), 1):
            assert watch.ready().metric("active_findings") == 0
            arrive(watch.logs, told_again(cluster, tmp_path, hours_ago * HOUR, *queries))
            watch.finished(number)
        [alert] = wait_for(webhook.alerts)
        assert alert["labels"]["alertname"] == "SparkDriverTime" and "query" not in alert["labels"]
        assert re.search(r"In one day: This lost 1[23]\.\d core-hours", alert["annotations"]["description"])
    assert [row[1:] for row in backtest(tmp_path)[0]] == [["driver_time", "waits", "warning", "1"]]


def test_a_run_that_fails_of_a_known_fault_notifies_each_time(tmp_path):
    error = "Job aborted due to stage failure: Task 31 failed 4 times: java.lang.OutOfMemoryError: Java heap space"
    for night in range(4):
        events = [json.loads(line) for line in skewed(tmp_path, at(2 + 24 * night), 1200).splitlines()]
        for event in events if night > 0 else []:
            if event["Event"].endswith("TaskEnd") and event["Task Info"]["Index"] == 31:
                event["Task End Reason"] = {"Reason": "ExceptionFailure", "Class Name": "java.lang.OutOfMemoryError"}
            if event["Event"].endswith("StageCompleted"):
                event["Stage Info"]["Failure Reason"] = error
            if event["Event"].endswith("SQLExecutionEnd"):
                event["errorMessage"] = error
        arrive(tmp_path / "logs", "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in events).encode())
    assert [row[1] for row in backtest(tmp_path, {})[0]] == ["skew"] + ["run_failed"] * 3
