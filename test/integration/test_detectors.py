"""Each detector on recorded logs: it fires where the fault was built in, and nothing else alarms."""
import json
import re
from functools import cache

import pytest
import yaml

from conftest import LOGS, ROOT, SAMPLES, analyze, plain_log

CASES = {case["name"]: case for case in json.loads((LOGS / "cases" / "labels.json").read_text())}
KINDS = [kind for kind, entry in yaml.safe_load((ROOT / "config" / "sparkwatch.yaml").read_text())["detectors"].items()
         if "enabled" in entry]
NOTIFYING = {"skew", "straggler", "spill", "fanout"}


@cache
def application(name):
    return analyze(LOGS / "cases" / f"{name}.zstd")[0]


def told(finding):
    return " ".join([finding["summary"], *finding["notes"], *finding["advice"]])


def matches(finding, expected, descriptions):
    return (finding["kind"] == expected["kind"] and expected.get("cause") in (None, finding["cause"])
            and expected.get("node") in (None, finding["node"])
            and expected.get("query") in (None, descriptions.get(finding["execution_id"]))
            and all(name in told(finding) for name in expected.get("names", []))
            and (finding["kind"] not in NOTIFYING or finding["severity"] != "info"))


@pytest.mark.parametrize("name", CASES)
def test_finds_what_was_built_in_and_raises_no_other_alarm(name):
    case, report = CASES[name], application(name)
    descriptions = {execution["id"]: execution["description"] for execution in report["executions"]}
    others = list(report["findings"])
    for expected in case["expect"]:
        found = next((finding for finding in others if matches(finding, expected, descriptions)), None)
        assert found, f"missed {expected}"
        assert found["advice"]
        others.remove(found)
    alarms = [finding for finding in others if finding["severity"] != "info" and not finding["caused_by"]]
    assert [finding["summary"] for finding in alarms if finding["kind"] not in case["allow"]] == []


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_fires_on_a_recorded_log_or_has_a_made_up_one(kind):
    made_up = any(f'"{kind}"' in path.read_text() for path in (ROOT / "test" / "integration").glob("test_*.py"))
    assert made_up or any(finding["kind"] == kind for name in CASES for finding in application(name)["findings"])


@pytest.mark.parametrize("name", ["healthy-reports", "healthy-long-tasks", "healthy-uneven-tasks", "healthy-stream"])
def test_every_kind_is_quiet_on_healthy_jobs(name):
    assert application(name)["findings"] == []


@pytest.mark.parametrize("kind, name, harmless, instead", [
    ("unpushed_filter", "wasteful-scans", rb'"PushedFilters":"\[', rb'"PushedFilters":"[EqualTo(barcode,7), '),
    ("no_partition_pruning", "wasteful-scans", rb'"PartitionFilters":"\[', rb'"PartitionFilters":"[(day#1 = 3)'),
    ("large_broadcast", "large-broadcast", rb'"spark.driver.memory":"\w+"', rb'"spark.driver.memory":"64g"'),
    ("missed_broadcast", "plan-hints", rb'\], Inner', rb'], FullOuter'),
    ("key_cast", "plan-hints", rb'parcel_ref:string', rb'parcel_ref:int'),
    ("single_partition", "single-partition", rb'SinglePartition', rb'hashpartitioning(depot_id#1, 200)'),
    ("task_failures", "flaky-tasks", rb'"Reason":"ExceptionFailure"', rb'"Reason":"TaskKilled"'),
    ("fanout", "thrift-server", rb'\], Inner', rb'], LeftSemi'),
])
def test_a_kind_is_quiet_once_the_one_fact_that_made_it_is_changed(tmp_path, kind, name, harmless, instead):
    def count(report):
        return sum(finding["kind"] == kind and "needs only" not in finding["summary"] for finding in report["findings"])

    (tmp_path / "log").write_bytes(re.sub(harmless, instead, plain_log(LOGS / "cases" / f"{name}.zstd")))
    assert count(application(name)) > 0
    assert count(analyze(tmp_path / "log")[0]) == 0


def test_the_samples_show_a_skew_a_spill_and_a_fan_out():
    warnings = [(finding["kind"], finding["cause"]) for report in analyze(SAMPLES) for finding in report["findings"]
                if finding["severity"] == "warning"]
    assert warnings == [("fanout", "many_to_many"), ("skew", "join_key"), ("spill", "undersized_partitions")]


@pytest.mark.parametrize("name, root, effect", [("skewed-repartition", "skew", "spill"),
                                                ("join-amplification", "skew", "fanout"),
                                                ("straggler-retry", "straggler", "task_failures")])
def test_an_effect_names_its_root_and_the_root_mentions_it(name, root, effect):
    by_kind = {finding["kind"]: finding for finding in application(name)["findings"]}
    assert by_kind[effect]["caused_by"] == by_kind[root]["id"]
    assert by_kind[effect]["summary"] in told(by_kind[root])


def test_a_cartesian_product_is_held_against_its_inputs_read_once():
    (finding,) = [finding for finding in application("fanouts")["findings"] if finding["cause"] == "cartesian"]
    assert (finding["evidence"]["left_rows"], finding["evidence"]["right_rows"]) == (27_000, 3000)
    assert not finding["caused_by"]


def test_a_retried_stage_counts_each_partition_once():
    rows = [metric["total"] for execution in application("stage-retry")["executions"] for node in execution["nodes"]
            if node["name"] == "SortMergeJoin"
            for metric in node["metrics"] if metric["name"] == "number of output rows"]
    assert rows == [1_788_000]


@pytest.mark.parametrize("name", ["thrift-server", "connect-server"])
def test_two_users_of_a_shared_server_get_a_finding_each(name):
    findings = [finding for finding in application(name)["findings"] if finding["kind"] == "fanout"]
    assert sorted(finding["user"] for finding in findings) == ["analyst", "etl"]
    assert findings[0]["query"] == findings[1]["query"]


def test_a_stream_gives_one_finding_with_advice_that_fits_its_checkpoint():
    (finding,) = application("stream-hot-key")["findings"]
    assert (finding["evidence"]["batches"], finding["evidence"]["latest_batch"]) == (15, 14)
    assert "checkpoint" in finding["advice"][0]
    assert "spark.sql." not in told(finding)


def test_what_may_be_sent_elsewhere_holds_no_literal_path_or_message():
    assert b"HUSH7391" in plain_log(LOGS / "cases" / "secrets.zstd")
    findings = application("secrets")["findings"]
    assert len(findings) >= 3
    assert not any("HUSH" in told(finding) + (finding["node"] or "") for finding in findings)


def test_a_query_keeps_its_hash_when_ids_literals_and_the_join_strategy_change(tmp_path):
    def query_of(*changes):
        text = plain_log(SAMPLES / "join-fanout.zstd")
        for pattern, replacement in changes:
            text, count = re.subn(pattern, replacement, text)
            assert count
        (tmp_path / "log").write_bytes(text)
        return analyze(tmp_path / "log")[0]["findings"][0]["query"]

    same_query = [(rb"#(\d)", rb"#7\1"), (b"SortMergeJoin", b"ShuffledHashJoin"), (rb", 12\)", b", 99)")]
    assert query_of() == query_of(*same_query)
    assert query_of() != query_of((b"tariffs", b"rebates"))


@pytest.mark.parametrize("name, part", [("straggler-gc", "gc"), ("straggler-fetch", "fetch_wait"),
                                        ("straggler-executor", "executor"), ("straggler-compute", "other"),
                                        ("skewed-window", "input"), ("join-amplification", "join_output")])
def test_a_slow_tasks_excess_is_split_and_mostly_where_its_cause_says(name, part):
    (evidence,) = [finding["evidence"] for finding in application(name)["findings"] if "task_ms" in finding["evidence"]]
    split = {key: value for key, value in evidence.items() if key.startswith("excess_")}
    assert sum(split.values()) == evidence["task_ms"] - evidence["median_ms"]
    assert max(split, key=split.get) == f"excess_{part}_ms"
