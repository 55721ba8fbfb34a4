"""`backtest`: the alert policy, run on the logs' own clock."""
import json
import re
import time

from conftest import sparkwatch
from runs import HOUR, SPILL, arrive, healed, run
from servers import alerting_on_short_logs


def backtest(tmp_path, config=None):
    """The table's rows, and the sentence after it."""
    (tmp_path / "config.yaml").write_text(json.dumps(alerting_on_short_logs(config or {})))
    lines = sparkwatch("backtest", tmp_path / "logs", "--config", tmp_path / "config.yaml").stdout.splitlines()
    return [re.split(r"  +", line) for line in lines[1:-2]], lines[-1]


def at(hour):
    """Seconds since that hour of 1 March 2025."""
    return time.time() - 1740787200 - hour * HOUR


def test_notifications_are_counted_by_day_kind_and_job(tmp_path):
    for hour in 7, 1, 3, 2, 4, 6:
        arrive(tmp_path / "logs", run(name=f"orders-{hour}", ago=at(hour)))
    for hour in 2, 26:
        arrive(tmp_path / "logs", run(SPILL, name="daily", ago=at(hour)))
    arrive(tmp_path / "logs", healed(run(name="orders-5", ago=at(5))))
    # The first run, the second, which makes it last, and the one after the clean run.
    assert backtest(tmp_path) == ([["2025-03-01", "skew", "orders", "warning", "3"],
                                   ["2025-03-01", "spill", "daily", "warning", "1"]],
                                  "4 notifications from 9 applications between 2025-03-01 and 2025-03-02.")
    assert backtest(tmp_path, {"alerts": {"recurrence_window": "1m"}})[0][0][-1] == "2"
    assert backtest(tmp_path, {"alerts": {"min_severity": "critical"}})[1].startswith("0 notifications")


def test_a_bad_host_and_the_rate_cap_show(tmp_path):
    for number, name in enumerate("abc"):
        arrive(tmp_path / "logs", run("cases/straggler-executor", name=name, ago=at(1) - number))
        arrive(tmp_path / "logs", run(name=name, ago=at(1.5)))
    rows, verdict = backtest(tmp_path, {"alerts": {"max_new_per_hour": 1}})
    assert [row[1:] for row in rows] == [["straggler", "(host 127.0.0.2)", "warning", "1"],
                                         ["summary", "(past the rate cap)", "warning", "1"]]
    assert verdict.endswith("The rate cap held back 3 alerts.")


def test_copies_of_a_log_count_once(tmp_path):
    text = run("cases/straggler-executor", ago=at(1))
    for copy in text[:text.rindex(b"\n", 0, len(text) // 3) + 1], text, text:
        arrive(tmp_path / "logs", copy)
    assert backtest(tmp_path)[1] == "1 notification from 1 application on 2025-03-01."


def test_input_that_cannot_be_read_is_named(tmp_path):
    assert "missing" in sparkwatch("backtest", tmp_path / "missing", status=3).stderr
