"""`accept`: findings that a team has decided to live with."""
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from conftest import LOGS, analyze, sparkwatch
from runs import SPILL, arrive, healed, run
from servers import Watch

SKEW = {"app_name": "orders", "kind": "skew", "reason": "One wholesaler"}
GATE = "--fail-on", "warning"


def config(tmp_path, *items, **more):
    (tmp_path / "accept.yaml").write_text(json.dumps({"accept": items} | more))
    return "--config", tmp_path / "accept.yaml"


def pasted(tmp_path, *lines):
    text = "accept:\n" + "".join(line.replace('reason: ""}', 'reason: "Known"}') + "\n" for line in lines)
    (tmp_path / "accept.yaml").write_text(text)
    return "--config", tmp_path / "accept.yaml"


@pytest.mark.parametrize("name", ["orders-2027-01-02", 'x", kind: spill}\n- {a: \'b\\', "null", "*a #b &c !d",
                                  "订单\u202e\u2028\x85\x1b[0m\U0001f600"])
def test_the_offered_line_accepts_its_finding_whatever_the_job_is_called(tmp_path, name):
    log = arrive(tmp_path, run(name=name))
    [line] = re.findall(r"^ +- \{app_name.*", sparkwatch("analyze", log, *GATE, status=1).stdout, re.MULTILINE)
    assert line.isascii() and line.strip() in [finding["accept_yaml"] for finding in analyze(log)[0]["findings"]]
    text = sparkwatch("analyze", log, *GATE, *pasted(tmp_path, line)).stdout
    assert "= accepted: Known" in text and "1 accepted" in text and "app_name:" not in text
    sparkwatch("analyze", arrive(tmp_path, run(name="another")), *GATE, *pasted(tmp_path, line), status=1)


def test_only_what_an_item_names_is_accepted_and_only_until_its_day(tmp_path):
    log = arrive(tmp_path, run(name="orders", ago=3 * 86400, properties={"spark.team": "sales"}))
    [app] = analyze(log)
    [skew] = [finding for finding in app["findings"] if finding["kind"] == "skew"]
    column = re.search('column: "(.*?)"', skew["accept_yaml"])[1]
    day = (datetime.now(UTC) - timedelta(days=3)).date()
    for change, status in [({"column": column.upper()}, 0), ({"column": "other"}, 1), ({"table": "other"}, 1),
                           ({"kind": "spill"}, 1), ({"until": str(day + timedelta(days=1))}, 0),
                           ({"until": str(day - timedelta(days=2))}, 1), ({"labels": {"team": "sales"}}, 0),
                           ({"labels": {"team": "ads"}}, 1)]:
        flags = config(tmp_path, SKEW | change, labels={"from_properties": {"team": "spark.team"}})
        sparkwatch("analyze", log, *GATE, *flags, status=status)
        sparkwatch("compare", arrive(tmp_path, healed(run(SPILL))), log, *GATE, *flags, status=status)


def test_the_effects_of_an_accepted_finding_fail_no_gate_in_any_format(tmp_path):
    log = LOGS / "cases/skewed-repartition.zstd"
    findings = analyze(log)[0]["findings"]
    assert any(finding["caused_by"] for finding in findings)
    flags = pasted(tmp_path, *(finding["accept_yaml"] for finding in findings if not finding["caused_by"]))
    assert {finding["accepted"] for finding in analyze(log, *flags)[0]["findings"]} == {"Known"}
    for form in "text", "json", "html":
        sparkwatch("analyze", log, "--format", form, "--fail-on", "info", status=1)
        assert "Known" in sparkwatch("analyze", log, "--format", form, "--fail-on", "info", *flags).stdout


def test_accepting_a_failed_run_covers_the_tasks_that_failed_it_and_not_the_reverse(tmp_path):
    def accepted(log, kind):
        return config(tmp_path, {"app_name": analyze(log)[0]["app_name"], "kind": kind, "reason": "Known"})

    failed, flaky = LOGS / "failures/failed-cast.zstd", LOGS / "cases/flaky-tasks.zstd"
    [app] = analyze(failed, *accepted(failed, "run_failed"))
    assert {each["kind"] for each in app["findings"] if each["accepted"]} == {"run_failed", "task_failures"}
    sparkwatch("analyze", failed, *GATE, *accepted(failed, "run_failed"))
    sparkwatch("analyze", failed, *GATE, *accepted(failed, "task_failures"), status=1)
    [app] = analyze(flaky, *accepted(flaky, "run_failed"))
    assert {each["accepted"] for each in app["findings"] if each["kind"] == "task_failures"} == {None}


def test_an_accepted_finding_is_stored_with_its_reason_and_notifies_nobody(tmp_path):
    with Watch(tmp_path) as watch:
        watch.ready().reload({"accept": [SKEW]})
        for name in "orders", "refunds":
            arrive(watch.logs, run(name=name))
        assert {finding["app_name"]: finding["accepted"] for finding in watch.finished(2).findings(kind="skew")} == {
            "orders": "One wholesaler", "refunds": None}
        assert {labels["app_name"] for labels, held in watch.series("active_findings") if held} == {"refunds"}
    assert "1 notification from 2" in sparkwatch("backtest", "--config", watch.config_file).stdout


@pytest.mark.parametrize("change, message", [
    ({"reason": " "}, "say why"), ({"kind": "skw"}, "skew"), ({"until": "2027-02-30"}, "a date such as"),
    ({"until": "30/06/2027"}, "a date such as"), ({"app_name": ""}, "needs `app_name`")])
def test_a_bad_item_is_refused(tmp_path, change, message):
    assert message in sparkwatch("check-config", config(tmp_path, SKEW | change)[1], status=2).stderr
