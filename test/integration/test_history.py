"""A run is judged by its job's earlier runs, alike in `jobs`, `backtest` and `watch`."""
import json
import os
import random
import re
import time
from collections import Counter
from dataclasses import replace

import pytest
from conftest import analyze, sparkwatch
from made_history import CAUSES, DAY, MONDAY, MadeRun, nightly
from made_queries import ask
from runs import append, arrive
from servers import Alertmanager, Watch, Webhook, wait_for


def write(directory, runs):
    for run in runs:
        run.write(directory)
    return directory


def jobs(*arguments):
    return json.loads(sparkwatch("jobs", "--format", "json", *arguments).stdout)["jobs"]


def regressions(*arguments):
    return {run["id"]: finding for job in jobs(*arguments) for run in job["runs"] for finding in run["findings"]
            if finding["kind"] == "regression"}


def steady(count, name="orders", every=DAY, first=MONDAY, **changes):
    return [MadeRun(name, first + number * every, **changes) for number in range(count)]


FACTS = {"plan": "join on customers_id went from BroadcastHashJoin to SortMergeJoin",
         "input": "went from", "resources": "cores went from 8 to 4",
         "settings": "`spark.executor.memory` went from 4g to 1g", "skew": "tasks with too much data",
         "waiting": "no task running went from 30 s to 10m 30s", "unknown": "from other causes"}


@pytest.mark.parametrize("cause", FACTS)
def test_a_slow_run_has_its_cause_and_its_query_named(tmp_path, cause):
    *usual, last = steady(9)
    [(run, finding)] = regressions(write(tmp_path, [*usual, last.doubled(cause)])).items()
    assert (run, finding["cause"], finding["severity"]) == (last.id, cause, "warning")
    assert "its usual 10m" in finding["summary"] and FACTS[cause] in finding["notes"][0]
    assert ("execution 1 (on `customers`, `orders`) grew from 8m" in finding["summary"]) == (cause != "waiting")
    parts = [finding["evidence"][f"{each}_ms"] for each in FACTS]
    assert sum(parts) == pytest.approx(finding["lost_seconds"] * 1000) == pytest.approx(600_000, rel=0.06)
    assert all(found["kind"] != "regression" for run in analyze(tmp_path) for found in run["findings"])


def test_several_causes_share_the_extra_time(tmp_path):
    *usual, last = steady(9)
    [finding] = regressions(write(tmp_path, [*usual, replace(last, data=3, executors=1, wait=300)])).values()
    seconds = {cause: finding["evidence"][f"{cause}_ms"] / 1000 for cause in FACTS}
    # 570 s of work became 3,420 s, of which a factor of 3 comes from the input and one of 2 from the cores.
    assert seconds == pytest.approx(dict.fromkeys(FACTS, 0) | {"input": 1747, "resources": 1103, "waiting": 300}, abs=2)
    assert finding["cause"] == "input" and len(finding["notes"]) >= 2


def last_doubled(runs, cause="input"):
    return [*runs[:-1], runs[-1].doubled(cause)]


def with_data(runs, factor, when):
    return [replace(run, data=factor) if when(number) else run for number, run in enumerate(runs)]


NOTEBOOKS = [replace(run, tables=("clicks", "pages"), seconds=3000) if number % 3 == 2 else run
             for number, run in enumerate(steady(28, every=2 * 3600))]
# Each with the numbers of the runs that are regressions.
STORIES = {
    "too few runs": (last_doubled(steady(5, every=3600)), []),
    "the first weekend": (with_data(steady(7), 3, lambda day: day >= 5), []),
    "weekend loads": (with_data(steady(21), 3, lambda day: day % 7 >= 5), []),
    "a weekday as long as a weekend": (last_doubled(with_data(steady(24), 2, lambda day: day % 7 >= 5)), [23]),
    "a slow weekend": (last_doubled(with_data(steady(20), 3, lambda day: day % 7 >= 5)), [19]),
    "a slow Sunday that is usually light": (last_doubled(with_data(steady(28), 0.3, lambda day: day % 7 == 6)), [27]),
    "a month's first day": (with_data(steady(58), 3, lambda day: day in (27, 55)), [27]),
    "an hourly job's nightly peak": (with_data(steady(76, every=3600), 3, lambda hour: hour % 24 == 1), []),
    "full loads without a schedule": (with_data(steady(30), 3, lambda day: day in (1, 3, 6, 12, 16, 25, 28)), []),
    "a change that stays": (with_data(steady(40), 2, lambda day: day >= 15), [15, 16, 17]),
    "incidents of different kinds": ([run.doubled(CAUSES[day // 5 - 2]) if day % 5 == 0 and day > 5 else run
                                      for day, run in enumerate(steady(36))], [10, 15, 20, 25, 30, 35]),
    "notebooks under one name": (last_doubled(NOTEBOOKS), [27]),
    "only failed runs": ([*steady(8, every=3600, seconds=60, fails=True), MadeRun("orders", MONDAY + DAY)], []),
    "runs that had not ended": (last_doubled(steady(9, every=60)), []),
    "logs without an end": (last_doubled(steady(9, has_end=False)), [8]),
    "a short job": (last_doubled(steady(9, seconds=20)), []),
    "an idle notebook": (last_doubled(steady(9, name="Databricks Shell"), "waiting"), []),
}


@pytest.mark.parametrize("story", STORIES)
def test_only_what_is_unusual_for_the_job_is_a_regression(tmp_path, story):
    runs, slow = STORIES[story]
    assert sorted(regressions(write(tmp_path, runs))) == sorted(runs[number].id for number in slow)


def test_the_configuration_can_raise_the_limit_or_turn_it_off(tmp_path):
    logs = write(tmp_path / "logs", last_doubled(steady(9)))
    for rule in {"factor": 2.5}, {"enabled": False}:
        (tmp_path / "config.yaml").write_text(json.dumps({"detectors": {"regression": rule}}))
        assert regressions(logs, "--config", tmp_path / "config.yaml") == {}


def backlog(chance):
    """Three noisy jobs over four weeks up to yesterday, with one slow run for each cause."""
    first = time.time() - 29 * DAY
    fleet = [nightly(name, 28, seed, weekend, first) for seed, (name, weekend) in
             enumerate([("orders", 1), ("billing", 3), ("search", 2)])]
    planted = {}
    for number, cause in enumerate(CAUSES):
        runs, day = fleet[number % 3], 15 + 2 * number
        runs[day] = runs[day].doubled(cause)
        planted[runs[day].id] = cause
    everything = [run for runs in fleet for run in runs]
    chance.shuffle(everything)
    return everything, planted


def stored_regressions(watch):
    return {found["application_id"]: (found["cause"], found["summary"], found["notes"])
            for found in watch.findings(kind="regression")}


def test_the_three_commands_agree_whatever_the_files_names_and_times(tmp_path):
    chance = random.Random(5)
    runs, planted = backlog(chance)
    for number, run in enumerate([*runs, *runs[:5]]):  # some twice
        os.utime(run.write(tmp_path / "all", f"log-{number}"), (time.time() - chance.uniform(0, 40 * DAY),) * 2)
    found = regressions(tmp_path / "all")
    assert {run: finding["cause"] for run, finding in found.items()} == planted
    assert sum(job["run_count"] for job in jobs(tmp_path / "all")) == len(runs)

    days = Counter((time.strftime("%Y-%m-%d", time.gmtime(json.loads(run.lines()[-1])["Timestamp"] / 1000)), run.name)
                   for run in runs if run.id in planted)
    backtest = sparkwatch("backtest", tmp_path / "all").stdout
    assert Counter(re.findall(r"^(\S+) +regression +(\S+)", backtest, re.M)) == days

    expected = {run: (finding["cause"], finding["summary"], finding["notes"]) for run, finding in found.items()}
    files = sorted((tmp_path / "all").iterdir())
    (tmp_path / "logs").mkdir()
    with Webhook() as peer:
        # Half of the history comes only after a restart, when the rest has been judged without it.
        for count, part in (50, files[:50]), (len(files), files[50:]):
            for file in part:
                file.rename(tmp_path / "logs" / file.name)
            so_far = regressions(tmp_path / "logs")
            with Watch(tmp_path, "--alertmanager", peer.url) as watch:
                wait_for(lambda: {run: what[1] for run, what in stored_regressions(watch.finished(count)).items()} ==
                         {run: finding["summary"] for run, finding in so_far.items()}, 60)
                stored, served = stored_regressions(watch), ask(watch, "jobs")["jobs"]
    assert stored == expected
    assert served == [{key: value for key, value in job.items() if key != "runs"} for job in jobs(tmp_path / "logs")]


def hourly_history(directory, seconds=600):
    write(directory, steady(8, every=3600, first=time.time() - 10 * 3600, seconds=seconds))


def test_a_new_slow_run_notifies_and_the_next_usual_one_resolves_it(tmp_path):
    slow = MadeRun("orders", time.time() - 2000).doubled("plan")
    hourly_history(tmp_path / "logs")
    slow.write(tmp_path / "logs")  # the newest, so it is read before its history
    with (Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager,
          Watch(tmp_path, "--alertmanager", alertmanager.url, config={"alerts": {"hold": "10m"}}) as watch):
        [alert] = wait_for(webhook.alerts, 60)
        assert (alert["labels"]["alertname"], alert["labels"]["cause"]) == ("SparkRegression", "plan")
        assert "BroadcastHashJoin to SortMergeJoin" in alert["annotations"]["description"]
        assert watch.metric("findings_total", kind="regression", cause="plan") == 1
        assert "regression" in watch.printed()
        watch.reload({"alerts": {"hold": "1s"}})  # or it stays up for its hold
        assert watch.metric("active_findings", kind="regression") == 1
        arrive(watch.logs, b"".join(MadeRun("orders", time.time() - 610).lines()))
        wait_for(lambda: watch.metric("active_findings", kind="regression") == 0, 60)
        assert len(webhook.alerts()) == 1


def open_log(directory, run):
    """The run's log up to the start of its join, silent since then, and the rest of it."""
    lines = run.lines()
    cut = max(number for number, line in enumerate(lines) if b"StageSubmitted" in line) + 1
    draft = arrive(directory.parent, b"".join(lines[:cut]), "draft")
    os.utime(draft, (json.loads(lines[cut - 1])["Stage Info"]["Submission Time"] / 1000,) * 2)
    return draft.rename(directory / "app.inprogress"), b"".join(lines[cut:])


@pytest.mark.parametrize("restart", [False, True])
def test_an_overrun_names_its_query_and_notifies_once_although_it_ends_as_a_regression(tmp_path, restart):
    hourly_history(tmp_path / "logs", seconds=60)
    log, rest = open_log(tmp_path / "logs", MadeRun("orders", time.time() - 180, seconds=60, join_cost=6))
    with Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager:
        watch = Watch(tmp_path, "--alertmanager", alertmanager.url)
        try:
            [alert] = wait_for(webhook.alerts, 60)
            assert alert["labels"]["alertname"] == "SparkOverrun"
            assert re.search(r"usual 1m.*execution 1 \(on `customers`, `orders`\) has run for .*not the usual 48 s",
                             alert["annotations"]["summary"])
            assert [found["provisional"] for found in watch.findings(kind="overrun")] == [True]
            if restart:
                watch.close()
                watch = Watch(tmp_path, "--alertmanager", alertmanager.url)
            append(log, rest)
            log.rename(log.with_suffix(""))
            wait_for(lambda: any("The run took" in each["annotations"]["summary"] for each in alertmanager.alerts()),
                     60)
            assert len(alertmanager.alerts()) == len(webhook.alerts()) == 1
            assert len(watch.findings(kind="regression")) == 1 and watch.findings(kind="overrun") == []
        finally:
            watch.close()


def test_a_run_that_is_on_time_or_is_other_work_is_no_overrun(tmp_path):
    hourly_history(tmp_path / "logs", seconds=60)
    write(tmp_path / "logs", steady(8, "late", every=3600, first=time.time() - 10 * 3600, seconds=60))
    runs = [MadeRun("orders", time.time() - 15, seconds=60),
            MadeRun("orders", time.time() - 200, seconds=600, tables=("clicks", "pages"))]
    with Watch(tmp_path) as watch:
        watch.finished(16)
        for number, run in enumerate([*runs, MadeRun("late", time.time() - 200, seconds=60)]):
            open_log(watch.logs, run)[0].rename(watch.logs / f"{number}.inprogress")
            wait_for(lambda: watch.metric("logs", state="live") > number)
        wait_for(lambda: watch.findings(kind="overrun"))
        assert [found["app_name"] for found in watch.findings(kind="overrun")] == ["late"]


def test_a_long_silent_step_is_no_lost_driver_while_its_job_is_on_time(tmp_path):
    hourly_history(tmp_path / "logs")
    with Watch(tmp_path, config={"watch": {"idle_timeout": "3s", "poll_interval": "20ms"}}) as watch:
        watch.finished(8)
        for name in "orders", "new":
            log = open_log(watch.logs, MadeRun(name, time.time() - 119))[0]  # its join starts about now
            log.rename(watch.logs / f"{name}.inprogress")
        [lost] = wait_for(lambda: watch.findings(kind="run_failed"), 60)
        assert lost["app_name"] == "new" and watch.finished(9).metric("logs", state="live") == 1


def test_a_killed_driver_of_a_short_job_is_not_first_an_overrun(tmp_path):
    hourly_history(tmp_path / "logs", seconds=20)
    killed = MadeRun("orders", time.time() - 200, seconds=20)
    lines = [line.replace(b'"Number of Tasks":8', b'"Number of Tasks":5000') for line in killed.lines()]
    cut = max(number for number, line in enumerate(lines) if b"StageCompleted" in line)
    tasks = [line.replace(b'"Index":', b'"Index":%d' % round_) for round_ in range(1, 9) for line in lines[cut - 8:cut]]
    with Watch(tmp_path, config={"detectors": {"run_failed": {"silence": "1h"}}}) as watch:
        watch.finished(8)
        draft = arrive(tmp_path, b"".join(lines[:cut] + tasks), "draft")
        os.utime(draft, (time.time() - 180,) * 2)
        draft.rename(watch.logs / "killed.inprogress")
        wait_for(lambda: watch.metric("logs", state="live"))
        open_log(watch.logs, MadeRun("orders", time.time() - 190, seconds=20))
        [late] = wait_for(lambda: watch.findings(kind="overrun"), 60)
        assert late["application_id"] != killed.id


def test_one_slow_night_does_not_excuse_another_cause_a_week_later(tmp_path):
    runs = nightly("orders", 16)
    runs[8], runs[15] = replace(runs[8], slowness=3), replace(runs[15], join="SortMergeJoin", join_cost=3.5)
    [job] = jobs(write(tmp_path, runs))
    assert [(day, found["cause"]) for day, run in enumerate(job["runs"]) for found in run["findings"]
            if found["kind"] == "regression"] == [(8, "unknown"), (15, "plan")]
