"""The answers behind the fleet, job, run and comparison pages, from the daemon and in a one-file report."""
import json
import shutil
import time
from dataclasses import replace

import pytest

import made_history
from conftest import LOGS, sparkwatch
from made_history import DAY, nightly
from made_queries import ask, html_report, report_data
from made_runs import Cluster, Query, Stage
from made_steps import MadeRun
from runs import arrive, run
from servers import Watch, wait_for


def jobs_report(*arguments):
    return report_data(sparkwatch("jobs", "--format", "html", *arguments).stdout)


def only_run(log):
    [detail] = html_report(log)["applications"].values()
    return detail


def without_findings_and_paths(comparison):
    queries = [query | {"findings": [(each["change"], (each["after"] or each["before"])["summary"])
                                     for each in query["findings"]]} for query in comparison["queries"]]
    return comparison["before"]["totals"], comparison["after"]["totals"], comparison["setting_changes"], queries


@pytest.mark.parametrize("logs", [("changes/before", "changes/after"),
                                  ("pairs/hot-shippers", "pairs/hot-shippers-fixed")])
def test_two_stored_runs_compare_as_their_logs_do(tmp_path, logs):
    with Watch(tmp_path) as watch:
        paths = [arrive(watch.logs, run(log, ago=ago)) for log, ago in zip(logs, (9000, 5000))]
        after, before = (each["key"] for each in ask(watch.finished(2), "applications")["applications"])
        stored = ask(watch, "compare", before=before, after=after)
        assert "`after`" in ask(watch, "compare", 400, before=before)["error"]
        assert "0000000000000007" in ask(watch, "compare", 410, before=before, after="7")["error"]
    direct = json.loads(sparkwatch("compare", "--format", "json", *paths).stdout)
    assert any(query["plan_changes"] or query["findings"] for query in direct["queries"])
    assert without_findings_and_paths(stored) == without_findings_and_paths(direct)


def test_what_is_not_kept_of_a_failed_run_is_not_called_a_change(tmp_path):
    good = made_history.MadeRun("orders", made_history.MONDAY)
    for each in good, replace(good, start=good.start + DAY, fails=True):
        each.write(tmp_path)
    [comparison] = html_report(tmp_path)["comparisons"].values()
    assert comparison["setting_changes"] == [] and not any(query["plan_changes"] for query in comparison["queries"])
    assert "not compared" in comparison["after"]["applications"][0]["gaps"][0]
    assert sorted(query["after"]["failed_runs"] for query in comparison["queries"]) == [0, 1]


@pytest.mark.parametrize("days", [0, 400])
def test_cores_over_time_add_up_to_the_account_in_a_bounded_size(tmp_path, days):
    made = MadeRun(ago=(days + 1) * DAY).wait(30).job(tasks=12, seconds=10).wait(days * DAY + 20).job(tasks=2).end()
    detail = only_run(made.write(tmp_path / "log"))
    cores, account = detail["charts"]["cores"], detail["application"]["account"]
    spans = [min(cores["step_ms"], cores["end_ms"] - start)
             for start in range(cores["start_ms"], cores["end_ms"], cores["step_ms"])]
    assert 100 <= len(spans) <= 200 and cores["end_ms"] == detail["application"]["duration_ms"]
    for part, seconds in (account["idle_core_seconds"] | {"busy": account["busy_core_seconds"]}).items():
        drawn = sum(ms * each for ms, each in zip(spans, cores["centicores"].get(part, [0] * len(spans)), strict=True))
        assert drawn / 100_000 == pytest.approx(seconds, abs=sum(spans) / 200_000), part
    if not days:
        def at(seconds):
            return {part: values[seconds * 1000 // cores["step_ms"]] // 100
                    for part, values in cores["centicores"].items() if values[seconds * 1000 // cores["step_ms"]]}
        assert [at(15), at(35), at(45)] == [{"no_job": 8}, {"busy": 8}, {"busy": 4, "tail": 4}]


def test_the_critical_path_leaves_out_the_shorter_of_two_parallel_stages():
    detail = only_run(LOGS / "samples/skewed-join.zstd")
    path = sorted(detail["charts"]["critical_path"]["stages"], key=lambda stage: stage["start_ms"])
    assert all(one["start_ms"] + one["duration_ms"] <= other["start_ms"] for one, other in zip(path, path[1:]))
    assert sum(stage["duration_ms"] for stage in path) == detail["charts"]["critical_path"]["stage_ms"]
    on_path = {stage["id"] for stage in path}
    assert max(detail["stages"], key=lambda stage: stage["duration_ms"])["id"] in on_path
    left_out = [stage for stage in detail["stages"] if stage["id"] not in on_path]
    assert left_out and all(any(each["start_ms"] < stage["start_ms"] + stage["duration_ms"]
                                <= each["start_ms"] + each["duration_ms"] for each in path) for stage in left_out)


def test_the_critical_path_of_a_long_run_counts_every_stage_and_keeps_the_longest(tmp_path):
    queries = [Query([Stage([9 if number == 7 else 1])]) for number in range(2100)]
    path = only_run(Cluster(executors=1).run(tmp_path / "log", *queries))["charts"]["critical_path"]
    assert (path["stage_count"], len(path["stages"]), path["stages"][0]["query_key"]) == (2100, 100, 7)


def test_a_long_streams_chart_is_bounded_and_keeps_its_slowest_batch(tmp_path):
    made = MadeRun(ago=9000).start_stream()
    for number in range(1000):
        made.batch(33 if number == 77 else 1, state=number, backlog=5)
    [stream] = only_run(made.stop_stream().end().write(tmp_path / "log"))["charts"]["streams"]
    assert (stream["batch_count"], stream["stride"], len(stream["batches"])) == (1000, 8, 125)
    assert [each["state_rows"] for each in stream["batches"] if each["duration_ms"] == 33_000] == [77]
    assert (stream["backlog_unit"], stream["batches"][-1]["state_rows"]) == ("offsets", 999)


def test_a_job_has_a_usual_range_for_each_day_and_a_recurring_problem_is_one_row(tmp_path):
    runs = nightly("orders", 36, weekend=3, first=time.time() - 35.5 * DAY)
    runs[-1] = runs[-1].doubled("plan")
    with Watch(tmp_path) as watch:
        for each in runs:
            each.write(watch.logs)
        for hours in 1, 2, 3:
            MadeRun("idler", ago=hours * 3600).wait(3000).job().end().write(watch.logs / f"idler-{hours}")
        wait_for(lambda: watch.finished(39).findings(kind="regression"))
        fleet = ask(watch, "jobs")
        job = ask(watch, "job", job=fleet["jobs"][0]["key"])
        problems = ask(watch, "problems", max_age="24h")["problems"]
    latest, sunday, *_ = job["runs"]
    assert latest["regressed"] and latest["duration_ms"] > latest["usual"]["high_ms"]
    assert latest["usual"]["high_ms"] < sunday["usual"]["low_ms"] and job["runs"][-1]["usual"] is None
    assert sorted((each["app_name"], each["run_count"]) for each in problems) == [("idler", 3), ("orders", 1)]
    assert fleet["period_seconds"] == 7 * DAY
    assert fleet["jobs"][0]["by_period"]["allocated_core_seconds"] == pytest.approx(
        [sum(each["allocated_core_seconds"] for each in job["runs"][first:first + 7]) for first in (28, 21, 14, 7, 0)],
        abs=1)

    # A copy of a log is no second run, and a report judges as the daemon does.
    shutil.copy(watch.logs / runs[3].id, watch.logs / "copy")
    report = jobs_report(watch.logs)
    own = report["jobs"][job["key"]]["runs"]
    assert [(each["id"], each["regressed"], each["usual"] and each["usual"]["ms"]) for each in own] == \
        [(each["id"], each["regressed"], each["usual"] and each["usual"]["ms"]) for each in job["runs"]]
    [change] = report["comparisons"][f"{own[0]['usual']['run']}/{own[0]['key']}"]["queries"][0]["plan_changes"][:1]
    assert change["after"] == "SortMergeJoin"
    only = jobs_report("--label", "app_name=idler", watch.logs)
    assert len(only["applications"]) == 3 and [each["app_name"] for each in only["attention"]["problems"]] == ["idler"]
