"""What was not read, or did not finish, passes no gate, and no report calls it clean."""
import json

import pytest

from conftest import LOGS, plain_log, sparkwatch
from made_stages import Task, query_log

HEALTHY = LOGS / "cases/healthy-reports.zstd"
GARBAGE = b"\x00\x01 not events\n" * 50


def clean_run(path):
    return query_log(path, [Task(1)] * 4)


@pytest.mark.parametrize("name, content", [("notes.txt", GARBAGE), ("empty", b""), ("log.inprogress", b""),
                                           ("cut", b'{"Event":"SparkLis')])
@pytest.mark.parametrize("command", ["analyze --fail-on warning", "analyze --format json", "analyze --format html",
                                     "plan", "backtest"])
def test_a_directory_in_which_nothing_could_be_read_is_an_error(tmp_path, command, name, content):
    (tmp_path / name).write_bytes(content)
    done = sparkwatch(*command.split(), tmp_path, status=3)
    assert f"error: {tmp_path}: it holds no event" in done.stderr and "No problems" not in done.stdout


def test_each_path_must_hold_a_log(tmp_path):
    (tmp_path / "notes.txt").write_bytes(GARBAGE)
    sparkwatch("analyze", "--fail-on", "critical", HEALTHY, tmp_path, status=3)
    clean_run(tmp_path / "log")
    assert "No findings in 1 query" in sparkwatch("analyze", "--fail-on", "info", tmp_path).stdout


def test_a_ruined_log_among_good_ones_is_no_stray_file(tmp_path):
    for name in "ab":
        clean_run(tmp_path / name)
    ruined = tmp_path / "application_1798884000000_0042_1"
    ruined.write_bytes(GARBAGE)
    text = sparkwatch("analyze", "--fail-on", "info", tmp_path, status=3).stdout
    assert f"Total: No findings in 2 runs.\nincomplete: Could not read {ruined}: not a Spark event log" in text
    [unread] = json.loads(sparkwatch("analyze", "--format", "json", tmp_path, status=3).stdout)["unread"]
    assert unread["path"] == str(ruined) and unread["cause"].startswith("not a Spark event log")
    compared = sparkwatch("compare", tmp_path / "a", tmp_path, status=3).stdout
    assert f"No new findings as far as the logs go.\nincomplete (after): Could not read {ruined}: " in compared


def without_end(log, path):
    path.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-1]))
    return path


def test_a_run_that_died_has_no_findings_but_is_not_called_free_of_problems(tmp_path):
    text = sparkwatch("analyze", without_end(clean_run(tmp_path / "whole"), tmp_path / "died")).stdout
    assert "No findings in 1 query, 1 stage and 4 tasks.\nincomplete: The log has no end" in text


@pytest.mark.parametrize("old, new", [
    ('"Timestamp":9000', '"Timestamp":9000,"ExitCode":1'),
    ('"errorMessage":""', '"errorMessage":"[DIVIDE_BY_ZERO]"'),
    ("SparkListenerApplicationEnd", "SparkListenerUnknown"),
    ("SparkListenerSQLExecutionEnd", "SparkListenerUnknown")])
def test_a_run_that_failed_or_died_fails_the_comparison_and_repairing_it_passes(tmp_path, old, new):
    good, bad = clean_run(tmp_path / "good"), tmp_path / "bad"
    bad.write_text(good.read_text().replace(old, new))
    text = sparkwatch("compare", good, bad, "--fail-on", "critical", status=1).stdout
    assert "incomplete (after): A run failed or did not finish" in text and "No new findings." not in text
    sparkwatch("compare", good, bad)
    sparkwatch("compare", bad, good, "--fail-on", "info")


def test_a_query_that_now_fails_fails_the_comparison_though_the_run_goes_on(tmp_path):
    before = LOGS / "changes/before.zstd"
    events = [json.loads(line) for line in plain_log(before).splitlines()]
    number = next(event["executionId"] for event in events if "Weight by" in event.get("description", ""))
    for event in events:
        if event["Event"].endswith("SQLExecutionEnd") and event["executionId"] == number:
            event["errorMessage"] = "[PATH_ALREADY_EXISTS]"
    (tmp_path / "after").write_text("".join(json.dumps(event) + "\n" for event in events))
    text = sparkwatch("compare", before, tmp_path / "after", "--fail-on", "critical", status=1).stdout
    assert text.endswith("1 query now fails.\n")


def test_logs_of_a_platform_that_writes_no_end_still_pass(tmp_path):
    log = without_end(clean_run(tmp_path / "whole"), tmp_path / "log")
    sparkwatch("compare", log, log, "--fail-on", "info")


def test_an_attempt_that_a_later_one_made_good_passes(tmp_path):
    good = clean_run(tmp_path / "good")
    (tmp_path / "after").mkdir()
    for attempt, code in (1, 1), (2, 0):
        text = good.read_text().replace('"Timestamp":9000', f'"Timestamp":9000,"ExitCode":{code}')
        text = text.replace('"app-1","Timestamp":1000', f'"app-1","App Attempt ID":"{attempt}","Timestamp":{attempt}')
        (tmp_path / f"after/attempt-{attempt}").write_text(text)
    sparkwatch("compare", good, tmp_path / "after", "--fail-on", "info")
    sparkwatch("compare", good, tmp_path / "after/attempt-1", "--fail-on", "info", status=1)
