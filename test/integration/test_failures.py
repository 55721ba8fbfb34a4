"""Which runs have failed, why, and who is told."""
import json
import re

import pytest

from conftest import analyze, sparkwatch
from made_queries import ask, html_report
from made_steps import MadeRun, stage_failure
from made_stages import Task, query_log
from servers import Watch, Webhook, wait_for

BY_ZERO = "[DIVIDE_BY_ZERO] Division by zero. SQLSTATE: 22012\n== SQL (line 1, position 1) ==\n1 div QUOTED_SQL\n^^^^"
CANCELLED = "[SPARK_JOB_CANCELLED] Job 2 cancelled part of cancelled job group g SQLSTATE: XXKDA"
PYTHON = stage_failure('org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n'
                       '  File "job.py", line 8, in parse\n    return SOURCE_LINE(x)\nValueError: bad zip ROW_VALUE\n')


def failures(findings):
    return [finding for finding in findings if finding["kind"] == "run_failed"]


def notifications(*arguments):
    return int(re.findall(r"(\d+) notifications? from", sparkwatch("backtest", *arguments).stdout)[0])


def alerts_posted(peer):
    return {alert["startsAt"] + json.dumps(alert["labels"]): alert
            for _, _, body in list(peer.posts) for alert in body}.values()


@pytest.mark.parametrize(("error", "cause", "says"), [
    (BY_ZERO, "exception", "`DIVIDE_BY_ZERO`"),
    (PYTHON, "exception", "`ValueError`"),
    (stage_failure("java.sql.SQLException: Job 7 cancelled by the database"), "exception", "`SQLException`"),
    (stage_failure("org.apache.spark.SparkException: [TASK_WRITE_FAILED] Task failed.\n"
                   "Caused by: java.io.IOException: No space left on device"), "disk", "disk"),
    (stage_failure("java.lang.OutOfMemoryError: Java heap space"), "out_of_memory", "out of memory"),
    (stage_failure("ExecutorLostFailure (executor 1 exited) Reason: Container killed by YARN for exceeding memory "
                   "limits."), "out_of_memory", "out of memory"),
    (stage_failure("ExecutorLostFailure (executor 1 exited) Reason: heartbeat timed out"), "unknown", "losing"),
    (stage_failure("TaskResultLost (result lost from block manager)"), "unknown", "collect()"),
    ("Job aborted due to stage failure: Total size of serialized results of 9 tasks (1.1 GiB) is bigger than "
     "spark.driver.maxResultSize (1024.0 MiB)", "out_of_memory", "collect()"),
], ids=range(9))
def test_a_driver_that_leaves_after_an_error_has_failed_whatever_its_exit_code(tmp_path, error, cause, says):
    log = MadeRun().query().query(error).command().end().write(tmp_path / "log")
    [app] = analyze(log)
    [finding] = failures(app["findings"])
    assert (app["status"], finding["severity"], finding["cause"]) == ("failed", "critical", cause)
    assert says in " ".join([finding["summary"], *finding["advice"]])
    assert notifications(log) == 1


@pytest.mark.parametrize(("run", "cause"), [
    (MadeRun().query().job(error=PYTHON).end(), "exception"),
    (MadeRun().query().command("[TABLE_OR_VIEW_NOT_FOUND] The table cannot be found.").end(), "exception"),
    (MadeRun().query().end(exit_code=13), "unknown"),
    (MadeRun().query(BY_ZERO).wait(400).end(exit_code=1), "exception"),
    (MadeRun(executors=0).query(CANCELLED, done=0).end(), "no_executors"),
], ids=["no SQL", "command", "exit code", "late exit code", "no executors"])
def test_other_ways_to_fail(tmp_path, run, cause):
    [app] = analyze(run.write(tmp_path / "log"))
    assert (app["status"], [finding["cause"] for finding in failures(app["findings"])]) == ("failed", [cause])


@pytest.mark.parametrize("run", [
    MadeRun().query(BY_ZERO).query().end(),
    MadeRun().query(BY_ZERO).query(CANCELLED).end(),
    MadeRun().query(BY_ZERO).wait(400).end(),
    MadeRun().query(CANCELLED).end(),
    MadeRun().query("java.lang.InterruptedException\n\tat java.lang.Object.wait(Native Method)").end(),
    MadeRun("Spark shell").query(BY_ZERO).end(),
    MadeRun().add("org.apache.spark.sql.connect.service.SparkListenerConnectOperationStarted").query(BY_ZERO).end(),
    MadeRun(executors=0).command().end(),
], ids=["handled", "went on", "stayed", "cancelled", "interrupted", "shell", "server", "no work"])
def test_what_is_not_a_failed_run(tmp_path, run):
    [app] = analyze(run.write(tmp_path / "log"))
    assert (app["status"], failures(app["findings"])) == ("completed", [])


def test_the_message_is_shown_masked_and_bounded_and_never_sent(tmp_path):
    error = PYTHON.replace("ROW_VALUE", "ROW_VALUE at jdbc:mysql://db/x?password=SECRET for acct-1234 " + "and " * 9999)
    run = MadeRun(settings={"spark.redaction.string.regex": r"acct-\d+"}).query(error).end()
    log = run.write(tmp_path / "logs" / "log")
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url) as watch:
        [stored] = failures(watch.finished(1).findings())
        [alert] = wait_for(lambda: alerts_posted(peer))
        assert "ROW_VALUE" not in json.dumps(alert) + watch.scrape()
    assert (alert["labels"]["alertname"], alert["labels"]["cause"]) == ("SparkRunFailed", "exception")
    assert len(stored["evidence"]["message"]) < 1010
    for shown in json.dumps(stored), sparkwatch("analyze", log).stdout:
        assert "ROW_VALUE" in shown and not re.search("SECRET|acct-1234|SOURCE_LINE|Job.scala", shown)
    assert "SECRET" not in json.dumps(html_report(log))
    assert "QUOTED_SQL" not in sparkwatch("analyze", MadeRun().query(BY_ZERO).end().write(tmp_path / "sql")).stdout


def test_a_hot_task_that_fails_the_run_notifies_once(tmp_path):
    log = query_log(tmp_path / "log", [Task(2)] * 63 + [Task(400, 6400, 10**8, ending="ExecutorLostFailure")])
    kinds = {finding["kind"] for finding in analyze(log)[0]["findings"] if finding["severity"] == "critical"}
    assert {"skew", "run_failed"} <= kinds
    assert len(re.findall(r" critical +1\n", sparkwatch("backtest", log).stdout)) == 1


@pytest.mark.parametrize("second_fails", [False, True])
def test_only_the_last_attempt_tells_of_a_failure(tmp_path, second_fails):
    logs = tmp_path / "logs"
    MadeRun(app_id="application_1_7", attempt=1, ago=900).query(BY_ZERO).end().write(logs / "application_1_7_1", 800)
    second = MadeRun(app_id="application_1_7", attempt=2).query(BY_ZERO if second_fails else "").end()
    second.write(logs / "application_1_7_2", 500)
    assert notifications(logs) == second_fails
    with Watch(tmp_path) as watch:
        assert watch.finished(2).metric("active_findings", kind="run_failed") == second_fails
        assert {labels["status"]: runs for labels, runs in watch.series("runs_total")} == {
            "retried": 1, "failed" if second_fails else "completed": 1}
        assert ask(watch, "jobs")["failed_runs"] == second_fails
    assert json.loads(sparkwatch("jobs", "--format", "json", logs).stdout)["failed_runs"] == second_fails


def test_a_failed_attempt_waits_for_the_next(tmp_path):
    with Watch(tmp_path) as watch:
        MadeRun(attempt=1).query(BY_ZERO).end().write(watch.logs / "first")
        wait_for(lambda: ask(watch, "applications")["applications"])
        MadeRun("other").query().end().write(watch.logs / "other")
        assert not failures(watch.finished(1).findings()) and watch.metric("logs", state="live") == 1


def statuses(watch):
    return {app["app_name"]: app["status"] for app in ask(watch, "applications")["applications"]}


def test_a_driver_is_lost_as_soon_as_its_silence_proves_it(tmp_path):
    def killed(name, **job):
        return MadeRun(name, ago=1500).job(**{"tasks": 5000, "done": 80, "ends": False} | job)

    logs = tmp_path / "logs"
    lost = killed("lost", spill=2**30)
    lost.write(logs / "lost.inprogress", 1200)
    killed("recent").write(logs / "recent.inprogress", 60)
    killed("slow", seconds=20).write(logs / "slow.inprogress", 1200)
    killed("tail", tasks=200).write(logs / "tail.inprogress", 1200)
    killed("uploaded").write(logs / "uploaded", 1200)
    with Watch(tmp_path) as watch:
        wait_for(lambda: len(statuses(watch.finished(1))) == 5)
        assert [name for name, status in statuses(watch).items() if status != "running"] == ["lost"]
        assert statuses(watch)["lost"] == "unfinished"
        [finding] = failures(watch.findings())
        assert (finding["cause"], finding["severity"], finding["stage_ids"]) == ("driver_lost", "critical", [0])
        assert "spill" in {each["kind"] for each in watch.findings(app_name="lost")}
        assert watch.metric("active_findings", kind="run_failed") == ask(watch, "jobs")["failed_runs"] == 1

        lost.wait(1200).job().write(logs / "lost.inprogress")
        wait_for(lambda: statuses(watch)["lost"] == "running" and not failures(watch.findings()))
        assert watch.metric("active_findings", kind="run_failed") == ask(watch, "jobs")["failed_runs"] == 0


def test_a_log_that_is_given_up_has_failed_only_with_work_open(tmp_path):
    logs = tmp_path / "logs"
    MadeRun("open").query().job(done=0, ends=False).write(logs / "open.inprogress", 400)
    MadeRun("starved", executors=0).job(tasks=0, ends=False).write(logs / "starved.inprogress", 400)
    MadeRun("slow").job(tasks=16, done=8, seconds=150, ends=False).write(logs / "slow.inprogress", 400)
    MadeRun("quiet").query().write(logs / "quiet.inprogress", 400)
    MadeRun("databricks").job(done=0, ends=False).write(logs / "cluster" / "eventlog", 400)
    with Watch(tmp_path, config={"watch": {"idle_timeout": "5m", "poll_interval": "20ms"}}) as watch:
        wait_for(lambda: len(statuses(watch.finished(4))) == 5)
        assert [name for name, status in statuses(watch).items() if status != "unfinished"] == ["slow"]
        assert {each["app_name"]: (each["cause"], each["severity"]) for each in failures(watch.findings())} == {
            "open": ("driver_lost", "warning"), "starved": ("no_executors", "critical")}


def test_runs_and_core_time_are_counted_once_across_restarts(tmp_path):
    run = MadeRun(ago=3000).job(tasks=1, seconds=700).job(tasks=1, seconds=700)
    log = run.write(tmp_path / "logs" / "run.inprogress")
    with Watch(tmp_path) as watch:
        before = wait_for(lambda: watch.metric("core_seconds_total"))
        lost_before = watch.metric("lost_core_seconds_total")
        assert watch.metric("runs_total") == 0
    run.job(tasks=1, seconds=700).end().write(log)
    [app] = analyze(log.rename(log.with_suffix("")))
    with Watch(tmp_path) as watch:
        assert watch.finished(1).metric("runs_total", status="completed") == 1
        assert before + watch.metric("core_seconds_total") == app["account"]["allocated_core_seconds"] == 8 * 2100
        assert watch.metric("core_seconds_total", state="busy") == 700
        assert watch.metric("run_duration_seconds") == 2100
        assert lost_before + watch.metric("lost_core_seconds_total") == pytest.approx(
            sum(each["lost_core_seconds"] or 0 for each in app["findings"] if not each["caused_by"]))
        assert watch.metric("lost_core_seconds_total") > 0
    run.write(tmp_path / "logs" / "copy")
    with Watch(tmp_path) as watch:
        assert watch.finished(2).metric("runs_total") == watch.metric("core_seconds_total") == 0


@pytest.mark.parametrize("name, status", [("SparkRevenue", "failed"), ("ZeppelinUsageExport", "failed"),
                                          ("SparkR", "completed"), ("livy-session-7", "completed")])
def test_only_a_shells_own_name_excuses_a_bad_last_query(tmp_path, name, status):
    assert analyze(MadeRun(name).query(BY_ZERO).end().write(tmp_path / "log"))[0]["status"] == status


def test_a_cancelled_stage_that_never_got_a_slot_takes_no_time_in_the_replay(tmp_path):
    run = MadeRun()
    starved = {"Stage ID": 99, "Number of Tasks": 8, "Submission Time": run.now + 10}
    run.add("SparkListenerJobStart", **{"Job ID": 99, "Submission Time": run.now, "Stage Infos": [starved]})
    run.add("SparkListenerStageSubmitted", **{"Stage Info": starved}).job(tasks=16, seconds=50)
    cancelled = starved | {"Completion Time": run.now, "Failure Reason": "Job 99 cancelled"}
    [app] = analyze(run.add("SparkListenerStageCompleted", **{"Stage Info": cancelled}).end().write(tmp_path / "log"))
    seconds = {size["cores"]: size["seconds"] for size in app["account"]["scaling"]}
    assert (seconds[8], seconds[16]) == pytest.approx((100, 50), abs=2)
