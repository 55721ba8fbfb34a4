"""`analyze`: the two reports, exit statuses, and what happens to bad input and blocked output."""
import json
import os
import re
import subprocess

import pytest

from conftest import BINARY, LOGS, SAMPLES, analyze, plain_log, sparkwatch
from made_logs import execution, on_terminal, operator, write_log

SKEWED = SAMPLES / "skewed-join.zstd"
SCAN = operator("Range (0, 10)", rows=1)


def test_json_has_the_documented_shape():
    report = json.loads(sparkwatch("analyze", "--format", "json", SKEWED).stdout)
    assert report["schema"] == 1
    (application,) = report["applications"]
    assert application.keys() == {"id", "attempt", "name", "user", "spark_version", "status", "skipped_lines", "gaps",
                                  "executions", "stages", "findings", "app_name", "labels", "started_at",
                                  "duration_seconds", "lost_seconds", "lost_core_seconds", "account"}
    assert (application["status"], application["skipped_lines"], application["gaps"]) == ("completed", 0, [])
    nodes = [node for run in application["executions"] for node in run["nodes"]]
    assert {frozenset(node) for node in nodes} == {frozenset({"id", "name", "stage_ids", "metrics"})}
    figures = {(metric["unit"], *list(metric)[2:]) for node in nodes for metric in node["metrics"]}
    assert figures - {("ratio", "min", "median", "max")} == {
        ("count", "total"), *((unit, "total", "min", "median", "max") for unit in ("bytes", "ms", "ns"))}
    assert application["findings"][0].keys() == {
        "id", "kind", "cause", "severity", "execution_id", "stage_ids", "node_id", "node", "query", "user", "summary",
        "notes", "evidence", "advice", "lost_seconds", "lost_core_seconds", "joint_lost_seconds", "occurrences",
        "caused_by", "accepted", "accept_yaml"}


def test_findings_are_unique_ordered_and_point_at_listed_nodes():
    applications = analyze(SAMPLES, LOGS / "cases")
    assert len(applications) > 3
    for application in applications:
        findings = application["findings"]
        assert len({finding["id"] for finding in findings}) == len(findings)
        losses = [-1 if finding["lost_seconds"] is None else finding["lost_seconds"] for finding in findings]
        assert losses == sorted(losses, reverse=True)
        nodes = {(run["id"], node["id"]): node["name"] for run in application["executions"] for node in run["nodes"]}
        for finding in findings:
            if finding["node_id"] is not None:
                assert nodes[finding["execution_id"], finding["node_id"]].startswith(finding["node"])


def test_a_finding_reads_like_a_diagnostic():
    text = sparkwatch("analyze", SKEWED).stdout
    finding = analyze(SKEWED)[0]["findings"][0]
    assert f"warning[skew]: {finding['summary']}\n  --> nightly-orders" in text
    marked, mark = re.search(r"(.*)\n(.*\^\^\^.*)", text).groups()
    assert marked.index("SortMergeJoin") == mark.index("^") and mark.count("^") == len("SortMergeJoin")
    assert marked.split()[0] == str(finding["node_id"])
    assert all(f"= help: {advice}\n" in text for advice in finding["advice"])
    assert "\x1b" not in text


def test_every_finding_is_printed_once_with_effects_under_their_root():
    def headline(finding):
        return f"{finding['severity']}[{finding['kind']}]: {finding['summary']}"

    expected = []
    for findings in (application["findings"] for application in analyze(LOGS / "cases")):
        for root in (finding for finding in findings if not finding["caused_by"]):
            expected.append(headline(root))
            expected += ["   led to " + headline(effect) for effect in findings if effect["caused_by"] == root["id"]]
    assert any(line.startswith("   led to") for line in expected)
    text = sparkwatch("analyze", LOGS / "cases").stdout
    assert re.findall(r"^(?:   led to )?\w+\[\w+\]: .*", text, re.MULTILINE) == expected


def test_a_healthy_log_says_so(tmp_path):
    log = write_log(tmp_path / "log", execution(0, SCAN))
    assert "No problems found in 1 query" in sparkwatch("analyze", "--fail-on", "info", log).stdout


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("severity, status", [("info", 1), ("warning", 1), ("critical", 0)])
def test_fail_on(form, severity, status):
    assert "skew" in sparkwatch("analyze", "--format", form, "--fail-on", severity, SKEWED, status=status).stdout


def test_a_missing_path_is_named_and_the_rest_is_reported(tmp_path):
    run = sparkwatch("analyze", "--fail-on", "info", tmp_path / "gone", SKEWED, status=3)
    assert f"{tmp_path}/gone: No such file or directory" in run.stderr
    assert "warning[skew]" in run.stdout
    assert analyze(tmp_path / "gone", status=3) == []


def test_skipped_lines_are_named_up_to_a_limit_then_counted(tmp_path):
    lines = plain_log(SKEWED).splitlines(keepends=True)
    log = tmp_path / "log"
    log.write_bytes(b"".join(lines[:8] + [b"not JSON\n"] * 25 + lines[8:]))
    run = sparkwatch("analyze", log)
    assert re.findall(rf"{log}:(\d+): line skipped", run.stderr) == [str(line) for line in range(9, 19)]
    assert "15 more lines skipped" in run.stderr
    assert "warning[skew]" in run.stdout and "25 lines" in run.stdout
    assert analyze(log)[0]["skipped_lines"] == 25


def test_a_cut_off_log_says_so(tmp_path):
    whole = plain_log(SKEWED)
    log = tmp_path / "log"
    log.write_bytes(whole[:len(whole) // 2])
    (application,) = analyze(log)
    assert application["status"] == "running"
    assert f"incomplete: {application['gaps'][0]}" in sparkwatch("analyze", log).stdout


def test_text_from_a_log_cannot_steer_a_terminal(tmp_path):
    nasty = "a\x1b[2J\x07\x9b\u202e\x7f\r\n\"\\é"
    plan = operator(f"Filter{nasty} {nasty}", SCAN)
    log = write_log(tmp_path / "log\x1b[2J", execution(0, plan, description=nasty), name=nasty)
    with log.open("a") as file:
        file.write("not JSON\n")
    for command in (["analyze"], ["analyze", "--format", "json"], ["plan"]):
        run = sparkwatch(*command, log)
        assert "\\u001b[2J" in run.stdout and "\\u001b[2J" in run.stderr
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", run.stdout + run.stderr)
    (application,) = analyze(log)
    assert application["name"] == application["executions"][0]["description"] == nasty


def test_a_terminal_gets_colour_and_lines_that_fit():
    assert "\x1b[1;33mwarning[skew]\x1b[0m" in on_terminal("analyze", SKEWED)
    shown = on_terminal("analyze", SKEWED, columns=80, NO_COLOR="1")
    finding = shown[shown.index("warning[skew]"):]
    assert "\x1b" not in finding
    assert max(len(line) for line in finding.splitlines() if "{app_name:" not in line) <= 80  # that is for pasting


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        run = sparkwatch("analyze", SKEWED, stdout=full, status=4)
    assert run.stderr == "error: cannot write to standard output: No space left on device\n"


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    assert sparkwatch("analyze", "--format", "json", SAMPLES, stdout=writer, status=141).stderr == ""
    os.close(writer)


def test_logs_read_side_by_side_come_out_whole_and_in_order(tmp_path):
    logs = [write_log(tmp_path / f"log{index}", *(execution(number, SCAN) for number in range(count)), name=str(index))
            for index, count in enumerate([20_000, 8_000, 0, 1])]
    applications = analyze(*logs)
    assert [application["name"] for application in applications] == ["0", "1", "2", "3"]
    assert [sorted(run["id"] for run in application["executions"]) for application in applications] == [
        list(range(count)) for count in [20_000, 8_000, 0, 1]]


def test_memory_does_not_follow_the_number_of_executions(tmp_path):
    def peak_kilobytes(count):
        log = write_log(tmp_path / "log", *(execution(number, SCAN, description="x" * 900) for number in range(count)))
        run = subprocess.run(["time", "-f", "%M", BINARY, "analyze", "--format", "json", log], check=True,
                             stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        return int(run.stderr.split()[-1])

    # The larger report is 40 MB longer.
    assert peak_kilobytes(50_000) < peak_kilobytes(10_000) + 15_000
