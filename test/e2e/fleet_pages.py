#!/usr/bin/python3
"""Times each view in Chromium, on the state of a daemon that has read a made-up quarter of nightly jobs."""
import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "integration"))

from browser import Chromium  # noqa: E402
from fleet_quarter import DAYS, fleet_runs  # noqa: E402
from made_history import DAY  # noqa: E402
from made_queries import ask  # noqa: E402
from servers import Watch, wait_for  # noqa: E402

BUDGET_SECONDS = 1
OPENINGS = 5
READ_WITHIN_SECONDS = 1800
CONFIG = {"labels": {"from_patterns": [{"label": "team", "app_name": "job-.*(.)", "value": "\\1"}]},
          "watch": {"poll_interval": "1s"}}


def write_logs(directory: Path, jobs: int) -> None:
    """Two jobs in three have a standing problem, so that nearly all of their runs have a finding."""
    for number, (runs, _) in enumerate(fleet_runs(jobs, random.Random(1), time.time() - (DAYS + 0.5) * DAY)):
        for run in runs:
            [run, replace(run, wait=run.wait + run.seconds / 2), replace(run, hot_task=5)][number % 3].write(directory)


def views(watch: Watch) -> dict[str, tuple[str, list[str]]]:
    """Each view's address, and what must be drawn."""
    job = ask(watch, "job", job=ask(watch, "jobs", order="recoverable", limit=1)["jobs"][0]["key"])
    run = job["runs"][0]
    return {
        "fleet": ("fleet", [".attention", ".ranking .trend"]),
        "teams": ("fleet?by=team", [".attention", ".ranking .trend"]),
        "job": (f"job?job={job['key']}", [".run-chart b", ".standing li"]),
        "compare": (f"compare?job={job['key']}&before={run['usual']['run']}&after={run['key']}", [".totals"]),
        "run": (f"application?application={run['key']}", [".core-chart", ".of-path .span"]),
        "query": (f"query?application={run['key']}&query=1", [".node"]),
        "findings": ("findings", [".finding-row"]),
        "applications": ("applications", [".list a"]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=400)
    parser.add_argument("--home", type=Path, help="keeps the logs and the state, to use them again")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sparkwatch-e2e-") as temporary:
        home = Path(given.home or temporary).resolve()
        if not (home / "logs").exists():
            write_logs(home / "logs", given.jobs)
        with Watch(home, config=CONFIG) as watch, Chromium(Path(temporary, "profile")) as browser:
            def regressions_once_read() -> int:
                time.sleep(3)  # asking takes time from the reading
                fleet = ask(watch, "jobs", limit=1)
                return int(fleet["regressions"]) if fleet["run_count"] == given.jobs * DAYS else 0
            wait_for(lambda: 0 < regressions_once_read() == regressions_once_read(), READ_WITHIN_SECONDS)
            print(f"{given.jobs * DAYS:,} runs of {given.jobs} jobs; load {os.getloadavg()[0]:.1f}")
            medians = []
            for name, (address, parts) in views(watch).items():
                times = [browser.seconds_to_paint(f"{watch.url}/#/{address}", parts) for _ in range(OPENINGS)]
                medians.append(statistics.median(times))
                print(f"{name:13} median {medians[-1]:.2f} s, worst {max(times):.2f} s")
    return 0 if max(medians) < BUDGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
