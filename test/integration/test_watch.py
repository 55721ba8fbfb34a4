"""The daemon's main job: from a growing log to Alertmanager, Prometheus, the API and the terminal."""
import json
import signal
import socket

import pytest
from conftest import SAMPLES, analyze
from runs import FANOUT, HOUR, SKEW, SPILL, append, arrive, run, split_at_skew
from servers import Alertmanager, Prometheus, Watch, Webhook, get, wait_for


def test_a_skewed_stage_notifies_and_is_scraped_before_its_query_ends(tmp_path):
    head, tail = split_at_skew(run())
    with (Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager,
          Watch(tmp_path, "--alertmanager", alertmanager.url, "--history-server", "https://history.example/",
                "--external-url", "https://watch.example/spark") as watch,
          Prometheus(tmp_path / "prometheus", watch) as prometheus):
        log = watch.ready().logs / "app.inprogress"
        append(log, head)
        [alert] = wait_for(webhook.alerts)
        [finding] = watch.findings()
        assert head.count(b"SQLExecutionStart") > head.count(b"SQLExecutionEnd")
        assert alert["labels"] == {"alertname": "SparkSkew", "severity": "warning", "cause": "join_key",
                                   "app_name": "nightly-orders", "user": "spark", "query": finding["query"]}
        notes, app_id = alert["annotations"], finding["application_id"]
        assert (notes["summary"], notes["app_id"]) == (finding["summary"], app_id)
        assert all(f"Fix: {advice}" in notes["description"] for advice in finding["advice"]) and finding["advice"]
        history = f"https://history.example/history/{app_id}"
        assert notes["history_query_url"] == f"{history}/SQL/execution/?id={finding['execution_id']}"
        assert notes["history_stage_url"] == f"{history}/stages/stage/?id={finding['stage_ids'][0]}&attempt=0"
        link = notes["sparkwatch_url"].replace("https://watch.example/spark/#/", watch.url + "/api/v1/")
        assert json.loads(get(link)[1])["findings"] == [finding] and alert["generatorURL"] == notes["sparkwatch_url"]
        for name in "findings_total", "active_findings":
            selector = f'sparkwatch_{name}{{app_name="nightly-orders",kind="skew",cause="join_key"}} == 1'
            wait_for(lambda: prometheus.query(selector))
        assert watch.metric("lost_seconds_total") == 0

        append(log, tail)
        log.rename(log.with_suffix(""))
        [final] = watch.finished(1).findings(kind="skew")
        assert final["id"] == finding["id"]
        assert watch.metric("findings_total", kind="skew") == 1
        assert watch.metric("lost_seconds_total", kind="skew") == pytest.approx(final["lost_seconds"])
        assert watch.printed().count("warning[skew]") == 1
        assert len(alertmanager.alerts()) == len(webhook.alerts()) == 1
        # The query in docs/metrics.md, which sees a counter that was born at 1.
        growth = "sparkwatch_findings_total{kind='skew'}"
        [seen] = prometheus.query(f"({growth} - {growth} offset 1h >= 0) or {growth}")
        assert seen["value"][1] == "1"


def test_history_is_printed_and_counted_but_does_not_notify(tmp_path):
    for log in SKEW, SPILL, FANOUT:
        arrive(tmp_path / "logs", run(log, ago=2 * HOUR))
    arrive(tmp_path / "logs", run(name="recent", ago=HOUR / 2))
    with Watch(tmp_path) as watch:
        watch.finished(4)
        for kind in "skew", "spill", "fanout":
            assert f"warning[{kind}]" in watch.printed()
        assert watch.metric("findings_total", severity="warning") == 4
        assert watch.metric("active_findings") == watch.metric("active_findings", app_name="recent") == 1
        arrive(watch.logs, run(name="late-arrival", ago=20 * HOUR))
        assert watch.finished(5).metric("active_findings", app_name="late-arrival") == 1


def test_the_api_gives_what_analyze_gives_newest_first_and_paged(tmp_path):
    expected = {(app["id"], finding["id"]): finding for app in analyze(SAMPLES) for finding in app["findings"]}
    with Watch(tmp_path, SAMPLES) as watch:
        found = watch.finished(3).findings()
        assert len(found) == len(expected) >= 3
        assert all(expected[each["application_id"], each["id"]].items() <= each.items() for each in found)
        assert found == sorted(found, key=lambda each: each["observed_at"], reverse=True) == watch.findings(limit=1)
        assert {each["kind"] for each in watch.findings(min_severity="warning")} == {"skew", "spill", "fanout"}
        [skew] = watch.findings(app_name="nightly-orders", kind="skew")
        assert skew in watch.findings(application_id=skew["application_id"])
        assert watch.findings(application_id="' OR 1 --") == []
        for query in "limit=0", "limit=1001", "limit=ten", "cursor=7", "kind=skw", "min_severity=bad", "page=2":
            status, body = get(f"{watch.url}/api/v1/findings?{query}")
            assert status == 400 and f"`{query.split('=')[0]}`" in json.loads(body)["error"]
        assert [get(watch.url + path)[0] for path in ("/", "/-/healthy", "/-/ready")] == [200] * 3


def test_a_bad_line_is_named_and_counted_once(tmp_path):
    head, tail = split_at_skew(run())
    log = arrive(tmp_path / "logs", head + b'{"Event":"SparkListenerTaskEnd",oops\n', "app.inprogress")
    with Watch(tmp_path) as watch:
        wait_for(lambda: watch.metric("skipped_lines_total", reason="malformed") == 1)
        assert f"{log}:{len(head.splitlines()) + 1}: skipped" in watch.log()
    append(log, tail)
    log.rename(log.with_suffix(""))
    with Watch(tmp_path) as watch:
        assert watch.finished(1).metric("skipped_lines_total") == 0


def test_sighup_applies_a_new_configuration_and_refuses_a_bad_one(tmp_path):
    with Webhook() as peer, Watch(tmp_path) as watch:
        arrive(watch.ready().logs, run(name="before"))
        watch.finished(1).reload({"alerts": {"hodl": "1m"}})
        assert "hodl" in watch.log() and watch.metric("config_last_reload_successful") == 0

        arrive(tmp_path / "more", run(SPILL, name="old", ago=2 * HOUR))
        watch.reload({"alertmanagers": [peer.url], "detectors": {"fanout": {"enabled": False}},
                      "directories": [str(watch.logs), {"path": str(tmp_path / "more"), "labels": {"cluster": "eu"}}]})
        assert watch.metric("config_last_reload_successful") == 1
        assert wait_for(lambda: peer.posts)[0][2][0]["labels"]["app_name"] == "before"
        arrive(watch.logs, run(FANOUT))
        assert watch.finished(3).metric("findings_total", kind="spill", cluster="eu") == 1
        assert watch.findings(kind="fanout") == [] and watch.metric("active_findings") == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_it_stops_without_waiting_for_a_peer_that_hangs(tmp_path, how):
    arrive(tmp_path / "logs", run())
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        peer = {"url": f"http://127.0.0.1:{silent.getsockname()[1]}", "timeout": "1h"}
        with Watch(tmp_path, config={"alertmanagers": [peer]}) as watch, silent.accept()[0]:
            assert watch.stop(how) == 0


def test_the_time_of_the_last_new_log_outlasts_a_restart(tmp_path):
    name = "last_new_log_timestamp_seconds"
    with Watch(tmp_path) as watch:
        empty_since = wait_for(lambda: watch.metric(name))
        arrive(watch.logs, run(ago=HOUR))
        found_at = watch.finished(1).metric(name)
        assert found_at > empty_since
    with Watch(tmp_path) as watch:
        assert empty_since < watch.ready().metric(name) <= found_at
