"""Which findings notify, and when their alerts end."""
import json
import time
from datetime import datetime

from conftest import LOGS
from runs import FANOUT, HOUR, SKEW, SPILL, arrive, healed, recorded, run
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
          Watch(tmp_path, "--alertmanager", peer.url, config={"alerts": {"max_new_per_hour": 2}}) as watch):
        for name in "abcde":
            arrive(watch.logs, run(name=name))
        wait_for(lambda: "3 Spark alerts held back" in str(posted(peer)))
        assert sorted(alert["labels"]["alertname"] for alert in posted(peer)) == [
            "SparkAlertsCapped", "SparkSkew", "SparkSkew"]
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
