"""`sparkwatch jobs` and /api/v1/jobs: the logs as a fleet."""
import csv
import io
import json
from dataclasses import replace

import pytest
from conftest import sparkwatch
from made_history import DAY, MONDAY, MadeRun, nightly
from made_queries import ask
from runs import append
from servers import Watch, wait_for

CONFIG = {"labels": {"from_properties": {"team": "spark.team"}}, "prices": {"core_hour": 0.5}}


@pytest.fixture
def fleet(tmp_path):
    """`orders` holds the most, and `search` wastes the most, on a hot task."""
    for day in range(3):
        start = MONDAY + day * DAY
        MadeRun("orders", start, seconds=3600, settings={"spark.team": "sales"}).write(tmp_path / "logs")
        MadeRun("refunds", start, 360, fails=day == 1, settings={"spark.team": "sales"}).write(tmp_path / "logs")
        MadeRun("search", start, seconds=360, hot_task=6, settings={"spark.team": "web"}).write(tmp_path / "logs")
    (tmp_path / "config.yaml").write_text(json.dumps(CONFIG))
    return tmp_path / "logs", "--config", tmp_path / "config.yaml"


def report(*arguments, status=0):
    return json.loads(sparkwatch("jobs", "--format", "json", *arguments, status=status).stdout)


def names(answer):
    return [job["app_name"] for job in answer["jobs"]]


def test_jobs_and_teams_are_ranked_with_their_fix_and_size(fleet):
    answer = report(*fleet)
    assert names(answer) == ["orders", "search", "refunds"]
    orders, search, refunds = answer["jobs"]
    assert (orders["allocated_core_seconds"], orders["cost"], orders["labels"]) == (3 * 8 * 3600, 12, {"team": "sales"})
    assert [run["status"] for run in refunds["runs"]] == ["completed", "failed", "completed"]
    assert refunds["failed_runs"] == 1
    assert search["lost_core_seconds"] == pytest.approx(sum(run["lost_core_seconds"] for run in search["runs"]))
    assert (search["top_fix"]["finding"]["kind"], search["top_fix"]["run_count"]) == ("skew", 3)
    assert orders["sizing"]["enough_cores"] == orders["sizing"]["cores"] == 8 > search["sizing"]["enough_cores"]
    assert [(team["name"], team["job_count"]) for team in answer["teams"]] == [("sales", 2), ("web", 1)]

    by_waste = report(*fleet, "--order", "recoverable")
    assert names(by_waste)[0] == "search" and by_waste["teams"][0]["top_fix"]["app_name"] == "search"
    assert names(report(*fleet, "--label", "team=sales")) == ["orders", "refunds"]
    assert report(*fleet, "--team-label", "queue")["teams"] == []
    text = sparkwatch("jobs", *fleet).stdout
    assert "skew in search" in text and "9 runs of 3 jobs held" in text and "USD" in text


def test_the_api_gives_the_same(fleet, tmp_path):
    with Watch(tmp_path, config=CONFIG) as watch:
        served = ask(watch.finished(9), "jobs", order="recoverable", limit=1)
        assert (names(served), served["job_count"]) == (["search"], 3)
        assert served["teams"] == report(*fleet, "--order", "recoverable")["teams"]
        assert names(ask(watch, "jobs", label="team=sales")) == ["orders", "refunds"]
        assert names(ask(watch, "jobs", app_name="search")) == ["search"]
        assert ask(watch, "jobs", max_age="1h")["jobs"] == []
        for name in "order", "label":
            assert f"`{name}`" in ask(watch, "jobs", 400, **{name: "best"})["error"]


def test_the_daemons_totals_follow_runs_that_grow_regress_and_come_out_of_order(tmp_path):
    def totals(answer):
        return [{key: value for key, value in row.items() if key not in ("runs", "top_fix", "last_regression")}
                for row in answer["jobs"] + answer["teams"]]

    def agrees(watch):
        expected = totals(report(watch.logs, "--config", watch.config_file))
        return wait_for(lambda: totals(ask(watch, "jobs")) == expected) and expected

    *earlier, last = nightly("orders", 12)
    growing = replace(last.doubled("input"), settings={"spark.team": "sales"})
    slow = replace(last, start=last.start + DAY).doubled("input")
    with Watch(tmp_path, config=CONFIG) as watch:
        for run in [slow, *earlier[::2]]:
            run.write(watch.logs)
        live = watch.logs / "growing.inprogress"
        live.write_bytes(b"".join(growing.lines()[:20]))
        wait_for(lambda: ask(watch.finished(7), "jobs")["job_count"] == 2)
        for run in earlier[1::2]:
            run.write(watch.logs)
        append(live, b"".join(growing.lines()[20:]))
        live.rename(live.with_suffix(""))
        assert [job["regressions"] for job in agrees(watch.finished(13))[:2]] == [1, 0]
    with Watch(tmp_path, config=CONFIG) as watch:
        assert agrees(watch.finished(13))
        watch.reload(CONFIG | {"retention": {"max_size": "1KB"}})
        wait_for(lambda: ask(watch, "runs")["runs"] == [])
        assert ask(watch, "jobs")["job_count"] == 0


def test_a_problem_that_recent_runs_no_longer_have_is_no_top_fix(tmp_path):
    for day in range(12):
        MadeRun("search", MONDAY + day * DAY, hot_task=6 if day < 2 else 1).write(tmp_path)
    assert report(tmp_path)["jobs"][0]["top_fix"] is None


def test_slow_growth_is_a_trend_and_no_regression(tmp_path):
    for name, rate in ("growing", 1.015), ("level", 1):
        for day, run in enumerate(nightly(name, 56, weekend=2)):
            replace(run, data=run.data * rate**day).write(tmp_path)
    growing, level = report(tmp_path)["jobs"]
    trend = growing["trend"]
    assert trend["days"] == 55 and level["trend"] is None and growing["regressions"] == 0
    factors = [trend["after_seconds"] / trend["before_seconds"], trend["input_factor"]]
    assert factors == pytest.approx([1.87] * 2, rel=0.2)
    assert "in 55 days" in sparkwatch("jobs", tmp_path).stdout


@pytest.mark.parametrize("name", ['=SUM(A1), "x"', "@a|b <i>*c*</i>", "+x;-y \x1b[31m"])
def test_text_from_a_log_stays_text(tmp_path, name):
    MadeRun(name, MONDAY).write(tmp_path)
    [plain] = names(report(tmp_path))
    [row] = csv.DictReader(io.StringIO(sparkwatch("jobs", "--format", "csv", tmp_path).stdout))
    assert (row["app_name"], row["allocated_core_hours"]) == ("'" + plain, "1.333")
    markdown = sparkwatch("jobs", "--format", "markdown", tmp_path).stdout
    assert plain in markdown.replace("\\", "").replace("&#8288;", "")
    assert "<i>" not in markdown and "a|b" not in markdown
    assert "\x1b" not in sparkwatch("jobs", tmp_path).stdout


def test_unread_input_is_named(tmp_path):
    answer = report(MadeRun("orders", MONDAY).write(tmp_path), tmp_path / "missing", status=3)
    assert names(answer) == ["orders"] and "missing" in answer["unread"][0]


def test_runs_from_before_the_prices_are_not_left_out_of_the_cost(tmp_path):
    first, second = nightly("orders", 2)
    first.write(tmp_path / "logs")
    with Watch(tmp_path) as watch:
        assert ask(watch.finished(1), "jobs")["cost"] is None
    second.write(tmp_path / "logs")
    with Watch(tmp_path, config={"prices": {"core_hour": 0.5}}) as watch:
        fleet = ask(watch.finished(2), "jobs")
    assert fleet["cost"] == pytest.approx(0.5 * fleet["allocated_core_seconds"] / 3600, rel=0.01)
