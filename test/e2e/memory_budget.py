#!/usr/bin/python3
"""Checks that memory does not grow with the number of logs that have a very long line.

usage: memory_budget.py [TIMES]. There are TIMES (10) times 16 logs with a 50 MB plan, or 12 with a line of 300 MB.
The binary is $SPARKWATCH or build/sparkwatch. A process is killed when it passes the limit.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import long_logs
from recorded_events import LOGS
from soak import write_log

sys.path.append(str(LOGS.parent / "integration"))
from conftest import BINARY  # noqa: E402
from measured_daemon import MB, MeasuredDaemon  # noqa: E402

LIMIT_MB = 600
LIMIT_SECONDS = 900


def peak_mb(process: "subprocess.Popen[bytes]", is_done: Callable[[], bool]) -> float:
    peak, deadline = 0.0, time.monotonic() + LIMIT_SECONDS
    while peak <= LIMIT_MB and not is_done():
        assert time.monotonic() < deadline, "it is taking too long"
        for size in re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(size) * 1024 / MB
        time.sleep(0.1)
    process.kill()
    process.wait()
    return peak


def check(name: str, count: int, body: Iterable[str]) -> bool:
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        log, _ = write_log(home, body)
        with MeasuredDaemon(home) as daemon:
            for number in range(count):
                os.link(log, daemon.logs / f"application_{number}.zstd")
            watching = peak_mb(daemon.process, lambda: daemon.metric("logs", state="finished") == count)
            assert watching > LIMIT_MB or "skew" in daemon.printed()
        with open(home / "report", "w") as report:
            process = subprocess.Popen([BINARY, "analyze", "--format", "json", daemon.logs], stdout=report,
                                       stderr=subprocess.DEVNULL)
            analyzing = peak_mb(process, lambda: process.poll() is not None)
        if analyzing <= LIMIT_MB:
            runs = json.loads((home / "report").read_text())["applications"]
            assert [run["findings"][0]["kind"] for run in runs] == ["skew"] * count
    passed = max(watching, analyzing) <= LIMIT_MB
    print(f"{'ok  ' if passed else 'FAIL'}  {count} logs with {name}: watch {watching:.0f} MB, "
          f"analyze {analyzing:.0f} MB (at most {LIMIT_MB})", flush=True)
    return passed


def main(times: int) -> int:
    lines = long_logs.long_lines(50 * MB)
    overlong = ['{"Event":"Other","text":"', *["x" * MB] * 300, '"}\n', long_logs.text(long_logs.skewed_query())]
    return 0 if all([check("50 MB of plan text", 16 * times, [lines["plan text"]]),
                     check("a plan of 50 MB of operators", 16 * times, [lines["operators"]]),
                     check("a line of 300 MB", 12 * times, overlong)]) else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10))
