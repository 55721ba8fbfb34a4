"""A query of very many stages must not cost its whole plan at each of them, and must still warn while it runs."""
import json
import subprocess

from conftest import BINARY
from made_stages import Task, node, query_log
from runs import append
from servers import Watch, wait_for


def skewed(hot_seconds):
    return [Task(1)] * 15 + [Task(hot_seconds, megabytes=4096, rows=10**8)]


def test_only_stages_too_short_for_a_warning_wait_for_the_end(tmp_path):
    made = query_log(tmp_path / "made", *[skewed(20)] * 150, skewed(600), other_seconds=1000)
    *running, query_end, application_end = made.read_bytes().splitlines(keepends=True)
    with Watch(tmp_path) as watch:
        log = watch.ready().logs / "app.inprogress"
        append(log, b"".join(running))
        [warning] = wait_for(lambda: watch.findings(kind="skew", min_severity="warning"))
        assert warning["stage_ids"] == [150]
        assert sorted(finding["stage_ids"][0] for finding in watch.findings(kind="skew")) == [*range(100), 150]

        append(log, query_end + application_end)
        log.rename(log.with_suffix(""))
        assert len(watch.finished(1).findings(kind="skew")) == 151


def analyze_within(log, *, cpu_seconds, megabytes):
    """The findings, if `analyze` keeps to the limits. They leave room for a build without optimisation."""
    limited = ["prlimit", f"--cpu={cpu_seconds}", "time", "--format=%M", BINARY, "analyze", "--format", "json", log]
    done = subprocess.run(limited, capture_output=True, text=True, check=True)
    assert int(done.stderr.split()[-1]) < megabytes * 1024
    return json.loads(done.stdout)["applications"][0]["findings"]


def test_memory_under_a_union_grows_with_the_tasks_and_not_with_tasks_times_inputs(tmp_path):
    inputs = 10_000
    plan = node("Union", *(node(f"FileScan csv [a#{each}]", number_of_output_rows=each + 1) for each in range(inputs)))
    # Each input has its own pace, so the one slow task stands out only among those of its input.
    tasks = [Task(1 + 100 * (each % 2), metrics={each + 1: 1000}) for each in range(inputs) for _ in range(4)]
    tasks[0] = Task(90, megabytes=4096, rows=10**8, metrics={1: 10**8})
    log = query_log(tmp_path / "log", tasks, plan=plan, from_files=True)
    found = analyze_within(log, cpu_seconds=60, megabytes=200)
    [skew] = [each for each in found if each["kind"] in ("skew", "straggler")]
    assert skew["evidence"]["task_ms"] == 90_000


def test_time_for_a_union_of_joins_does_not_grow_with_stages_times_plan(tmp_path):
    joins = 3_000

    def join(each):
        sides = [node(f"Exchange hashpartitioning(k#{side}, 200)", node(f"FileScan csv [k#{side}]"), records_read=side)
                 for side in (4 * each + 1, 4 * each + 2)]
        text = f"SortMergeJoin [k#{4 * each + 1}], [k#{4 * each + 2}], Inner"
        return node("Exchange SinglePartition", node(text, *sides, number_of_output_rows=4 * each + 3))

    stages = [[Task(1, metrics={4 * each + 1: 10**6})] * 3 + [Task(600, 4096, 10**8, metrics={4 * each + 1: 10**8})]
              for each in range(joins)]
    log = query_log(tmp_path / "log", *stages, plan=node("Union", *map(join, range(joins))))
    skews = [each for each in analyze_within(log, cpu_seconds=20, megabytes=200) if each["kind"] == "skew"]
    assert len(skews) == joins and {each["cause"] for each in skews} == {"join_key"}
