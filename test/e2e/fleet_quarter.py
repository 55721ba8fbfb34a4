#!/usr/bin/python3
"""Counts the false and the found regressions in the logs of a made-up quarter of nightly jobs."""
import argparse
import json
import random
import resource
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from subprocess import run

sys.path.append(str(Path(__file__).resolve().parents[1] / "integration"))

from conftest import BINARY  # noqa: E402
from made_history import CAUSES, DAY, MONDAY, MadeRun, nightly  # noqa: E402

DAYS = 91
FIRST_PLANTED_DAY = 14
WEEKENDS = (1, 1, 0.4, 1.5, 2, 3, 5)  # times a weekday's data

Causes = dict[str, str]  # of the doubled runs, by their ids


def fleet_runs(jobs: int, chance: random.Random, first: float = MONDAY) -> Iterator[tuple[list[MadeRun], Causes]]:
    """Each job's runs, of which two are doubled."""
    for job in range(jobs):
        name = "job-" + "".join(chr(ord("g") + int(digit)) for digit in str(job))  # digits would be taken for a date
        runs = nightly(name, DAYS, chance.getrandbits(32), chance.choice(WEEKENDS), first + chance.uniform(0, DAY))
        seconds = chance.choice([300, 900, 3600])
        runs = [replace(each, seconds=seconds) for each in runs]
        planted = {}
        for day in chance.sample(range(FIRST_PLANTED_DAY, DAYS), 2):
            planted[runs[day].id] = chance.choice(CAUSES)
            runs[day] = runs[day].doubled(planted[runs[day].id])
        yield runs, planted


def write_fleet(directory: Path, jobs: int, chance: random.Random) -> Causes:
    planted: Causes = {}
    for runs, causes in fleet_runs(jobs, chance):
        planted |= causes
        for each in runs:
            each.write(directory, f"{chance.getrandbits(64):x}")
    return planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sparkwatch-e2e-") as directory:
        planted = write_fleet(Path(directory), given.jobs, random.Random(given.seed))
        report = run([BINARY, "jobs", "--format", "json", directory], capture_output=True, check=True).stdout
    jobs = json.loads(report)["jobs"]
    runs = [each for job in jobs for each in job["runs"]]
    found = {each["id"]: finding["cause"] for each in runs for finding in each["findings"]
             if finding["kind"] == "regression"}
    false = len(found.keys() - planted.keys())
    right = Counter(cause for run_id, cause in planted.items() if found.get(run_id) == cause)
    trends = sum(job["trend"] is not None for job in jobs)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{len(runs):,} runs of {len(jobs)} jobs, in {usage.ru_utime + usage.ru_stime:.0f} s of CPU time")
    print(f"{false} false regressions ({1000 * false / len(runs):.2f} in 1,000), and {trends} false trends")
    print(f"{right.total()} of {len(planted)} doublings found with their cause ({right.total() / len(planted):.1%}): "
          + ", ".join(f"{cause} {right[cause]} of {count}" for cause, count in Counter(planted.values()).items()))
    if len(runs) != given.jobs * DAYS or false * 1000 > len(runs) or right.total() < 0.95 * len(planted):
        sys.exit("failed")


if __name__ == "__main__":
    main()
