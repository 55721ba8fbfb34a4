"""What /metrics says, and how much of it there can be."""
import subprocess

from conftest import SAMPLES, analyze
from runs import HOUR, SPILL, arrive, healed, run
from servers import Watch, Webhook, wait_for


def names(watch):
    return {labels["app_name"] for labels, _ in watch.series("spill_bytes_total")}


def test_promtool_accepts_the_metrics_whatever_the_names(tmp_path):
    awkward = ['say "hi" \\ there\nnow', "订" * 100 + "a", "订" * 100 + "b", "other", ""]
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url) as watch:
        for name in awkward:
            arrive(watch.logs, run(SPILL, name=name))
        check = subprocess.run(["promtool", "check", "metrics"], input=watch.finished(5).scrape(), text=True,
                               capture_output=True)
        assert (check.returncode, check.stdout + check.stderr) == (0, "")
        assert names(watch) == {r'say \"hi\" \\ there now', "订" * 42, "other", "unnamed"}
        assert watch.metric("findings_total", app_name="订" * 42, kind="spill") == 2


def test_the_figures_are_those_of_analyze(tmp_path):
    [app] = analyze(SAMPLES / "spilling-sort.zstd")

    def total(node_name, metric_name):
        return sum(metric["total"] for execution in app["executions"] for node in execution["nodes"]
                   if node["name"].startswith(node_name) for metric in node["metrics"] if metric["name"] == metric_name)

    text = run(SPILL)
    arrive(tmp_path / "logs", text)
    with Watch(tmp_path) as watch:
        assert watch.finished(1).metric("read_bytes_total") == len(text)
        for medium in "memory", "disk":
            assert watch.metric("spill_bytes_total", medium=medium) == sum(
                stage[f"{medium}_spill_bytes"] for stage in app["stages"]) > 0
        assert watch.metric("operator_spill_bytes_total", operator="Sort") == total("Sort", "spill size") > 0
        assert watch.metric("operator_output_rows_total", operator="Scan parquet") == total(
            "Scan parquet", "number of output rows") > 0
        assert round(watch.metric("operator_seconds_total", operator="Sort") * 1000) == total("Sort", "sort time") > 0


def test_ratios_are_those_of_the_latest_run_in_whatever_order_runs_are_read(tmp_path):
    with Watch(tmp_path) as watch:
        arrive(watch.logs, run(ago=HOUR))
        assert watch.finished(1).metric("task_bytes_skew_ratio") > 20
        arrive(watch.logs, healed(run()))
        assert watch.finished(2).metric("task_bytes_skew_ratio") == 1
        arrive(watch.logs, run(ago=2 * HOUR))
        assert watch.finished(3).metric("task_bytes_skew_ratio") == 1


def test_a_flood_of_names_stays_under_the_cap_and_still_alerts(tmp_path):
    for name in "old-a", "old-b", "old-c":
        arrive(tmp_path / "logs", run(name=name, ago=48 * HOUR))
    config = {"metrics": {"max_app_names": 2}, "labels": {"from_properties": {"team": "spark.team"}}}
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url, config=config) as watch:
        watch.finished(3)
        for number, name in enumerate("abcdef", 4):
            arrive(watch.logs, run(name=name, properties={"spark.team": name}))
            watch.finished(number)
        assert names(watch) == {"a", "b", "other"} and watch.metric("findings_total", team="f", kind="skew") == 1
        assert watch.metric("active_findings", app_name="other") == 4 and watch.metric("series_dropped_total") > 0
        wait_for(lambda: {alert["labels"]["app_name"] for _, _, body in list(peer.posts) for alert in body}
                 == set("abcdef"))


def test_a_name_expires_unless_its_alert_is_held(tmp_path):
    config = {"metrics": {"expire_after": "1ms"}}
    with Watch(tmp_path) as watch:
        arrive(watch.logs, run(name="held"))
        arrive(watch.logs, healed(run(name="quiet")))
        assert names(watch.finished(2)) == {"held", "quiet"}
        watch.reload(config)
        wait_for(lambda: names(watch) == {"held"})
        assert watch.metric("findings_total", kind="skew") == 1
