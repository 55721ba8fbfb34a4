"""What the pages are given of a query, by way of the one-file report."""
import base64
import graphlib
import hashlib
import json
import random
import re
from functools import cache

import pytest
from conftest import LOGS, SAMPLES, analyze, sparkwatch
from made_logs import execution, operator, write_log
from made_queries import html_report, marked, report_data, small_query
from made_stages import Task, query_log
from runs import arrive, run

CASES = LOGS / "cases"


@cache
def recorded():
    return html_report(SAMPLES, CASES)


def only_query(report):
    [query] = report["queries"].values()
    return query


def test_a_query_is_the_json_reports_execution_with_more_keys():
    expected = {(app["id"], each["id"]): each for app in analyze(SAMPLES, CASES) for each in app["executions"]}
    queries = [query for query in recorded()["queries"].values() if query["id"] is not None]
    assert len(queries) > 50
    for query in queries:
        plain = expected[query["application"]["id"], query["id"]]
        assert (query["status"], query["edges"]) == (plain["status"], plain["edges"])
        assert all(node.items() <= more.items() for node, more in zip(plain["nodes"], query["nodes"], strict=True))


def test_every_finding_marks_its_node_and_every_drawing_is_one_graph_without_cycles():
    report = recorded()
    assert len(report["findings"]) == sum(len(app["findings"]) for app in analyze(SAMPLES, CASES))
    for finding in report["findings"]:
        if finding["query_key"] is None:
            of_run = report["applications"][finding["application_key"]]["findings"]
            assert finding["id"] in [each["id"] for each in of_run]
            continue
        query = report["queries"][f"{finding['application_key']}/{finding['query_key']}"]
        assert finding in [each | {"alert_note": None} for each in query["findings"]]
        assert [node["operator"] for node in marked(query, finding)] == ([finding["node"]] if finding["node"] else [])
        if finding["kind"] in ("skew", "straggler"):
            [stage] = [stage for stage in query["stages"] if finding["id"] in stage["finding_ids"]]
            assert stage["tasks"] and {task["executor"] for task in stage["tasks"]} == set(stage["hosts"])
    for query in report["queries"].values():
        drawn = [node["id"] for node in query["nodes"] if node["drawn"]]
        inputs = {node: [flow["from"] for flow in query["flows"] if flow["to"] == node] for node in drawn}
        assert sorted(graphlib.TopologicalSorter(inputs).static_order()) == drawn
        assert {flow["from"] for flow in query["flows"]} == set(drawn[1:])
        grouped = [node for group in query["codegen_groups"] for node in group["node_ids"]]
        assert len(grouped) == len(set(grouped)) and set(grouped) <= set(drawn)


def test_a_spill_comes_with_its_figures_and_the_settings_of_its_advice():
    query = only_query(html_report(SAMPLES / "spilling-sort.zstd"))
    [finding] = query["findings"]
    [sort] = marked(query, finding)
    assert sort.items() >= {"detail": "by image_ref", "rows": None, "time_ms": 5998, "spill_bytes": 956297664}.items()
    assert [flow["rows"] for flow in query["flows"] if flow["from"] == sort["id"]] == [9_000_000]
    assert [tuple(setting.values()) for setting in finding["settings"]] == [
        (0, "spark.sql.shuffle.partitions", "24"), (0, "spark.sql.adaptive.advisoryPartitionSizeInBytes", "16MB"),
        (1, "spark.driver.memory", "2560m")]
    assert query["history_url"] is None


def test_each_log_links_to_its_own_directorys_history_server(tmp_path):
    for cluster in "east", "west":
        arrive(tmp_path / cluster, run(name=cluster))
    (tmp_path / "config.yaml").write_text(json.dumps({"history_server_url": "https://east/", "directories": [
        str(tmp_path / "east"), {"path": str(tmp_path / "west"), "history_server_url": "https://west"}]}))
    report = html_report("--config", tmp_path / "config.yaml")
    applications = [each["application"] for each in report["applications"].values()]
    assert len(applications) == 2
    assert all(each["history_url"] == f"https://{each['name']}/history/{each['id']}/jobs/" for each in applications)


def test_a_job_without_sql_has_a_name_and_tasks_but_no_plan():
    report = html_report(CASES / "skewed-rdd.zstd")
    query = next(iter(report["queries"].values()))
    assert (query["id"], query["nodes"], query["key"]) == (None, [], -1 - query["job_id"])
    assert query["description"] == query["stages"][-1]["name"] != "" and query["stages"][-1]["tasks"]


def test_a_shared_subplan_is_drawn_once(tmp_path):
    cached = operator("InMemoryTableScan [id]", operator("Range (0, 8)", rows=2), rows=1)
    plan = operator("Union", operator("Project [a]", cached), operator("Project [b]", cached))
    query = only_query(html_report(write_log(tmp_path / "log", execution(0, plan, values={1: 8, 2: 8}))))
    assert [node["drawn"] for node in query["nodes"]] == [True] * 5 + [False] * 2
    assert sorted((flow["from"], flow["to"], flow["rows"]) for flow in query["flows"]) == [
        (1, 0, 8), (2, 1, 8), (2, 4, 8), (3, 2, 8), (4, 0, 8)]


def test_a_plan_too_large_to_draw_is_left_out_and_says_so(tmp_path):
    plan = operator("Union", *[operator("Range (0, 8)")] * 10_000)
    query = only_query(html_report(write_log(tmp_path / "log", execution(0, plan))))
    assert (query["nodes"], query["flows"], query["omitted_nodes"]) == ([], [], 10_001)


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_of_a_large_stage_keeps_its_outliers_and_shows_the_bulk(tmp_path, seed):
    chance = random.Random(seed)
    tasks = [Task(chance.uniform(1, 2), chance.uniform(50, 70)) for _ in range(5000)]
    slow, large, many_rows = chance.sample(range(5000), 3)
    tasks[slow], tasks[large], tasks[many_rows] = Task(600), Task(1, 9000), Task(1, 1, rows=10**9)
    [stage] = only_query(html_report(query_log(tmp_path / "log", tasks)))["stages"]
    sample = {task["index"]: task for task in stage["tasks"]}
    assert len(sample) == 400 and {slow, large, many_rows} <= set(sample) and sample[slow]["time_ms"] == 600_000
    assert sum(task["time_ms"] < stage["median_task"]["time_ms"] for task in sample.values()) > 120
    assert stage["hosts"] == {str(number): f"node-{number}" for number in range(4)}


def test_the_report_admits_only_its_own_script_and_text_cannot_leave_its_data(tmp_path):
    name = '</script><!--<script>alert("\u2028")</script>'
    (tmp_path / "log").write_bytes(run(name=name))
    page = sparkwatch("analyze", "--format", "html", tmp_path / "log").stdout
    assert report_data(page)["findings"][0]["application_name"] == name
    policy = re.search('"Content-Security-Policy" content="(.*?)"', page)[1]
    assert policy.startswith("default-src 'none';") and "connect-src" not in policy and "unsafe" not in policy
    for tag in "script", "style":
        [text] = re.findall(f"<{tag}>(.*?)</{tag}>", page, re.DOTALL)
        assert f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'" in policy


def test_a_quick_command_is_left_out(tmp_path):
    log = write_log(tmp_path / "log", execution(0, operator("CreateViewCommand orders"), ms=20), small_query(1, 10))
    assert only_query(html_report(log))["key"] == 1


@pytest.mark.parametrize("plan, statement", [("SetCommand (key,Some(hunter2))", "/* dbt */ SET key=hunter2"),
                                             ("CommandResult [key, value]", " Set\nkey=hunter2")])
def test_no_command_shows_the_value_of_a_set(tmp_path, plan, statement):
    log = write_log(tmp_path / "log", execution(0, operator(plan), ms=5000, description=statement))
    for command in ["plan"], ["analyze", "--format", "json"], ["analyze", "--format", "html"]:
        shown = sparkwatch(*command, log).stdout
        assert "key=***" in shown and "hunter2" not in shown


def test_a_report_of_very_many_findings_keeps_the_worst(tmp_path):
    count = 2500
    log = write_log(tmp_path / "log", *(small_query(number, 0, slow_task_ms=20_000 + 10 * number, text="x" * 1900)
                                        for number in range(count)))
    report = html_report(log)
    assert len(json.dumps(report, separators=(",", ":"))) < 20 * 2**20
    assert [finding["query_key"] for finding in report["findings"]] == list(range(count - 1, count - 2001, -1))
    assert report["omitted_findings"] == count - 2000
    kept = sorted(query["key"] for query in report["queries"].values())
    assert 1000 < len(kept) < count and kept == list(range(count - len(kept), count))
    sparkwatch("analyze", "--format", "html", "--fail-on", "warning", SAMPLES, status=1)
