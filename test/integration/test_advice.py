"""Advice must keep a job's result, and must work. test/e2e/follow_advice.py follows it on real Spark."""
import json

import pytest

from conftest import analyze
from made_stages import MB, START, Task, node, query_log

SHUFFLE = "Exchange hashpartitioning(shop#1, 200), ENSURE_REQUIREMENTS"
TOTAL = "Window [sum(price#2) AS total#9], [shop#1]"
RUNNING_TOTAL = TOTAL + ", [day#3 ASC NULLS FIRST]"
OFF_HEAP = {"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "2g", "spark.executor.memory": "4g"}


@pytest.fixture
def found(tmp_path):
    def of_kind(kind, *stages, **options):
        findings = analyze(query_log(tmp_path / "log", *stages, **options))[0]["findings"]
        return [finding for finding in findings if finding["kind"] == kind]
    return of_kind


def advice(findings):
    (finding,) = findings
    return "\n".join(finding["advice"])


def reading(seconds, megabytes, shuffle=2, **others):
    rows = int(megabytes * 10_000)
    return Task(seconds, megabytes, rows=rows, metrics={1: 10, shuffle: rows}, **others)


def skewed(shuffle=2):
    return [reading(1 + number % 3 / 10, 2, shuffle) for number in range(199)] + [reading(90, 200, shuffle)]


def source(text=SHUFFLE, accumulator=2):
    return node(text, node("Scan parquet [shop#1,price#2,day#3]"), records_read=accumulator)


def join(kind, keys="[shop#1], [id#4]"):
    return node(f"SortMergeJoin {keys}, {kind}", source(), source(accumulator=3), number_of_output_rows=1)


def adaptive(plan):
    return node("AdaptiveSparkPlan", plan)


def above(text, shuffle=SHUFFLE):
    return adaptive(node(text, source(shuffle), number_of_output_rows=1))


SALT, DISTINCT = "salt the hot values", "make those rows distinct"


@pytest.mark.parametrize("kind, hot_left, hot_right", [
    ("Inner", SALT, SALT),
    ("Cross", SALT, SALT),
    ("LeftOuter", SALT, "make it an inner join and union it with the left side's unmatched rows"),
    ("RightOuter", "make it an inner join and union it with the right side's unmatched rows", SALT),
    ("FullOuter", "make it a left outer join and union", "make it a right outer join and union"),
    ("LeftSemi", SALT, DISTINCT),
    ("LeftAnti", SALT, DISTINCT),
    ("ExistenceJoin(exists#7)", SALT, DISTINCT),
])
def test_a_join_is_salted_only_where_that_keeps_its_rows(found, kind, hot_left, hot_right):
    for shuffle, expected in (2, hot_left), (3, hot_right):
        text = advice(found("skew", skewed(shuffle), plan=adaptive(join(kind))))
        assert expected in text and "random" not in text
        assert (SALT in text) == (expected == SALT)
        assert ("pmod(hash(" in text) == (expected != DISTINCT)


def test_null_keys_are_not_set_aside_where_they_match(found):
    null_safe = "[coalesce(shop#1, 0), isnull(shop#1)], [coalesce(id#4, 0), isnull(id#4)]"
    assert "match nothing" in advice(found("skew", skewed(), plan=adaptive(join("LeftOuter"))))
    assert "match nothing" not in advice(found("skew", skewed(), plan=adaptive(join("LeftOuter", null_safe))))


@pytest.mark.parametrize("operator, expected", [
    (TOTAL, "join them back with `<=>`"),
    (RUNNING_TOTAL, "add the total or the row count of the ranges before"),
    ("ObjectHashAggregate(keys=[shop#1], functions=[collect_list(price#2, 0, 0)])", "pmod(hash("),
])
def test_an_operator_that_needs_whole_keys_is_rewritten_before_the_join_below_it(found, operator, expected):
    alone = advice(found("skew", skewed(), plan=above(operator)))
    assert expected in alone and "PARTITION BY" not in alone and "random" not in alone
    (finding,) = found("skew", skewed(), plan=adaptive(node(operator, join("Inner"))))
    assert expected in finding["advice"][0]
    assert finding["advice"][1].startswith("after that, let AQE split")


def test_a_window_over_all_rows_is_not_given_a_partition(found):
    plan = above("Window [sum(price#2) AS total#9], [day#3 ASC NULLS FIRST]", "Exchange SinglePartition")
    for kind in "single_partition", "spill":
        text = advice(found(kind, [reading(60, 900, spill_megabytes=500)], plan=plan))
        assert "ranges before" in text and "PARTITION BY" not in text


def test_a_rebalance_is_split_by_the_advisory_size(found):
    plan = above("WriteFiles", SHUFFLE.replace("ENSURE_REQUIREMENTS", "REBALANCE_PARTITIONS_BY_COL"))
    text = advice(found("skew", skewed(), plan=plan))
    assert "advisoryPartitionSizeInBytes=8MB" in text and "use a REBALANCE" not in text


@pytest.mark.parametrize("operator, expected", [
    ("BroadcastHashJoin [shop#1], [id#4], LeftAnti, BuildRight, true", "NOT EXISTS"),
    ("BroadcastNestedLoopJoin BuildRight, LeftAnti, ((shop#1 = id#4) OR isnull((shop#1 = id#4)))", "NOT EXISTS"),
    ("BroadcastNestedLoopJoin BuildRight, Inner, (shop#1 < id#4)", "add an equality"),
])
def test_no_hint_is_advised_for_a_join_that_must_broadcast(found, operator, expected):
    plan = node(operator, node("Scan parquet [shop#1]"), node("BroadcastExchange", node("Range"), data_size=1))
    text = advice(found("large_broadcast", [Task(1, metrics={1: 900 * MB})], plan=plan))
    assert expected in text and "MERGE" not in text


SPILLING = [reading(60, 1024, spill_megabytes=300)] * 200


def test_with_off_heap_memory_a_spill_needs_more_of_that(found):
    text = advice(found("spill", SPILLING, plan=above("Sort [day#3]"), settings=OFF_HEAP))
    assert "`spark.memory.offHeap.size=4GB` (now 2GB)" in text and "executor.memory" not in text


def test_with_off_heap_memory_either_pool_may_have_run_out(found):
    tasks = [Task(5)] * 20 + [Task(5, ending="ExecutorLostFailure")]
    text = advice(found("task_failures", tasks, settings=OFF_HEAP))
    assert "offHeap.size=4GB" in text and "executor.memory=8g" in text


def test_a_slight_spill_calls_for_no_change(found):
    tasks = [reading(10, 8)] * 1999 + [reading(10, 8, spill_megabytes=1)]
    assert "spark." not in advice(found("spill", tasks, plan=above("Sort [day#3]")))


@pytest.mark.parametrize("settings", [{}, {"spark.sql.shuffle.partitions": "auto"}])
def test_a_value_that_the_log_does_not_give_is_not_shown_or_built_on(found, settings):
    text = advice(found("spill", SPILLING, plan=above("Sort [day#3]"), settings=settings))
    assert "shuffle.partitions=1616" in text and "raise `spark.executor.memory` to 2 times" in text
    assert "(now" not in text


def test_a_stream_keeps_its_state_in_mind_under_foreach_batch(tmp_path):
    log = query_log(tmp_path / "log", [reading(1, 2)] * 199 + [reading(900, 200)], plan=node("Scan ExistingRDD"))
    batch = '"sql.streaming.queryId":"stream","streaming.sql.batchId":"3","spark.sql.execution.id"'
    log.write_text(log.read_text().replace('"spark.sql.execution.id"', batch))
    assert "the source read again to rebuild the state" in advice(analyze(log)[0]["findings"])


def test_a_stage_has_a_finding_for_each_cause(found):
    even = [Task(2, executor=number % 3) for number in range(120)]
    findings = found("straggler", even + [Task(40, executor=3)] * 6 + [Task(200, executor=0)])
    assert sorted(finding["cause"] for finding in findings) == ["compute", "slow_executor"]
    assert findings[0]["id"] != findings[1]["id"]
    assert findings[0]["id"] == found("straggler", even + [Task(200, executor=0)])[0]["id"]


def test_the_scan_for_sparks_own_bloom_filter_is_no_repeat(found):
    first, second = [{**node("FileScan parquet [a#1]", number_of_output_rows=number), "nodeName": "Scan parquet sales"}
                     for number in (1, 2)]
    bloom = node("ObjectHashAggregate(keys=[], functions=[partial_bloom_filter_agg(xxhash64(a#1, 42))])", second)
    tasks = [Task(1, metrics={number: 1_000_000}) for number in (1, 2) * 8]
    assert len(found("repeated_work", tasks, plan=node("Union", first, second))) == 1
    assert found("repeated_work", tasks, plan=node("Filter (a#1 > 0)", first, node("Subquery", bloom))) == []


@pytest.mark.parametrize("reason, severity", [
    ("Job aborted due to stage failure: Task 3 failed 4 times: the request was cancelled", "critical"),
    ("Job 0 cancelled as part of cancellation of all jobs", "warning"),
    ("[SPARK_JOB_CANCELLED] Job 0 cancelled because SparkContext was shut down SQLSTATE: XXKDA", "warning"),
])
@pytest.mark.parametrize("before, after", [
    ('"Failure Reason":"aborted"', '"Failure Reason":"%s"'),
    ('"SparkListenerJobEnd"', '"SparkListenerJobEnd","Job Result":{"Result":"JobFailed","Exception":{"Message":"%s"}}'),
], ids=["stage", "job"])
def test_a_failure_in_a_job_that_is_then_cancelled_did_not_fail_it(tmp_path, reason, severity, before, after):
    log = query_log(tmp_path / "log", [Task(5)] * 20 + [Task(5, ending="ExecutorLostFailure")])
    text = log.read_text().replace(before, after % reason)
    log.write_text(text.replace('"errorMessage":"aborted"', f'"errorMessage":"{reason}"'))
    found = {finding["kind"]: finding for finding in analyze(log)[0]["findings"]}
    failed = severity == "critical"
    assert set(found) == {"task_failures"} | ({"run_failed"} if failed else set())
    assert (found["task_failures"]["severity"], "failed the query" in found["task_failures"]["summary"]) == (
        severity, failed)


@pytest.mark.parametrize("hosts, named", [([9, 9, 9, 9], True), ([6, 7, 8, 9], False)])
def test_a_host_is_named_if_it_alone_keeps_losing_executors(tmp_path, hosts, named):
    log = query_log(tmp_path / "log", [Task(5)] * 20)
    lines = log.read_text().splitlines()
    for number, host in enumerate(hosts):
        executor = {"Timestamp": START + 1000, "Executor ID": f"lost-{number}"}
        events = [{"Event": "SparkListenerExecutorAdded", **executor,
                   "Executor Info": {"Host": f"node-{host}", "Total Cores": 4}},
                  {"Event": "SparkListenerExecutorRemoved", **executor, "Removed Reason": "RPC client disassociated"}]
        lines[-3:-3] = [json.dumps(event, separators=(",", ":")) for event in events]
    log.write_text("\n".join(lines) + "\n")
    findings = [finding for finding in analyze(log)[0]["findings"] if finding["kind"] == "task_failures"]
    assert ("drain host node-9" in advice(findings)) == named


def test_a_query_that_ends_after_its_application_was_cancelled_by_the_shutdown(tmp_path):
    log = query_log(tmp_path / "log", [Task(5)] * 20 + [Task(5, ending="ExecutorLostFailure")])
    *earlier, job_end, query_end, application_end = log.read_text().splitlines(keepends=True)
    log.write_text("".join([*earlier, application_end, query_end, job_end]))
    (finding,) = analyze(log)[0]["findings"]
    assert (finding["severity"], "failed the query" in finding["summary"]) == ("warning", False)
