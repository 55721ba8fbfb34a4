#!/usr/bin/python3
"""Measures what a bucket on a real MinIO costs at default settings: in requests, and in speed against a local disk.

The binary is $SPARKWATCH, or build/sparkwatch.
"""
import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from long_logs import application, many_queries, one_stage
from store_servers import Minio

from buckets import children_of
from conftest import sparkwatch
from servers import Watch

FINISHED = 20_000
LIVE = 20
ROUNDS = 7


def write_rolling(root: Path, name: str, files: dict[str, str]) -> None:
    (root / f"eventlog_v2_{name}").mkdir(parents=True, exist_ok=True)
    for file, text in files.items():
        (root / f"eventlog_v2_{name}" / file.format(name)).write_text(text)


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1000


def count_requests(title: str, minio: Minio, watch: Watch, action: Callable[[], object]) -> None:
    def counts() -> list[dict[str, float]]:
        theirs = minio.requests()
        return [theirs, {name: watch.metric("store_requests_total", operation=name) for name in theirs}]

    processes = {"sparkwatch": watch.process.pid, "rclone": children_of(watch.process.pid)[0]}
    before, used, start = counts(), {name: usage(pid)[0] for name, pid in processes.items()}, time.monotonic()
    action()
    seconds = time.monotonic() - start
    print(f"{title}, for {seconds:.0f} s")
    for who, earlier, later in zip(("MinIO", "sparkwatch"), before, counts()):
        print(f"  an hour, as {who} counts:",
              ", ".join(f"{(later[name] - earlier[name]) * 3600 / seconds:.0f} {name}" for name in later))
    for name, pid in processes.items():
        print(f"  {name}: {(usage(pid)[0] - used[name]) / seconds:.1%} of a core, at most {usage(pid)[1]:.0f} MB")


def requests(minio: Minio, minutes: float) -> None:
    drafts = minio.home / "drafts"
    start, end = application([])
    start = "".join(line for line in start.splitlines(True) if len(line) < 1000)
    finished = {"appstatus_{}": "", "events_1_{}": start + end}
    queries = many_queries(10_000)

    def upload() -> None:
        minio.upload(drafts, "events")
        shutil.rmtree(drafts)

    for number in range(FINISHED):
        write_rolling(drafts, f"done-{number}", finished)
    for number in range(LIVE):
        write_rolling(drafts, f"live-{number}", {"appstatus_{}.inprogress": "", "events_1_{}": start})
    upload()
    parts = [1] * LIVE
    arrivals: list[float] = []
    delays: list[float] = []

    def keep_busy() -> None:
        """Each live log gets a part every minute, and a finished log arrives every 15 s."""
        began = time.monotonic()
        for step in range(int(minutes * 4)):
            for number in range(step % 4, LIVE, 4):
                parts[number] += 1
                write_rolling(drafts, f"live-{number}", {f"events_{parts[number]}_{{}}": next(queries)})
            write_rolling(drafts, f"arrived-{step}", finished)
            upload()
            arrivals.append(time.monotonic())
            note_arrivals(until=began + 15 * (step + 1))

    def note_arrivals(until: float) -> None:
        while time.monotonic() < until:
            found = int(watch.metric("logs", state="finished")) - FINISHED
            delays.extend(time.monotonic() - arrival for arrival in arrivals[len(delays):found])
            time.sleep(0.5)

    def caught_up(title: str, before: dict[str, float], began: float) -> None:
        while [watch.metric("logs", state=state) for state in ("finished", "live")] != [FINISHED + len(arrivals), LIVE]:
            assert time.monotonic() - began < 3600, watch.log()
            time.sleep(1)
        print(f"{title}: {time.monotonic() - began:.0f} s,",
              ", ".join(f"{count - before[name]:.0f} {name}" for name, count in minio.requests().items()))

    for title in "first start", "restart":
        before, began = minio.requests(), time.monotonic()
        with Watch(minio.home / "watch", f"{minio.url}/events", "--spark-conf", minio.conf,
                   config={"watch": {}}) as watch:
            caught_up(title, before, began)
            if title == "restart":
                break
            count_requests("busy", minio, watch, keep_busy)
            note_arrivals(until=time.monotonic() + 240)
            print(f"  {len(delays)} new logs were read after {statistics.median(delays):.0f} s, "
                  f"and at most {max(delays):.0f} s")
            count_requests("quiet for four minutes", minio, watch, lambda: time.sleep(minutes * 60))
    assert len(delays) == len(arrivals) and max(delays) <= 60


def speed(minio: Minio, given: list[Path]) -> None:
    logs = list(given)
    if not logs:
        plain = minio.home / "tasks"
        with plain.open("w") as text:
            text.writelines(application(one_stage(200_000)))
        subprocess.run(["zstd", "-q1", str(plain), "-o", f"{plain}.zstd"], check=True)
        logs = [plain.with_suffix(".zstd"), plain]
    for log in logs:
        minio.upload(log, f"speed/{log.name}")
        times: dict[str, list[float]] = {str(log): [], f"{minio.url}/speed/{log.name}": []}
        for _ in range(ROUNDS):
            for where, taken in times.items():
                began = time.monotonic()
                sparkwatch("analyze", where, "--spark-conf", minio.conf, stdout=subprocess.DEVNULL)
                taken.append(time.monotonic() - began)
        local, remote = (statistics.median(taken) for taken in times.values())
        print(f"{log.name}, {log.stat().st_size / 1e6:.0f} MB stored: {local:.2f} s from a disk and {remote:.2f} s "
              f"from MinIO, {local / remote:.0%} of the speed (medians of {ROUNDS}; load {os.getloadavg()[0]:.1f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    checks = parser.add_subparsers(dest="check", required=True)
    checks.add_parser("requests").add_argument("--minutes", type=float, default=5, help="for each of two phases")
    checks.add_parser("speed").add_argument("logs", nargs="*", type=Path, help="by default, one that it makes")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Minio(Path(home)) as minio:
        if given.check == "requests":
            requests(minio, given.minutes)
        else:
            speed(minio, given.logs)


if __name__ == "__main__":
    main()
