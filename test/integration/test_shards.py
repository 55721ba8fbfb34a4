"""Several processes over one directory: each log belongs to exactly one."""
import json
from collections import Counter
from contextlib import ExitStack

import pytest
from conftest import analyze, sparkwatch
from runs import HOUR, append, arrive, run, split_at_skew
from servers import Watch, wait_for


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


def test_three_daemons_report_each_finding_exactly_once(tmp_path):
    logs = tmp_path / "logs"
    for number in range(6):
        arrive(logs, run(), f"old-{number}")
    with ExitStack() as stack:
        shards = [stack.enter_context(Watch(tmp_path / str(index), logs, "--shard", f"{index}/3")).ready()
                  for index in range(3)]
        for number in range(6):
            head, tail = split_at_skew(run())
            log = arrive(logs, head, f"live-{number}.inprogress")
            append(log, tail)
            log.rename(log.with_suffix(""))
        wait_for(lambda: sum(shard.metric("logs", state="finished") for shard in shards) == 12)
        reported = [[(finding["application_id"], finding["id"]) for finding in shard.findings()] for shard in shards]
        expected = [(application["id"], finding["id"]) for application in analyze(logs)
                    for finding in application["findings"]]
        assert all(reported) and Counter(sum(reported, [])) == Counter(expected)
        assert sum(shard.metric("findings_total", kind="skew") for shard in shards) == 12


def test_logs_that_move_to_a_shard_are_a_first_scan_and_its_own_still_notify(tmp_path):
    with Watch(tmp_path, "--shard", "0/2") as watch:
        watch.ready()
    for name in "abcdefgh":
        arrive(tmp_path / "logs", run(name=name, ago=2 * HOUR), name)
    own = {application["name"] for application in analyze(tmp_path / "logs", "--shard", "0/2")}
    assert 0 < len(own) < 8
    with Watch(tmp_path) as watch:
        assert watch.finished(8).metric("findings_total", kind="skew") == 8
        assert {labels["app_name"] for labels, held in watch.series("active_findings") if held} == own
