"""Several processes over one directory: each log belongs to exactly one."""
import json
import lzma
import sqlite3
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager

import pytest
from conftest import analyze, sparkwatch
from released_state import STATE, sent_to
from runs import HOUR, append, arrive, healed, run, split_at_skew
from servers import Watch, Webhook, wait_for


def tiny_logs(directory, count):
    for number in range(count):
        start = {"Event": "SparkListenerApplicationStart", "App Name": "job", "App ID": f"app-{number}", "Timestamp": 1}
        arrive(directory, json.dumps(start).encode() + b"\n", f"application_1700000000000_{number:04}")
    return directory


def ids(shard, *paths):
    return {application["id"] for application in analyze(*paths, "--shard", shard)}


def test_shards_are_even_and_one_more_takes_logs_only_for_itself(tmp_path):
    tiny_logs(tmp_path, 600)
    three = [ids(f"{index}/3", tmp_path) for index in range(3)]
    four = [ids(f"{index}/4", tmp_path) for index in range(4)]
    for shards in three, four:
        assert sum(map(len, shards)) == len(set().union(*shards)) == 600
        assert all(abs(len(shard) * len(shards) / 600 - 1) < 0.25 for shard in shards)
    assert all(after < before for before, after in zip(three, four))


def test_a_shard_is_the_same_wherever_and_however_its_logs_are_named(tmp_path):
    logs = tiny_logs(tmp_path / "here", 30)
    expected = ids("1/3", logs)
    assert ids("1/3", *logs.iterdir()) == expected
    logs = logs.rename(tmp_path / "there")
    for log in list(logs.iterdir()):
        log.rename(f"{log}.inprogress")
    assert ids("1/3", f"{logs}/") == expected


def test_a_shard_without_logs_is_no_error(tmp_path):
    tiny_logs(tmp_path, 1)
    assert sorted(len(ids(f"{index}/2", tmp_path)) for index in range(2)) == [0, 1]


@pytest.mark.parametrize("shard", ["3/3", "-1/3", "0/0", "1", "1/", "/2", "a/b", "0/2x", "0/1001", "0/99999999999"])
def test_a_bad_shard_is_refused(tmp_path, shard):
    assert "counting from 0" in sparkwatch("analyze", tmp_path, f"--shard={shard}", status=2).stderr


@contextmanager
def fleet(home, logs, count, peer, config=None):
    with ExitStack() as stack:
        yield [stack.enter_context(Watch(home / str(index), logs, "--shard", f"{index}/{count}", "--alertmanager",
                                         peer.url, config=config)).ready() for index in range(count)]


def total(shards, name, **labels):
    return sum(shard.metric(name, **labels) for shard in shards)


def settle(shards, finished):
    wait_for(lambda: total(shards, "logs", state="finished") >= finished and total(shards, "logs", state="waiting") == 0
             and total(shards, "alerts_waiting") == 0)


def notified(peer):
    return {alert["labels"]["app_name"] for alert in sent_to(peer)}


def test_three_shards_send_the_same_notifications_as_one_process(tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    config = {"alerts": {"hold": "50ms"}}
    with (Webhook() as to_one, fleet(tmp_path / "one", logs, 1, to_one, config) as one,
          Webhook() as to_three, fleet(tmp_path / "three", logs, 3, to_three, config) as three):
        # The first of each job's runs notifies, and its second, an hour on, makes the alert last. A clean run ends it.
        for step, hours_ago in enumerate((3, 2, 1), 1):
            for name in "abcdef":
                text = run(name=f"{name}-{step}", ago=hours_ago * HOUR)
                head, tail = split_at_skew(text) if step < 3 or name < "d" else (healed(text), b"")
                log = arrive(logs, head, f"{name}{step}.inprogress")
                append(log, tail)
                log.rename(log.with_suffix(""))
            for shards in one, three:
                settle(shards, 6 * step)
                wait_for(lambda: total(shards, "active_findings") == (0, 6, 3)[step - 1])
        assert total(three, "logs", state="finished") == 18

        def notifications(peer):
            starts = {(json.dumps(alert["labels"]), alert["startsAt"]) for _, _, body in peer.posts for alert in body}
            return Counter(labels for labels, _ in starts)
        assert notifications(to_three) == notifications(to_one) and list(notifications(to_one).values()) == [2] * 6
        reported = [[(finding["app_name"], finding["id"]) for finding in shard.findings()] for shard in one + three]
        assert Counter(sum(reported[1:], [])) == Counter(reported[0])
        jobs = [{name for name, _ in findings} for findings in reported[1:]]
        assert sum(map(len, jobs)) == 6 and max(map(len, jobs)) < 6


def test_a_job_that_moves_to_a_shard_brings_its_history_and_notifies_only_of_news(tmp_path):
    logs = tmp_path / "logs"
    for name in "abcdefgh":
        arrive(logs, run(name=name, ago=HOUR / 2))
    with Webhook() as peer:
        with fleet(tmp_path, logs, 2, peer) as shards:
            settle(shards, 8)
            own = {finding["app_name"] for finding in shards[0].findings()}
        assert 0 < len(own) < 8
        for name in "stuvwxyz":
            arrive(logs, run(name=name, ago=2 * HOUR))
        peer.posts.clear()
        with fleet(tmp_path, logs, 1, peer) as shards:
            settle(shards, 16)
            assert total(shards, "findings_total", kind="skew") == 16 - len(own)
            assert notified(peer) - own == set("stuvwxyz")


def state_divided_by_log(home, logs, index, count):
    """As the first release leaves a shard that has just told all that there is in its logs."""
    (home / "state").mkdir(parents=True)
    (home / "state/state.db").write_bytes(lzma.decompress(STATE.read_bytes()))
    now = int(time.time() * 1000)
    with closing(sqlite3.connect(home / "state/state.db")) as state, state:
        for table in "alerts", "findings", "queries", "applications", "logs", "directories":
            state.execute(f"DELETE FROM {table}")
        state.execute("INSERT INTO directories VALUES (1, ?, ?, ?, ?)", (str(logs), now, index, count))
        for application in analyze(logs, "--shard", f"{index}/{count}"):
            state.execute("INSERT INTO logs (directory, name, found_at, in_first_scan) VALUES (1, ?, ?, 1)",
                          (application["name"], now + HOUR * 1000))


def test_the_upgrade_from_division_by_log_neither_repeats_nor_loses_an_alert(tmp_path):
    logs = tmp_path / "logs"
    for name in "abcdef":
        arrive(logs, run(name=name, ago=HOUR / 2), name)
    for index in range(3):
        state_divided_by_log(tmp_path / str(index), logs, index, 3)
    for name in "ghijkl":  # uploaded, hours late, while the shards are down
        arrive(logs, run(name=name, ago=3 * HOUR), name)
    live = {name: split_at_skew(run(name=name, ago=2 * HOUR)) for name in "mnopqr"}
    for name, (head, _) in live.items():
        arrive(logs, head, f"{name}.inprogress")
    with Webhook() as peer, fleet(tmp_path, logs, 3, peer) as shards:
        wait_for(lambda: notified(peer) >= set("ghijklmnopqr"))
        wait_for(lambda: total(shards, "logs", state="live") == 6 and total(shards, "logs", state="waiting") == 0)
        for name in "stuvwx":
            arrive(logs, run(name=name, ago=-60), name)
        wait_for(lambda: notified(peer) >= set("stuvwx"))
        settle(shards, 18)
        assert notified(peer) == set("ghijklmnopqrstuvwx")
        assert all(total(shards, "findings_total", kind="skew", app_name=name) == 1 for name in "stuvwx")
