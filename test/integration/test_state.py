"""Restarts, crashes and a state file in trouble: nothing is lost, and nothing is said twice."""
import gzip
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from conftest import LOGS, ROOT, sparkwatch
from runs import HOUR, SPILL, append, arrive, healed, run, split_at_skew
from servers import Watch, Webhook, get, wait_for

# So that an alert which is raised again shows as active again.
BRIEF = {"alerts": {"hold": "1ms"}}


def assert_silent(watch):
    assert watch.printed() == ""
    for name in "findings_total", "active_findings", "operator_output_rows_total", "spill_bytes_total":
        assert watch.metric(name) == 0, name


def change_state(home, statement):
    with closing(sqlite3.connect(home / "state/state.db")) as state:
        state.executescript(statement)


def test_a_restart_reads_no_finished_log_again_and_notifies_what_came_meanwhile(tmp_path):
    arrive(tmp_path / "logs", run(name="seen"))
    with Watch(tmp_path) as watch:
        watch.finished(1).stop(signal.SIGKILL)
    missed = run(name="missed", ago=5 * HOUR)
    arrive(tmp_path / "logs", missed)
    with Watch(tmp_path, "./logs/../logs/", cwd=tmp_path) as watch:
        assert watch.finished(2).metric("read_bytes_total") == len(missed)
        assert watch.metric("active_findings") == len(watch.findings(kind="skew")) == 2
        assert watch.metric("findings_total", kind="skew") == 1


def test_replay_is_silent_after_retention_and_with_lower_thresholds(tmp_path):
    text = run(SPILL)
    skew = run()
    logs = [arrive(tmp_path / "logs", text), arrive(tmp_path / "logs", skew)]
    config = BRIEF | {"detectors": {"skew": {"data_ratio": 10000}}, "retention": {"max_age": "1ms"}}
    with Watch(tmp_path, config=config) as watch:
        assert watch.finished(2).metric("findings_total", kind="skew") == 0
        watch.reload(config)
        wait_for(lambda: watch.findings() == [])
    for log in logs:
        log.with_suffix(".gz").write_bytes(gzip.compress(log.read_bytes(), 1))
        log.unlink()
    with Watch(tmp_path) as watch:
        wait_for(lambda: watch.metric("read_bytes_total") == len(text) + len(skew))
        assert_silent(watch.finished(2))


def test_a_compacted_log_is_not_counted_again(tmp_path):
    [compacted] = (LOGS / "formats/compacted").iterdir()
    log = shutil.copytree(LOGS / "formats" / compacted.name, tmp_path / "logs" / compacted.name)
    with Watch(tmp_path, config=BRIEF) as watch:
        assert watch.finished(1).metric("operator_output_rows_total") > 0
    shutil.rmtree(log)
    shutil.copytree(compacted, log)
    with Watch(tmp_path) as watch:
        wait_for(lambda: watch.metric("read_bytes_total"))
        assert_silent(watch.finished(1))


def test_another_run_under_the_same_name_is_news(tmp_path):
    arrive(tmp_path / "logs", run(ago=3 * HOUR), "app")
    with Watch(tmp_path) as watch:
        assert watch.finished(1).metric("active_findings") == 0
        arrive(watch.logs, run(ago=2 * HOUR), "app")
        wait_for(lambda: watch.metric("active_findings") == 1 and len(watch.findings(kind="skew")) == 2)


def test_a_log_that_was_given_up_and_resumes_counts_as_if_read_whole(tmp_path):
    text = run()
    head, tail = split_at_skew(text)
    arrive(tmp_path / "logs", run(name="whole-orders"))
    log = arrive(tmp_path / "logs", head, "app.inprogress")
    config = {"watch": {"poll_interval": "20ms", "idle_timeout": "50ms"}, "retention": {"max_age": "1ms"}}
    with Watch(tmp_path, config=config) as watch:
        watch.finished(2).reload(config)
        wait_for(lambda: not watch.findings(app_name="whole-orders"))
        append(log, tail)
        skew = {"kind": "skew"}  # while it was silent, its driver also counted as lost
        for name, labels in ("operator_output_rows_total", {}), ("findings_total", skew), ("active_findings", skew):
            whole = watch.metric(name, app_name="whole-orders", **labels)
            wait_for(lambda: watch.metric(name, app_name="nightly-orders", **labels) == whole > 0)
        assert watch.printed().count("warning[skew]") == 2


def test_a_finding_that_its_query_does_not_confirm_is_withdrawn_even_after_a_restart(tmp_path):
    head, tail = split_at_skew(run())
    log = arrive(tmp_path / "logs", head, "app.inprogress")
    with Watch(tmp_path) as watch:
        wait_for(lambda: watch.metric("active_findings") == 1)
    append(log, tail)
    log.rename(log.with_suffix(""))
    with Watch(tmp_path, config={"detectors": {"skew": {"enabled": False}}}) as watch:
        assert watch.finished(1).findings(kind="skew") == [] and watch.metric("active_findings", kind="skew") == 0


def test_history_stays_history_through_a_crash_in_the_backlog(tmp_path):
    head, tail = split_at_skew(run(ago=2 * HOUR))
    log = arrive(tmp_path / "logs", b"", "app.inprogress")
    with Watch(tmp_path) as watch:
        watch.ready().stop(signal.SIGKILL)
    append(log, head + tail)
    with Watch(tmp_path) as watch:
        wait_for(lambda: watch.metric("findings_total", kind="skew"))
        assert watch.metric("active_findings") == 0


def test_the_state_is_private_and_for_one_daemon(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg"))
    (tmp_path / "xdg").mkdir()
    (tmp_path / "xdg/sparkwatch").symlink_to(tmp_path / "state")
    with Watch(tmp_path, umask=0) as watch:
        watch.ready()
        assert all(path.stat().st_mode & 0o077 == 0 for path in [tmp_path / "state", *tmp_path.glob("state/*")])
        assert "another sparkwatch is using it" in sparkwatch("watch", watch.logs, "--listen", "127.0.0.1:0",
                                                              status=4).stderr


@pytest.mark.parametrize("harm, message", [
    (lambda home: change_state(home, "PRAGMA user_version = 99"), "has schema version 99"),
    (lambda home: change_state(home, "UPDATE alerts SET json = '{}'"), "is damaged"),
    (lambda home: (home / "state/state.db").write_bytes(b"not a database" * 100), "is damaged"),
    (lambda home: (home / "state/state.db").write_bytes(b""), "is damaged")])
def test_a_state_that_cannot_be_used_is_reported_and_left_alone(tmp_path, harm, message):
    arrive(tmp_path / "logs", run())
    with Watch(tmp_path) as watch:
        watch.finished(1)
    harm(tmp_path)
    state = tmp_path / "state/state.db"
    before = state.read_bytes()
    with Watch(tmp_path) as watch:
        wait_for(lambda: message in watch.log())
        assert str(state) in watch.log() and watch.series("state_healthy") == [({}, 0)]
        assert [get(watch.url + path)[0] for path in ("/-/healthy", "/-/ready", "/api/v1/findings")] == [200, 503, 503]
        assert state.read_bytes() == before
        state.unlink()
        watch.reload({})
        assert watch.ready().metric("state_healthy") == 1


def test_a_full_disk_is_reported_and_costs_no_finding(tmp_path):
    head, tail = split_at_skew(run())
    with Webhook() as peer, Watch(tmp_path, "--alertmanager", peer.url) as watch:
        arrive(watch.logs, healed(run()))
        log = arrive(watch.logs, head[:len(head) // 2], "app.inprogress")
        wait_for(lambda: watch.finished(1).metric("logs", state="live") == 1)
        # Room for the daemon's own log, but none for the state to grow.
        limits = resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (16384, limits[1]))
        append(log, head[len(head) // 2:] + tail)
        log.rename(log.with_suffix(""))
        wait_for(lambda: watch.metric("state_healthy") == 0 and "disk full" in watch.log())
        assert watch.findings(kind="skew") == [] and watch.metric("findings_total", kind="skew") == 0
        resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, limits)
        assert len(watch.finished(2).findings(kind="skew")) == watch.metric("findings_total", kind="skew") == 1
        assert watch.metric("state_healthy") == 1
        assert len(wait_for(lambda: {alert["startsAt"] for _, _, body in list(peer.posts) for alert in body})) == 1


def test_random_kills_and_outages_lose_nothing_and_repeat_nothing():
    subprocess.run([sys.executable, ROOT / "test/e2e/kill_recovery.py", "--kills", "15"], check=True, timeout=300)
