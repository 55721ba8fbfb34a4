"""A query of very many stages must not cost its whole plan at each of them, and must still warn while it runs."""
from made_stages import Task, query_log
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
