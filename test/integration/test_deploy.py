"""What deploy/ holds, above all the dashboards, rules and routing, on real Prometheus and Alertmanager."""
import json
import re
import shutil
import subprocess
import time
import urllib.parse

import pytest
import yaml

from conftest import ROOT, SAMPLES, analyze, sparkwatch
from made_steps import MadeRun
from runs import FANOUT, SKEW, SPILL, arrive, run
from servers import LISTENING, Program, Prometheus, Watch, Webhook, get, wait_for

DEPLOY = ROOT / "deploy"
PANELS = {(path.stem.removeprefix("sparkwatch-"), panel["title"]): panel["targets"][0]
          for path in sorted(DEPLOY.glob("grafana/dashboards/*.json"))
          for panel in json.loads(path.read_text())["panels"] if panel["type"] != "row"}


def tool(*command):
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def filled(panel, **values):
    """A panel's query as Grafana sends it."""
    values = {"job": ".+", "instance": ".+", "app_name": "orders", "step": "1m", "__range": "1d", "__interval": "10m",
              "__rate_interval": "1m"} | values
    return re.sub(r"\$(\w+)", lambda variable: values[variable[1]], PANELS[panel]["expr"])


def test_the_rules_pass_their_tests():
    tool("promtool", "test", "rules", DEPLOY / "prometheus/rules.test.yaml")
    tool("promtool", "check", "config", "--syntax-only", DEPLOY / "compose/prometheus.yaml")


def test_the_deployments_fit_this_binary():
    for route in "compose", "sidecar":
        sparkwatch("check-config", DEPLOY / route / "sparkwatch.yaml")
    chart, sidecar = (yaml.safe_load((DEPLOY / path).read_text())
                      for path in ("helm/sparkwatch/Chart.yaml", "sidecar/kustomization.yaml"))
    assert chart["appVersion"] == sidecar["images"][0]["newTag"] == sparkwatch("--version").stdout.split()[1]


def test_every_panel_has_data_and_every_rule_its_metrics(tmp_path):
    with (Webhook() as peer,
          Watch(tmp_path, "--alertmanager", peer.url, "--external-url", "https://watch.example.com/") as watch):
        for sample in SKEW, SPILL, FANOUT:
            arrive(watch.logs, run(sample))
        MadeRun("nightly-orders").query("[DIVIDE_BY_ZERO] Division by zero.").end().write(watch.logs / "failed")
        stream = MadeRun("nightly-orders", ago=0).start_stream().batch(2, state=10, backlog=7)
        stream.write(watch.logs / "stream.inprogress")
        wait_for(lambda: watch.finished(4).series("stream_backlog"))
        rules = "".join(path.read_text() for path in DEPLOY.glob("prometheus/*.rules.yaml"))
        for name in set(re.findall(r"sparkwatch_(\w+)", rules)):
            wait_for(lambda: watch.series(name))

        with Prometheus(tmp_path / "prometheus", watch) as prometheus:
            def answer(panel, app_name="nightly-orders"):
                query = filled(panel, app_name=app_name, step="1s", __range="10m", __interval="5s")
                if PANELS[panel]["instant"]:
                    return prometheus.query(query)
                now = int(time.time())
                asked = urllib.parse.urlencode({"query": query, "start": now - 600, "end": now, "step": 5})
                status, body = get(f"{prometheus.url}/api/v1/query_range?{asked}")
                assert status in (200, 503), body
                return status == 200 and json.loads(body)["data"]["result"]

            for panel in PANELS:
                print(panel)
                wait_for(lambda: answer(panel, "spilling-sort" if "Spill" in panel[1] else "nightly-orders"))

            spilled = sum(stage["disk_spill_bytes"] for app in analyze(SAMPLES) for stage in app["stages"])
            for title, value in {"Warning now": 3, "Critical now": 1, "Spilled to disk": spilled,
                                 "Completed runs": 3, "Failed runs": 1, "Jobs that fail the most": 1,
                                 "Core time held": pytest.approx(watch.metric("core_seconds_total") / 3600),
                                 "Idle": pytest.approx(watch.metric("core_seconds_total", state="idle")
                                                       / watch.metric("core_seconds_total")),
                                 "Recoverable": pytest.approx(watch.metric("lost_core_seconds_total") / 3600),
                                 "Time lost": pytest.approx(watch.metric("lost_seconds_total"))}.items():
                print(title, value)
                wait_for(lambda: [float(each["value"][1]) for each in answer(("fleet", title))] == [value])
            [page] = wait_for(lambda: answer(("job", "Causes, fixes and plans")))
            assert page["metric"] == {"url": "https://watch.example.com"}


def check_panels(tmp_path, series, expected):
    """`series` has a sample a minute, and `expected` is (query, minute, labels, value or None)."""
    tests = [{"interval": "1m",
              "input_series": [{"series": f"sparkwatch_{name}", "values": values} for name, values in series.items()],
              "promql_expr_test": [{"expr": query, "eval_time": f"{minute}m",
                                    "exp_samples": [] if value is None else [{"labels": labels, "value": value}]}
                                   for query, minute, labels, value in expected]}]
    (tmp_path / "test.yaml").write_text(json.dumps({"tests": tests}))
    tool("promtool", "test", "rules", tmp_path / "test.yaml")


def of(instance, labels=""):
    return f'{{job="sparkwatch", instance="{instance}", {labels}}}'


# For each daemon, its start time and one counter. `AxN` is N + 1 samples and `_xN` is N missing ones.
@pytest.mark.parametrize("daemons, total", [
    pytest.param({"a": ("1x200", "_x20 7x180")}, 7, id="a job that ran once"),
    pytest.param({"a": ("_x20 1x180", "_x20 7x180")}, 7, id="there at the first scrape"),
    pytest.param({"a": ("1x200", "_x20 7x9 14x9 21x160")}, 21, id="three runs"),
    pytest.param({"a": ("1x29 2x170", "_x20 7x9 7x170")}, 14, id="a restart between scrapes, to the same value"),
    pytest.param({"a": ("1x29 stale _x3 2x166", "_x20 7x9 stale _x9 9x160")}, 16, id="a restart, then a larger run"),
    pytest.param({"a": ("1x29 stale", "_x20 7x9 stale"), "b": ("_x32 2x168", "_x40 3x160")}, 10, id="a new address"),
    pytest.param({"a": ("1x29 stale _x20 1x149", "_x20 7x9 stale _x20 9x149")}, 9, id="failed scrapes"),
    pytest.param({"a": ("1x29 stale _x90 1x79", "_x20 7x9 stale _x90 7x79")}, 7, id="a long gap"),
    pytest.param({"a": ("1x200", "_x20 7x9 stale _x5 7x164")}, 14, id="a name that expired and came back"),
    pytest.param({"a": ("1x200", "_x20 7x180"), "b": ("1x200", "_x25 3x9 5x165")}, 12, id="a move to another shard"),
])
def test_totals_and_bars_count_everything_once(tmp_path, daemons, total):
    series = {}
    for instance, (started, counter) in daemons.items():
        series["start_timestamp_seconds" + of(instance)] = started
        series["spill_bytes_total" + of(instance, 'app_name="orders", medium="disk"')] = counter
    all_bars = f"sum_over_time(({filled(('fleet', 'Spill by job'))})[1d:10m])"
    check_panels(tmp_path, series, [(filled(("fleet", "Spilled to disk")), 200, "{}", total),
                                    (all_bars, 200, '{app_name="orders"}', total),
                                    (filled(("job", "Spilled to disk"), __range="10m"), 200, "{}", 0)])


def test_a_job_that_moves_to_another_shard_is_one_job(tmp_path):
    job, held = 'app_name="orders"', 'app_name="orders", kind="skew", severity="warning"'
    series = {"last_run_timestamp_seconds" + of("a", job): "_x5 300x95",
              "task_bytes_skew_ratio" + of("a", job): "_x5 30x95",
              "last_run_timestamp_seconds" + of("b", job): "_x25 1500x20 stale",  # and then it restarts
              "task_bytes_skew_ratio" + of("b", job): "_x25 2x20 stale",
              "start_timestamp_seconds" + of("a"): "1x100 stale",
              "active_findings" + of("a", held): "1x100 stale", "active_findings" + of("b", held): "1x45 stale"}
    latest, runs = filled(("job", "Data skew, latest run")), filled(("job", "Data skew"))
    warned = filled(("fleet", "Warning now"))
    check_panels(tmp_path, series, [(latest, 20, "{}", 30), (latest, 30, "{}", 2), (latest, 90, "{}", 2),
                                    *((runs, minute, f"{{{job}}}", ratio)
                                      for minute, ratio in {10: 30, 20: None, 30: 2, 60: None}.items()),
                                    (warned, 30, "{}", 1), (warned, 110, "{}", None)])


def test_a_duration_is_drawn_once_when_its_run_completes(tmp_path):
    job = 'app_name="orders"'
    series = {"run_duration_seconds" + of("a", job): "_x5 300x29 450x65"}
    check_panels(tmp_path, series, [(filled(("job", "Duration")), minute, f"{{{job}}}", seconds)
                                    for minute, seconds in {10: 300, 20: None, 40: 450, 60: None}.items()])


@pytest.mark.parametrize("labels, receivers", [
    ("severity=warning team=analytics", "analytics-slack"),
    ("severity=critical team=analytics", "analytics-pager,analytics-slack"),
    ("severity=warning team=unheard-of", "platform-slack"),
    ("severity=critical", "platform-pager,platform-slack"),
])
def test_only_critical_pages(labels, receivers):
    config = DEPLOY / "alertmanager/alertmanager.yaml"
    tool("amtool", "check-config", config)
    routed = tool("amtool", "config", "routes", "test", f"--config.file={config}", *labels.split())
    assert routed.split()[-1] == receivers


def test_the_messages_have_the_summary_the_fix_and_the_links(tmp_path):
    with Webhook() as slack, Webhook() as pager:
        home = shutil.copytree(DEPLOY / "alertmanager", tmp_path / "am", ignore=shutil.ignore_patterns("secrets"))
        for team in "platform", "analytics":
            (home / f"{team}-slack-url").write_text(slack.url)
            (home / f"{team}-pagerduty-key").write_text(team)
        example = (home / "alertmanager.yaml").read_text()
        config = yaml.safe_load(example.replace("/etc/alertmanager/secrets", str(home)))
        config["global"] = {"pagerduty_url": pager.url}
        config["route"]["group_wait"] = "0s"
        (home / "alertmanager.yaml").write_text(json.dumps(config))
        command = [shutil.which("prometheus-alertmanager") or "alertmanager", f"--config.file={home}/alertmanager.yaml",
                   f"--storage.path={home}/data", "--web.listen-address=127.0.0.1:0", "--cluster.listen-address="]
        settings = {"labels": {"from_properties": {"team": "spark.team"}}, "severity": {"critical_loss": "1s"},
                    "history_server_url": "https://history.example.com",
                    "server": {"external_url": "https://watch.example.com"}}
        with (Program(home, command, LISTENING) as alertmanager,
              Watch(tmp_path, "--alertmanager", alertmanager.url, config=settings) as watch):
            arrive(watch.logs, run(name="<!channel> R&D", properties={"spark.team": "analytics"}))
            [message], page = wait_for(lambda: slack.posts)[0][2]["attachments"], wait_for(lambda: pager.posts)[0][2]
    print(message["title"], message["text"], page, sep="\n")
    assert message["title"] == "SparkSkew in &lt;!channel&gt; R&amp;D (critical)"
    assert "<!channel>" not in json.dumps(message)
    summary, *_, links = message["text"].splitlines()
    assert re.fullmatch(r"\*.*`merchant_id`.*\*", summary) and "\n*Fix:* " in message["text"]
    assert re.findall(r"<https://(\w+)\S+\|([^>]+)>", links) == [
        ("watch", "Plan and evidence"), ("history", "Query in Spark"), ("history", "Stage in Spark")]
    assert page["routing_key"] == "analytics" and summary.strip("*") in page["payload"]["summary"]
