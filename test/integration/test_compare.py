"""`compare`, on one real job before and after its fixes, and on that job run twice."""
import json
import random
import re

import pytest

from conftest import LOGS, analyze, sparkwatch
from made_logs import execution, on_terminal, operator, write_log
from made_stages import MB, Task, node, query_log
from made_steps import MadeRun
from runs import arrive, recorded

BEFORE, REPEAT, AFTER = (LOGS / f"changes/{name}.zstd" for name in ("before", "repeat", "after"))
MARKER = "HUSH7391"


def compare(before, after, *flags, status=0):
    return json.loads(sparkwatch("compare", before, after, "--format", "json", *flags, status=status).stdout)


def query(report, description):
    [found] = [each for each in report["queries"] if description in (each["after"] or each["before"])["description"]]
    return found


def plan_changes(each):
    return [(change["subject"], change["before"], change["after"]) for change in each["plan_changes"]]


def findings(*queries):
    return sorted((change["change"], (change["after"] or change["before"])["kind"])
                  for each in queries for change in each["findings"])


def edited(tmp_path, log, edit):
    """A recorded log with its events changed in place, or replaced by what `edit` returns."""
    events = [json.loads(line) for line in recorded(log).splitlines()]
    return arrive(tmp_path, "".join(json.dumps(event) + "\n" for event in edit(events) or events).encode())


def ends_of(events, name="Task"):
    return [event for event in events if event["Event"].endswith(name + "End")]


def at_speed(factor):
    """The same work on a machine that is this many times as fast."""
    def edit(events):
        def scale(part):
            for key, value in part.items():
                if isinstance(value, dict):
                    scale(value)
                elif isinstance(value, int) and value > 0 and re.search("[Tt]ime(stamp)?$", key):
                    part[key] = origin + int((value - origin) / factor) if value > 10 ** 12 else int(value / factor)
        origin = next(event["Timestamp"] for event in events if "Timestamp" in event)
        for event in events:
            scale(event)
    return edit


def cut_inside(description):
    def edit(events):
        start = next(index for index, event in enumerate(events) if event.get("description") == description)
        return events[:events.index(ends_of(events[start:])[0], start)]
    return edit


def test_each_fix_shows_in_the_plan_the_figures_and_the_findings():
    report = compare(BEFORE, AFTER, "--fail-on", "info")
    salted, rekeyed, hinted, pushed = (query(report, name) for name in ("Audit", "Price", "Weight by", "Short"))
    assert [each["pairing"] for each in (salted, rekeyed, hinted, pushed)] == ["similar", "similar", "same", "same"]

    assert ("join", "SortMergeJoin on merchant_id", "SortMergeJoin on merchant_id, salt") in plan_changes(salted)
    assert findings(salted) == [("gone", "skew")]
    assert salted["after"]["mean"]["skewed_rows"] < salted["before"]["mean"]["skewed_rows"] / 5

    assert findings(rekeyed) == [("gone", "fanout")]
    assert rekeyed["before"]["mean"]["peak_rows"] == 150_000 * 90 and "peak_rows" in rekeyed["moved"]

    assert plan_changes(hinted) == [("join on depot_id", "SortMergeJoin", "BroadcastHashJoin"),
                                    ("shuffle by depot_id", "hash", None)]
    assert hinted["plan_changes"][1]["count"] == 2 and "shuffle_bytes" in hinted["moved"]
    assert hinted["before"]["mean"]["output_rows"] == hinted["after"]["mean"]["output_rows"] == 12

    assert plan_changes(pushed) == [("filter on pickups.metres", "not pushed to the scan", "pushed to the scan")]
    assert findings(pushed) == [("gone", "unpushed_filter")]


def test_a_finding_is_kept_when_its_query_changes_shape():
    changed = query(compare(BEFORE, AFTER), "Opening hours")
    assert changed["before"]["query"] != changed["after"]["query"]
    assert findings(changed) == [("kept", "fanout")]
    assert ("columns of merchants", None, "country_id") in plan_changes(changed)


def test_rewritten_queries_pair_without_telling_descriptions(tmp_path):
    def anonymous(events):
        for event in events:
            event.update(dict.fromkeys(event.keys() & {"description"}, "save at NativeMethodAccessorImpl.java:0"))

    def pairs(report):
        return {tuple(each[side] and each[side]["query"] for side in ("before", "after")) for each in report["queries"]}
    report = compare(*(edited(tmp_path, f"changes/{name}", anonymous) for name in ("before", "after")))
    assert pairs(report) == pairs(compare(BEFORE, AFTER))


def test_queries_pair_across_renamed_tables_but_not_by_their_description_alone(tmp_path):
    renamed = recorded("changes/before").replace(b"/data/tables/", b"/data/tables/tmpqzx")
    report = compare(BEFORE, arrive(tmp_path, renamed), "--fail-on", "info")
    assert all(each["before"]["description"] == each["after"]["description"] for each in report["queries"])
    assert query(report, "Audit")["pairing"] == "similar"

    other = recorded("samples/spilling-sort").replace(b"Sort scans for the image archive", b"Price parcels by tariff")
    report = compare(LOGS / "samples/join-fanout.zstd", arrive(tmp_path, other))
    assert sorted(each["pairing"] for each in report["queries"]) == ["only_after", "only_before"]


def test_loops_jobs_without_sql_and_queries_on_one_side():
    report = compare(BEFORE, AFTER)
    loop = query(report, "Tariffs of depot")
    assert (loop["pairing"], loop["before"]["runs"], loop["after"]["runs"], loop["plan_changes"]) == ("same", 3, 3, [])
    job = query(report, "sum at ")
    assert job["pairing"] == "same" and job["after"]["execution_id"] is None and job["after"]["mean"]["tasks"] == 2
    assert query(report, "List depots")["pairing"] == "only_before"
    assert query(report, "Count weight bands")["pairing"] == "only_after"
    assert len(report["queries"]) == 9


def test_the_hash_and_the_totals_are_those_of_analyze():
    [application], report = analyze(BEFORE), compare(BEFORE, AFTER)
    assert ({finding["query"] for finding in application["findings"]}
            == {each["before"]["query"] for each in report["queries"] if each["findings"]})
    for total, field in (("shuffle_bytes", "shuffle_write_bytes"), ("input_bytes",) * 2, ("tasks", "succeeded_tasks")):
        assert report["before"]["totals"][total] == sum(stage[field] for stage in application["stages"])


@pytest.mark.parametrize("pair", [(BEFORE, REPEAT), (REPEAT, BEFORE)])
def test_two_runs_of_the_same_job_differ_only_in_their_figures(pair):
    report = compare(*pair, "--fail-on", "info")
    assert report["setting_changes"] == [] and len(report["queries"]) == 8
    for each in report["queries"]:
        assert (each["pairing"], each["plan_changes"], each["setting_changes"]) == ("same", [], [])
    assert [change for change, _ in findings(*report["queries"])] == ["kept"] * 4


def test_undoing_the_fixes_fails_the_gate_at_their_severity():
    report = compare(AFTER, BEFORE, "--fail-on", "warning", status=1)
    assert findings(*report["queries"]) == [
        ("kept", "fanout"), ("new", "fanout"), ("new", "skew"), ("new", "unpushed_filter")]
    compare(AFTER, BEFORE, "--fail-on", "critical")
    compare(AFTER, BEFORE)


def test_a_skew_that_crosses_its_minimum_by_timing_alone_is_not_new(tmp_path):
    quick = edited(tmp_path, "changes/before", at_speed(20))
    assert "skew" not in [finding["kind"] for finding in analyze(quick)[0]["findings"]]
    assert findings(query(compare(quick, BEFORE, "--fail-on", "info"), "Audit")) == [("chance", "skew")]
    assert findings(query(compare(BEFORE, quick), "Audit")) == [("chance", "skew")]


def test_a_slower_cluster_makes_nothing_worse(tmp_path):
    slow = edited(tmp_path, "changes/before", at_speed(0.005))
    assert "critical" in [finding["severity"] for finding in analyze(slow)[0]["findings"]]
    assert {change for change, _ in findings(*compare(BEFORE, slow, "--fail-on", "info")["queries"])} == {
        "kept", "chance"}


def test_a_key_that_turns_hot_under_the_same_plan_is_new(tmp_path):
    def even_out(events):
        at_speed(20)(events)
        for task in ends_of(events):
            read = task["Task Metrics"]["Shuffle Read Metrics"]
            read.update({key: min(read[key], 60_000) for key in ("Total Records Read", "Local Bytes Read")})
    audit = query(compare(edited(tmp_path, "changes/before", even_out), BEFORE, "--fail-on", "warning", status=1),
                  "Audit")
    assert audit["plan_changes"] == [] and findings(audit) == [("new", "skew")]


def grow(events):
    at_speed(0.005)(events)
    for task in ends_of(events):
        task["Task Metrics"]["Shuffle Write Metrics"]["Shuffle Bytes Written"] += 50 << 20


def test_a_finding_that_grows_with_its_data_is_worse(tmp_path):
    report = compare(BEFORE, edited(tmp_path, "changes/before", grow), "--fail-on", "critical", status=1)
    assert ("worse", "skew") in findings(query(report, "Audit"))


def test_a_finding_that_grows_in_an_unpaired_query_is_worse(tmp_path):
    for log in ("before", "repeat"):
        arrive(tmp_path / "before", recorded(f"changes/{log}"))
    arrive(tmp_path / "after", recorded("changes/before"))
    edited(tmp_path / "after", "changes/after", grow)
    # Slowed down, the query is also skewed, and that fault would be credited with the time.
    (tmp_path / "config.yaml").write_text("detectors: {skew: {enabled: false}}")
    report = compare(tmp_path / "before", tmp_path / "after", "--config", tmp_path / "config.yaml")
    [hours] = [each for each in report["queries"]
               if each["pairing"] == "only_after" and each["after"]["description"] == "Opening hours"]
    assert ("worse", "fanout") in findings(hours)


@pytest.mark.parametrize("case", ["straggler-executor", "straggler-transient", "flaky-tasks"])
def test_a_bad_host_is_not_new(tmp_path, case):
    report = compare(write_log(tmp_path / "empty"), LOGS / f"cases/{case}.zstd", "--fail-on", "warning")
    assert {change for change, kind in findings(*report["queries"]) if kind in ("straggler", "task_failures")} == {
        "chance"}


def test_a_new_finding_about_the_whole_run_fails_the_gate(tmp_path):
    fixed, waiting = (LOGS / f"pairs/{name}.zstd" for name in ("driver-work-fixed", "driver-work"))
    gate = "--fail-on", "warning"
    assert findings(compare(fixed, waiting, *gate, status=1)) == [("new", "driver_time")]
    assert findings(compare(waiting, fixed, *gate)) == [("gone", "driver_time")]
    assert findings(compare(waiting, waiting, *gate)) == [("kept", "driver_time")]
    assert "The whole run\n  new warning[driver_time]" in sparkwatch("compare", fixed, waiting).stdout
    assert "driver_time" in sparkwatch("compare", fixed, waiting, "--format", "markdown").stdout.split("<details>")[0]
    accept = [{"app_name": analyze(waiting)[0]["app_name"], "kind": "driver_time", "reason": "Known"}]
    (tmp_path / "config").write_text(json.dumps({"accept": accept}))
    compare(fixed, waiting, *gate, "--config", tmp_path / "config")


def test_queries_that_now_run_one_by_one_fail_the_gate():
    logs = [LOGS / f"pairs/{name}.zstd" for name in ("region-loop-fixed", "region-loop")]
    assert findings(compare(*logs, "--fail-on", "warning", status=1)) == [("new", "low_parallelism")]


@pytest.mark.parametrize(("before", "after", "change"), [
    ((20, 7), (20, 9), "chance"), ((20, 29), (20, 32), "kept"), ((2, 4), (20, 40), "chance"),
    ((20, 10), (20, 60), "worse")], ids=["just shown", "just a warning", "slower machines", "longer wait"])
def test_the_drivers_time_fails_the_gate_only_if_it_grew_by_itself(tmp_path, before, after, change):
    logs = [MadeRun().job(seconds=task).wait(gap).job(seconds=task).end().write(tmp_path / str(gap))
            for task, gap in (before, after)]
    assert findings(compare(*logs, "--fail-on", "info", status=int(change == "worse"))) == [(change, "driver_time")]


def test_a_query_that_now_fails_is_new(tmp_path):
    report = compare(write_log(tmp_path / "empty"), LOGS / "formats/workload.zstd", "--fail-on", "critical", status=1)
    assert ("new", "task_failures") in findings(*report["queries"])


def test_a_run_that_stopped_early_has_fixed_nothing_and_is_no_baseline(tmp_path):
    cut = edited(tmp_path, "changes/before", cut_inside("Price parcels"))
    expected = [("kept", "skew"), ("unknown", "fanout"), ("unknown", "fanout"), ("unknown", "unpushed_filter")]
    for pair, side in (((BEFORE, cut), "after"), ((cut, BEFORE), "before")):
        report = compare(*pair, "--fail-on", "info", status=1)
        assert findings(*report["queries"]) == expected and report[side]["stopped_early"]
        assert not any(each["plan_changes"] for each in report["queries"])
        text = sparkwatch("compare", *pair).stdout
        assert f"incomplete ({side}): A run failed or did not finish" in text and "no end" in text


def test_a_join_that_adaptive_execution_replaces_is_compared_as_it_ran(tmp_path):
    def log(name, ids, final):
        def join(strategy):
            left, right = (operator(f"Range (0, 9) [k#{each}L]") for each in ids)
            return operator(f"{strategy} [k#{ids[0]}L], [k#{ids[1]}L], Inner", left, right)
        *events, end = execution(1, join("SortMergeJoin"), final=join(final))
        job = {"Event": "SparkListenerJobStart", "Job ID": 0, "Stage Infos": [{"Stage ID": 0}],
               "Properties": {"spark.sql.execution.id": "1"}}
        return write_log(tmp_path / name, [*events, job, end])
    [changed] = compare(log("a", (1, 2), "BroadcastHashJoin"), log("b", (7, 8), "SortMergeJoin"))["queries"]
    assert plan_changes(changed) == [("join on k", "BroadcastHashJoin", "SortMergeJoin")]


def test_a_longer_stream_is_compared_by_its_mean_batch(tmp_path):
    def first_half(events):
        ends = ends_of(events, "SQLExecution")
        return events[:events.index(ends[len(ends) // 2]) + 1] + events[-1:]
    report = compare(edited(tmp_path, "cases/stream-hot-key", first_half), LOGS / "cases/stream-hot-key.zstd",
                     "--fail-on", "info")
    [stream] = [each for each in report["queries"] if each["findings"]]
    assert 1 < stream["before"]["runs"] < stream["after"]["runs"] == 15  # each batch is two executions
    assert stream["after"]["description"] == "stream first_scans"
    assert findings(stream) == [("kept", "skew")] and not stream["plan_changes"]
    assert "input_rows" not in stream["moved"]


def test_a_finding_that_moves_to_a_query_of_another_shape_is_kept(tmp_path):
    """The loop is run once more with a change, and both shapes now have the finding that one had twice."""
    for side, logs in (("before", ["before", "repeat"]), ("after", ["before", "after"])):
        for log in logs:
            arrive(tmp_path / side, recorded(f"changes/{log}"))
    report = compare(tmp_path / "before", tmp_path / "after", "--fail-on", "info")
    hours = [each for each in report["queries"] if each["after"] and each["after"]["description"] == "Opening hours"]
    assert sorted(each["pairing"] for each in hours) == ["only_after", "same"]
    assert findings(*hours) == [("kept", "fanout")] * 2


def test_the_applications_of_a_directory_are_pooled(tmp_path):
    for log in ("before", "repeat"):
        arrive(tmp_path, recorded(f"changes/{log}"))
    report = compare(tmp_path, AFTER)
    assert len(report["before"]["applications"]) == 2
    hinted = query(report, "Weight by")
    assert hinted["before"]["runs"] == 2 and hinted["plan_changes"][1]["count"] == 2
    assert hinted["before"]["mean"]["input_rows"] == hinted["after"]["mean"]["input_rows"]


def test_a_week_of_runs_is_compared_by_its_mean_run(tmp_path):
    (tmp_path / "week").mkdir()
    for day, megabytes in enumerate([80, 100, 120]):
        query_log(tmp_path / f"week/{day}", [Task(1, megabytes)] * 4, from_files=True)
    query_log(tmp_path / "week/died", [Task(1, 1, ending="ExceptionFailure")], from_files=True)
    today = query_log(tmp_path / "today", [Task(1, 150)] * 4, from_files=True)
    text = sparkwatch("compare", tmp_path / "week", today).stdout
    assert re.search(r"In all, for the mean run of each job\n  runs +4 -> 1\n(.*\n)*?"
                     r"  input +400 MiB -> 600 MiB +\+50%\n", text)
    week = compare(tmp_path / "week", today)["before"]
    assert (week["mean"]["input_bytes"], week["totals"]["input_bytes"]) == (400 * MB, 1200 * MB)


def test_what_is_read_from_a_cache_is_no_input(tmp_path):
    log = LOGS / "formats/workload.zstd"
    cached = query(compare(log, log), "Read the cache")["after"]["mean"]
    assert cached["tasks"] > 0 and (cached["input_bytes"], cached["input_rows"]) == (0, 0)

    plan = node("InMemoryTableScan [id#1]", node("Scan parquet orders[id#1]", number_of_output_rows=2),
                number_of_output_rows=1)
    hit, miss = Task(1, 500, metrics={1: 9}), Task(1, 64, metrics={1: 9, 2: 9})
    log = query_log(tmp_path / "partly-cached", [hit, miss, hit, miss], plan=plan, from_files=True)
    assert compare(log, log)["after"]["totals"]["input_bytes"] == 128 * MB


@pytest.mark.parametrize("table, change", [("rates", "worse"), ("customers", "new")])
def test_a_broadcast_that_is_new_or_has_grown_fails_the_gate(tmp_path, table, change):
    def log(name, large, megabytes):
        plan = node("Scan parquet orders[k#1]")
        for number, each in enumerate(["rates", "customers"], 2):
            scan = node(f"FileScan parquet {each}[{each}_id#{number}]") | {"nodeName": f"Scan parquet {each}"}
            side = node("BroadcastExchange HashedRelationBroadcastMode", scan, data_size=number if each == large else 9)
            plan = node(f"BroadcastHashJoin [k#1], [{each}_id#{number}], Inner, BuildRight", plan, side)
        return query_log(tmp_path / name, [Task(5, metrics=dict.fromkeys([2, 3], megabytes * MB))], plan=plan,
                         settings={"spark.executor.memory": "4g"})
    report = compare(log("before", "rates", 200), log("after", table, 2900), "--fail-on", "warning", status=1)
    assert (change, "large_broadcast") in findings(*report["queries"])


def test_a_job_without_sql_pairs_from_another_checkout(tmp_path):
    moved = recorded("cases/skewed-rdd").replace(b"/opt/jobs/recorder", b"/builds/pr-review/x")
    report = compare(LOGS / "cases/skewed-rdd.zstd", arrive(tmp_path, moved), "--fail-on", "info")
    assert {each["pairing"] for each in report["queries"]} == {"same"}
    assert findings(*report["queries"]) == [("kept", "skew")]


def test_only_tuning_settings_are_shown_even_if_another_is_mapped(tmp_path):
    assert compare(BEFORE, AFTER)["setting_changes"] == [
        {"key": "spark.driver.memory", "before": "2g", "after": "3g"},
        {"key": "spark.sql.adaptive.advisoryPartitionSizeInBytes", "before": None, "after": "16m"}]
    config = tmp_path / "config.yaml"
    config.write_text("labels: {from_properties: {account: spark.billing.account}}")
    assert MARKER.encode() in recorded("changes/after")
    for form in ("text", "json"):
        assert MARKER not in sparkwatch("compare", BEFORE, AFTER, "--config", config, "--format", form).stdout


def test_a_setting_counts_by_its_meaning_and_for_the_query_that_had_it(tmp_path):
    def respell(events):
        for event in events:
            for properties in (event.get("Spark Properties", {}), event.get("Properties", {})):
                properties.update({key: "2048M" for key in properties.keys() & {"spark.driver.memory"}})
            if event.get("description") == "Short pickups":
                event["modifiedConfigs"] = {"spark.sql.shuffle.partitions": "64"}
    report = compare(BEFORE, edited(tmp_path, "changes/before", respell))
    assert report["setting_changes"] == []
    assert [each["setting_changes"] for each in report["queries"] if each["setting_changes"]] == [
        [{"key": "spark.sql.shuffle.partitions", "before": "12", "after": "64"}]]


def test_plan_changes_hold_no_literal(tmp_path):
    other = arrive(tmp_path, recorded("cases/secrets").replace(b"SortMergeJoin", b"ShuffledHashJoin"))
    changes = [each["plan_changes"] for each in compare(LOGS / "cases/secrets.zstd", other)["queries"]]
    assert "ShuffledHashJoin" in str(changes) and MARKER not in str(changes)


def test_any_log_equals_itself_and_a_comparison_mirrors_its_reverse():
    logs = sorted(LOGS.glob("[cs]*/*.zstd"))
    chance = random.Random(7)
    for log in logs:
        for each in compare(log, log)["queries"]:
            assert (each["pairing"], each["plan_changes"], each["moved"]) == ("same", [], [])
            assert {change for change, _ in findings(each)} <= {"kept"}
    for first, second in [(BEFORE, AFTER), *(chance.sample(logs, 2) for _ in range(15))]:
        forth, back = compare(first, second), compare(second, first)
        assert forth["before"] == back["after"]
        for side, log in (("before", first), ("after", second)):
            listed = {change[side]["id"] for each in forth["queries"] for change in each["findings"] if change[side]}
            assert listed <= {finding["id"] for finding in analyze(log)[0]["findings"]}
        assert (sorted((each["before"]["query"], len(each["plan_changes"])) for each in forth["queries"]
                       if each["pairing"] == "same")
                == sorted((each["after"]["query"], len(each["plan_changes"])) for each in back["queries"]
                          if each["pairing"] == "same"))


def test_the_text_reads_from_the_worst_news_down():
    text = sparkwatch("compare", AFTER, BEFORE).stdout
    assert re.search(r"\nPrice parcels \(execution 4, rewritten\)\n(  [a-z ]+ [\d.]+.* -> .*\n)+"
                     r"  ~ join: SortMergeJoin on depot_id, grams, version -> SortMergeJoin on depot_id\n(  ~ .*\n)+"
                     r"  new warning\[fanout]: SortMergeJoin on `depot_id` gave 14M rows, .*\n += help: ", text)
    assert text.index("new warning") < text.index("new info") < text.index("Weight by") < text.index("Only before")
    assert text.endswith("The plan changed in 5 of 7 queries; 1 ran only before; 1 ran only after.\n"
                         "3 new findings, 1 kept.\n")
    assert sparkwatch("compare", BEFORE, REPEAT).stdout.endswith(
        "No plan changes in 8 queries.\nNo new findings, 4 kept.\n")


def test_text_from_a_log_cannot_steer_the_terminal(tmp_path):
    hostile = recorded("changes/after")
    for word in (b"Audit parcels", b"depot-report", b"16m", b"country_id"):
        hostile = hostile.replace(word, word + rb"\u001b]0;x\u0007")
    shown = on_terminal("compare", BEFORE, arrive(tmp_path, hostile))
    assert "\x1b[1;32m" in shown and shown.count(r"\u001b]0;x") >= 3
    assert not re.search("[\x1b\x07]", re.sub("\x1b\\[[0-9;]*m", "", shown))


def test_bad_usage_and_unreadable_sides(tmp_path):
    assert "AFTER is required" in sparkwatch("compare", BEFORE, status=2).stderr
    sparkwatch("compare", BEFORE, AFTER, REPEAT, status=2)
    (tmp_path / "notes.txt").write_text("not a log\n")
    for path in (tmp_path / "missing", tmp_path):
        run = sparkwatch("compare", BEFORE, path, "--fail-on", "info", status=3)
        assert run.stdout == "" and f"error: {path}: " in run.stderr
