"""The rules at sizes and in shapes that the recorded logs do not reach."""
import re

import pytest

from conftest import SAMPLES, analyze, plain_log
from made_stages import MB, Task, node, query_log

BIG_CLUSTER = {"executors": 125, "cores": 8}
SHUFFLE = "Exchange hashpartitioning(shop#1, 200), ENSURE_REQUIREMENTS"


@pytest.fixture
def found(tmp_path):
    return lambda *stages, **options: analyze(query_log(tmp_path / "log", *stages, **options))[0]["findings"]


def verdicts(findings):
    return [(finding["kind"], finding["cause"], finding["severity"]) for finding in findings]


def reading_shuffle(text=SHUFFLE, reader="AQEShuffleRead coalesced"):
    return node("AdaptiveSparkPlan", node("HashAggregate(keys=[shop#1], functions=[count(1)])",
                                          node(reader, node(text, records_read=2)), number_of_output_rows=1))


def reading(seconds, megabytes=64, **others):
    return Task(seconds, megabytes, rows=int(megabytes * 10_000), metrics={1: 10, 2: 10}, **others)


def test_one_hot_task_in_thousands_is_found_and_costs_what_the_stage_waited(found):
    (finding,) = found([reading(1800, 20_000)] + [reading(30)] * 4999, plan=reading_shuffle(), **BIG_CLUSTER)
    assert verdicts([finding]) == [("skew", "aggregation_key", "critical")]
    assert finding["evidence"]["partition"] == 0
    assert 1600 < finding["lost_seconds"] < 1660  # against five or six waves of 30 s


def test_a_few_seconds_in_a_long_query_are_only_info(found):
    assert verdicts(found([reading(1)] * 99 + [reading(12, 640)], plan=reading_shuffle(), other_seconds=3600)) == [
        ("driver_time", "planning", "warning"), ("skew", "aggregation_key", "info")]


def test_a_hot_task_that_other_waves_hide_is_only_info(found):
    (finding,) = found([reading(100, 640)] + [reading(10)] * 1599, plan=reading_shuffle())
    assert (finding["severity"], finding["lost_seconds"] < 10) == ("info", True)


def test_warm_up_of_the_first_wave_is_no_straggler_but_a_late_slow_task_is(found):
    first_wave = [Task(25)] * 16
    assert found(first_wave + [Task(1)] * 400) == []
    assert verdicts(found(first_wave + [Task(1)] * 400 + [Task(25)])) == [("straggler", "compute", "warning")]


def test_a_slow_task_that_was_idle_and_ran_no_udf_has_no_known_cause(found):
    assert verdicts(found([Task(1)] * 100 + [Task(40, cpu_share=0.02)])) == [("straggler", "unknown", "warning")]


def test_a_host_is_blamed_only_if_it_is_slow_on_nearly_everything(found):
    even = [Task(2, executor=number % 3) for number in range(120)]
    (finding,) = found(even + [Task(40, executor=3)] * 6)
    assert (finding["cause"], "node-3" in finding["summary"]) == ("slow_executor", True)
    (finding,) = found(even + [Task(2, executor=3)] * 20 + [Task(40, executor=3)] * 2)
    assert finding["cause"] == "compute"


def test_empty_partitions_are_no_baseline_unless_one_task_has_everything(found):
    empty = [Task(0.01, 0, rows=0)] * 195
    assert found(empty + [reading(60)] * 5, plan=reading_shuffle()) == []
    (finding,) = found(empty + [reading(60)], plan=reading_shuffle())
    assert "the other 195 tasks got nothing" in finding["summary"]


def test_a_coalesced_remainder_is_no_skew_but_a_partition_above_the_advisory_size_is(found):
    options = {"plan": reading_shuffle(),
               "settings": {"spark.sql.adaptive.coalescePartitions.parallelismFirst": "false"}}
    assert found([reading(20, 63), reading(1, 3)], **options) == []
    assert verdicts(found([reading(20, 240), reading(2, 20)], **options)) == [("skew", "aggregation_key", "warning")]


def test_uneven_tasks_of_a_local_read_are_put_down_to_the_files(found):
    plan = node("BroadcastHashJoin [shop#1], [id#2], Inner, BuildRight",
                node("AQEShuffleRead local", node(SHUFFLE, node("Scan parquet [shop#1]"), records_read=2)),
                number_of_output_rows=1)
    assert verdicts(found([reading(1)] * 20 + [reading(30, 2000)], plan=plan)) == [("skew", "input_files", "warning")]


def test_the_inputs_of_a_union_are_not_held_against_each_other(found):
    plan = node("Union", node("Scan parquet [a#1]", number_of_output_rows=1),
                node("Scan parquet [b#2]", number_of_output_rows=2))
    small = [Task(0.5, 2, rows=10_000, metrics={1: 10_000})] * 60
    large = [Task(30, 128, metrics={2: 1_000_000})] * 12
    assert found(small + large, plan=plan, from_files=True) == []


def test_missing_task_ends_are_admitted_and_hold_back_the_warning(found):
    seen = [reading(1)] * 30 + [reading(60, 2000)]
    (finding,) = found([reading(1, logged=False)] * 70 + seen, plan=reading_shuffle())
    assert finding["severity"] == "info"
    assert any("only 31% of the tasks' ends" in note for note in finding["notes"])


@pytest.mark.parametrize("rows, dropped, expected", [(1_000_000, 0, []), (1_000_000, 97, []), (30_000, 0, ["fanout"])])
def test_dropped_ends_of_a_joins_input_do_not_make_a_fan_out(found, rows, dropped, expected):
    sides = [node(SHUFFLE, node("Scan parquet [shop#1]"), shuffle_records_written=number) for number in (2, 3)]
    plan = node("SortMergeJoin [shop#1], [shop#4], Inner", *sides, number_of_output_rows=1)
    facts = [Task(1, metrics={2: rows}, logged=number >= dropped) for number in range(100)]
    findings = found(facts, [Task(1, metrics={3: 5000})], [Task(5, metrics={1: 10_000_000})] * 10, plan=plan)
    assert [finding["kind"] for finding in findings] == expected


def test_a_little_spill_in_a_large_stage_is_only_info(found):
    findings = found([reading(10, 200)] * 990 + [reading(10, 200, spill_megabytes=100)] * 10, **BIG_CLUSTER)
    assert verdicts(findings) == [("spill", "undersized_partitions", "info")]


@pytest.mark.parametrize("plan, settings, advice", [
    (reading_shuffle(), {}, r"`spark.sql.shuffle.partitions=1616`$"),
    (reading_shuffle(), {"spark.sql.adaptive.coalescePartitions.initialPartitionNum": "200"},
     r"initialPartitionNum=1616` \(now 200\)$"),
    (reading_shuffle(SHUFFLE.replace("200", "4000")), {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "1g"},
     r": set `spark.sql.adaptive.advisoryPartitionSizeInBytes=64MB` \(now 1GB\)$"),
    (reading_shuffle(SHUFFLE.replace("ENSURE_REQUIREMENTS", "REPARTITION_BY_NUM")), {}, r"1616 partitions in the"),
])
def test_spill_advice_names_what_really_decides_the_partitions(found, plan, settings, advice):
    (finding,) = found([reading(60, 1024, spill_megabytes=300)] * 200, plan=plan, settings=settings)
    assert finding["severity"] == "warning"
    assert finding["evidence"]["stage_bytes_read"] == 200 * 1024 * MB
    assert re.search(advice, finding["advice"][0])


def test_many_short_tasks_are_tiny_only_if_they_are_many_for_the_cores_and_small(found):
    tiny = [Task(0.02, 0.01, rows=10)] * 2000
    assert verdicts(found(tiny)) == [("tiny_tasks", None, "info")]
    assert found(tiny, **BIG_CLUSTER) == []
    assert found([Task(0.02, 8)] * 2000) == []


def test_partitions_are_oversized_only_well_above_the_usual_size(found):
    assert verdicts(found([reading(30, 900)] * 32, plan=reading_shuffle())) == [("oversized_partitions", None, "info")]
    assert found([reading(30, 200)] * 32, plan=reading_shuffle()) == []


@pytest.mark.parametrize("task, kind, partitions", [
    (reading(60, 500), "oversized_partitions", 64),
    (reading(60, 8000), "oversized_partitions", 128),
    (reading(60, 500, spill_megabytes=300), "spill", 64),
    (reading(60, 8000, spill_megabytes=3000), "spill", 192),  # 18,000 MB in memory: 141, so three waves
])
def test_findings_on_one_stage_advise_one_number_of_partitions_that_mends_them_all(found, task, kind, partitions):
    plan = reading_shuffle(SHUFFLE.replace("200", "2"), reader="InputAdapter")
    findings = [each for each in found([task] * 2, plan=plan, executors=8, cores=8) if each["kind"] != "idle_executors"]
    assert {finding["kind"] for finding in findings} == {kind, "low_parallelism"}
    (advice,) = {finding["advice"][0] for finding in findings}
    assert f"`spark.sql.shuffle.partitions={partitions}`" in advice


@pytest.mark.parametrize("file_megabytes, expected", [(0.1, ["small_files"]), (100, [])])
def test_many_files_are_fine_if_they_are_large(found, file_megabytes, expected):
    plan = node("Scan parquet [a#1]", number_of_files_read=1, size_of_files_read=2)
    tasks = [Task(1, metrics={1: 100, 2: int(100 * file_megabytes * MB)})] * 16
    assert [finding["kind"] for finding in found(tasks, plan=plan, from_files=True)] == expected


@pytest.mark.parametrize("rows, expected", [(1_000_000, ["codegen_break"]), (100, [])])
def test_a_python_udf_on_few_rows_is_fine(found, rows, expected):
    plan = node("BatchEvalPython [score(a#1)#2], [pythonUDF0#3]", node("Scan parquet [a#1]", number_of_output_rows=1))
    assert [finding["kind"] for finding in found([Task(9, metrics={1: rows})] * 16, plan=plan)] == expected


@pytest.mark.parametrize("second_table, expected", [("sales", ["repeated_work"]), ("returns", [])])
def test_scans_repeat_only_if_they_read_the_same_table(found, second_table, expected):
    scans = [{**node("FileScan parquet [a#1]", number_of_output_rows=number), "nodeName": f"Scan parquet {table}"}
             for number, table in [(1, "sales"), (2, second_table)]]
    tasks = [Task(1, metrics={number: 1_000_000}) for number in (1, 2) * 8]
    assert [finding["kind"] for finding in found(tasks, plan=node("Union", *scans))] == expected


@pytest.mark.parametrize("between, expected", [("Project [a#1]", ["repeated_work"]), ("HashAggregate(keys=[a#1])", [])])
def test_windows_repeat_a_sort_only_on_the_same_rows(found, between, expected):
    def window(order, child):
        return node(f"Window [rank() AS r#9], [a#1], [{order} ASC NULLS FIRST]", node(f"Sort [{order}]", child))

    below = window("b#2", node("Scan parquet [a#1,b#2,c#3]", number_of_output_rows=1))
    plan = window("c#3", node(between, below, **({} if expected else {"number_of_output_rows": 2})))
    tasks = [Task(1, metrics={1: 1_000_000, 2: 900_000})] * 16
    assert [finding["kind"] for finding in found(tasks, plan=plan)] == expected


PROPERTIES = b'"Spark Properties":{'


@pytest.mark.parametrize("before, after, reason, advice", [
    (b"", b"", "153 MiB is under its threshold of 256 MiB", "skewedPartitionThresholdInBytes=64MB"),
    (b"AdaptiveSparkPlan", b"Project", "it is off", "spark.sql.adaptive.enabled=true"),
    (PROPERTIES, PROPERTIES + b'"spark.sql.adaptive.skewJoin.enabled":"False",', "skew handling is off",
     "skewJoin.enabled=true` (now false)"),
    (b"], Inner", b"], RightOuter", "cannot split the left side of a RightOuter join", None),
    (b"64), ENSURE_REQUIREMENTS", b"64), REPARTITION_BY_COL", "repartitioned by the job itself", None),
    (b", 64), ENSURE", b", 6400), ENSURE", "only average block sizes", "accurateBlockSkewedFactor=5"),
    (b'"Spark Version":"4.1.2"', b'"Spark Version":"2.4.8"', "only from Spark 3.0", None),
    (b"partial_", b"", "relies on the join's partitioning", "forceOptimizeSkewedJoin=true"),
])
def test_why_aqe_did_not_split_and_what_would_let_it(tmp_path, before, after, reason, advice):
    text = plain_log(SAMPLES / "skewed-join.zstd")
    assert before in text
    (tmp_path / "log").write_bytes(text.replace(before, after))
    (finding,) = [finding for finding in analyze(tmp_path / "log")[0]["findings"] if finding["kind"] == "skew"]
    assert reason in finding["evidence"]["why_aqe_did_not_split"]
    assert advice in finding["advice"][0] if advice else "spark.sql.adaptive" not in " ".join(finding["advice"])


def test_memory_is_advised_in_the_form_that_the_jvm_takes():
    (finding,) = analyze(SAMPLES / "spilling-sort.zstd")[0]["findings"]
    assert re.search(r"`spark.driver.memory=\d+[mg]` \(now 640m\)", finding["advice"][1])


def test_a_straggler_in_the_first_wave_is_found_when_its_neighbours_warmed_up_quickly(found):
    assert verdicts(found([Task(15)] + [Task(1)] * 15 + [Task(0.2)] * 200)) == [("straggler", "compute", "warning")]


@pytest.mark.parametrize("last, verdict", [
    (reading(600, 6400, ending="TaskKilled"), ("skew", "aggregation_key", "warning")),
    (Task(600, 0, rows=0, ending="TaskKilled"), ("straggler", "unknown", "warning")),
    (Task(600, 0, rows=0, ending="ExecutorLostFailure"), ("straggler", "unknown", "critical")),
])
def test_a_task_that_never_finished_is_judged_too(found, last, verdict):
    findings = found([reading(10)] * 199 + [last], plan=reading_shuffle())
    assert verdicts(finding for finding in findings if not finding["caused_by"]) == [
        ("run_failed", "exception", "critical"), verdict]


def test_the_ordinary_tasks_of_an_aborted_query_are_not(found):
    findings = found([reading(10)] * 184 + [reading(8, ending="TaskKilled")] * 16, plan=reading_shuffle())
    assert verdicts(findings) == [("run_failed", "exception", "critical")]


def test_a_long_overrun_needs_a_smaller_ratio(found):
    options = {"plan": reading_shuffle(), **BIG_CLUSTER}
    assert verdicts(found([reading(1200)] * 999 + [reading(3360, 180)], **options)) == [
        ("skew", "aggregation_key", "critical")]
    assert found([reading(12)] * 999 + [reading(33, 180)], **options) == []


def test_full_splits_among_small_files_are_no_skew_but_a_file_that_will_not_split_is(found):
    options = {"plan": node("Scan csv [a#1]", number_of_output_rows=1), "from_files": True}
    assert found([reading(10, 128)] * 400 + [reading(2, 25)] * 600, **options) == []
    assert verdicts(found([reading(90, 150), reading(3, 11)], **options)) == [
        ("skew", "input_files", "warning"), ("idle_executors", None, "warning")]


def test_under_a_coalesce_no_setting_is_advised(found):
    plan = node("Sort [a#1]", node("Coalesce 10", node(SHUFFLE, records_read=2)), number_of_output_rows=1)
    (finding,) = found([reading(60, 1024, spill_megabytes=300)] * 10, plan=plan, executors=2, cores=5)
    assert finding["advice"][0].startswith("`coalesce` holds this stage to 10 tasks")


def test_a_query_whose_end_was_dropped_is_not_stretched_to_the_applications(tmp_path):
    log = query_log(tmp_path / "log", [reading(1)] * 99 + [reading(100, 6400)], plan=reading_shuffle())
    lines = [line for line in log.read_text().splitlines() if "SQLExecutionEnd" not in line]
    log.write_text("\n".join(lines).replace('"Timestamp":9000', '"Timestamp":90000000'))
    assert verdicts(analyze(log)[0]["findings"]) == [
        ("driver_time", "after_jobs", "warning"), ("skew", "aggregation_key", "warning")]


def test_a_sentinel_for_a_row_count_does_not_wrap_around_into_a_fan_out(found):
    scans = [node("Scan parquet [shop#1]", number_of_output_rows=number) for number in (2, 3)]
    plan = node("SortMergeJoin [shop#1], [shop#4], Inner", *scans, number_of_output_rows=1)
    assert found([Task(5, metrics={1: 10**8, 2: 2**63 - 1, 3: 2**63 - 1})] * 4, plan=plan) == []
