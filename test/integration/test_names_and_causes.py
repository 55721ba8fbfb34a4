"""Columns and the reasons for lost executors are named as they are."""
import json

import pytest
from conftest import sparkwatch
from made_logs import SQL
from made_stages import Task, node, query_log
from runs import append
from servers import Watch, wait_for

READ = 7
SKEWED = [Task(1, metrics={READ: 10**6})] * 15 + [Task(600, megabytes=4096, rows=10**8, metrics={READ: 10**8})]


def findings(log, kind):
    [application] = json.loads(sparkwatch("analyze", "--format", "json", log).stdout)["applications"]
    return [finding for finding in application["findings"] if finding["kind"] == kind]


def window_over(source, key, first_id=READ):
    shuffle = node(f"Exchange hashpartitioning({key}, 200), ENSURE_REQUIREMENTS", source, records_read=first_id)
    return node(f"Window [rank() AS r#90], [{key}]", shuffle, spill_size=first_id + 1)


@pytest.mark.parametrize("name", ["unit price", "price (net, EUR)", "lot #2", "lot #2 price",
                                  "city, state", "size [cm]", "# of items"])
@pytest.mark.parametrize("source", ["FileScan parquet [id#2,{}#1L,z#3]", "Project [id#2, (id#2 % 10) AS {}#1L, z#3]"])
def test_a_key_is_named_whole(tmp_path, name, source):
    log = query_log(tmp_path / "log", SKEWED, plan=window_over(node(source.format(name)), f"{name}#1L"))
    [skew] = findings(log, "skew")
    assert name in skew["summary"]


def test_a_name_that_looks_like_a_call_is_believed_only_of_a_files_column(tmp_path):
    def summary(source, name):
        [skew] = findings(query_log(tmp_path / "log", SKEWED, plan=window_over(source, f"{name}#1")), "skew")
        return skew["summary"]

    scan = node("FileScan csv [Price(USD)#1,id#2]") | {"metadata": {"ReadSchema": "struct<Price(USD):int,id:int>"}}
    assert "Price(USD)" in summary(scan, "Price(USD)")
    for name in ("concat(id, a literal)", "(id = a literal)", "id LIKE a literal", "id[a literal]"):
        told = summary(node(f"Project [f(id#2, a literal) AS {name}#1]", node("FileScan csv [id#2]")), name)
        assert "literal" not in told and "id" in told


def pod(reason, message, status=""):
    return ("The executor with id 1 exited with exit code 137(SIGKILL, possible container OOM).\n"
            f"The API gave the following brief reason: {reason}\nThe API gave the following message: {message}\n"
            f"The API gave the following container statuses:\n{status}")


def container(status, diagnostics):
    return f"Container from a bad node: container_1 on host: n1. Exit status: {status}. Diagnostics: {diagnostics}"


@pytest.mark.parametrize(("reason", "cause"), [
    (pod("Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers 20Gi."), "disk full"),
    (pod("Evicted", "The node was low on resource: ephemeral-storage."), "disk full"),
    (pod("Evicted", 'Usage of EmptyDir volume "spark-local-dir-1" exceeds the limit "1Gi".'), "disk full"),
    (pod("Evicted", "The node was low on resource: memory."), "out of memory"),
    (pod("Evicted", "The node was low on resource: pids."), "crashed"),
    (pod("Terminated", "Pod was terminated in response to imminent node shutdown."), "preempted"),
    (pod("Preempting", "Preempted in order to admit critical pod"), "preempted"),
    (pod("N/A", "N/A", "exit code: 137\ntermination reason: OOMKilled"), "out of memory"),
    (pod("N/A", "N/A", "exit code: 137\ntermination reason: Error"), "crashed"),
    (container(-104, "Container is running 1B beyond the 'PHYSICAL' memory limit. Exit code is 143"), "out of memory"),
    (container(137, "Container killed on request. Exit code is 137"), "out of memory"),
    (container(52, "Exception from container-launch."), "out of memory"),
    (container(-101, "1/1 local-dirs are bad. Exit code is 137"), "disk full"),
    (container(-100, "Container released on a *lost* node"), "preempted"),
    (container(134, "Aborted java -XX:OnOutOfMemoryError='kill %p' -XX:+HeapDumpOnOutOfMemoryError"), "crashed"),
])
def test_a_lost_executor_is_put_down_to_what_the_cluster_manager_says(tmp_path, reason, cause):
    log = query_log(tmp_path / "log", [Task(60)] * 15 + [Task(60, ending="ExecutorLostFailure")])
    log.write_text(log.read_text().replace('"exceeding memory limits"', json.dumps(reason)))
    [finding] = findings(log, "task_failures")
    assert cause in finding["summary"]


def test_a_stage_in_a_cached_plan_is_told_of_once_spark_has_logged_its_operators(tmp_path):
    def cached(is_final, first_id):
        window = window_over(node("FileScan csv [k#1]"), "k#1", first_id)
        inner = node(f"AdaptiveSparkPlan isFinalPlan={is_final}", window)
        return node("AdaptiveSparkPlan isFinalPlan=false", node("InMemoryTableScan", inner))

    lines = query_log(tmp_path / "made", SKEWED, plan=cached("false", 100)).read_bytes().splitlines(keepends=True)
    update = {"Event": SQL + "SQLAdaptiveExecutionUpdate", "executionId": 0, "sparkPlanInfo": cached("true", READ)}
    with Watch(tmp_path) as watch:
        append(watch.ready().logs / "app.inprogress", b"".join(lines[:-2]) + json.dumps(update).encode() + b"\n")
        [skew] = wait_for(lambda: watch.findings(kind="skew"))
        assert (skew["cause"], skew["node"]) == ("window_key", "Window")
