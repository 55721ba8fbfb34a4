"""What the state lets go of, and what it must not."""
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from conftest import SAMPLES, analyze
from made_history import nightly
from made_logs import write_log
from made_queries import ask, marked, page_of, small_query
from own_clock import watch_with_own_clock
from runs import HOUR, append, arrive, run, split_at_skew
from servers import Watch, wait_for


def stream(tmp_path, batches):
    """A log that has not ended, with the same fault in every batch."""
    queries = (small_query(number, 0, slow_task_ms=100_000, batch=True) for number in range(batches))
    return b"".join(write_log(tmp_path / "draft", *queries).read_bytes().splitlines(True)[:-1])


def test_findings_of_a_killed_driver_and_of_a_stream_expire_and_still_count_once(tmp_path):
    arrive(tmp_path / "logs", split_at_skew(run())[0], "killed.inprogress")
    log = arrive(tmp_path / "logs", stream(tmp_path, 30), "stream.inprogress")
    with Watch(tmp_path) as watch:
        wait_for(lambda: len(watch.findings(kind="skew")) == 2)
        watch.reload({"retention": {"max_age": "1ms"}})
        wait_for(lambda: watch.findings() == [] == ask(watch, "applications")["applications"], 20)
        watch.reload({})
        for batches in 31, 32:
            append(log, stream(tmp_path, batches)[log.stat().st_size:])
            [finding] = wait_for(lambda: [each for each in watch.findings(kind="skew")
                                          if each["evidence"]["latest_batch"] == batches - 1])
        assert marked(page_of(watch, finding), finding)
        assert watch.metric("findings_total", kind="skew") == 2


def test_killed_drivers_make_room_for_a_new_alerts_finding(tmp_path):
    for number in range(40):
        arrive(tmp_path / "logs", split_at_skew(run(name=f"killed {'x' * number}"))[0], f"{number}.inprogress")
    full = {"retention": {"max_size": "400KB"}}
    with Watch(tmp_path) as watch:
        wait_for(lambda: len(watch.findings(kind="skew")) == 40)
        arrive(watch.logs, run(name="fresh"))
        [fresh] = watch.finished(1).findings(kind="skew", app_name="fresh")
        watch.reload(full)
        with closing(sqlite3.connect(tmp_path / "state/state.db")) as state:
            wait_for(lambda: state.execute("SELECT page_count * page_size <= 400 << 10 "
                                           "FROM pragma_page_count, pragma_page_size").fetchone()[0], 30)
        assert marked(page_of(watch, fresh), fresh) and 5 < len(watch.findings(kind="skew")) < 40
    assert watch.log().count("removed before retention.max_age") == 1


def test_the_size_limit_says_once_that_it_cuts_the_history_short(tmp_path):
    for night in nightly("orders", 130):  # more than one batch of removals
        night.write(tmp_path / "logs")
    with Watch(tmp_path) as watch:
        watch.finished(130).reload({"retention": {"max_age": "1ms"}})
        wait_for(lambda: ask(watch, "applications")["applications"] == [])
        assert "retention.max_size" not in watch.log()
        watch.reload({"retention": {"max_size": "1KB"}})
        wait_for(lambda: ask(watch, "runs")["runs"] == [], 30)
    [warning] = [line for line in watch.log().splitlines() if "retention.max_size" in line]
    assert "history before they are 13 months old" in warning


def test_a_step_of_the_clock_deletes_nothing(tmp_path):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    arrive(tmp_path / "logs", run())
    for step in "+40d", "+80d":  # while it runs, and then across a restart too
        with watch_with_own_clock(tmp_path) as watch:
            [finding] = watch.finished(1).findings(kind="skew")
            (tmp_path / "next").write_text(step)
            (tmp_path / "next").rename(offset)
            for _ in range(2):  # retention runs after each
                watch.reload({})
            assert watch.findings(max_age="30d") == [] and marked(page_of(watch, finding), finding)
        offset.write_text("+79d")


def test_only_the_connection_that_commits_can_checkpoint(tmp_path):
    """SQLite before 3.51.3 can lose a commit if another connection checkpoints at that moment."""
    arrive(tmp_path / "logs", run())
    with Watch(tmp_path) as watch:
        assert watch.finished(1).findings()
        process = Path(f"/proc/{watch.process.pid}")
        files = [each.name for each in (process / "fd").iterdir() if each.resolve().name == "state.db"]
        flags = [int(re.search(r"flags:\s*(\d+)", (process / "fdinfo" / name).read_text())[1], 8) for name in files]
        assert sorted(each & os.O_ACCMODE for each in flags) == [os.O_RDONLY, os.O_RDWR]


def test_a_runs_figures_outlive_its_pages_and_are_found_by_job_label_and_time(tmp_path):
    config = {"labels": {"from_properties": {"team": "spark.team"}}}
    for name, team, days in ("orders", "risk", 0), ("orders", "risk", 3), ("orders", "ri", 1), ("stock", "risk", 2):
        arrive(tmp_path / "logs", run(name=name, ago=days * 24 * HOUR, properties={"spark.team": team}))
    with Watch(tmp_path, config=config) as watch:
        [shape] = {each["query"] for each in watch.finished(4).findings(kind="skew")}
        watch.reload(config | {"retention": {"max_age": "1ms"}})
        wait_for(lambda: ask(watch, "applications")["applications"] == [])

        def found(**filters):
            return [(each["app_name"], each["labels"]["team"]) for each in ask(watch, "runs", **filters)["runs"]]
        assert found(label="team=risk") == [("orders", "risk"), ("stock", "risk"), ("orders", "risk")]
        assert found(app_name="orders", max_age="2d") == [("orders", "risk"), ("orders", "ri")]
        assert found(app_name="orders", label="team=ri") == [("orders", "ri")]
        first = ask(watch, "runs", limit=1)
        assert found(cursor=first["next_cursor"]) == found()[1:]
        assert "`label`" in ask(watch, "runs", 400, label="a")["error"]
        [latest] = first["runs"]
        [expected] = analyze(SAMPLES / "skewed-join.zstd")
        assert latest["totals"]["input_bytes"] == sum(stage["input_bytes"] for stage in expected["stages"]) > 0
        assert latest["shapes"][0].items() >= {"query": shape, "completed": 1, "failed": 0}.items()
        assert not latest["kept"] and ask(watch, "application", 410, application=latest["key"])
