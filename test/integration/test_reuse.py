"""Work that a run does again, and caches that it does not use."""
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from conftest import analyze
from made_logs import SQL, Json, write_log
from made_stages import Task, _task_end, node

CORES = 8
ROWS = 100_000


@dataclass
class Action:
    """A query of one stage. Its tasks report every metric in its plan, or else those that it `reports`."""
    plan: Json | None
    seconds: float = 30
    rdds: list[Json] = field(default_factory=list)
    rows: int = ROWS
    reports: Sequence[int] | None = None
    tasks: int = CORES
    properties: dict[str, str] = field(default_factory=dict)
    error: str = ""


def accumulators(plan: Json) -> list[int]:
    return [metric["accumulatorId"] for metric in plan["metrics"]] + [
        number for child in plan["children"] for number in accumulators(child)]


def run_log(path: Path, *actions: Action, name: str = "made-up") -> Path:
    noise, now = random.Random(1), 2000
    events: list[Json] = [{"Event": "SparkListenerExecutorAdded", "Timestamp": 1000, "Executor ID": "0",
                           "Executor Info": {"Host": "node-0", "Total Cores": CORES}}]
    for number, action in enumerate(actions):
        info = {"Stage ID": number, "Stage Name": f"count at job.py:{10 + number}", "Number of Tasks": action.tasks,
                "Submission Time": now, "RDD Info": action.rdds}
        properties, reported = action.properties, action.reports or []
        if action.plan:
            events.append({"Event": SQL + "SQLExecutionStart", "executionId": number, "sparkPlanInfo": action.plan,
                           "time": now})
            properties = properties | {"spark.sql.execution.id": str(number)}
            reported = reported or accumulators(action.plan)
        tasks = [Task(action.seconds * noise.uniform(0.95, 1), rows=action.rows,
                      metrics=dict.fromkeys(reported, action.rows))
                 for _ in range(action.tasks)]
        events += [{"Event": "SparkListenerJobStart", "Job ID": number, "Submission Time": now, "Stage Infos": [info],
                    "Properties": properties}, {"Event": "SparkListenerStageSubmitted", "Stage Info": info},
                   *(_task_end(number, index, task, 0, now, True) for index, task in enumerate(tasks))]
        now += int(action.seconds * 1000)
        events += [{"Event": "SparkListenerStageCompleted", "Stage Info": info | {"Completion Time": now}},
                   {"Event": "SparkListenerJobEnd", "Job ID": number, "Completion Time": now}]
        if action.plan:
            events.append({"Event": SQL + "SQLExecutionEnd", "executionId": number, "time": now,
                           "errorMessage": action.error})
    return write_log(path / "log", events, name=name)


def of_kind(kind: str, log: Path) -> list[Json]:
    return [finding for finding in analyze(log)[0]["findings"] if finding["kind"] == kind]


def scan(number: int, columns: str, table: str = "payments", pushed: str = "") -> Json:
    return node(f"FileScan parquet [{columns}]", number_of_output_rows=100 * number + 1) | {
        "nodeName": "Scan parquet ", "metadata": {"Location": f"InMemoryFileIndex(1 paths)[s3://lake/{table}]",
                                                  "PushedFilters": f"[{pushed}]"}}


def scored(number: int, key: str = "region", call: str = "score(amount#2, 7) AS value#3", pushed: str = "") -> Json:
    return node(f"HashAggregate(keys=[{key}#1], functions=[partial_sum(value#3)])",
                node(f"Project [{key}#1, {call}]", scan(number, f"{key}#1,amount#2", pushed=pushed))) | {
        "nodeName": "HashAggregate"}


def joined(number: int, column: str) -> Json:
    return node("BroadcastHashJoin [shop#1], [shop#5], Inner, BuildRight, false", scan(number, f"shop#1,{column}#2"),
                scan(number + 50, "shop#5", "shops"), number_of_output_rows=100 * number + 2)


def write_to(table: str) -> Action:
    name = "Execute InsertIntoHadoopFsRelationCommand"
    return Action(node(f"{name} s3://lake/{table}, false, Parquet") | {"nodeName": name}, seconds=0.1)


def rdd(number: int, call: str, cached: bool = False) -> Json:
    return {"RDD ID": number, "Name": "MapPartitionsRDD", "Callsite": f"{call} at Job.scala:{number}",
            "Number of Partitions": CORES, "Storage Level": {"Use Disk": False, "Use Memory": cached}}


def test_a_function_that_several_queries_compute_is_one_finding(tmp_path: Path) -> None:
    filtered = node("Filter (score(amount#9, 7) < 0.0)", scan(1, "amount#9"))
    log = run_log(tmp_path, Action(filtered), write_to("payments_by_day"), Action(scored(2)),
                  Action(scored(3, "channel")), Action(scored(4, call="score(amount#2, 8) AS value#3")))
    [found] = of_kind("repeated_work", log)
    assert found["summary"].startswith("The same function on `amount` of `payments` was computed 3 times")
    assert (found["cause"], found["severity"], found["occurrences"]) == ("no_cache", "warning", 2)
    assert found["lost_seconds"] == pytest.approx(60, abs=4)
    assert "before execution 0 (`count at job.py:10`)" in found["advice"][0]


def test_a_join_is_recognised_whichever_columns_each_query_keeps(tmp_path: Path) -> None:
    [found] = of_kind("repeated_work", run_log(tmp_path, Action(joined(1, "amount")), Action(joined(2, "tax"))))
    assert found["summary"].startswith("The same BroadcastHashJoin on `shop` of `payments`, `shops` was computed 2")


@pytest.mark.parametrize("formula, repeats", [("(hour#1 % 24) AS key#4", 1), ("(cents#1 / 100) AS amount#2", 0)])
def test_only_the_formulas_that_a_function_uses_tell_it_apart(tmp_path: Path, formula: str, repeats: int) -> None:
    inputs = [scan(1, "amount#2"), node(f"Project [{formula}]", scan(2, "hour#1"))]
    log = run_log(tmp_path, *(Action(node("Filter (score(amount#2) > 0)", each)) for each in inputs))
    assert len(of_kind("repeated_work", log)) == repeats


BATCH = {"sql.streaming.queryId": "stream"}
NOT_REPEATS = {
    "plain scans": [Action(scan(1, "amount#2")), Action(scan(2, "amount#2"))],
    "other filters": [Action(scored(1, pushed="EqualTo(day,1)")), Action(scored(2, pushed="EqualTo(day,2)"))],
    "other rows": [Action(scored(1)), Action(scored(2), rows=ROWS + 1)],
    "a write between": [Action(scored(1)), write_to("payments"), Action(scored(2))],
    "two functions without names": [Action(scored(n, call=f"UDF(amount#2) AS value#{n + 2}")) for n in (1, 2)],
    "a retry": [Action(scored(1), error="aborted"), Action(scored(2))],
    "too many rows to cache": [Action(scored(n), rows=100_000_000) for n in (1, 2)],
    "batches": [Action(scored(n), properties=BATCH | {"streaming.sql.batchId": str(n)}) for n in (1, 2)],
    "bloom filters": [Action(node("Filter (a#7 > 0)", scan(n + 10, "a#7", f"t{n}"), node("Subquery", scored(n))))
                      for n in (1, 2)],
    "a cached RDD": [Action(None, rdds=[rdd(2, "map", True), rdd(1, "parse"), rdd(0, "textFile")])] * 2,
    "parts of an RDD": [Action(None, rdds=[rdd(1, "map"), rdd(0, "textFile")], tasks=tasks) for tasks in (1, 4)],
}


@pytest.mark.parametrize("case", NOT_REPEATS)
def test_what_only_looks_like_a_repeat(tmp_path: Path, case: str) -> None:
    assert of_kind("repeated_work", run_log(tmp_path, *NOT_REPEATS[case])) == []


def test_an_rdd_costs_only_what_it_took_by_itself(tmp_path: Path) -> None:
    parsed = [rdd(1, "map"), rdd(0, "textFile")]
    log = run_log(tmp_path, Action(None, rdds=parsed), Action(None, 90, [rdd(2, "filter"), *parsed]))
    [found] = of_kind("repeated_work", log)
    assert found["summary"].startswith("The RDD from `map at Job.scala:1` was computed 2 times")
    assert found["lost_seconds"] == pytest.approx(30, abs=5)


def cache_reader(number: int, columns: str, *, fills: bool = False, error: str = "") -> Action:
    cached = node("Project [id#1L, region#2, note#3, score(amount#4, 7) AS value#5]",
                  scan(9, "id#1L,region#2,note#3,amount#4"))
    plan = node(f"InMemoryTableScan {columns}", cached, number_of_output_rows=number)
    return Action(plan, 60 if fills else 1, [rdd(10 + number, "count"), rdd(5, "count", True)],
                  reports=None if fills else [number], error=error)


FILL = cache_reader(1, "", fills=True)


def test_a_cache_that_is_only_counted(tmp_path: Path) -> None:
    log = run_log(tmp_path, FILL, Action(scan(2, "a#7")))
    [found] = of_kind("unused_cache", log)
    assert found["summary"] == ("800K rows from `payments` went into a cache in execution 0 (`count at job.py:10`), "
                                "and nothing read it again")
    assert found["lost_seconds"] == pytest.approx(57, abs=3)
    assert of_kind("unused_columns", log) == []


def test_an_rdd_that_is_cached_for_one_action(tmp_path: Path) -> None:
    action = Action(None, rdds=[rdd(1, "map", True), rdd(0, "textFile")])
    [found] = of_kind("unused_cache", run_log(tmp_path, action))
    assert "`map at Job.scala:1`" in found["advice"][0]
    assert of_kind("unused_cache", run_log(tmp_path, action, action)) == []


def test_columns_that_no_reader_of_a_cache_asks_for(tmp_path: Path) -> None:
    log = run_log(tmp_path, FILL, cache_reader(2, "[id#21L]"), cache_reader(3, "[region#2]"))
    [found] = of_kind("unused_columns", log)
    assert found["summary"] == ("Nothing read 2 of the 4 columns that execution 0 (`count at job.py:10`) cached from "
                                "`payments`")
    assert "drop `note`, `value` from" in found["advice"][0]
    assert of_kind("unused_cache", log) == []


@pytest.mark.parametrize("reader", [
    cache_reader(2, "[id#1L, region#2, note#3, value#5]"),
    cache_reader(2, "[id#1L, ... 3 more fields]"),
    cache_reader(2, "[renamed#8]"),
    Action(None, 1, [rdd(12, "map"), rdd(5, "count", True)]),
], ids=["all", "cut short", "renamed", "as an RDD"])
def test_columns_that_may_have_been_read(tmp_path: Path, reader: Action) -> None:
    log = run_log(tmp_path, FILL, reader)
    assert of_kind("unused_columns", log) == of_kind("unused_cache", log) == []


@pytest.mark.parametrize("kind, actions",
                         [("unused_cache", [FILL]), ("unused_columns", [FILL, cache_reader(2, "[id#1L]")])])
def test_a_cache_that_might_yet_be_read(tmp_path: Path, kind: str, actions: list[Action]) -> None:
    assert of_kind(kind, run_log(tmp_path, *actions, name="PySparkShell")) == []
    assert of_kind(kind, run_log(tmp_path, *actions, Action(scan(2, "a#7"), error="aborted"))) == []
    log = run_log(tmp_path, *actions)
    assert len(of_kind(kind, log)) == 1
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))
    assert of_kind(kind, log) == []


def test_a_stage_that_outlived_its_query_counts_only_new_tasks_for_the_next(tmp_path: Path) -> None:
    def query(number: int, partitions: range) -> list[Json]:
        now = 1_700_000_000_000 + number * 100_000
        info = {"Stage ID": 0, "Stage Attempt ID": number, "Number of Tasks": 64, "Submission Time": now}
        plan = node(f"Filter ({number})", node("Range (0, 64)", number_of_output_rows=1))
        return [{"Event": SQL + "SQLExecutionStart", "executionId": number, "sparkPlanInfo": plan, "time": now},
                {"Event": "SparkListenerJobStart", "Job ID": number, "Submission Time": now, "Stage Infos": [info],
                 "Properties": {"spark.sql.execution.id": str(number)}},
                {"Event": "SparkListenerStageSubmitted", "Stage Info": info},
                *(_task_end(0, index, Task(90 if index == 0 else 1, metrics={1: 10}), 0, now, True)
                  | {"Stage Attempt ID": number} for index in partitions),
                {"Event": "SparkListenerJobEnd", "Job ID": number, "Completion Time": now + 90_000},
                {"Event": SQL + "SQLExecutionEnd", "executionId": number, "time": now + 90_000}]

    log = write_log(tmp_path / "log", query(0, range(60)), query(1, range(59, 64)))
    assert [each["nodes"][1]["metrics"][0]["total"] for each in analyze(log)[0]["executions"]] == [600, 50]
