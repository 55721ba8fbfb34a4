"""What happens to a watched directory, as the whole daemon takes it."""
import ctypes
import os

from made_stages import Task, query_log
from runs import HOUR, append, arrive, run
from servers import Watch, wait_for


def heed_permissions():
    """Root reads everything, until it gives up the two capabilities that let it."""
    drop_capability, override, read_and_search = 24, 1, 2
    for capability in (override, read_and_search) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(drop_capability, capability, 0, 0, 0) == 0


def test_an_unreadable_log_is_named_once_and_read_when_it_becomes_readable(tmp_path):
    log = arrive(tmp_path / "logs", run(name="locked"))
    log.chmod(0)
    with Watch(tmp_path, preexec_fn=heed_permissions) as watch:
        wait_for(lambda: watch.metric("source_errors_total") >= 2)
        assert watch.metric("logs", state="unreadable") == 1
        log.chmod(0o600)
        assert watch.finished(1).metric("active_findings", app_name="locked") == 1
        assert watch.log().count(f"{log}: Permission denied") == 1


def test_a_folder_that_the_first_scan_could_not_list_is_history_too_even_after_a_restart(tmp_path):
    folder = tmp_path / "logs" / "team"
    arrive(folder, run(name="old", ago=48 * HOUR))
    folder.chmod(0)
    with Watch(tmp_path, preexec_fn=heed_permissions) as watch:
        wait_for(lambda: watch.metric("source_errors_total") >= 2)
        assert watch.log().count(f"{folder}: Permission denied") == 1
    folder.chmod(0o700)
    with Watch(tmp_path) as watch:
        assert watch.finished(1).findings(kind="skew") and watch.metric("active_findings") == 0
        os.rename(arrive(tmp_path / "elsewhere", run(name="late", ago=20 * HOUR)), folder / "late")
        assert watch.finished(2).metric("active_findings") == watch.metric("active_findings", app_name="late") == 1


def test_a_log_whose_first_part_is_cleaned_away_is_not_a_new_run(tmp_path):
    lines = run().splitlines(True)
    folder = tmp_path / "logs" / "eventlog_v2_app"
    folder.mkdir(parents=True)
    for number, part in enumerate([lines[:10], lines[10:]], 1):
        (folder / f"events_{number}_app").write_bytes(b"".join(part))
    with Watch(tmp_path) as watch:
        read = watch.finished(1).metric("read_bytes_total")
    (folder / "events_1_app").unlink()
    os.utime(folder / "events_2_app", (0, 0))
    with Watch(tmp_path) as watch:
        wait_for(lambda: watch.metric("read_bytes_total") == read - len(b"".join(lines[:10])))
        assert len(watch.finished(1).findings(kind="skew")) == 1
        assert watch.metric("findings_total") == 0


def test_a_few_seconds_in_the_first_stage_on_a_large_cluster_wait_for_the_querys_end(tmp_path):
    made = query_log(tmp_path / "made", [Task(1)] * 999 + [Task(8, 640)], executors=125, cores=8).read_bytes()
    cut = made.index(b'{"Event":"SparkListenerJobEnd"')
    (tmp_path / "logs").mkdir()
    with Watch(tmp_path) as watch:
        watch.ready()
        log = arrive(tmp_path / "logs", made[:cut])
        assert [finding["severity"] for finding in wait_for(watch.findings)] == ["info"]
        append(log, made[cut:])
        assert [finding["severity"] for finding in watch.finished(1).findings()] == ["warning"]
