"""The API behind the pages: what the daemon keeps, and how it is found."""
import http.client
import itertools
import json
import random
import signal
import sqlite3
from contextlib import closing

from conftest import LOGS, SAMPLES
from made_logs import SQL, write_log
from made_queries import ask, html_report, marked, page_of, small_query
from runs import append, arrive, recorded, run, split_at_skew
from servers import Watch, get, wait_for


def made_log(tmp_path, *queries, name="made-up"):
    return write_log(tmp_path / "draft", *queries, name=name).read_bytes()


def only_application(watch):
    [application] = ask(watch, "applications")["applications"]
    return ask(watch, "application", application=application["key"])


def unkeyed(answer, key):
    """Without what differs between a daemon and a report: the application's key, and the order of equal findings."""
    answer = answer | {"findings": sorted(answer["findings"], key=lambda finding: finding["id"])}
    return json.loads(json.dumps(answer).replace(key, "KEY"))


def test_the_daemon_gives_what_the_report_holds_also_after_a_restart(tmp_path):
    report = html_report(SAMPLES, LOGS / "cases")
    keys = {each["application"]["id"]: key for key, each in report["applications"].items()}
    with Watch(tmp_path, SAMPLES, LOGS / "cases") as watch:
        watch.finished(len([*SAMPLES.iterdir(), *(LOGS / "cases").iterdir()])).stop(signal.SIGKILL)
    with Watch(tmp_path, SAMPLES, LOGS / "cases", config={"alerts": {"min_lost": "1m"}}) as watch:
        applications = ask(watch, "applications")["applications"]
        assert len(applications) == len(keys)
        for each in applications:
            key, theirs = each["key"], keys[each["id"]]
            application = ask(watch, "application", application=key)
            assert each.items() < application["application"].items()
            assert unkeyed(application, key) == unkeyed(report["applications"][theirs], theirs)
            for query in application["queries"]:
                answer = ask(watch, "query", 200 if query["kept"] else 410, application=key, query=query["key"])
                if query["kept"]:
                    assert unkeyed(answer, key) == unkeyed(report["queries"][f"{theirs}/{query['key']}"], theirs)
        first = ask(watch, "applications", limit=2)
        assert first["applications"] + ask(watch, "applications", cursor=first["next_cursor"])["applications"] == \
            sorted(applications, key=lambda each: each["started_at"], reverse=True)
        assert [each["name"] for each in ask(watch, "applications", app_name="spilling-sort")["applications"]] == \
            ["spilling-sort"]
        assert [each["name"] for each in ask(watch, "applications", search="SORT local")["applications"]] == \
            ["spilling-sort"]


def test_a_running_querys_link_works_at_once_and_follows_its_node_through_a_new_plan(tmp_path):
    head, tail = split_at_skew(run())
    plan = [json.loads(line) for line in head.splitlines() if b"AdaptiveExecutionUpdate" in line][-1]
    plan["sparkPlanInfo"] = {"nodeName": "Project", "simpleString": "Project [a]", "metrics": [], "metadata": {},
                             "children": [plan["sparkPlanInfo"]]}
    log = arrive(tmp_path / "logs", head + json.dumps(plan).encode() + b"\n", "app.inprogress")
    with Watch(tmp_path, "--history-server", "https://history.example") as watch:
        [finding] = wait_for(lambda: watch.findings(kind="skew"))
        query = page_of(watch, finding)
        [join] = marked(query, finding)
        assert (query["status"], join["operator"], join["id"]) == ("running", "SortMergeJoin", finding["node_id"] + 1)
        application = only_application(watch)
        assert application["application"]["query_count"] == len(application["queries"]) > 0
        history = f"https://history.example/history/{finding['application_id']}"
        assert query["history_url"] == f"{history}/SQL/execution/?id={finding['execution_id']}"
        [stage] = [stage for stage in query["stages"] if stage["finding_ids"]]
        assert stage["history_url"] == f"{history}/stages/stage/?id={stage['id']}&attempt=0"
    append(log, tail)
    log.rename(log.with_suffix(""))
    with Watch(tmp_path) as watch:
        query = page_of(watch.finished(1), finding)
        assert (query["status"], marked(query, finding)[0]["operator"]) == ("completed", "SortMergeJoin")


def test_the_link_of_a_withdrawn_finding_still_opens_its_query(tmp_path):
    head, tail = split_at_skew(run())
    log = arrive(tmp_path / "logs", head, "app.inprogress")
    with Watch(tmp_path) as watch:
        [finding] = wait_for(watch.findings)
        watch.reload({"detectors": {"skew": {"enabled": False}}})
        append(log, tail)
        wait_for(lambda: page_of(watch, finding)["status"] == "completed")
        assert not marked(page_of(watch, finding), finding)
        assert only_application(watch)["application"]["finding_counts"]["warning"] == len(
            watch.findings(min_severity="warning"))


def test_an_application_keeps_its_slowest_and_those_with_findings_however_it_is_read(tmp_path):
    durations = random.Random(1).sample(range(100_000, 900_000), 600)
    lines = made_log(tmp_path, small_query(0, 0, slow_task_ms=30_000),
                     *(small_query(number, ms) for number, ms in enumerate(durations, 1))).splitlines(True)
    log = arrive(tmp_path / "logs", b"", "app.inprogress")
    for part in lines[:2000], lines[2000:5000], lines[5000:]:
        append(log, b"".join(part))
        ended = log.read_bytes().count(f"{SQL}SQLExecutionEnd".encode())
        with Watch(tmp_path) as watch:
            wait_for(lambda: [each["query_count"] for each in ask(watch, "applications")["applications"]] == [ended])
            application = only_application(watch)
    assert [query["duration_ms"] for query in application["queries"]] == sorted(durations)[:-201:-1] + [30_000]
    assert [query["kept"] for query in application["queries"]] == [True] * 10 + [False] * 190 + [True]
    assert len(application["stages"]) == 201
    with closing(sqlite3.connect(tmp_path / "state/state.db")) as state:
        [sizes] = state.execute("SELECT count(*), sum(bytes) = (SELECT bytes FROM job_sizes) FROM queries")
        assert sizes == (201, True)


def test_a_streams_link_leads_to_its_worst_batch_and_the_others_are_let_go(tmp_path):
    def batches(numbers):
        return (small_query(number, 900_000 - number, batch=True) if number < 210 else
                small_query(number, 0, slow_task_ms=1000 * number, batch=True) for number in numbers)
    whole = made_log(tmp_path, *batches(range(400)))
    head = b"".join(made_log(tmp_path, *batches(range(250))).splitlines(True)[:-1])
    log = arrive(tmp_path / "logs", head, "app.inprogress")
    with Watch(tmp_path) as watch:
        [early] = wait_for(lambda: [each for each in watch.findings() if each["query_key"] == 249])
        append(log, whole[len(head):])
        wait_for(lambda: page_of(watch, early)["batch"] == 399)
        query = page_of(watch, early)
        assert [each["id"] for each in query["findings"]] == query["stages"][0]["finding_ids"] == [early["id"]]
        assert "expired" in ask(watch, "query", 410, application=early["application_key"], query=249)["error"]
        assert [each["key"] for each in only_application(watch)["queries"] if each["kept"]] == [*range(10), 399]


def test_a_streams_link_works_after_restarts_with_other_thresholds(tmp_path):
    def first(count):
        batches = (small_query(number, 0, slow_task_ms=200_000 if number == 20 else 100_000, batch=True)
                   if number >= 20 else small_query(number, 900_000, batch=True) for number in range(count))
        return b"".join(made_log(tmp_path, *batches).splitlines(True)[:-1])
    log = arrive(tmp_path / "logs", first(30), "app.inprogress")
    with Watch(tmp_path, config={"detectors": {"skew": {"enabled": False}}}) as watch:
        wait_for(lambda: [each["query_count"] for each in ask(watch, "applications")["applications"]] == [30])
    for count in 31, 32:
        append(log, first(count)[log.stat().st_size:])
        with Watch(tmp_path) as watch:
            [finding] = wait_for(lambda: [each for each in watch.findings(kind="skew")
                                          if each["evidence"]["latest_batch"] == count - 1])
            query = page_of(watch, finding)
            assert query["batch"] == 30 and marked(query, finding)


def test_a_busy_job_makes_room_from_its_own_oldest(tmp_path):
    arrive(tmp_path / "logs", run(name="quiet", ago=7200))
    with Watch(tmp_path, config={"retention": {"max_size": "1MB"}}) as watch:
        [quiet] = watch.finished(1).findings(kind="skew")
        arrive(watch.logs, made_log(tmp_path, *(small_query(number, 0, slow_task_ms=30_000) for number in range(500))))
        watch.finished(2).reload({"retention": {"max_size": "1MB"}})
        wait_for(lambda: len(watch.findings(app_name="made-up", limit=1000)) < 300)
        left = watch.findings(app_name="made-up", limit=1000)
        assert len(left) > 50 and left[0]["query_key"] == 499 and page_of(watch, left[0])["findings"]
        assert marked(page_of(watch, quiet), quiet)
        assert "expired" in ask(watch, "query", 410, application=left[0]["application_key"], query=0)["error"]
        with closing(sqlite3.connect(tmp_path / "state/state.db")) as state:
            wait_for(lambda: state.execute("SELECT page_count * page_size <= 1 << 20 "
                                           "FROM pragma_page_count, pragma_page_size").fetchone()[0])


def test_age_removes_everything_and_the_link_says_so(tmp_path):
    arrive(tmp_path / "logs", run())
    with Watch(tmp_path) as watch:
        [finding] = watch.finished(1).findings(kind="skew")
        watch.reload({"retention": {"max_age": "1ms"}})
        wait_for(lambda: ask(watch, "applications")["applications"] == [])
        assert "expired" in page_of(watch, finding, 410)["error"]
    with closing(sqlite3.connect(tmp_path / "state/state.db")) as state:
        assert [state.execute(f"SELECT * FROM {table}").fetchall() for table in
                ("queries", "stages", "job_sizes", "evidence", "advice")] == [[]] * 5


def test_every_filter_and_order_pages_through_exactly_its_findings(tmp_path):
    arrive(tmp_path / "logs", run(name="Recent"))
    arrive(tmp_path / "logs", made_log(tmp_path, *(small_query(n, 0, slow_task_ms=30_000) for n in range(9))))
    for case in "plan-hints", "fanouts", "out-of-memory":
        arrive(tmp_path / "logs", run(f"cases/{case}", ago=7200))
    with Watch(tmp_path) as watch:
        everything = watch.finished(5).findings()
        level = ["info", "warning", "critical"].index
        filters = [("kind", "skew", lambda each: each["kind"] == "skew"),
                   ("app_name", "made-up", lambda each: each["app_name"] == "made-up"),
                   ("application_id", "app-1", lambda each: each["application_id"] == "app-1"),
                   ("min_severity", "warning", lambda each: each["severity"] != "info"),
                   ("max_age", "1h", lambda each: each["app_name"] == "Recent"),
                   ("search", " sortMERGE  recent",
                    lambda each: (each["app_name"], each["node"]) == ("Recent", "SortMergeJoin"))]
        orders = {"newest": lambda each: each["observed_at"],
                  "worst": lambda each: (level(each["severity"]),
                                         -1 if each["lost_seconds"] is None else each["lost_seconds"])}
        for count, order in itertools.product(range(3), orders):
            for chosen in itertools.combinations(filters, count):
                found = watch.findings(order=order, limit=2, **{name: value for name, value, _ in chosen})
                expected = [each for each in everything if all(test(each) for _, _, test in chosen)]
                assert sorted(map(str, found)) == sorted(map(str, expected)) and (found or count == 2)
                assert found == sorted(found, key=orders[order], reverse=True)
        for what, name, value in [("findings", "order", "best"), ("findings", "max_age", "7"),
                                  ("findings", "search", "a " * 21), ("applications", "cursor", "1_2"),
                                  ("application", "application", "app-1"), ("query", "page", "1")]:
            assert f"`{name}`" in ask(watch, what, 400, **{name: value})["error"]


def test_a_search_goes_on_past_what_one_request_looks_at(tmp_path):
    needle = made_log(tmp_path, small_query(0, 0, slow_task_ms=30_000), name="needle")
    arrive(tmp_path / "logs", needle.replace(b'"app-1"', b'"app-2"'))
    arrive(tmp_path / "logs", made_log(tmp_path, *(small_query(n, 0, slow_task_ms=40_000) for n in range(1, 2100))))
    with Watch(tmp_path) as watch:
        first = ask(watch.finished(2), "findings", search="needle")
        assert first["findings"] == [] and first["next_cursor"]
        assert [each["app_name"] for each in watch.findings(search="needle", order="worst")] == ["needle"]


def test_pages_come_with_their_policy_under_a_prefix_and_polling_costs_no_body(tmp_path):
    with Watch(tmp_path, "--external-url", "https://watch.example/spark/") as watch, \
            closing(http.client.HTTPConnection("127.0.0.1", watch.port)) as connection:
        def fetch(path, **headers):
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read()
        for path in "/", "/spark", "/spark/":
            status, headers, body = fetch(path)
            assert status == 200 and b"<script>" in body and b'id="report"' not in body
            for rule in "default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'":
                assert rule in headers["Content-Security-Policy"]
        assert get(watch.url + "/sparkle")[0] == 404
        unchanged = {"If-None-Match": "W/" + fetch("/spark/api/v1/findings")[1]["ETag"]}
        assert fetch("/api/v1/findings", **unchanged)[::2] == (304, b"")
        arrive(watch.logs, recorded("samples/skewed-join"))
        watch.finished(1)
        assert fetch("/api/v1/findings", **unchanged)[0] == 200
