"""Slow hosts and hot keys on wide, untidy clusters."""
import json
import random
import re

import pytest

from conftest import analyze, sparkwatch
from made_runs import Cluster, Query, Stage
from made_stages import Task, node, query_log

SEVERITIES = ["none", "info", "warning", "critical"]


def untidy(chance, tasks, seconds, sigma=0.2, size_sigma=0.2, **others):
    """A stage whose tasks differ in their data, and in their time beyond that."""
    sizes = [seconds * chance.lognormvariate(0, size_sigma) for _ in range(tasks)]
    noise = {index: size * (chance.lognormvariate(0, sigma) - 1) for index, size in enumerate(sizes)}
    return Stage(sizes, stalled=noise, **others)


def diamond(chance, tasks, seconds, **others):
    """Two stages side by side, and one after both."""
    return [untidy(chance, tasks, seconds, after=after, **others) for after in ([], [], [0, 1])]


def of_kind(run, kind, cause=None):
    return [each for each in run["findings"] if each["kind"] == kind and cause in (None, each["cause"])]


def notifications(log):
    return int(re.findall(r"(\d+) notifications? from", sparkwatch("backtest", log).stdout)[0])


def warmed_up(chance, cluster):
    return Query([untidy(chance, cluster.executors * cluster.cores, 1, sigma=0)])


@pytest.mark.parametrize("seed", range(12))
def test_noise_that_has_nothing_to_do_with_hosts_blames_none(tmp_path, seed):
    chance = random.Random(seed)
    cluster = Cluster(*chance.choice([(150, 2), (75, 4), (20, 8)]))
    stages = diamond(chance, 300, 10, sigma=chance.uniform(0.05, 0.5))
    for stage in stages:
        stage.stalled |= {index: 150 for index in range(300) if chance.random() < 0.06}
    (run,) = analyze(cluster.run(tmp_path / "log", warmed_up(chance, cluster), Query(stages)))
    assert of_kind(run, "straggler")
    assert of_kind(run, "straggler", "slow_executor") == []


@pytest.mark.parametrize("seed", range(6))
def test_log_normal_task_times_are_healthy(tmp_path, seed):
    stages = diamond(random.Random(seed), 400, 6, sigma=0.45, size_sigma=0.05)
    (run,) = analyze(Cluster(16, 8).run(tmp_path / "log", Query(stages)))
    assert of_kind(run, "straggler") + of_kind(run, "skew") == []


@pytest.mark.parametrize("seed", range(6))
def test_a_host_that_loses_a_little_in_each_stage_is_found_and_costs_what_a_rerun_saves(tmp_path, seed):
    chance = random.Random(seed)
    executors, cores = chance.choice([(4, 16), (16, 4), (32, 2)])
    slow = chance.randrange(executors)
    queries = [Query(diamond(chance, 64, 2, sigma=0.1, size_sigma=0.1)) for _ in range(8)]
    (run,) = analyze(Cluster(executors, cores, slowdowns={slow: 2.6}).run(tmp_path / "slow", *queries))
    (rerun,) = analyze(Cluster(executors, cores).run(tmp_path / "healthy", *queries))
    (finding,) = of_kind(run, "straggler")
    assert (finding["cause"], finding["evidence"]["host"]) == ("slow_executor", f"node-{slow}")
    assert finding["lost_seconds"] == pytest.approx(run["duration_seconds"] - rerun["duration_seconds"], rel=0.25)
    assert of_kind(rerun, "straggler") == []


@pytest.mark.parametrize("executors_per_host, culprit", [(1, "host node-1"), (2, "executor 1 on node-0")])
@pytest.mark.parametrize("tasks", [40, 200])
def test_a_host_that_slows_many_queries_notifies_once_and_counts_once(tmp_path, executors_per_host, culprit, tasks):
    chance = random.Random(1)
    queries = [Query([untidy(chance, tasks, 20, sigma=0.05, size_sigma=0.05)], plan=plan)
               for plan in ("Project", "Filter", "Sort")]
    cluster = Cluster(4, 4, executors_per_host=executors_per_host)
    (rerun,) = analyze(cluster.run(tmp_path / "healthy", *queries))
    cluster.slowdowns = {1: 6}
    (run,) = analyze(cluster.run(tmp_path / "slow", *queries))
    findings = of_kind(run, "straggler")
    assert all(culprit in finding["summary"] for finding in findings)
    assert sum(finding["occurrences"] for finding in findings[1:]) == 3
    assert "in 3 of 3 stages" in findings[0]["summary"]
    saved = run["duration_seconds"] - rerun["duration_seconds"]
    assert run["lost_seconds"] - rerun["lost_seconds"] == pytest.approx(saved, rel=0.1)
    assert notifications(tmp_path / "slow") == 1


def test_a_host_that_only_has_more_data_is_not_slow(tmp_path):
    tasks = [Task(30, 160, 2_500_000, executor=0) if number % 4 == 0 else Task(12, executor=number % 4)
             for number in range(160)]
    assert of_kind(analyze(query_log(tmp_path / "log", tasks, tasks, tasks))[0], "straggler") == []


@pytest.mark.parametrize("later_stages, cause", [(0, "slow_executor"), (8, "transient")])
def test_a_host_that_has_recovered_is_not_to_be_drained(tmp_path, later_stages, cause):
    first = [Task(2, executor=number % 3) for number in range(120)] + [Task(40, executor=3)] * 6
    (finding,) = of_kind(analyze(query_log(tmp_path / "log", first, *[[Task(5)] * 64] * later_stages))[0], "straggler")
    assert (finding["cause"], "node-3" in finding["summary"]) == (cause, cause == "slow_executor")


def test_an_executors_only_task_cannot_tell_a_slow_host_from_costly_rows(tmp_path):
    log = query_log(tmp_path / "log", [Task(10)] * 99 + [Task(100)], executors=100, cores=1)
    assert [finding["cause"] for finding in of_kind(analyze(log)[0], "straggler")] == ["unknown"]


def zipf(chance, tasks, seconds, hottest):
    sizes = [seconds * (1 + hottest / rank) for rank in range(1, tasks + 1)]
    chance.shuffle(sizes)
    return sizes


@pytest.mark.parametrize("seed", range(4))
def test_zipf_keys_cost_what_even_keys_would_save(tmp_path, seed):
    sizes = zipf(random.Random(seed), 128, 20, 6)
    (run,) = analyze(Cluster(16, 8).run(tmp_path / "hot", Query([Stage(sizes)])))
    (rerun,) = analyze(Cluster(16, 8).run(tmp_path / "even", Query([Stage([sum(sizes) / 128] * 128)])))
    (finding,) = of_kind(run, "skew")
    assert finding["lost_seconds"] == pytest.approx(run["duration_seconds"] - rerun["duration_seconds"], rel=0.1)


def test_bytes_that_understate_a_hot_key_still_show_skew(tmp_path):
    tasks = [Task(10 * size, 48 + 16 * size) for size in zipf(random.Random(0), 200, 1, 7)]
    run = analyze(query_log(tmp_path / "log", tasks, executors=50))[0]
    assert [finding["severity"] for finding in of_kind(run, "skew") + of_kind(run, "straggler")] == ["warning"]
    assert of_kind(run, "skew")


def test_a_hot_key_on_a_slow_host_has_both_causes(tmp_path):
    chance = random.Random(0)
    cluster = Cluster(4, 16, slowdowns={0: 3})
    stage = untidy(chance, 64, 20, sigma=0.05)
    stage.seconds[0] = 120
    (run,) = analyze(cluster.run(tmp_path / "log", Query([stage])))
    (skew,), (host,) = of_kind(run, "skew"), of_kind(run, "straggler", "slow_executor")
    assert skew["evidence"]["task_ms"] == host["evidence"]["task_ms"] > 350_000
    assert skew["lost_seconds"] + host["lost_seconds"] == pytest.approx(325, rel=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_one_more_slow_task_never_lowers_a_stages_severity(tmp_path, seed):
    chance = random.Random(seed)
    stages = diamond(chance, 60, 10)
    severities = []
    for number, index in enumerate(chance.sample(range(60), 4)):
        seconds = chance.uniform(60, 1500)
        if chance.random() < 0.5:
            stages[0].seconds[index] = seconds
        else:
            stages[0].stalled[index] = seconds
        (run,) = analyze(Cluster(16, 8).run(tmp_path / str(number), Query(stages)))
        severities.append(max(SEVERITIES.index(each["severity"]) for each in of_kind(run, "skew") +
                              of_kind(run, "straggler") if each["stage_ids"] == [0]))
    assert severities == sorted(severities)
    assert severities[0] >= SEVERITIES.index("warning")


def test_a_crowd_of_slow_tasks_does_not_hide_one_that_is_far_slower(tmp_path):
    tasks = [Task(5)] * 130 + [Task(30)] * 69 + [Task(400)]
    random.Random(0).shuffle(tasks)
    (finding,) = of_kind(analyze(query_log(tmp_path / "log", tasks))[0], "straggler")
    assert (finding["evidence"]["task_ms"], finding["evidence"]["slow_tasks"]) == (400_000, 1)


@pytest.mark.parametrize("lost_on, named", [([1] * 6 + [2] * 5 + [3, 4], ["1", "2"]), ([*range(30), 1, 1, 2], [])])
def test_lost_executors_are_grouped_by_host(tmp_path, lost_on, named):
    log = query_log(tmp_path / "log", [Task(5)] * 160, executors=40)
    lines = log.read_text().splitlines()
    ended_at = json.loads(lines[-2])["time"]
    for number, host in enumerate(lost_on):
        executor = {"Timestamp": ended_at, "Executor ID": f"lost-{number}"}
        events = [{"Event": "SparkListenerExecutorAdded", **executor, "Executor Info": {"Host": f"node-{host}"}},
                  {"Event": "SparkListenerExecutorRemoved", **executor, "Removed Reason": "RPC client disassociated"}]
        lines[-3:-3] = [json.dumps(event, separators=(",", ":")) for event in events]
    log.write_text("\n".join(lines) + "\n")
    (finding,) = of_kind(analyze(log)[0], "task_failures")
    assert re.findall(r"host node-(\d+)", " ".join(finding["advice"])) == named


@pytest.mark.parametrize("reading_seconds, is_effect", [(30, True), (600, False)])
def test_an_uneven_cache_follows_from_the_key_that_filled_it(tmp_path, reading_seconds, is_effect):
    shuffle = node("Exchange hashpartitioning(shop#1, 100), ENSURE_REQUIREMENTS", records_read=2)
    cached = node("HashAggregate(keys=[shop#1], functions=[count(1)])", shuffle, number_of_output_rows=1)

    def query(name, accumulator, metrics, seconds, **options):
        tasks = [Task(1, metrics=metrics)] * 99 + [Task(seconds, 6400, metrics=metrics)]
        plan = node("InMemoryTableScan [shop#1]", cached, number_of_output_rows=accumulator)
        return query_log(tmp_path / name, tasks, plan=plan, **options).read_text().splitlines(keepends=True)

    filling = query("fill", 3, {1: 10, 2: 10, 3: 10}, 100)
    reading = "".join(query("read", 4, {4: 10}, reading_seconds, from_files=True, executors=4)[7:])
    reading = re.sub(r'("(?:executionId|Stage ID|Job ID|spark.sql.execution.id)":"?)0', r"\g<1>1", reading)
    (tmp_path / "log").write_text("".join(filling[:-1]) + reading)
    root, later = sorted(of_kind(analyze(tmp_path / "log")[0], "skew"), key=lambda finding: finding["stage_ids"])
    assert (root["cause"], later["caused_by"] == root["id"]) == ("aggregation_key", is_effect)
