"""Which findings notify, and when their alerts end."""
import json
import os
import time
from contextlib import ExitStack
from datetime import datetime

import pytest
from conftest import LOGS, sparkwatch
from runs import FANOUT, HOUR, SKEW, SPILL, append, arrive, healed, recorded, run, split_at_skew
from servers import Alertmanager, Watch, Webhook, wait_for


def posted(peer):
    """The latest version of each alert that was posted straight to `peer`."""
    return list({json.dumps(alert["labels"]): alert for _, _, body in list(peer.posts) for alert in body}.values())


def settled(watch, logs):
    wait_for(lambda: watch.finished(logs).metric("alerts_waiting") == 0)


def test_a_recurring_problem_is_one_alert_that_a_clean_run_resolves(tmp_path):
    for hour in 1, 2:
        arrive(tmp_path / "logs", run(name=f"orders-2027-01-01T0{hour}:00", ago=HOUR * (0.8 - hour / 4)))
    with (Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager,
          Watch(tmp_path, config={"alerts": {"hold": "1s"}}) as watch):
        watch.finished(2).reload({"alerts": {"hold": "1s"}, "alertmanagers": [alertmanager.url]})
        [alert] = wait_for(alertmanager.alerts)
        assert datetime.fromisoformat(alert["endsAt"]).timestamp() > time.time() + HOUR / 4

        arrive(watch.logs, healed(run(name="another-job", ago=60)))
        arrive(watch.logs, healed(run(SPILL, name="orders", ago=60)))
        arrive(watch.logs, healed(run(name="orders", ago=60)).replace(b'"User":"spark"', b'"User":"guest"'))
        assert watch.finished(5).metric("active_findings") == 1
        wait_for(webhook.alerts)
        arrive(watch.logs, healed(run(name="orders-2027-01-01T04:00")))
        wait_for(lambda: webhook.alerts("resolved"))
        assert len(webhook.alerts()) == 1 and watch.metric("active_findings") == 0


def silent_skewed_stage(directory, seconds):
    """A log that has stood still for so long while its skewed task runs, and the rest of it."""
    head, tail = split_at_skew(run(ago=seconds))
    lines = head.splitlines(True)
    last_task = max(number for number, line in enumerate(lines) if b'"SparkListenerTaskEnd"' in line)
    draft = arrive(directory.parent, b"".join(lines[:last_task]), "draft")
    os.utime(draft, (time.time() - seconds,) * 2)
    directory.mkdir(exist_ok=True)
    return draft.rename(directory / "app.inprogress"), b"".join(lines[last_task:]) + tail


@pytest.mark.parametrize("restart", [False, True])
def test_a_silent_stage_that_proves_to_be_skew_notifies_once(tmp_path, restart):
    log, rest = silent_skewed_stage(tmp_path / "logs", 600)
    with Webhook() as peer, ExitStack() as daemons:
        watch = daemons.enter_context(Watch(tmp_path, "--alertmanager", peer.url))
        [early] = wait_for(lambda: posted(peer))
        if restart:
            watch.close()
        append(log, rest)
        log.rename(log.with_suffix(""))
        if restart:
            watch = daemons.enter_context(Watch(tmp_path, "--alertmanager", peer.url))
        [skew] = watch.finished(1).findings(kind="skew")
        wait_for(lambda: skew["summary"] in str(posted(peer)))
        [alert] = posted(peer)
        assert (alert["labels"], alert["endsAt"]) == (early["labels"], early["endsAt"])
        assert alert["labels"]["alertname"] == "SparkStraggler"


def test_a_silent_stage_notifies_when_its_loss_has_grown_past_the_minimum(tmp_path):
    silent_skewed_stage(tmp_path / "logs", 1)
    config = {"alerts": {"min_lost": "4s"},
              "detectors": {"straggler": {"silence": "1s", "silence_factor": 1}}, "severity": {"warning_loss": "1s"}}
    with Watch(tmp_path, config=config) as watch:
        wait_for(lambda: watch.metric("active_findings", kind="straggler"), seconds=60)
        assert "alerts.min_lost (4s)" in watch.printed()


def test_a_small_loss_says_why_it_sends_no_alert_in_watch_and_backtest_alike(tmp_path):
    for log in SKEW, SPILL, FANOUT:
        arrive(tmp_path / "logs", run(log))
    with Watch(tmp_path, config={"alerts": {"min_lost": "1m"}}) as watch:
        assert watch.finished(3).metric("active_findings") == 0
        assert watch.printed().count("this lost less than alerts.min_lost (1m)") == 3
        losses = {each["kind"]: each["lost_seconds"] for each in watch.findings(min_severity="warning")}
    assert sparkwatch("backtest", watch.logs).stdout.endswith(
        "3 findings lost less than alerts.min_lost (1m).\n")

    costliest = max(losses, key=losses.get)
    config = {"directories": [str(watch.logs)], "alerts": {"min_lost": f"{int(losses[costliest] * 1000) - 1}ms"}}
    with Watch(tmp_path / "again", config=config) as watch:
        assert watch.finished(3).metric("active_findings") == watch.metric("active_findings", kind=costliest) == 1
    report = sparkwatch("backtest", tmp_path / "logs", "--config", watch.config_file).stdout
    assert f" {costliest} " in report and "1 notification from" in report


def test_a_stream_is_one_alert_and_its_loss_is_counted_once(tmp_path):
    lines = run("cases/stream-hot-key").splitlines(True)
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url) as watch:
        with (watch.ready().logs / "app.inprogress").open("wb", buffering=0) as log:
            for start in range(0, len(lines), 100):
                log.write(b"".join(lines[start:start + 100]))
                wait_for(lambda: watch.metric("read_bytes_total") == log.tell())
        (watch.logs / "app.inprogress").rename(watch.logs / "app")
        settled(watch, 1)
        [finding] = watch.findings(kind="skew")
        assert len({alert["startsAt"] for _, _, body in peer.posts for alert in body}) == 1
        assert watch.metric("findings_total", kind="skew") == watch.printed().count("warning[skew]") == 1
        assert round(watch.metric("lost_seconds_total", kind="skew"), 3) == finding["lost_seconds"]


def test_a_bad_host_is_one_alert_across_applications(tmp_path):
    config = {"directories": [{"path": "logs", "labels": {"cluster": "eu"}}]}
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url, config=config) as watch:
        for name in "orders", "billing", "search":
            arrive(watch.logs, run("cases/straggler-executor", name=name))
        wait_for(lambda: [alert for alert in posted(peer) if alert["annotations"]["applications"] == "3"])
        assert [alert["labels"] for alert in posted(peer)] == [{
            "alertname": "SparkStraggler", "cause": "slow_executor", "severity": "warning", "host": "127.0.0.2",
            "cluster": "eu"}]


def test_a_shared_server_alerts_each_user_with_mapped_labels(tmp_path):
    config = {"labels": {"from_properties": {"team": "spark.team", "queue": "spark.not.set"}}}
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url, config=config) as watch:
        arrive(watch.logs, run("cases/thrift-server", properties={"spark.team": "données"}))
        settled(watch, 1)
        labels = [alert["labels"] for alert in posted(peer)]
        assert sorted((each["user"], each["team"]) for each in labels) == [("analyst", "données"), ("etl", "données")]
        assert not any("queue" in each for each in labels)
        assert watch.metric("findings_total", kind="fanout", team="données") == 2


def test_kinds_and_severity_can_be_widened_and_narrowed(tmp_path):
    config = {"alerts": {"kinds": ["spill", "missed_broadcast"], "min_severity": "info"}}
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url, config=config) as watch:
        for log in SKEW, SPILL, FANOUT:
            arrive(watch.logs, run(log))
        settled(watch, 3)
        assert {alert["labels"]["alertname"] for alert in posted(peer)} == {"SparkSpill", "SparkMissedBroadcast"}
        assert not any("generatorURL" in alert or "_url" in str(alert["annotations"]) for alert in posted(peer))


def test_past_the_rate_cap_one_summary_is_sent(tmp_path):
    with (Webhook() as peer,
          Watch(tmp_path, "--alertmanager", peer.url, "--external-url", "http://sparkwatch",
                config={"alerts": {"max_new_per_hour": 2}}) as watch):
        for name in "abcde":
            arrive(watch.logs, run(name=name))
        wait_for(lambda: "3 Spark alerts held back" in str(posted(peer)))
        assert sorted(alert["labels"]["alertname"] for alert in posted(peer)) == [
            "SparkAlertsCapped", "SparkSkew", "SparkSkew"]
        assert any(alert["annotations"]["sparkwatch_url"] == "http://sparkwatch/#/findings?order=newest"
                   for alert in posted(peer))
        assert watch.finished(5).metric("active_findings") == 5 and watch.metric("alerts_capped_total") == 3


def test_no_secret_reaches_a_metric_or_an_alert(tmp_path):
    marker = "HUSH7391"
    assert recorded("cases/secrets").count(marker.encode()) > 10
    kinds = {kind["kind"] for case in json.loads((LOGS / "cases/labels.json").read_text()) for kind in case["expect"]}
    config = {"alerts": {"kinds": sorted(kinds), "min_severity": "info"}, "history_server_url": "http://history"}
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url, config=config) as watch:
        arrive(watch.logs / marker, run("cases/secrets"), marker)
        settled(watch, 1)
        assert {"SparkSkew", "SparkFanout", "SparkTaskFailures"} <= {a["labels"]["alertname"] for a in posted(peer)}
        assert "sparkwatch_operator_output_rows_total{" in watch.scrape()
        assert marker.lower() not in (str(peer.posts) + watch.scrape()).lower()
