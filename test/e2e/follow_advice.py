#!/usr/bin/python3
"""Runs faulty jobs on real Spark and does what each finding advises: the finding must go, and the result must stay."""
import importlib
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import hot_key_queries as hot
from live_spark import (JOIN_CONF, JOIN_TABLES, Driver, application, build_tables, check_each, chosen, driver, expect,
                        show, skewed_join, workspace)

from conftest import analyze
from recorder.job import NO_AQE, NO_BROADCAST, NO_COALESCING, partitions
from recorder.jobs.samples import JOIN_FANOUT, SPILLING_SORT
from recorder.session import Conf
from servers import Json

MEMORY = "512m"
ROWS = JOIN_TABLES | {"scans": 3_000_000, "tariffs": 27_000}
LOW_THRESHOLD = {"sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "4m",
                 "sql.adaptive.advisoryPartitionSizeInBytes": "1m"}
OFF_HEAP = {"memory.offHeap.enabled": "true", "memory.offHeap.size": "256m"}
LATEST_TARIFFS = """(
    select depot_id, max(version) version, max_by(cents_per_kilo, version) cents_per_kilo
    from tariffs group by depot_id)"""


@dataclass(frozen=True)
class Case:
    kind: str
    sql: str
    conf: Conf
    advice: str  # words of the advice to follow
    why_unsplit: str = ""  # words of the reason that AQE did not split a join
    changed_sql: str = ""  # for advice that gives no settings
    cores: int = 2
    wrong_sql: str = ""  # a rewrite that the advice avoids, because it changes the result
    corrects_result: bool = False  # the fault was a wrong result


def skew(group_by: str, conf: Conf, why_unsplit: str) -> Case:
    return Case("skew", skewed_join(group_by), {**JOIN_CONF, **conf}, "let AQE split it", why_unsplit, cores=4)


def hot_key(sql: str, advice: str, changed_sql: str = "", wrong_sql: str = "") -> Case:
    conf = NO_BROADCAST | NO_COALESCING | partitions(16)
    return Case("skew", sql, conf, advice, changed_sql=changed_sql, cores=4, wrong_sql=wrong_sql)


CASES = {
    "skew-aqe-off": skew("tier", NO_AQE, "it is off"),
    "skew-under-threshold": skew("tier", {}, "under its threshold"),
    "skew-extra-shuffle": skew("merchant_id", LOW_THRESHOLD, "would need another shuffle"),
    "spill-aqe-on": Case("spill", SPILLING_SORT, partitions(2), "partitions in place of"),
    "spill-aqe-off": Case("spill", SPILLING_SORT, NO_AQE | partitions(2), "partitions in place of"),
    "spill-memory": Case("spill", SPILLING_SORT, partitions(2), "more memory"),
    "spill-off-heap": Case("spill", SPILLING_SORT, OFF_HEAP | partitions(2), "more memory"),
    "fanout": Case("fanout", JOIN_FANOUT, NO_BROADCAST | NO_COALESCING | partitions(12), "deduplicate or aggregate",
                   changed_sql=JOIN_FANOUT.replace("tariffs", LATEST_TARIFFS), corrects_result=True),
    "salt-inner": hot_key(hot.join("inner"), "salt the hot values", hot.salted_join("inner")),
    "salt-left": hot_key(hot.join("left"), "salt the hot values", hot.salted_join("left")),
    "salt-right": hot_key(hot.join("right"), "make it an inner join", hot.salted_join_and_unmatched("inner"),
                          hot.salted_join("right")),
    "salt-full": hot_key(hot.join("full"), "make it a left outer join", hot.salted_join_and_unmatched("left"),
                         hot.salted_join("full")),
    "semi-join": hot_key(hot.SEMI_JOIN, "make those rows distinct", hot.DISTINCT_SEMI_JOIN, hot.SALTED_SEMI_JOIN),
    "aggregation": hot_key(hot.AGGREGATE, "aggregate twice", hot.AGGREGATE_TWICE),
    "window-total": hot_key(hot.window("partition by shop"), "join them back", hot.totals_joined_back()),
    "running-total": hot_key(hot.RUNNING_TOTAL, "into ranges", hot.RUNNING_TOTAL_IN_RANGES, hot.RUNNING_TOTAL_BY_DAY),
    "window-over-join": hot_key(hot.window("partition by shop", hot.JOINED), "change the Window first",
                                hot.totals_joined_back(hot.BROADCAST_JOINED)),  # and then the join
    "rebalance": hot_key(hot.REBALANCE, "let AQE split the REBALANCE"),
}


def run_for_result(work: Path, name: str, events: Path, conf: Conf, cores: int, sql: str) -> dict[str, int]:
    """In a driver: an application of one query. Gives its count of rows, and a checksum that ignores their order."""
    pyspark, functions = (importlib.import_module(module) for module in ("pyspark.sql", "pyspark.sql.functions"))
    with application(work, name, events, conf, cores) as run:
        rows, observed = run.sql(sql), pyspark.Observation()
        values = ", ".join(f"{column}, isnull({column})" for column in rows.columns)  # a hash skips nulls
        figures = functions.expr("count(1) rows"), functions.expr(f"sum(bigint(hash({values}))) checksum")
        rows.observe(observed, *figures).write.save(format="noop", mode="overwrite")
        return dict(observed.get)


def check(work: Path, driver_with: Callable[[object], Driver], name: str, case: Case) -> None:
    results: dict[str, dict[str, int]] = {}

    def findings(step: str, sql: str, changes: Conf) -> list[Json]:
        events = work / f"{name}-{step}"
        conf: Conf = {"driver.memory": MEMORY, **case.conf, **changes}
        spark = driver_with(conf["driver.memory"])
        results[step] = spark.run(run_for_result, work, name, events, conf, case.cores, sql)
        (report,) = analyze(events)
        slowest = max(stage["task_run_time_ms"]["max"] for stage in report["stages"])
        spilled = sum(stage["disk_spill_bytes"] for stage in report["stages"])
        print(f" {step}: slowest task {slowest / 1000:.1f} s, {spilled >> 20} MiB spilled, {results[step]}")
        for finding in report["findings"]:
            show(finding)
        return list(report["findings"])

    print(name, flush=True)
    before = [each for each in findings("before", case.sql, {}) if each["kind"] == case.kind]
    expect(len(before) == 1 and before[0]["severity"] != "info", f"one {case.kind} warning")
    if case.why_unsplit:
        reason = before[0]["evidence"]["why_aqe_did_not_split"]
        expect(case.why_unsplit in reason, f'AQE did not split it: "{reason}"')
    advice = "".join(each for each in before[0]["advice"] if case.advice in each)
    changes = dict(re.findall(r"`spark\.([\w.]+)=([^`]+)`", advice))
    expect(advice and (changes or case.changed_sql), f'advice to follow: "{case.advice}", {changes or "in the SQL"}')
    salts = "".join(re.findall(r"pmod\(hash\(\.\.\.\), (\d+)\)", advice))
    after = findings("after", (case.changed_sql or case.sql).replace("SALTS", salts), changes)
    expect((results["after"] != results["before"]) == case.corrects_result,
           "the result is corrected" if case.corrects_result else "the result is the same")
    expect(all(each["kind"] != case.kind for each in after), f"no {case.kind} finding is left")
    expect(all(each["severity"] == "info" for each in after), "no other warning took its place")
    if case.wrong_sql:
        findings("wrong", case.wrong_sql.replace("SALTS", salts), {})
        expect(results["wrong"] != results["before"], "the rewrite that is not advised changes the result")


def main() -> None:
    names = chosen(__doc__, CASES)
    with workspace() as work, ExitStack() as drivers:
        @cache
        def driver_with(memory: object) -> Driver:
            return drivers.enter_context(driver(work, memory))

        used = {table: rows for table, rows in ROWS.items() if any(table in CASES[name].sql for name in names)}
        driver_with(MEMORY).run(build_tables, work, used)
        check_each(names, lambda name: check(work, driver_with, name, CASES[name]))


if __name__ == "__main__":
    main()
