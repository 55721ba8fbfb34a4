"""`plan`: the tree, what AQE changed, and which executions are drawn."""
import json
import re
import textwrap

from conftest import SAMPLES, analyze, sparkwatch
from made_logs import execution, on_terminal, operator, write_log

SKEWED = SAMPLES / "skewed-join.zstd"
SCAN = operator("Range (0, 10)", rows=1)


def shuffle(key, child, rows):
    return operator(f"Exchange hashpartitioning({key}, 200), ENSURE_REQUIREMENTS, [plan_id=1]", child, rows=rows)


def drawn(tmp_path, plan, **more):
    return sparkwatch("plan", write_log(tmp_path / "log", execution(0, plan, **more))).stdout


def test_the_tree_has_sparks_shape_and_draws_a_reused_exchange_once(tmp_path):
    exchange = shuffle("id#1L", operator("WholeStageCodegen (1)", SCAN), rows=2)
    stage = operator("InputAdapter", operator("ShuffleQueryStage 0", exchange))
    again = operator("InputAdapter", operator("ShuffleQueryStage 1", operator("ReusedExchange [id#2L]", exchange)))
    join = operator("SortMergeJoin [id#1L], [id#2L], Inner", stage, again, rows=3)
    subquery = operator("Subquery subquery", operator("Range (0, 1)", rows=5))
    plan = operator("WholeStageCodegen (2)", operator("Filter (id#1L > 3)", join, subquery, rows=4))
    assert textwrap.dedent("""\
        node   rows  operator
           1      6  *(2) Filter (id > 3)
           6         :  +- Subquery
           7         :     +- Range (0, 1)
           2  1,000  +- *(2) SortMergeJoin Inner on id = id
           3            :- Exchange hash by id, 200 partitions
           5     10     :  +- *(1) Range (0, 10)
                        +- ReusedExchange (see node 3)

        Exchanges: 1 shuffle, 0 broadcasts; 1 reuse of these
        AQE: not used
        """) in drawn(tmp_path, plan, values={1: 10, 3: 1000, 4: 6})


def test_it_says_what_aqe_changed(tmp_path):
    left, right = shuffle("a#1", SCAN, rows=2), shuffle("b#2", operator("Range (0, 5)", rows=3), rows=4)
    planned = operator("SortMergeJoin [a#1], [b#2], Inner", left, right, rows=5)
    broadcast = operator("BroadcastExchange HashedRelationBroadcastMode", operator("AQEShuffleRead local", right))
    chosen = operator("BroadcastHashJoin [a#1], [b#2], Inner, BuildRight, false", left, broadcast, rows=6)
    initial = operator("AdaptiveSparkPlan isFinalPlan=false", planned)
    text = drawn(tmp_path, initial, final=operator("AdaptiveSparkPlan isFinalPlan=true", chosen))
    assert "BroadcastHashJoin Inner on a = b, build right\n" in text
    assert text.endswith("Exchanges: 2 shuffles, 1 broadcast\nAQE:\n"
                         "  - replaced a SortMergeJoin with a BroadcastHashJoin (node 1)\n"
                         "  - made 1 shuffle read local\n")
    emptied = operator("AdaptiveSparkPlan isFinalPlan=true", operator("LocalTableScan <empty>"))
    assert "  - removed SortMergeJoin Inner on a = b\n" in drawn(tmp_path, initial, final=emptied)


def test_a_recorded_plan_has_the_reports_node_ids_and_its_scans_details():
    (application,) = analyze(SKEWED)
    finding = application["findings"][0]
    text = sparkwatch("plan", SKEWED, "--execution", finding["execution_id"]).stdout
    assert re.search(rf"^ *{finding['node_id']} .*\+- \*\(\d\) SortMergeJoin \w+ on \w+ = \w+", text, re.MULTILINE)
    assert re.search(r"Scan parquet \S+\n.*columns: \w+.*\n.*pushed filters: ", text)
    assert not re.search(r"WholeStageCodegen|InputAdapter|QueryStage|#\d", text[text.index("operator"):])


def test_many_executions_give_the_longest_and_a_list(tmp_path):
    log = write_log(tmp_path / "log", *(execution(number, SCAN, ms=number % 150) for number in range(200)))
    text = sparkwatch("plan", log).stdout
    assert re.findall(r"^Execution (\d+)", text, re.MULTILINE) == ["149", "148", "147", "146", "145"]
    assert "195 more executions (20 listed)" in text
    assert re.findall(r"^ +(\d+) .* completed  collect", text, re.MULTILINE) == [str(n) for n in range(144, 124, -1)]
    assert sparkwatch("plan", log, "--all").stdout.count("\nExecution ") == 200
    assert re.findall(r"Execution \d+", sparkwatch("plan", log, "--execution", 7).stdout) == ["Execution 7"]
    assert "no execution 200: ids run from 0 to 199" in sparkwatch("plan", log, "--execution", 200, status=2).stderr


def test_a_log_without_sql_says_so(tmp_path):
    assert "no SQL or DataFrame query" in sparkwatch("plan", write_log(tmp_path / "log")).stdout


def test_a_very_deep_plan_is_drawn_whole_in_short_lines(tmp_path):
    depth = 3000
    log = write_log(tmp_path / "log", execution(0, {"deep": 0}))
    levels = "".join(f'{{"nodeName":"Filter","simpleString":"Filter level{level}","metrics":[],"children":['
                     for level in range(depth))
    log.write_text(log.read_text().replace('{"deep":0}', levels + "]}" * depth))
    text = sparkwatch("plan", log).stdout
    assert re.findall(r"level(\d+)", text) == [str(level) for level in range(depth)]
    assert max(map(len, text.splitlines()[1:])) < 200


def test_long_text_is_cut_by_display_width_on_a_terminal_only(tmp_path):
    condition = "名" * 200
    assert condition in drawn(tmp_path, operator(f"Filter {condition}", SCAN))
    (line,) = re.findall(".*Filter.*", on_terminal("plan", tmp_path / "log", columns=60, NO_COLOR="1"))
    assert line.endswith("名…") and len(line) + line.count("名") in (59, 60)


def test_a_plan_that_is_drawn_before_the_log_is_read_whole_does_not_call_it_unfinished():
    assert "no end" not in sparkwatch("plan", SAMPLES / "skewed-join.zstd", "--execution", 2).stdout


def test_stages_and_findings_stand_at_their_operators():
    (application,) = analyze(SKEWED)
    skew = next(finding for finding in application["findings"] if finding["kind"] == "skew")
    text = sparkwatch("plan", SKEWED, "--execution", skew["execution_id"]).stdout
    assert re.search(r"SortMergeJoin .*\n[ :]*\^ \w+\[skew\]: ", text)
    (stage,) = (stage for stage in application["stages"] if stage["id"] == skew["stage_ids"][0])
    assert re.search(rf"Exchange hash .*\n.*\|  stage {stage['id']}: {stage['succeeded_tasks']} tasks, median ", text)
    assert "columns: merchant_id bigint, " in text


def test_json_has_tables_keys_filters_stages_and_findings():
    (application,) = json.loads(sparkwatch("plan", SKEWED, "--format", "json", "--execution", 2).stdout)["applications"]
    (query,) = application["executions"]
    by_role = {role: [node for node in query["nodes"] if node["role"] == role] for role in ("scan", "join", "filter")}
    assert [scan["table"] for scan in by_role["scan"]] == ["parcels", "merchants"]
    assert by_role["scan"][0]["pushed_filters"] == ["IsNotNull(merchant_id)"]
    assert by_role["filter"][0]["filters"] == ["isnotnull(merchant_id)"]
    (join,) = by_role["join"]
    assert (join["join_type"], join["left_keys"], join["right_keys"]) == ("Inner", ["merchant_id"], ["merchant_id"])
    assert [finding["node_id"] for finding in query["findings"] if finding["kind"] == "skew"] == [join["id"]]
    assert set(join["stage_ids"]) < {stage["id"] for stage in query["stages"]}


def test_json_of_a_log_without_sql_is_whole(tmp_path):
    report = json.loads(sparkwatch("plan", write_log(tmp_path / "log"), "--format", "json").stdout)
    assert report["applications"][0]["executions"] == []


def test_a_failed_query_shows_its_error_without_secrets(tmp_path):
    events = execution(0, SCAN)
    events[-1]["errorMessage"] = "No route to jdbc:postgresql://db/shop?password=hunter2 \x1b[2J"
    log = write_log(tmp_path / "log", events)
    text = sparkwatch("plan", log).stdout
    assert "\nerror: No route to jdbc:postgresql://db/shop" in text and "hunter2" not in text and "\x1b" not in text
    (query,) = json.loads(sparkwatch("plan", log, "--format", "json").stdout)["applications"][0]["executions"]
    assert query["error"].startswith("No route to") and "hunter2" not in query["error"]
