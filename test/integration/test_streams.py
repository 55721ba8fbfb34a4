"""Streams that fall behind or fail, and those that only look it."""
import random
import subprocess

import pytest

from conftest import analyze
from made_logs import operator
from made_queries import ask
from made_steps import STREAM_ID, MadeRun, stage_failure
from servers import Alertmanager, Watch, Webhook, wait_for
from test_failures import failures, notifications

STREAM_FAILED = ("org.apache.spark.sql.streaming.StreamingQueryException: [STREAM_FAILED] Query [id = 1] terminated "
                 "with exception: gone\n\tat a.B.c(B.scala:1)\nCaused by: java.io.FileNotFoundException: gone")


def steady(batches=10, **batch):
    run = MadeRun(ago=1800).start_stream()
    for _ in range(batches):
        run.batch(**{"seconds": 1, "trigger": 2} | batch)
    return run


def then(run, batches, shape):
    noise = random.Random(1)
    for number in range(batches):
        batch = shape(number)
        run.batch(**batch | {"seconds": batch["seconds"] * noise.uniform(0.85, 1.15)})
    return run


def lags(findings):
    return [finding for finding in findings if finding["kind"] == "stream_lag"]


@pytest.mark.parametrize(("run", "cause", "says"), [
    (then(steady(state=100), 20, lambda n: {"seconds": 3 + n, "state": 1000 * n}), "growing_state", "state grew"),
    (then(steady(), 20, lambda n: {"seconds": 3 + n, "rate": 900 + 99 * n}), "growing_input", "rows a second"),
    (then(steady(), 20, lambda n: {"seconds": 3 + n, "phase": "latestOffset"}), "slow_batches", "the new input"),
    (then(steady(), 8, lambda n: {"seconds": 19}), "slow_batches", "every 2.0 s"),
    (then(steady(backlog=0), 99, lambda n: {"seconds": 4, "trigger": 5, "backlog": 900 * n}), None, "offsets"),
    (then(steady(0), 20, lambda n: {"seconds": 3 + n, "rows": 500 * (2 + n)}), "slow_batches", "back to back"),
    (then(steady(0), 2000, lambda n: {"seconds": 5, "backlog": 2_000_000 + 1000 * n}), None, "offsets"),
], ids=["state", "input", "source", "past its trigger", "backlog", "no trigger", "slow backlog"])
def test_a_stream_that_falls_behind_says_why_and_notifies_once(tmp_path, run, cause, says):
    log = run.stop_stream().end().write(tmp_path / "log")
    [finding] = lags(analyze(log)[0]["findings"])
    assert finding["severity"] == "warning" and "`totals` is falling behind" in finding["summary"]
    assert finding["cause"] == (cause or "growing_input")
    assert says in " ".join([finding["summary"], *finding["notes"]])
    assert notifications(log) == 1


@pytest.mark.parametrize("run", [
    then(steady(0), 40, lambda n: {"seconds": max(600 / 3**n, 1), "trigger": 2}),
    then(steady(0), 40, lambda n: {"seconds": 3 + n, "state": 1000 * n}),
    then(steady(), 40, lambda n: {"seconds": 3 + n, "backlog": 10**6 - 20_000 * n}),
    then(steady(0), 2000, lambda n: {"seconds": 0.3 + n / 2000, "rows": 100 + n}),
    then(steady(0), 300, lambda n: {"seconds": 60, "backlog": 5000}),
    then(steady(), 200, lambda n: {"seconds": 40 if n % 50 == 7 else 1, "trigger": 2}),
    then(steady(trigger=60), 40, lambda n: {"seconds": 1 + n, "trigger": 60}),
    steady().idle().idle(600).batch(30).idle(),
], ids=["first large batch", "availableNow", "catching up", "quick", "level", "hiccups", "within its trigger", "idle"])
def test_healthy_streams(tmp_path, run):
    assert not lags(analyze(run.write(tmp_path / "log"))[0]["findings"])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("seconds", [8, 11])
def test_a_noisy_stream_near_its_trigger_is_healthy(tmp_path, seed, seconds):
    run, noise = steady(trigger=10), random.Random(seed)
    for _ in range(4000):
        run.batch(seconds * noise.lognormvariate(0, 0.3), trigger=10)
    assert not lags(analyze(run.write(tmp_path / "log"))[0]["findings"])


def test_the_alert_resolves_when_the_stream_catches_up_and_gauges_follow_it(tmp_path):
    run = then(steady(state=7), 8, lambda n: {"seconds": 19}).batch(20, state=7, backlog=40)
    with (Webhook() as hook, Alertmanager(tmp_path / "alertmanager", hook) as alertmanager,
          Watch(tmp_path, "--alertmanager", alertmanager.url) as watch):
        log = run.write(watch.logs / "log.inprogress")
        [alert] = wait_for(hook.alerts)
        assert (alert["labels"]["alertname"], alert["labels"]["stream"]) == ("SparkStreamLag", "totals")
        gauges = {"batch_duration_seconds": 20, "input_rows_per_second": 500, "processed_rows_per_second": 50,
                  "backlog": 40, "watermark_lag_seconds": 10, "state_rows": 7, "state_bytes": 700}
        assert {name: watch.metric(f"stream_{name}", stream="totals") for name in gauges} == gauges
        subprocess.run(["promtool", "check", "metrics"], input=watch.scrape(), text=True, check=True)

        then(run, 10, lambda n: {"seconds": 1, "trigger": 2}).write(log)
        wait_for(lambda: hook.alerts("resolved"))
        assert len(hook.alerts()) == 1 and lags(watch.findings())[0]["evidence"]["caught_up"]
        run.stop_stream().write(log)
        wait_for(lambda: not watch.series("stream_state_rows"))


def test_a_stream_that_ends_with_an_error_fails_while_its_application_lives(tmp_path):
    run = steady().stop_stream(STREAM_FAILED)
    with Watch(tmp_path) as watch:
        log = run.write(watch.logs / "log.inprogress")
        [finding] = wait_for(lambda: failures(watch.findings()))
        assert finding["summary"] == "Stream `totals` failed with `FileNotFoundException`"
        wait_for(lambda: watch.metric("active_findings", kind="run_failed") == 1)
    run.wait(1).end().write(log)
    [app] = analyze(log)
    assert app["status"] == "failed" and [each["id"] for each in failures(app["findings"])] == [finding["id"]]
    assert notifications(log) == 1


def test_a_stream_that_stops_reporting_has_lost_its_driver(tmp_path):
    steady().idle().write(tmp_path / "logs" / "log.inprogress", 400)
    with Watch(tmp_path) as watch:
        assert [each["cause"] for each in failures(watch.finished(1).findings())] == ["driver_lost"]
        assert not watch.series("stream_state_rows")


def micro_batch(run, number, *errors):
    """An execution around one execution for each of `errors`."""
    description = f"totals\nid = {STREAM_ID}\nrunId = 1\nbatch = {number}"
    outer = run.begin(description, operator("StateStoreSave [k#1]"))
    for error in errors:
        inner = run.begin(description, operator("Scan ExistingRDD[k#2]"))
        run.job(error=error, seconds=2, properties={"spark.sql.execution.id": str(inner), "streaming.sql.batchId":
                                                    str(number), "sql.streaming.queryId": STREAM_ID})
        run.finish(inner, error)
    return run.finish(outer, errors[-1])


@pytest.mark.parametrize(("error", "ending", "status"), [
    ("Job 9 cancelled part of cancelled job group", None, "completed"),
    ("org.apache.spark.SparkException: Writing job aborted.", None, "completed"),
    (stage_failure("java.lang.IllegalStateException: no"), STREAM_FAILED, "failed"),
], ids=["stopped", "stopped in a write", "failed"])
def test_each_micro_batch_is_one_query_and_only_the_streams_end_tells_a_failure(tmp_path, error, ending, status):
    run = micro_batch(micro_batch(MadeRun().start_stream(), 0, ""), 1, error)
    run.stop_stream(ending).end().write(tmp_path / "logs" / "log")
    with Watch(tmp_path) as watch:
        [app] = ask(watch.finished(1), "applications")["applications"]
        assert (app["status"], app["query_count"]) == (status, 2)
        assert [each["evidence"]["error"] for each in failures(watch.findings())] == [
            "IllegalStateException"] * bool(ending)


def test_foreach_batch_findings_have_the_streams_operator_and_key(tmp_path):
    run = MadeRun().start_stream()
    for number in range(4):
        description = f"\nid = {STREAM_ID}\nrunId = 1\nbatch = {number}"
        sides = [operator(f"Exchange hashpartitioning(device#{side}, 8), ENSURE_REQUIREMENTS", operator("Range"))
                 for side in (1, 2)]
        outer = run.begin(description, operator("StreamingSymmetricHashJoin [device#1], [device#2], Inner", *sides,
                                                rows=10 * number + 1))
        scan = operator("Scan ExistingRDD[device#3]", rows=10 * number + 2) | {"nodeName": "Scan ExistingRDD"}
        inner = run.begin(description, operator("OverwriteByExpression", scan))
        first = len(run.events)
        run.job(seconds=30, properties={"spark.sql.execution.id": str(inner)})
        for task in (event for event in run.events[first:] if event["Event"].endswith("TaskEnd")):
            ms = 30_000 if task["Task Info"]["Index"] == 0 else 300
            task["Task Info"] |= {"Finish Time": task["Task Info"]["Launch Time"] + ms, "Accumulables": [
                {"ID": 10 * number + each, "Name": "number of output rows", "Update": str(1000 * ms)}
                for each in (1, 2)]}
            task["Task Metrics"] = {"Executor Run Time": ms, "Shuffle Read Metrics": {
                "Remote Bytes Read": 50_000 * ms, "Total Records Read": 1000 * ms}}
        run.finish(inner).finish(outer)
    [app] = analyze(run.stop_stream().end().write(tmp_path / "log"))
    [skew] = (finding for finding in app["findings"] if finding["kind"] == "skew")
    assert skew["node"] == "StreamingSymmetricHashJoin" and "`device`" in skew["summary"]
    assert "checkpoint" in " ".join(skew["notes"] + skew["advice"])


def test_the_users_code_after_a_write_in_foreach_batch_is_no_commit(tmp_path):
    run = MadeRun(ago=900).start_stream()
    for number in range(10):
        description = f"totals\nid = {STREAM_ID}\nrunId = 1\nbatch = {number}"
        outer = run.begin(description)
        inner = run.begin(description, operator("AppendData", operator("Scan ExistingRDD[k#2]")))
        run.job(properties={"spark.sql.execution.id": str(inner)}).wait(0.01).finish(inner).wait(30).finish(outer)
    [app] = analyze(run.stop_stream().end().write(tmp_path / "log"))
    assert [each["cause"] for each in app["findings"] if each["kind"] == "driver_time"] == []
