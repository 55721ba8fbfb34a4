"""The account and the replay. A saving is checked against the same made-up run with its problem taken out."""
import json
import random
import re
from dataclasses import replace

import pytest
from pytest import approx

from conftest import LOGS, analyze, sparkwatch
from made_runs import Cluster, Query, Stage, noisy
from made_stages import Task, query_log

GIB = 2**30


@pytest.fixture
def run(tmp_path):
    return lambda *queries, on=Cluster(), **options: analyze(on.run(tmp_path / "log", *queries, **options))[0]


def even(tasks, seconds, *after, seed=0, **others):
    return Stage(noisy(random.Random(seed), tasks, seconds, 0.03), list(after), **others)


def hot(tasks, seconds, hot_seconds, *after):
    stage = even(tasks, seconds, *after)
    stage.seconds[0] = hot_seconds
    return stage


def evened(stage):
    return replace(stage, seconds=[sum(stage.seconds) / len(stage.seconds)] * len(stage.seconds))


def of_kind(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


def told(finding):
    return " ".join([finding["summary"], *finding["notes"], *finding["advice"]])


def test_idle_time_is_put_down_to_its_reason(run):
    report = run(Query([Stage([10] * 16), Stage([10] * 63 + [20], [0])], pause=5, closing=3), on=Cluster(closing=2))
    account = report["account"]
    assert (report["duration_seconds"], account["allocated_core_seconds"]) == (40, 40 * 64)
    assert account["busy_core_seconds"] == 160 + 650
    assert account["idle_core_seconds"] == {
        "no_job": 7 * 64, "driver": 3 * 64, "few_tasks": 48 * 10, "tail": 63 * 10, "scheduling": 0}
    assert account["busy_core_seconds_by_use"]["cpu"] == approx(405)


def test_a_task_holds_its_cpus_and_spark_4_1_does_not_multiply_its_time(tmp_path):
    log = query_log(tmp_path / "log", [Task(2)] * 15 + [Task(30)], executors=4, cores=1,
                    settings={"spark.task.cpus": "8"})
    text = re.sub(r'"Executor Run Time":(\d+)', lambda found: f'"Executor Run Time":{8 * int(found[1])}',
                  log.read_text())
    log.write_text(text.replace('"Total Cores":1', '"Total Cores":8'))
    (report,) = analyze(log)
    (finding,) = of_kind(report, "straggler")
    assert (finding["evidence"]["task_ms"], finding["evidence"]["task_slots"]) == (30_000, 4)
    assert report["account"]["busy_core_seconds"] == 60 * 8


def test_failed_tasks_cost_what_their_recorded_rerun_saved():
    failing, healthy = (analyze(LOGS / "pairs" / f"dropped-connections{name}.zstd")[0] for name in ("", "-fixed"))
    assert failing["lost_seconds"] == approx(failing["duration_seconds"] - healthy["duration_seconds"], rel=0.1)


def test_money_appears_only_with_prices(tmp_path):
    log = Cluster(settings={"spark.executor.memory": "10g"}).run(tmp_path / "log", Query([hot(64, 10, 360)]))
    assert analyze(log)[0]["account"]["cost"] is None and "EUR" not in sparkwatch("analyze", log).stdout
    (tmp_path / "prices.yaml").write_text("prices: {core_hour: 0.05, gib_hour: 0.01, currency: EUR}")
    account = analyze(log, "--config", tmp_path / "prices.yaml")[0]["account"]
    assert account["cost"] == approx(6.4 * 0.05 + 8.8 * 0.01, rel=0.01)
    assert "0.41 EUR" in sparkwatch("analyze", log, "--config", tmp_path / "prices.yaml").stdout


def test_a_stage_that_nothing_waits_for_costs_nothing(run):
    (finding,) = of_kind(run(Query([hot(16, 10, 1000), even(16, 1200), even(64, 5, 0, 1)])), "skew")
    assert (finding["severity"], finding["lost_seconds"]) == ("info", approx(0, abs=1))


def test_a_saving_stops_where_a_parallel_branch_takes_over(run):
    skewed = hot(32, 10, 400)
    stages = [even(32, 60), even(32, 90, 0), even(64, 5, 1, 3)]
    with_skew, without = (run(Query([*stages, stage])) for stage in (skewed, evened(skewed)))
    (finding,) = of_kind(with_skew, "skew")
    assert finding["lost_seconds"] == approx(with_skew["duration_seconds"] - without["duration_seconds"], rel=0.02)


def test_parallel_stages_share_their_saving_are_graded_by_all_of_it_and_notify_once(run, tmp_path):
    report = run(Query([hot(8, 10, 1200) for _ in range(8)] + [even(64, 5, *range(8))]))
    findings = of_kind(report, "skew")
    assert sum(finding["lost_seconds"] for finding in findings) == approx(1200 - 1270 / 8, rel=0.02)
    assert [finding["severity"] for finding in findings] == ["critical"] * 8
    assert "1 notification from" in sparkwatch("backtest", tmp_path / "log").stdout


def test_two_causes_in_one_stage_do_not_hide_each_other(run):
    report = run(Query([replace(hot(64, 10, 600), stalled={5: 590})]))
    both = of_kind(report, "skew") + of_kind(report, "straggler")
    assert [finding["severity"] for finding in both] == ["warning", "warning"]
    assert sum(finding["lost_seconds"] for finding in both) == approx(report["lost_seconds"], abs=0.01)
    assert 560 < report["lost_seconds"] < 590


def test_queries_side_by_side_lose_their_time_once(run):
    report = run(*(Query([hot(8, 5, 100)], thread=thread) for thread in range(8)))
    findings = of_kind(report, "skew")
    assert [finding["lost_seconds"] for finding in findings] == [approx(83, abs=3)] * len(findings) != []
    assert report["lost_seconds"] == approx(83, abs=13)
    assert sum(finding["lost_core_seconds"] for finding in findings) <= report["account"]["allocated_core_seconds"]


@pytest.mark.parametrize("cause, queries, cluster", [
    ("before_jobs", [Query([even(64, 10)], pause=115)], Cluster()),
    ("between_jobs", [Query([even(64, 10)]), Query([even(64, 10)], pause=100)], Cluster()),
    ("after_jobs", [Query([even(64, 10)])], Cluster(closing=100)),
    ("commit", [Query([even(64, 10)], closing=100, plan="Execute InsertIntoHadoopFsRelationCommand")], Cluster()),
    ("planning", [Query([even(64, 10)]), Query([Stage([0.001])], closing=0), Query([even(64, 10)])], Cluster())])
def test_driver_time_has_its_cause(tmp_path, cause, queries, cluster):
    log = cluster.run(tmp_path / "log", *queries)
    if cause == "planning":  # the second query ran for 100 s before its one stage
        start = next(line for line in log.read_text().splitlines() if '"executionId":1,' in line)
        before, after = log.read_text().split(start)
        log.write_text(before + start + re.sub(r"\b18000\d{8}\b", lambda time: str(int(time[0]) + 100_000), after))
    (finding,) = analyze(log)[0]["findings"]
    assert (finding["kind"], finding["cause"], finding["severity"]) == ("driver_time", cause, "warning")
    assert (finding["lost_seconds"], finding["lost_core_seconds"]) == (approx(100, abs=1), approx(100 * 64, abs=64))


def test_a_shell_that_waits_for_its_user_has_idle_executors_and_no_driver_time(run):
    report = run(Query([even(64, 10)]), Query([even(64, 10)], pause=600), on=Cluster(name="PySparkShell"))
    (finding,) = report["findings"]
    assert (finding["kind"], finding["severity"], finding["lost_seconds"]) == ("idle_executors", "warning", 0)
    assert finding["lost_core_seconds"] == approx(585 * 64, rel=0.01)
    assert "`spark.dynamicAllocation.enabled=true`" in told(finding)


def test_a_cluster_that_is_too_large_is_given_its_size(run):
    (finding,) = of_kind(run(Query([even(16, 100), even(16, 100, 0)])), "idle_executors")
    assert "`spark.executor.instances=2`" in told(finding)


def test_late_executors_cost_what_a_run_with_them_saves(run):
    query = Query([even(640, 10)])
    late, prompt = run(query, on=Cluster(arrivals={executor: 90 for executor in range(1, 8)})), run(query)
    (finding,) = late["findings"]
    assert finding["kind"] == "executor_wait" and prompt["findings"] == []
    assert finding["lost_seconds"] == approx(late["duration_seconds"] - prompt["duration_seconds"], rel=0.1)


@pytest.mark.parametrize("tasks, cause, fixed_tasks", [(8, "few_partitions", 64), (66, "last_wave", 128)])
def test_too_few_tasks_cost_what_the_right_number_saves(run, tasks, cause, fixed_tasks):
    slow, quick = run(Query([even(tasks, 100)])), run(Query([even(fixed_tasks, 100 * tasks / fixed_tasks)]))
    (finding,) = of_kind(slow, "low_parallelism")
    assert (finding["cause"], finding["severity"], quick["findings"]) == (cause, "warning", [])
    assert str(fixed_tasks) in finding["advice"][0]
    assert finding["lost_seconds"] == approx(slow["duration_seconds"] - quick["duration_seconds"], rel=0.1)


def test_few_tasks_are_fine_while_other_queries_fill_the_slots(run):
    assert run(Query([even(8, 100)]), Query([even(1200, 10)], thread=1))["findings"] == []


def test_a_loop_of_small_queries_is_one_finding(run):
    report = run(*(Query([even(4, 3, seed=seed)], call_site="save at export.py:40") for seed in range(48)))
    (finding,) = of_kind(report, "low_parallelism")
    assert (finding["cause"], finding["occurrences"]) == ("serial_jobs", 48) and "export.py:40" in told(finding)
    assert finding["lost_seconds"] == approx(report["duration_seconds"] - 10, abs=3)


@pytest.mark.parametrize("share, lost", [(0.45, [approx(80, abs=5)]), (0.1, [])])
def test_garbage_collection_in_every_task_is_pressure(run, share, lost):
    findings = of_kind(run(Query([even(640, 20, gc_share=share)])), "gc_pressure")
    assert [finding["lost_seconds"] for finding in findings] == lost


@pytest.mark.parametrize("used, spills, advised", [
    (3 * GIB, False, True), (3 * GIB, True, False), (20 * GIB, False, False), (0, False, False)])
def test_less_memory_is_advised_only_far_below_the_heap_and_never_after_a_spill(run, used, spills, advised):
    cluster = Cluster(settings={"spark.executor.memory": "32g"}, heap_used=used)
    findings = of_kind(run(Query([even(64, 10, spills=spills)]), on=cluster), "oversized_memory")
    assert ["`spark.executor.memory=6g` (now 32g)" in told(finding) and "pollingInterval" in told(finding)
            for finding in findings] == [True] * advised


def test_a_mostly_idle_run_gets_no_all_clear(tmp_path):
    text = sparkwatch("analyze", Cluster(closing=4).run(tmp_path / "log", Query([even(64, 1)]))).stdout
    assert "No problems found" not in text and re.search(r"idle +\d+%: \d+% no query", text)


def test_a_run_too_long_to_keep_is_folded_and_loses_nothing(run):
    report = run(*(Query([Stage([1] * 4)], pause=12) for _ in range(4500)), on=Cluster(executors=1, cores=4))
    (finding,) = report["findings"]
    assert (finding["cause"], finding["lost_seconds"]) == ("between_jobs", approx(4500 * 11.85, rel=0.02))
    assert report["account"]["scaling"][2]["seconds"] == approx(report["duration_seconds"], rel=0.001)


def untidy(seed):
    """Noisy stages in parallel branches and threads, with hot and stalled tasks, pauses and late executors."""
    chance = random.Random(seed)
    queries = []
    for _ in range(chance.randint(1, 4)):
        stages = []
        for position in range(chance.randint(1, 5)):
            tasks = chance.choice([3, 20, 64, 150, 400])
            seconds = noisy(chance, tasks, chance.uniform(1, 20), chance.uniform(0.05, 0.4))
            seconds[chance.randrange(len(seconds))] *= chance.choice([1, 1, 10, 30])
            stalled = {chance.randrange(len(seconds)): chance.uniform(20, 200)} if chance.random() < 0.3 else {}
            stages.append(Stage(seconds, [at for at in range(position) if chance.random() < 0.4], stalled=stalled))
        queries.append(Query(stages, pause=chance.choice([0.2, 0.2, 40]), thread=chance.choice([0, 0, 1])))
    return queries, Cluster(arrivals={executor: chance.uniform(0, 60) for executor in range(6, 8)})


@pytest.mark.parametrize("dropped", [0, 0.2])
@pytest.mark.parametrize("seed", range(12))
def test_the_account_adds_up_and_no_saving_exceeds_the_run(run, seed, dropped):
    queries, cluster = untidy(seed)
    report = run(*queries, on=cluster, dropped=dropped, seed=seed)
    account, duration = report["account"], report["duration_seconds"]
    held = sum(8 * (duration - cluster.arrivals.get(executor, 0)) for executor in range(8))
    parts = [account["busy_core_seconds"], *account["idle_core_seconds"].values()]
    assert min(parts) >= 0 and sum(parts) == approx(account["allocated_core_seconds"], abs=1e-6)
    assert account["allocated_core_seconds"] == approx(held, abs=0.1)
    assert sum(account["busy_core_seconds_by_use"].values()) == approx(account["busy_core_seconds"], abs=1e-6)
    for costed in report, *report["findings"]:
        assert 0 <= (costed["lost_seconds"] or 0) < duration and 0 <= (costed["lost_core_seconds"] or 0) < held
    if not dropped:
        work = sum(sum(stage.seconds) + sum(stage.stalled.values()) for query in queries for stage in query.stages)
        assert account["busy_core_seconds"] == approx(work, rel=0.001)


@pytest.mark.parametrize("seed", range(12))
def test_the_replay_gives_the_time_on_the_same_and_on_other_cores(run, seed):
    queries, cluster = untidy(seed)
    predicted = {size["cores"]: size["seconds"] for size in run(*queries, on=cluster)["account"]["scaling"]}
    for cores, tolerance in (8, 0.02), (2, 0.15), (16, 0.15):
        rerun = run(*queries, on=replace(cluster, cores=cores))
        assert predicted[8 * cores] == approx(rerun["duration_seconds"], rel=tolerance)


@pytest.mark.parametrize("name", [case["name"] for case in json.loads((LOGS / "cases" / "labels.json").read_text())])
def test_the_replay_gives_a_recorded_run_its_time(name):
    (report,) = analyze(LOGS / "cases" / f"{name}.zstd")
    (own,) = [size for size in report["account"]["scaling"] if size["cores"] == report["account"]["peak_cores"]]
    assert own["seconds"] == approx(report["duration_seconds"], rel=0.02)
