#!/usr/bin/python3
"""Reads logs from a real MinIO and from Azurite, through the rclone on PATH, and breaks things in the middle of a read.

The binary is $SPARKWATCH, or build/sparkwatch.
"""
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from long_logs import application, many_queries
from store_servers import Azurite, Minio, Store

from buckets import SECRET_KEY, children_of
from conftest import LOGS, sparkwatch
from runs import run, split_at_skew
from servers import Alertmanager, Watch, Webhook, wait_for


def same_report(store: Store, url: str, conf: Path) -> None:
    for folder in "samples", "formats", "cases":
        remote = sparkwatch("analyze", "--format", "json", f"{url}/{folder}", "--spark-conf", conf).stdout
        assert remote.replace(url, str(LOGS)) == sparkwatch("analyze", "--format", "json", LOGS / folder).stdout
        applications = json.loads(remote)["applications"]
        print(f"  {url}/{folder}: the same bytes as from a disk, for {len(applications)} logs and "
              f"{sum(len(each['findings']) for each in applications)} findings")


def names_cause(url: str, conf: Path, cause: str, secret: str) -> None:
    message = sparkwatch("analyze", url, "--spark-conf", conf, status=3).stderr
    assert cause in message and secret not in message, message
    print(" ", message.strip())


def alerts_early(store: Store, what: str, begin: dict[str, bytes], finish: dict[str, bytes]) -> None:
    """Uploads `begin`, and only after the alert `finish`. The first key of `begin` is then deleted."""
    home = store.home / what
    with (Webhook() as webhook, Alertmanager(home / "alertmanager", webhook) as alertmanager,
          Watch(home, f"{store.url}/{what}", "--spark-conf", store.conf, "--alertmanager", alertmanager.url,
                config={"watch": {}}) as watch):
        watch.ready()
        for key, content in begin.items():
            store.put(f"{what}/{key}", content)
        assert wait_for(webhook.alerts, 60)[0]["labels"]["alertname"] == "SparkSkew"
        for key, content in finish.items():
            store.put(f"{what}/{key}", content)
            wait_for(lambda: watch.metric("lost_seconds_total"), 60)
        store.delete(f"{what}/{next(iter(begin))}")
        watch.finished(1)
        assert watch.metric("findings_total", kind="skew") == len(webhook.alerts()) == 1, watch.log()
        assert watch.metric("read_bytes_total") == len(run()) and "error" not in watch.log(), watch.log()
    print(f"  a {what} log alerted once, before its end was uploaded, and was read once")


def common_checks(store: Store) -> None:
    for folder in "samples", "formats", "cases":
        store.upload(LOGS / folder, folder)
    same_report(store, store.url, store.conf)
    head, tail = split_at_skew(run())
    folder = "eventlog_v2_app/"
    alerts_early(store, "rolling", {folder + "appstatus_app.inprogress": b"", folder + "events_1_app": head},
                 {folder + "events_2_app": tail, folder + "appstatus_app": b""})
    alerts_early(store, "growing", {"app.inprogress": head}, {"app.inprogress": head + tail, "app": head + tail})
    names_cause(store.url.replace("logs", "missing"), store.conf, "`missing` does not exist", SECRET_KEY)


def outcome(watch: Watch) -> tuple[object, ...]:
    wait_for(lambda: watch.metric("logs", state="finished") == 1, 300)
    return (sorted((each["id"], each["summary"], each["occurrences"]) for each in watch.findings(limit=500)),
            watch.metric("findings_total"), watch.metric("operator_output_rows_total"),
            watch.metric("skipped_lines_total"), watch.printed().count("[skew]"))


def faults_in_a_read(minio: Minio) -> None:
    log = minio.home / "local" / "logs" / "long"
    log.parent.mkdir(parents=True)
    with log.open("w") as text:
        text.writelines(application(many_queries(3000)))
    minio.upload(log, "long/log")
    with Watch(log.parents[1]) as watch:
        expected = outcome(watch)
        assert sum(finding["occurrences"] for finding in watch.findings(limit=500)) >= 3000

    def kill_rclone(watch: Watch) -> None:
        os.kill(children_of(watch.process.pid)[0], signal.SIGKILL)
        watch.process.send_signal(signal.SIGCONT)
        wait_for(lambda: "rclone has stopped" in watch.log())

    def restart_store(watch: Watch) -> None:
        minio.close()
        watch.process.send_signal(signal.SIGCONT)
        wait_for(lambda: watch.metric("store_requests_total", operation="status") > 1, 120)
        minio.start()

    def stop_store(watch: Watch) -> None:
        minio.close()
        watch.process.send_signal(signal.SIGCONT)
        wait_for(lambda: watch.metric("logs", state="unreadable"), 300)
        minio.start()

    faults: dict[str, Callable[[Watch], None]] = {
        "rclone killed": kill_rclone, "MinIO restarted": restart_store, "MinIO down for long": stop_store}
    for name, fault in faults.items():
        with Watch(minio.home / name, f"{minio.url}/long", "--spark-conf", minio.conf) as watch:
            share = wait_for(lambda: watch.metric("read_bytes_total"), 120) / log.stat().st_size
            watch.process.send_signal(signal.SIGSTOP)
            fault(watch)
            assert outcome(watch) == expected and watch.metric("store_requests_total", operation="read") > 1
            print(f"  {name} {share:.0%} of the way through {log.stat().st_size / 1e6:.0f} MB: the same "
                  f"findings and counts; read {watch.metric('read_bytes_total') / 1e6:.0f} MB")


def main() -> None:
    print(subprocess.run(["rclone", "version"], capture_output=True, text=True, check=True).stdout.splitlines()[0])
    with tempfile.TemporaryDirectory() as home:
        print("Azurite")
        with Azurite(Path(home) / "azurite") as azurite:
            common_checks(azurite)
            same_report(azurite, azurite.url.replace("abfs", "wasb").replace(".dfs.", ".blob."),
                        azurite.sas_conf("2100-01-01T00:00:00Z"))
            names_cause(azurite.url, azurite.sas_conf("2020-01-01T00:00:00Z"), "the credentials", "sig=")
        print("MinIO")
        with Minio(Path(home) / "minio") as minio:
            common_checks(minio)
            wrong = minio.home / "wrong.conf"
            wrong.write_text(minio.conf.read_text().replace(SECRET_KEY, "mistyped"))
            names_cause(minio.url, wrong, "does not accept the credentials", "mistyped")
            faults_in_a_read(minio)


if __name__ == "__main__":
    main()
