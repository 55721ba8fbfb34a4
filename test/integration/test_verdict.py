"""Asking about one run: /api/v1/verdict and `analyze --app`."""
import json
import zipfile

import pytest
from conftest import LOGS, analyze, sparkwatch
from made_history import DAY, MONDAY, MadeRun as Nightly
from made_queries import ask
from made_steps import MadeRun
from runs import append, arrive
from servers import Watch, get, wait_for

ERROR = "[DIVIDE_BY_ZERO] Division by zero."


def settled(watch, application_id, **parameters):
    """Polls as a scheduler does."""
    def final():
        status, body = get(f"{watch.url}/api/v1/verdict?application_id={application_id}")
        return status == 200 and json.loads(body)["verdict"] != "running"
    wait_for(final, 30)
    return ask(watch, "verdict", application_id=application_id, **parameters)


def test_each_outcome_is_told_from_the_others(tmp_path):
    skewed, accepted = Nightly("search", MONDAY, hot_task=6), Nightly("known", MONDAY, hot_task=6)
    for run in skewed, accepted:
        run.write(tmp_path / "logs")
    for name, run in {"clean": MadeRun(app_id="clean").query().end(),
                      "failed": MadeRun(app_id="failed").query(ERROR).end(),
                      "caught": MadeRun(app_id="caught").query(ERROR).query().end(),
                      "live.inprogress": MadeRun(app_id="live", ago=0).query()}.items():
        run.write(tmp_path / "logs" / name)
    accept = [{"app_name": "known", "kind": kind, "reason": "One wholesaler"} for kind in ("skew", "idle_executors")]
    with Watch(tmp_path, config={"accept": accept}) as watch:
        answers = {name: settled(watch, name) for name in ("clean", "failed", "caught", skewed.id, accepted.id)}
        assert [answer["verdict"] for answer in answers.values()] == [
            "clean", "failed", "incomplete", "findings", "clean"]
        assert "DIVIDE_BY_ZERO" in answers["failed"]["summary"] and "queries failed" in answers["caught"]["summary"]
        worst = answers[skewed.id]["findings"][0]
        assert worst["kind"] == "skew" and worst["summary"] in answers[skewed.id]["summary"]
        assert answers[accepted.id]["findings"] == [] and answers[accepted.id]["finding_counts"]["accepted"] > 0
        assert settled(watch, "failed", min_severity="critical")["verdict"] == "failed"

        wait_for(lambda: get(watch.url + "/api/v1/verdict?application_id=live")[0] == 200)
        assert ask(watch, "verdict", application_id="live")["verdict"] == "running"
        assert ask(watch, "verdict", 404, application_id="clea")["verdict"] == "unknown"
        assert "`application_id`" in ask(watch, "verdict", 400, application_id="")["error"]
        assert ask(watch, "findings", application_id="clea")["findings"] == []


def test_min_severity_decides_which_findings_count(tmp_path):
    run = Nightly("search", MONDAY, seconds=60, hot_task=6)
    run.write(tmp_path / "logs")
    with Watch(tmp_path) as watch:
        assert [settled(watch, run.id, min_severity=level)["verdict"] for level in ("warning", "critical")] == [
            "findings", "clean"]


def test_a_log_with_unreadable_lines_is_not_clean(tmp_path):
    run = Nightly("orders", MONDAY)
    *lines, end = run.lines()
    arrive(tmp_path / "logs", b"".join([*lines, b"damaged\n", end]))
    with Watch(tmp_path) as watch:
        answer = settled(watch, run.id)
        assert answer["verdict"] == "incomplete" and "1 line could not be read" in answer["summary"]


def test_the_last_attempt_counts_and_is_waited_for(tmp_path):
    logs = tmp_path / "logs"
    MadeRun(app_id="application_1_7", attempt=1, ago=900).query(ERROR).end().write(logs / "application_1_7_1", 800)
    second = arrive(logs, b"", "application_1_7_2.inprogress")
    with Watch(tmp_path) as watch:
        waiting = ask(watch.finished(1), "verdict", application_id="application_1_7")
        assert (waiting["verdict"], len(waiting["attempts"])) == ("running", 1)
        append(second, MadeRun(app_id="application_1_7", attempt=2).query().end().write(tmp_path / "x").read_bytes())
        second.rename(second.with_suffix(""))
        answer = settled(watch, "application_1_7")
        assert answer["verdict"] == "clean"
        assert [(each["attempt"], each["status"]) for each in answer["attempts"]] == [
            ("2", "completed"), ("1", "failed")]


def test_a_slow_run_is_never_clean_on_the_way(tmp_path):
    for day in range(10):
        Nightly("orders", MONDAY + day * DAY).write(tmp_path / "logs")
    slow = Nightly("orders", MONDAY + 10 * DAY, slowness=3)
    with Watch(tmp_path) as watch:
        arrive(watch.finished(10).logs, b"".join(slow.lines()))
        answer = wait_for(lambda: (now := json.loads(get(f"{watch.url}/api/v1/verdict?application_id={slow.id}")[1]))
                          ["verdict"] not in ("unknown", "running") and now)
        assert [finding["kind"] for finding in answer["findings"]] == ["regression"]


def test_expired_findings_are_no_all_clear(tmp_path):
    run = Nightly("search", MONDAY, hot_task=6)
    run.write(tmp_path / "logs")
    with Watch(tmp_path) as watch:
        assert settled(watch, run.id)["verdict"] == "findings"
        watch.reload({"retention": {"max_age": "1ms"}})
        wait_for(lambda: not watch.findings(), 20)
        assert ask(watch, "verdict", 404, application_id=run.id)["verdict"] == "unknown"


def test_a_run_that_has_lost_its_warning_and_kept_an_info_is_not_clean(tmp_path):
    run = MadeRun(app_id="long").job(spill=2**30)
    log = run.write(tmp_path / "logs" / "long.inprogress")
    with Watch(tmp_path) as watch:
        assert [each["severity"] for each in wait_for(watch.findings)] == ["warning"]
        watch.reload({"retention": {"max_age": "1ms"}})
        wait_for(lambda: not watch.findings(), 20)
        watch.reload({})
        run.wait(10).job().end().write(log).rename(log.with_suffix(""))
        assert [each["severity"] for each in watch.finished(1).findings()] == ["info"]
        wait_for(lambda: ask(watch, "verdict", application_id="long", min_severity="critical")["verdict"] == "clean")
        assert ask(watch, "verdict", 404, application_id="long")["verdict"] == "unknown"


@pytest.fixture
def logs(tmp_path):
    for attempt in 1, 2:
        MadeRun("orders-2027-01-02", app_id="application_1_7", attempt=attempt).query().end().write(
            tmp_path / f"application_1_7_{attempt}")
    MadeRun("orders-2027-01-03", app_id="application_1_70").query().end().write(tmp_path / "application_1_70")
    MadeRun("refunds", app_id="application_1_8").query().end().write(tmp_path / "renamed")
    (tmp_path / "notes.txt").write_text("no log\n")
    return tmp_path


@pytest.mark.parametrize(("app", "ids"), [
    ("application_1_7", ["application_1_7"] * 2), ("application_1_8", ["application_1_8"]),
    ("orders-2027-01-03", ["application_1_70"]), ("orders", ["application_1_7"] * 2 + ["application_1_70"])])
def test_app_picks_runs_by_id_or_name(logs, app, ids):
    assert sorted(each["id"] for each in analyze(logs, "--app", app)) == ids


def test_app_finds_rolling_and_zipped_logs(logs):
    assert analyze(LOGS / "formats", "--app", "local-1798884000000")[0]["id"] == "local-1798884000000"
    with zipfile.ZipFile(logs / "all.zip", "w") as bundle:
        for name in "renamed", "application_1_70":
            bundle.write(logs / name, name)
    assert [each["name"] for each in analyze(logs / "all.zip", "--app", "refunds")] == ["refunds"]


def test_app_does_not_read_the_other_logs(logs):
    append(logs / "renamed", b"a bad line, which would get a warning\n")
    assert "skipped" in sparkwatch("analyze", logs).stderr
    assert sparkwatch("analyze", logs, "--app", "orders").stderr == ""
    (logs / "application_1_9").write_text("damaged\n")
    assert sparkwatch("analyze", logs, "--app", "application_1_7").stderr == ""
    assert "application_1_9" in sparkwatch("analyze", logs, "--app", "orders", status=3).stderr


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_no_match_is_no_all_clear(logs, form):
    run = sparkwatch("analyze", logs, "--app", "order", "--format", form, status=3)
    assert "no run has the id or name `order`" in run.stderr and "No problems" not in run.stdout
    assert form == "text" or "no run has the id or name" in run.stdout
    sparkwatch("analyze", logs, "--app", "", status=2)
