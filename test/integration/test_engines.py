"""Native engines and table formats mean what plain Spark means."""
import json
import random
import re

import pytest
from conftest import analyze, sparkwatch
from made_plans import ROWS, Plan
from made_stages import MB, Task

OFF_HEAP = {"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "4g"}
PARQUET = ("Batched: true, DataFilters: [], Format: Parquet, Location: {index}(1 paths)[s3://lake/{table}], "
           "PartitionFilters: [], PushedFilters: [{pushed}], ReadSchema: struct<k:string,v:decimal(9,2)>")
WINDOW = ("[sum(v#2) windowspecdefinition(v#2 ASC NULLS FIRST, specifiedwindowframe(RowFrame, -3, currentrow$())) "
          "AS total#9], [v#2 ASC NULLS FIRST]")


def tasks(count, seconds, **more):
    noise = random.Random(count)
    return [Task(seconds * noise.uniform(0.9, 1.1), **more) for _ in range(count)]


def found(log, kind):
    return [finding for finding in analyze(log)[0]["findings"] if finding["kind"] == kind]


def advice(finding):
    return " ".join(finding["advice"])


def nodes(log):
    (application,) = json.loads(sparkwatch("plan", "--format", "json", log).stdout)["applications"]
    return {node["operator"]: node for node in application["executions"][0]["nodes"]}


def file_scan(plan, operator, table, columns="k#1,v#2", index="InMemoryFileIndex", pushed="", **more):
    text = f"{operator} parquet [{columns}] " + PARQUET.format(index=index, table=table, pushed=pushed)
    return plan.node(text, name=f"{operator} parquet ", **more)


class Photon:
    scan, join, window = "PhotonScan", "PhotonShuffledHashJoin", "PhotonWindow "
    written, rows = "num bytes written", ROWS
    spill = "num bytes spilled to disk due to memory pressure"

    @staticmethod
    def shuffle(plan, partitioning, child, tag):
        sink = plan.node(f"PhotonShuffleExchangeSink {partitioning}", child, tag=tag, metrics=[Photon.written, ROWS])
        stage = plan.node("PhotonShuffleMapStage", sink, tag=f"{tag}_stage", metrics=["stage duration"])
        return plan.node("PhotonShuffleExchangeSource", plan.node("ShuffleQueryStage 0", stage), tag=f"{tag}_read",
                         metrics=["remote bytes read"])

    @staticmethod
    def writing(tag, rows):
        return {tag: {Photon.written: 20 * rows, ROWS: rows}, f"{tag}_stage": {"stage duration": 5}}

    @staticmethod
    def reading(tag, size):
        return {f"{tag}_read": {"remote bytes read": size}}


class Gluten:
    scan, join, window = "ScanTransformer", "ShuffledHashJoinExecTransformer", "WindowExecTransformer "
    rows, spill = ROWS, "bytes written for spilling"

    @staticmethod
    def exchange(plan, text, child, tag, *more):
        return plan.node("ShuffleQueryStage 0", plan.node(
            text, child, tag=tag, metrics=["shuffle bytes written", "shuffle records written", "remote bytes read",
                                           *more]))

    @staticmethod
    def shuffle(plan, partitioning, child, tag):
        stage = Gluten.exchange(plan, f"ColumnarExchange {partitioning}, ENSURE_REQUIREMENTS, [plan_id=3]",
                                plan.node("VeloxResizeBatches 1024, 2147483647", child), tag)
        return plan.node("InputIteratorTransformer", plan.node("InputAdapter", stage))

    @staticmethod
    def writing(tag, rows):
        return {tag: {"shuffle bytes written": 20 * rows, "shuffle records written": rows}}

    @staticmethod
    def reading(tag, size):
        return {tag: {"remote bytes read": size}}


class Comet(Gluten):
    scan, join, window = "CometNativeScan", "CometHashJoin", "CometWindowExec [k#1, v#2, total#9], "
    rows, spill = "Number of rows produced", "total spilled bytes"

    @staticmethod
    def shuffle(plan, partitioning, child, tag):
        text = f"CometExchange {partitioning}, ENSURE_REQUIREMENTS, CometNativeShuffle"
        return Gluten.exchange(plan, text, child, tag)


class Rapids(Gluten):
    scan, join, window = "GpuScan", "GpuShuffledHashJoin", "GpuWindow "
    rows, spill = "output rows", "bytes spilled to disk"

    @staticmethod
    def shuffle(plan, partitioning, child, tag):
        text = f"GpuColumnarExchange gpu{partitioning}, ENSURE_REQUIREMENTS"
        return plan.node("GpuShuffleCoalesce 1073741824", Gluten.exchange(plan, text, child, tag, "output rows"))

    @staticmethod
    def writing(tag, rows):
        return {tag: {"shuffle bytes written": 20 * rows, "shuffle records written": 2000, "output rows": rows}}


each_engine = pytest.mark.parametrize("engine", [Photon, Gluten, Comet, Rapids])


def join_log(path, engine, rows_out, hot=1):
    """The join's last task reads `hot` times what the others do from the right side."""
    plan = Plan()
    left = engine.shuffle(plan, "hashpartitioning(k#1, 32)", file_scan(plan, engine.scan, "depots"), "left")
    parcels = file_scan(plan, engine.scan, "parcels", "k#3,v#4")
    right = engine.shuffle(plan, "hashpartitioning(k#3, 32)", parcels, "right")
    root = plan.node(f"{engine.join} [k#1], [k#3], Inner, BuildLeft", left, right, tag="join", metrics=[engine.rows])

    def joining(factor):
        return plan.values(join={engine.rows: rows_out * factor}, **engine.reading("left", 8 * MB),
                           **engine.reading("right", 56 * MB * factor))

    return plan.log(path, root, tasks(32, 2, metrics=plan.values(**engine.writing("left", 100_000))),
                    tasks(32, 2, metrics=plan.values(**engine.writing("right", 1_000_000))),
                    [*tasks(31, 4, metrics=joining(1)), Task(4 * hot, 64 * hot, 1_000_000 * hot, metrics=joining(hot))])


@each_engine
def test_a_skewed_join_names_its_key_and_its_hot_side(tmp_path, engine):
    (finding,) = found(join_log(tmp_path / "log", engine, 1_000_000, hot=30), "skew")
    assert (finding["cause"], finding["node"], finding["stage_ids"]) == ("join_key", engine.join, [2])
    assert "`k`" in finding["summary"] and "`parcels`" in json.dumps(finding)


@each_engine
def test_a_join_that_multiplies_its_rows_is_a_fanout(tmp_path, engine):
    (finding,) = found(join_log(tmp_path / "log", engine, 40_000_000), "fanout")
    assert (finding["cause"], finding["node"], finding["evidence"]["ratio"]) == ("many_to_many", engine.join, 40)
    assert not found(join_log(tmp_path / "log", engine, 1_000_000), "fanout")


def window_log(path, engine, settings=None):
    """One task runs an unpartitioned window, whose spill only the operator counts."""
    plan = Plan()
    source = engine.shuffle(plan, "SinglePartition", file_scan(plan, engine.scan, "parcels"), "all")
    root = plan.node(engine.window + WINDOW, source, tag="window", metrics=[engine.spill])
    values = plan.values(window={engine.spill: 900 * MB}, **engine.reading("all", 2000 * MB))
    return plan.log(path, root, tasks(16, 2, metrics=plan.values(**engine.writing("all", 2_000_000))),
                    [Task(90, 2000, 32_000 if engine is Rapids else 32_000_000, metrics=values)], settings=settings)


@each_engine
def test_an_unpartitioned_window_and_its_spill_are_seen(tmp_path, engine):
    log = window_log(tmp_path / "log", engine, OFF_HEAP)
    (window,), (spill,) = found(log, "single_partition"), found(log, "spill")
    assert "without PARTITION BY" in window["summary"] and window["stage_ids"] == [1]
    assert spill["node"] == window["node"] and "spilled 900 MiB to disk, in 1 of 1 task" in spill["summary"]
    assert ("concurrentGpuTasks" if engine is Rapids else "spark.memory.offHeap.size=8") in advice(spill)
    assert "computes: sum(v) over ROWS BETWEEN 3 PRECEDING AND CURRENT ROW" in sparkwatch("plan", log).stdout


def test_comet_is_not_given_more_heap(tmp_path):
    (spill,) = found(window_log(tmp_path / "log", Comet), "spill")
    assert "offHeap" in advice(spill) and "spark.executor.memory" not in advice(spill)


def test_photon_stages_neither_read_what_they_write_nor_take_a_broadcast_for_their_input(tmp_path):
    plan = Plan()
    small = Photon.shuffle(plan, "SinglePartition", file_scan(plan, "PhotonScan", "depots", "k#3"), "small")
    scan = file_scan(plan, "PhotonScan", "parcels", tag="scan", metrics=[ROWS])
    join = plan.node("PhotonBroadcastHashJoin [k#1], [k#3], Inner, BuildRight, false, true", scan, small)
    root = Photon.shuffle(plan, "SinglePartition", join, "result")
    values = plan.values(scan={ROWS: 10**7}, **Photon.writing("result", 1), **Photon.reading("small", MB))
    log = plan.log(tmp_path / "log", root, tasks(1, 1, metrics=plan.values(**Photon.writing("small", 10))),
                   tasks(16, 30, spill_megabytes=300, metrics=values), from_files=True, memory_spill=False)
    (spill,) = found(log, "spill")
    assert spill["cause"] == "undersized_partitions" and " 0 B" not in json.dumps(spill)
    assert "one partition" not in advice(spill) and "read the input in about" in advice(spill)
    assert not found(log, "single_partition")


def test_photons_small_files_are_reported_once_for_the_read_and_once_for_the_write(tmp_path):
    plan = Plan()
    scan = file_scan(plan, "PhotonScan", "parcels", driver={"files read": 2000, "size of files read": 40 * MB})
    writer = plan.node("PhotonParquetWriter", scan, driver={"files written": 3000})
    root = plan.node("Execute WriteIntoDeltaCommand", plan.node("PhotonWriteStage", writer),
                     name="Execute WriteIntoDeltaCommand", driver={"written output": 30 * MB})
    findings = {each["evidence"]["files"]: each for each in found(plan.log(tmp_path / "log", root), "small_files")}
    assert sorted(findings) == [2000, 3000] and "optimizeWrite" in advice(findings[3000])


def test_comets_arguments_follow_its_columns(tmp_path):
    plan = Plan()
    root = file_scan(plan, "CometNativeScan", "parcels")
    for text in ("CometFilter [k#1, v#2], (isnotnull(k#1) AND (v#2 > 5.00))",
                 "CometSort [k#1, v#2], [v#2 DESC NULLS LAST]",
                 "CometExplode explode(tags#5), [tag#6]",
                 "CometHashAggregate [k#1, v#2], [Partial], [k#1], [partial_sum(v#2), partial_count(1)]"):
        root = plan.node(text, root)
    read = nodes(plan.log(tmp_path / "log", root))
    assert read["CometFilter"]["filters"] == ["isnotnull(k)", "(v > 5.00)"]
    assert read["CometSort"]["order"] == ["v DESC NULLS LAST"]
    assert (read["CometExplode"]["role"], read["CometExplode"]["engine"]) == ("generate", "Comet")
    assert read["CometHashAggregate"]["keys"] == ["k"]
    assert read["CometHashAggregate"]["functions"] == ["partial_sum(v)", "partial_count(1)"]
    assert read["CometNativeScan parquet"]["columns"] == [{"name": "k", "type": "string"},
                                                          {"name": "v", "type": "decimal(9,2)"}]


@pytest.mark.parametrize(("text", "keys", "functions"), [
    ("[count#7L], [Final], [count(1)]", [], ["count(1)"]), ("[Partial], [partial_count(1)]", [], ["partial_count(1)"]),
    ("[k#1], [k#1]", ["k"], []), ("[k#1, sum#8], Final, [k#1], [sum(v#2)]", ["k"], ["sum(v)"])])
def test_comet_leaves_an_aggregates_empty_lists_out(tmp_path, text, keys, functions):
    plan = Plan()
    aggregate = nodes(plan.log(tmp_path / "log", plan.node(f"CometHashAggregate {text}")))["CometHashAggregate"]
    assert (aggregate["keys"], aggregate["functions"]) == (keys, functions)


@pytest.mark.parametrize(("error", "description"), [
    ("org.apache.gluten.exception.GlutenException",
     "org.apache.gluten.memory.memtarget.ThrowOnOomMemoryTarget$OutOfMemoryException: no memory is left"),
    ("org.apache.comet.CometNativeException", "Additional allocation failed for a sorter")])
def test_a_native_engines_lack_of_memory_is_one_of_off_heap_memory(tmp_path, error, description):
    plan = Plan()
    log = plan.log(tmp_path / "log", plan.node("Project"), [*tasks(8, 5), Task(5, ending="ExceptionFailure")],
                   settings=OFF_HEAP)
    reason = json.dumps({"Class Name": error, "Description": description})[1:-1]
    log.write_text(log.read_text().replace('"Loss Reason":"exceeding memory limits"', reason))
    (finding,) = found(log, "task_failures")
    assert "out of memory" in finding["summary"] and "spark.memory.offHeap.size=8" in advice(finding)


def fallback_log(path, spark_operator, scan="ScanTransformer", conversion="VeloxColumnarToRow"):
    plan = Plan()
    rows = plan.node(conversion, file_scan(plan, scan, "parcels", tag="scan", metrics=[ROWS]), tag="rows",
                     metrics=["time to convert"])
    root = plan.node(spark_operator, plan.node("InputAdapter", rows))
    values = plan.values(scan={ROWS: 5_000_000}, rows={"time to convert": 10_000})
    return plan.log(path, root, tasks(32, 40, metrics=values), from_files=True)


def test_a_fall_back_to_rows_costs_its_conversions(tmp_path):
    (finding,) = found(fallback_log(tmp_path / "log", "Filter rare_function(k#1)"), "codegen_break")
    assert (finding["cause"], finding["node"]) == ("fallback", "Filter")
    assert "fell back from Gluten" in finding["summary"] and "160M rows" in finding["summary"]
    assert finding["lost_seconds"] == pytest.approx(20, abs=2)  # two waves of 10 s


@pytest.mark.parametrize("shape", [("AppendData",), ("CollectLimit 10",), ("UnheardOf",),
                                   ("Filter (v#2 > 1)", "Scan", "ColumnarToRow")])
def test_rows_for_the_result_or_from_sparks_own_reader_are_no_fall_back(tmp_path, shape):
    assert not found(fallback_log(tmp_path / "log", *shape), "codegen_break")


def test_a_skewed_operator_that_is_unknown_is_not_taken_for_an_aggregate(tmp_path):
    plan = Plan()
    source = Gluten.shuffle(plan, "hashpartitioning(k#1, 32)", file_scan(plan, "Scan", "parcels"), "all")
    reading = plan.values(**Gluten.reading("all", 64 * MB))
    log = plan.log(tmp_path / "log", plan.node("UnheardOf", source),
                   tasks(32, 2, metrics=plan.values(**Gluten.writing("all", 10**6))),
                   [*tasks(31, 4, metrics=reading), Task(120, 2000, 30_000_000, metrics=reading)])
    (finding,) = found(log, "skew")
    assert "`k`" in advice(finding) and not re.search("salt|aggregate", advice(finding))


ICEBERG_SCANS = {
    "spark-3.3": ("BatchScan", "BatchScan[k#1, v#2] lake.db.parcels [filters={}] RuntimeFilters: []"),
    "spark-3.5": ("BatchScan lake.db.parcels", "BatchScan lake.db.parcels[k#1, v#2] lake.db.parcels (branch=null) "
                  "[filters={}, groupedBy=] RuntimeFilters: []"),
    "newest": ("BatchScan lake.db.parcels", "BatchScan lake.db.parcels[k#1, v#2] IcebergScan(table=lake.db.parcels, "
               "schemaId=0, snapshotId=7, branch=null, filters={}, runtimeFilters=, groupedBy=) RuntimeFilters: []")}


def iceberg_scan(plan, filters, spelling="spark-3.5", files=200, megabytes=25_000, skipped=0):
    name, text = ICEBERG_SCANS[spelling]
    return plan.node(text.format(filters), name=name, driver={
        ROWS: 10**8, "number of result data files": files, "total data file size (bytes)": megabytes * MB,
        "number of skipped data files": skipped, "number of skipped data manifests": 0})


@pytest.mark.parametrize("spelling", ICEBERG_SCANS)
def test_an_iceberg_scan_has_its_table_filters_and_files(tmp_path, spelling):
    plan = Plan()
    log = plan.log(tmp_path / "log", iceberg_scan(plan, "k IS NOT NULL, k IN ('a', 'b')", spelling, 40_000, 400))
    scan = nodes(log)["BatchScan"]
    assert (scan["table"], scan["table_format"], scan["files"]) == ("lake.db.parcels", "Iceberg", 40_000)
    assert scan["pushed_filters"] == ["k IS NOT NULL", "k IN ('a', 'b')"]
    (finding,) = found(log, "small_files")
    assert "`lake.db.parcels`" in finding["summary"] and "rewrite_data_files" in advice(finding)


@pytest.mark.parametrize(("pushed", "skipped", "kinds"), [
    ("k IS NOT NULL", 0, ["unpushed_filter"]), ("k = 'a'", 0, ["no_partition_pruning"]), ("k = 'a'", 900, [])])
def test_a_selective_filter_on_iceberg_is_judged_by_what_was_pushed_and_skipped(tmp_path, pushed, skipped, kinds):
    plan = Plan()
    root = plan.node("Filter (isnotnull(k#1) AND (k#1 = a))", iceberg_scan(plan, pushed, skipped=skipped),
                     driver={ROWS: 1000})
    findings = [each for each in analyze(plan.log(tmp_path / "log", root))[0]["findings"] if each["node"]]
    assert [finding["kind"] for finding in findings] == kinds
    assert all("WRITE ORDERED BY" in advice(finding) for finding in findings)


@pytest.mark.parametrize(("second_day", "repeats"), [(1, 1), (2, 0)])
def test_iceberg_scans_repeat_only_with_the_same_filters(tmp_path, second_day, repeats):
    plan = Plan()
    root = plan.node("Union", iceberg_scan(plan, "day = 1"), iceberg_scan(plan, f"day = {second_day}"))
    assert len(found(plan.log(tmp_path / "log", root), "repeated_work")) == repeats


@pytest.mark.parametrize("write", ["AppendData", "ReplaceData"])
def test_icebergs_write_has_its_own_partition_size(tmp_path, write):
    plan = Plan()
    shuffle = Gluten.exchange(plan, f"Exchange hashpartitioning(k#1, 2000), REBALANCE_PARTITIONS_BY_COL, {384 * MB}",
                              file_scan(plan, "Scan", "parcels"), "all")
    root = plan.node(f"{write} IcebergWrite(table=lake.db.days, format=PARQUET)",
                     plan.node("AdaptiveSparkPlan", shuffle))
    log = plan.log(tmp_path / "log", root, tasks(32, 2, metrics=plan.values(**Gluten.writing("all", 10**6))),
                   tasks(32, 30, megabytes=380, metrics=plan.values(**Gluten.reading("all", 380 * MB))))
    (finding,) = found(log, "oversized_partitions")
    assert f"spark.sql.iceberg.advisory-partition-size={64 * MB}" in advice(finding)
    assert "advisoryPartitionSizeInBytes" not in advice(finding)
    assert nodes(log)[write]["table"] == "lake.db.days"


def test_deltas_small_files_are_compacted_with_optimize(tmp_path):
    plan = Plan()
    scan = file_scan(plan, "Scan", "parcels", index="PreparedDeltaFileIndex",
                     driver={"number of files read": 9000, "size of files read": 90 * MB})
    merge = plan.node("Execute MergeIntoCommand", name="Execute MergeIntoCommand",
                      driver={"number of files added to target": 800, "number of target bytes added": 8 * MB})
    for root in (scan, merge):
        (finding,) = found(plan.log(tmp_path / "log", root), "small_files")
        assert "`OPTIMIZE`" in advice(finding)


@pytest.mark.parametrize(("index", "kinds"),
                         [("DeltaLogFileIndex", set()), ("InMemoryFileIndex", {"small_files", "spill"})])
def test_deltas_queries_on_its_own_log_have_no_findings(tmp_path, index, kinds):
    plan = Plan()
    scan = file_scan(plan, "Scan", "parcels/_delta_log", index=index, tag="scan", metrics=[ROWS],
                     driver={"number of files read": 900, "size of files read": 9 * MB})
    log = plan.log(tmp_path / "log", scan, tasks(16, 9, spill_megabytes=200, metrics=plan.values(scan={ROWS: 10})))
    assert {each["kind"] for each in analyze(log)[0]["findings"] if each["execution_id"] is not None} == kinds
