"""The Model Context Protocol, on standard input and output and at /mcp."""
import http.client
import json
import re
import shutil
from contextlib import closing

import pytest
from conftest import LOGS, SAMPLES, sparkwatch
from made_history import DAY, MONDAY, MadeRun
from made_logs import SQL, operator, write_log
from servers import Watch, wait_for

SKEWED = SAMPLES / "skewed-join.zstd"


def request(method, number=1, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(tool, **arguments):
    return request("tools/call", name=tool, arguments=arguments)


def piped(paths, *messages, status=0):
    lines = "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in messages)
    return [json.loads(line) for line in sparkwatch("mcp", *paths, input=lines, status=status).stdout.splitlines()]


def text(reply, is_error=False):
    [content] = reply["result"]["content"]
    assert reply["result"]["isError"] == is_error, content
    return re.sub(r"\([0-9a-f]{16}\)", "(KEY)", content["text"])  # each store has its own keys


def post(watch, message, method="POST", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", watch.port, timeout=30)) as client:
        client.request(method, "/mcp", json.dumps(message), {"Content-Type": "application/json"} | headers)
        response = client.getresponse()
        return response.status, response.read().decode()


def test_the_handshake_and_the_list_of_tools():
    old, new, pong, listed = piped(
        [SKEWED], request("initialize", "a", protocolVersion="2025-03-26"),
        request("initialize", protocolVersion="2099-01-01"), {"jsonrpc": "2.0", "method": "notifications/initialized"},
        "", request("ping", 2), request("tools/list"))
    assert (old["id"], old["result"]["protocolVersion"]) == ("a", "2025-03-26")
    assert new["result"]["protocolVersion"] == "2025-11-25" and "tools" in new["result"]["capabilities"]
    assert pong == {"jsonrpc": "2.0", "id": 2, "result": {}}
    assert {tool["name"]: (tool["inputSchema"]["required"], tool["annotations"]["readOnlyHint"])
            for tool in listed["result"]["tools"]} == {"rank_jobs": ([], True), "explain_run": (["run"], True),
                                                       "get_plan": (["run"], True), "compare_runs": (["after"], True)}


def test_a_bad_message_gets_its_error_and_the_server_goes_on():
    *errors, batch = piped([SKEWED], "{", "[" * 1000, "[]", {"id": 1, "method": "ping"}, request("ping", None),
                           request("resources/list"), call("drop_tables"), request("ping") | {"params": 1},
                           [request("ping", 8), {"jsonrpc": "2.0", "method": "x"}, request("ping", 9)])
    assert [each["error"]["code"] for each in errors] == [-32700] * 2 + [-32600] * 3 + [-32601] + [-32602] * 2
    assert [each["id"] for each in batch] == [8, 9]


def test_a_bad_call_tells_the_model_what_to_change():
    calls = {"needs `run`": call("explain_run"), "must be a string": call("explain_run", run=7),
             "no argument `job`": call("rank_jobs", job="x"), "from 1 to 50": call("rank_jobs", limit=-1),
             "NAME=VALUE": call("rank_jobs", label="x"), "rank_jobs lists": call("explain_run", run="nightly"),
             "no query 99": call("get_plan", run="nightly-orders", query=99),
             "no operator 99": call("get_plan", run="nightly-orders", node=99),
             "name one as `before`": call("compare_runs", after="nightly-orders")}
    for says, reply in zip(calls, piped([SKEWED], *calls.values()), strict=True):
        assert says in text(reply, is_error=True)


def test_both_transports_give_the_same_short_answers(tmp_path):
    logs = shutil.copytree(LOGS / "changes", tmp_path / "logs", ignore=shutil.ignore_patterns("repeat*"))
    shutil.copy(SKEWED, logs)
    calls = [call("rank_jobs", limit=1), call("explain_run", run="nightly-orders"),
             call("get_plan", run="nightly-orders"),
             call("compare_runs", before="local-1798894456340", after="local-1798894417677")]
    ranked, explained, plan, compared = answers = list(map(text, piped([logs], *calls)))
    assert "3 runs of 2 jobs" in ranked and ("depot-report" in ranked) != ("nightly-orders" in ranked)
    assert "Verdict: findings" in explained and "= help: " in explained and "Slowest queries" in explained
    assert re.search(r"\n +13 SortMergeJoin Inner on merchant_id.*10M rows.*<-- finding", plan)
    assert "spark.driver.memory: 2g -> 3g" in compared and "SortMergeJoin -> BroadcastHashJoin" in compared
    assert max(map(len, answers)) < 5000
    with Watch(tmp_path) as watch:
        wait_for(lambda: "Verdict: running" not in post(watch.finished(3), calls[1])[1])
        assert [text(json.loads(post(watch, each)[1])) for each in calls] == answers


def test_a_job_stands_for_its_latest_run_which_is_judged_by_its_history(tmp_path):
    runs = [MadeRun("orders", MONDAY + day * DAY, fails=day == 9) for day in range(10)]
    runs.append(MadeRun("orders", MONDAY + 10 * DAY).doubled("plan"))
    for run in runs:
        run.write(tmp_path)
    explained, compared = map(text, piped([tmp_path], call("explain_run", run="orders"),
                                          call("compare_runs", after="orders")))
    assert "[regression]" in explained and re.findall(r"^app-\S+", explained, re.MULTILINE)[0] == runs[9].id
    assert re.findall(r"^ +(app-[^,]+)", compared, re.MULTILINE) == [runs[8].id, runs[10].id]


def test_a_large_plan_is_cut_and_can_be_read_on(tmp_path):
    plan = operator("Union", *(operator(f"Filter (column_{number} > 0)", operator("Range (0, 8)"))
                               for number in range(1000)))
    log = write_log(tmp_path / "log", [
        {"Event": SQL + "SQLExecutionStart", "executionId": 0, "sparkPlanInfo": plan, "time": 1},
        {"Event": "SparkListenerJobStart", "Job ID": 0, "Submission Time": 1, "Stage Infos": [],
         "Properties": {"spark.sql.execution.id": "0"}},
        {"Event": SQL + "SQLExecutionEnd", "executionId": 0, "time": 9000}])
    run = json.loads(sparkwatch("analyze", "--format", "json", log).stdout)["applications"][0]["id"]
    whole, rest = map(text, piped([log], call("get_plan", run=run), call("get_plan", run=run, node=1999)))
    assert len(whole) < 16_100 and "more lines left out" in whole and "column_999" not in whole and "column_999" in rest


def test_input_that_could_not_be_read_is_named(tmp_path):
    [reply] = piped([SKEWED, tmp_path / "missing"], call("rank_jobs"), status=3)
    assert "nightly-orders" in text(reply) and "Could not read" in text(reply)
    assert "No run could be read" in text(piped([tmp_path], call("rank_jobs"), status=3)[0], is_error=True)


@pytest.mark.parametrize("password", [False, True])
def test_http_is_guarded_like_the_api(tmp_path, password):
    (tmp_path / "password").write_text("a-long-enough-secret")
    login = {"Authorization": "Basic c3Bhcmt3YXRjaDphLWxvbmctZW5vdWdoLXNlY3JldA=="} if password else {}
    with Watch(tmp_path, config={"server": {"password_file": "password"}} if password else {}) as watch:
        def status(message=request("ping"), **headers):
            return post(watch, message, **login, **headers)[0]

        assert post(watch, request("ping"))[0] == (401 if password else 200)
        assert status(Origin=watch.url) == status(**{"MCP-Protocol-Version": "2025-06-18"}) == 200
        assert status(Origin="https://other.example") == status(Origin="null") == status(Host="other.example") == 403
        assert status("text") == status(**{"MCP-Protocol-Version": "1999-01-01"}) == 400
        assert status(method="GET") == status(method="DELETE") == 405
        assert post(watch, {"jsonrpc": "2.0", "method": "notifications/initialized"}, **login) == (202, "")
