"""Labels from patterns, and which jobs keep their names in the metrics."""
import json

import pytest
from conftest import analyze, sparkwatch
from runs import arrive, healed, run
from servers import Watch

RULES = [{"label": "team", "app_name": r"(ads|risk)-.*", "value": r"\1"},
         {"label": "team", "user": "svc-ml.*", "value": "ml"},
         {"label": "team", "queue": r"root\.(\w+).*", "value": r"\1"}]


def test_a_label_comes_from_a_property_or_the_first_pattern_or_the_directory(tmp_path):
    queue = {"spark.yarn.queue": "root.finance.daily"}
    for text in (run(name="ads-clicks-2027-01-02", properties=queue), run(name="old-ads-x"),
                 run(name="train", properties=queue).replace(b'"User":"spark"', b'"User":"svc-ml7"'),
                 run(name="ledger", properties=queue), run(name="risk-var", properties={"spark.team": "quants"})):
        arrive(tmp_path / "logs", text)
    config = {"directories": [{"path": str(tmp_path / "logs"), "labels": {"team": "platform"}}],
              "labels": {"from_patterns": RULES, "from_properties": {"team": "spark.team"}}}
    expected = {"ads-clicks": "ads", "old-ads-x": "platform", "train": "ml", "ledger": "finance", "risk-var": "quants"}
    with Watch(tmp_path, config=config) as watch:
        for metric in "findings_total", "active_findings":
            assert {labels["app_name"]: labels["team"] for labels, _ in watch.finished(5).series(metric)} == expected
    assert {each["app_name"]: each["labels"]["team"] for each in analyze("--config", watch.config_file)} == expected


@pytest.mark.parametrize("change, message", [
    ({"user": "x"}, "one of `app_name`, `user` and `queue`"), ({"app_name": "ads-*"}, "shell pattern"),
    ({"app_name": "("}, "not a valid regular expression"), ({"value": r"\2"}, "parenthesized"),
    ({"label": "user"}, "already uses")])
def test_a_bad_rule_is_refused(tmp_path, change, message):
    (tmp_path / "config.yaml").write_text(json.dumps({"labels": {"from_patterns": [RULES[0] | change]}}))
    assert message in sparkwatch("check-config", tmp_path / "config.yaml", status=2).stderr


def test_past_the_cap_costly_jobs_keep_their_names_and_the_rest_their_labels(tmp_path):
    config = {"metrics": {"max_app_names": 2}, "labels": {"from_patterns": RULES}}
    with Watch(tmp_path, config=config) as watch:
        logs = [healed(run(name="ads-clean")), healed(run(name="risk-clean")), run(name="ads-a"), run(name="ads-b"),
                run(name="risk-c")]
        for number, text in enumerate(logs, 1):
            arrive(watch.logs, text)
            watch.finished(number)

        def losers():
            return {(labels["app_name"], labels["team"]) for labels, _ in watch.series("lost_seconds_total")}
        assert losers() == {("ads-a", "ads"), ("ads-b", "ads"), ("other", "risk")}
        for number in 6, 7:  # its runs add up, until it has lost over twice as much as a named job
            arrive(watch.logs, run(name="risk-c"))
            watch.finished(number)
        assert ("risk-c", "risk") in losers() and len({name for name, _ in losers()} - {"other"}) == 2
