"""Watching a bucket: what it notifies, what it costs, and what faults do to it."""
import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from buckets import children_of, s3_properties, write_conf
from runs import FANOUT, HOUR, SPILL, append, run, split_at_skew
from servers import Watch, Webhook, get, wait_for

ROLLING = "events/eventlog_v2_app/"


def watch_of(bucket, home, *flags, **watching):
    conf = write_conf(home / "spark-defaults.conf", s3_properties(bucket.url))
    return Watch(home, "--spark-conf", conf, "s3a://logs/events", *flags,
                 config={"watch": {"poll_interval": "20ms", "remote_poll_interval": "30ms"} | watching})


def after_scans(bucket, scans):
    goal = bucket.count("list", "events/") + scans
    wait_for(lambda: bucket.count("list", "events/") >= goal)


def posted(webhook):
    return [alert for _, _, alerts in list(webhook.posts) for alert in alerts]


def test_a_rolling_log_alerts_before_its_last_part_and_each_part_is_fetched_once(bucket, tmp_path):
    head, tail = split_at_skew(run())
    with Webhook() as alertmanager, watch_of(bucket, tmp_path, "--alertmanager", alertmanager.url) as watch:
        watch.ready()
        bucket.put(ROLLING + "appstatus_app.inprogress", b"")
        wait_for(lambda: watch.metric("logs", state="live") == 1)
        bucket.put(ROLLING + "events_1_app", head)
        assert wait_for(lambda: posted(alertmanager))[0]["labels"]["alertname"] == "SparkSkew"
        bucket.put(ROLLING + "events_2_app", tail)
        bucket.put(ROLLING + "appstatus_app", b"")
        del bucket.objects[ROLLING + "appstatus_app.inprogress"]
        watch.finished(1)
        after_scans(bucket, 3)
        assert watch.metric("findings_total", kind="skew") == 1 and "error" not in watch.log()
        assert bucket.sent == {ROLLING + "events_1_app": len(head), ROLLING + "events_2_app": len(tail)}
        for operation in "status", "read":
            assert watch.metric("store_requests_total", operation=operation) == bucket.count(operation)


def test_a_late_alert_states_its_age_and_the_delay_is_measured(bucket, tmp_path):
    bucket.put("events/history", run(ago=2 * HOUR))
    with Webhook() as alertmanager, watch_of(bucket, tmp_path, "--alertmanager", alertmanager.url) as watch:
        assert watch.finished(1).series("read_delay_seconds_count") == []
        late = run(name="late", ago=HOUR / 2)
        bucket.put("events/late", late)
        bucket.put("events/prompt", run(name="prompt", ago=-HOUR))  # prompt however slow this test is
        wait_for(lambda: len({alert["labels"]["app_name"] for alert in posted(alertmanager)}) == 2)
        descriptions = {alert["labels"]["app_name"]: alert["annotations"]["description"]
                        for alert in posted(alertmanager)}
        assert re.search(r"\nLate: This happened at 2\S+Z, 3\dm.* before it was reported", descriptions["late"])
        assert "Late" not in descriptions["prompt"]
        watch.finished(3)
        stages = late.count(b"SparkListenerStageCompleted")
        assert [watch.metric("read_delay_seconds_bucket", directory="s3a://logs/events", le=bound)
                for bound in ("1", "900", "3600")] == [stages, stages, 2 * stages]


def test_finished_logs_cost_only_the_listing_even_after_a_restart(bucket, tmp_path):
    bucket.put("events/single", run())
    bucket.put("events/single.inprogress", b"left by a rename that was a copy", ago=HOUR)
    bucket.put("events/dead.inprogress", split_at_skew(run(ago=2 * HOUR))[0], ago=2 * HOUR)
    bucket.put(ROLLING + "events_1_app", run(SPILL), ago=HOUR)
    bucket.put(ROLLING + "appstatus_app", b"")
    for number in range(1500):
        bucket.put(f"events/_hidden/{number}", b"")
    for reads in 3, 0:
        bucket.calls.clear()
        with watch_of(bucket, tmp_path) as watch:
            watch.finished(3)
            after_scans(bucket, 6)
            assert bucket.count("read") == bucket.count("status") == reads
            assert {call.key for call in bucket.calls if call.operation == "list"} == {"events/"}
            if reads > 0:  # one listing may be under way
                assert bucket.count("list") - 1 <= watch.metric("store_requests_total", operation="list") <= (
                    bucket.count("list") + 1)
            else:
                bucket.put("events/single", run(FANOUT))
                wait_for(lambda: watch.metric("findings_total", kind="fanout"))


def test_a_quiet_log_is_left_to_the_scans_which_wake_it(bucket, tmp_path):
    head, tail = split_at_skew(run())
    bucket.put(ROLLING + "appstatus_app.inprogress", b"")
    bucket.put(ROLLING + "events_1_app", head, ago=HOUR / 2)
    with watch_of(bucket, tmp_path, remote_poll_interval="1s") as watch:  # it looks by itself only after 100 s
        wait_for(lambda: watch.metric("logs", state="live") == 1)
        after_scans(bucket, 3)
        assert bucket.count("list", ROLLING) == 0
        bucket.put(ROLLING + "events_2_app", tail)
        wait_for(lambda: watch.metric("read_bytes_total") == len(head + tail))


def test_an_old_marker_without_a_part_is_no_running_application_until_a_part_comes(bucket, tmp_path):
    bucket.put(ROLLING + "appstatus_app.inprogress", b"", ago=2 * HOUR)
    with watch_of(bucket, tmp_path) as watch:
        assert watch.finished(1).metric("logs", state="live") == 0
        bucket.put(ROLLING + "events_1_app", split_at_skew(run())[0])
        wait_for(lambda: watch.metric("active_findings", kind="skew") == watch.metric("logs", state="live") == 1)


def test_a_listing_that_fails_part_way_does_not_say_that_logs_are_gone(bucket, tmp_path):
    head, tail = split_at_skew(run())
    for number in range(1000):
        bucket.put(f"events/_hidden/{number}", b"")
    bucket.put(ROLLING + "appstatus_app.inprogress", b"")
    bucket.put(ROLLING + "events_1_app", head)
    with watch_of(bucket, tmp_path) as watch:
        wait_for(lambda: watch.metric("findings_total", kind="skew"))
        bucket.refusal = lambda call: (400, "ExpiredToken") if call.after or call.key == ROLLING else None
        wait_for(lambda: watch.metric("logs", state="unreadable") == 1 and "will keep trying" in watch.log())
        last_good = watch.metric("last_good_poll_timestamp_seconds")
        looks = bucket.count("list", ROLLING)
        after_scans(bucket, 6)
        wait_for(lambda: bucket.count("list", ROLLING) > looks)
        assert "readable again" not in watch.log()
        assert watch.metric("last_good_poll_timestamp_seconds") == last_good
        assert watch.log().count("the credentials have expired") == 2
        bucket.put(ROLLING + "events_2_app", tail)
        bucket.refusal = lambda call: None
        wait_for(lambda: watch.metric("read_bytes_total") == len(head + tail))
        assert bucket.count("read") == 2 and watch.metric("findings_total", kind="skew") == 1

        bucket.objects = {key: found for key, found in bucket.objects.items() if not key.startswith(ROLLING)}
        watch.finished(1)


def test_a_read_that_fails_for_good_is_begun_again_and_repeats_nothing(bucket, tmp_path):
    head, tail = split_at_skew(run())
    bucket.put(ROLLING + "appstatus_app.inprogress", b"")
    bucket.put(ROLLING + "events_1_app", head)
    with watch_of(bucket, tmp_path) as watch:
        wait_for(lambda: watch.metric("findings_total", kind="skew"))
        bucket.refusal = lambda call: (403, "AccessDenied") if call.operation == "read" else None
        bucket.put(ROLLING + "events_2_app", tail)
        del bucket.objects[ROLLING + "appstatus_app.inprogress"]
        wait_for(lambda: "access is denied" in watch.log())
        bucket.refusal = lambda call: None
        watch.finished(1)
        assert watch.metric("findings_total", kind="skew") == watch.printed().count("warning[skew]") == 1
        assert watch.metric("lost_seconds_total") > 0


def test_a_file_that_grows_on_a_remote_is_followed_through_its_rename(tmp_path, monkeypatch):
    (tmp_path / "rclone.conf").write_text("[disk]\ntype = local\n")
    monkeypatch.setenv("RCLONE_CONFIG", str(tmp_path / "rclone.conf"))
    head, tail = split_at_skew(run())
    with Watch(tmp_path, f"disk:{tmp_path}/logs", config={"watch": {"remote_poll_interval": "30ms"}}) as watch:
        log = watch.ready().logs / "app.inprogress"
        append(log, head + tail[:10])
        wait_for(lambda: watch.metric("findings_total", kind="skew"))
        append(log, tail[10:])
        wait_for(lambda: watch.metric("lost_seconds_total"))
        log.rename(log.with_suffix(""))
        assert watch.finished(1).metric("findings_total", kind="skew") == 1
        assert watch.metric("skipped_lines_total") == 0


def is_running(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_rclone_wants_a_password_is_started_again_and_ends_with_the_daemon(bucket, tmp_path, ending):
    with watch_of(bucket, tmp_path) as watch:
        [first] = children_of(watch.ready().process.pid)
        os.kill(first, signal.SIGKILL)
        bucket.put("events/app", run())
        watch.finished(1)
        [second] = wait_for(lambda: [child for child in children_of(watch.process.pid) if child != first])
        sockets = ""
        for link in Path(f"/proc/{second}/fd").iterdir():
            with suppress(FileNotFoundError):
                sockets += os.readlink(link)
        [port] = [port for port, inode in re.findall(r"0100007F:(\w+) \S+ 0A (?:\S+ +){5}(\d+)",
                                                     Path("/proc/net/tcp").read_text()) if f"[{inode}]" in sockets]
        assert get(f"http://127.0.0.1:{int(port, 16)}/[sparkwatch:logs]/events/app")[0] == 401
        watch.stop(ending)
        wait_for(lambda: not is_running(second))
        assert "rclone has stopped; starting it again" in watch.log() and "stuck" not in watch.log()


def test_a_reload_takes_new_keys(bucket, tmp_path):
    bucket.put("events/app", run())
    conf = write_conf(tmp_path / "conf", s3_properties(bucket.url) | {"fs.s3a.access.key": "revoked"})
    config = {"directories": ["s3a://logs/events"]}
    with Watch(tmp_path, "--spark-conf", conf, config=config) as watch:
        wait_for(lambda: "does not accept the credentials" in watch.log())
        write_conf(conf, s3_properties(bucket.url))
        watch.reload(config)
        assert len(children_of(watch.finished(1).process.pid)) == 1
