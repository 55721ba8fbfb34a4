"""Logs that come late, out of order, twice or under a wrong clock: no alert is lost, and none is false."""
import random
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest
from own_clock import watch_with_own_clock
from runs import HOUR, append, arrive, healed, run, split_at_skew
from servers import Watch, Webhook, wait_for

DAY = 24 * HOUR
HOLD = 15 * 60
COUNTERS = "findings_total", "lost_seconds_total", "operator_output_rows_total"


def told(peer):
    """When the latest post of each job's alert said that it starts and ends."""
    return {alert["labels"]["app_name"]: [datetime.fromisoformat(alert[key]).timestamp()
                                          for key in ("startsAt", "endsAt")]
            for _, _, body in list(peer.posts) for alert in body}


def active(watch):
    return {labels["app_name"] for labels, value in watch.series("active_findings") if value}


def counted(watch, app_name):
    return [pytest.approx(watch.metric(name, app_name=app_name)) for name in COUNTERS]


@pytest.mark.parametrize("clean_ago", [0, -5 * HOUR], ids=["a later clean run", "a clock that is ahead"])
def test_a_bad_run_fires_although_a_clean_run_came_first(tmp_path, clean_ago):
    with Watch(tmp_path, config={"alerts": {"hold": "1ms"}}) as watch:
        arrive(watch.ready().logs, run(name="orders", ago=2 * HOUR))
        arrive(watch.finished(1).logs, healed(run(name="orders", ago=clean_ago)))
        watch.finished(2).reload({})
        assert active(watch) == set()
        arrive(watch.logs, run(name="orders", ago=HOUR / 2))
        assert active(watch.finished(3)) == {"orders"}


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_of_arrival_each_problem_fires_for_a_hold_and_counts_once(tmp_path, seed):
    chance = random.Random(seed)
    jobs = ["orders", "billing", "search"]
    logs = [change(run(name=job, ago=chance.uniform(-3, 20) * HOUR)) for job in jobs
            for change in (bytes, healed, healed)]
    logs += chance.sample(logs, 4)
    chance.shuffle(logs)
    with Webhook() as peer:
        with Watch(tmp_path) as watch:
            watch.ready()
        for text in logs[:5]:
            arrive(watch.logs, text)
        with Watch(tmp_path, "--alertmanager", peer.url) as watch:
            for number, text in enumerate(logs[5:], 6):
                arrive(watch.logs, text)
                if chance.random() < 0.7:
                    watch.finished(number)
            assert active(watch.finished(len(logs))) == set(jobs)
            assert watch.metric("findings_total", kind="skew") == len(watch.findings(kind="skew")) == len(jobs)
            wait_for(lambda: told(peer).keys() == set(jobs))
            assert all(ends - starts >= HOLD - 0.01 for starts, ends in told(peer).values())


def test_old_logs_that_appear_are_history_and_leave_room_for_a_new_alert(tmp_path):
    with Watch(tmp_path, config={"alerts": {"max_new_per_hour": 2}}) as watch:
        watch.ready()
        for name in "abc":
            arrive(watch.logs / "restored", run(name=name, ago=90 * DAY))
        arrive(watch.finished(3).logs, run(name="fresh", ago=20 * HOUR))
        assert active(watch.finished(4)) == {"fresh"} and watch.metric("alerts_capped_total") == 0
        assert len(watch.findings(kind="skew")) == 4


def test_what_happened_during_a_long_downtime_is_news(tmp_path):
    with Watch(tmp_path) as watch:
        watch.ready()
    with closing(sqlite3.connect(tmp_path / "state/state.db")) as state, state:
        state.execute("UPDATE directories SET listed_at = listed_at - ?", [5 * DAY * 1000])
    for name, days in ("meanwhile", 4), ("before", 6):
        arrive(watch.logs, run(name=name, ago=days * DAY))
    with Watch(tmp_path) as watch:
        assert active(watch.finished(2)) == {"meanwhile"}


def test_a_moved_or_copied_log_counts_once_and_keeps_its_key(tmp_path):
    text = run(name="orders")
    with Watch(tmp_path, config={"alerts": {"hold": "1ms"}}) as watch:
        log = arrive(watch.ready().logs, text)
        findings, once = watch.finished(1).findings(), counted(watch, "orders")
        watch.reload({})
        shutil.copy(log, tmp_path / "copy")
        (tmp_path / "copy").rename(watch.logs / "copy")
        (watch.logs / "archive").mkdir()
        log.rename(watch.logs / "archive/moved")
        arrive(watch.logs, split_at_skew(text)[0] + text.splitlines(True)[-1], "cut-short")
        arrive(watch.logs, run(name="last"))
        wait_for(lambda: watch.metric("read_bytes_total") > 4 * len(text) and watch.metric("logs", state="live") == 0
                 and active(watch))
        assert watch.findings(app_name="orders") == findings and counted(watch, "orders") == once
        assert active(watch) == {"last"} and watch.printed().count("warning[skew]") == 2


def test_two_copies_that_grow_in_turn_count_once(tmp_path):
    text = run(name="copied")
    chance = random.Random(1)
    with Watch(tmp_path) as watch:
        arrive(watch.ready().logs, run(name="single"))
        watch.finished(1)
        written = {watch.logs / "one": 0, watch.logs / "two": 0}
        lines = text.splitlines(True)
        before = watch.metric("read_bytes_total")
        while behind := [log for log, count in written.items() if count < len(lines)]:
            log = chance.choice(behind)
            more = lines[written[log]:written[log] + chance.randint(1, len(lines) // 4)]
            append(log, b"".join(more))
            written[log] += len(more)
            before += sum(map(len, more))
            wait_for(lambda: watch.metric("read_bytes_total") >= before)
        assert counted(watch.finished(3), "copied") == counted(watch, "single")
        assert watch.printed().count("warning[skew]") == 2


@pytest.mark.parametrize("before, after", [("+0", "+40d"), ("+0", "-2h"), ("-2h", "+0"), ("+40d", "+0")])
def test_a_step_of_the_daemons_clock_ends_no_alert_and_loses_none(tmp_path, before, after):
    arrive(tmp_path, before.encode(), "offset")
    with Webhook() as peer, watch_with_own_clock(tmp_path, "--alertmanager", peer.url) as watch:
        expected = {"later"} if before == "+40d" else {"earlier", "later"}  # that clock takes the first for history
        arrive(watch.ready().logs, run(name="earlier"))
        watch.finished(1)
        arrive(tmp_path, after.encode(), "offset")
        arrive(watch.logs, run(name="later"))
        assert active(watch.finished(2)) == expected
        wait_for(lambda: {job for job, (_, end) in told(peer).items() if 0 < end - time.time() < HOLD + 5} == expected,
                 seconds=30)
