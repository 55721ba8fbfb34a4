#!/usr/bin/env python3
"""Records the test logs with the Spark in SPARK_HOME and the Java in JAVA_HOME."""
import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from recorder.job import Job
from recorder.jobs import JOBS
from recorder.labels import write_labels
from recorder.scrub import publish
from recorder.session import SOURCES, clean_environment, spark_version
from recorder.wide import compile_udfs


def drive(work: Path, name: str, *step: str) -> None:
    """Runs one step in a driver of its own, from an empty directory and with a clean environment."""
    print(name, flush=True)
    scratch, output = work / "jobs" / name, work / f"{name}.out"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    with output.open("w") as stream:
        status = subprocess.call([sys.executable, "-m", "recorder.driver", str(work), *step],
                                 cwd=scratch, env=clean_environment(scratch), stdout=stream, stderr=stream)
    if status:
        sys.exit(f"{name} failed; Spark's output is in {output}")
    shutil.rmtree(scratch, ignore_errors=True)  # the JVM outlives its Python, and is deleting its own files


def record(work: Path, jobs: Sequence[Job]) -> None:
    """Runs the jobs one after another in one driver."""
    names = [job.name for job in jobs]
    for name in names:
        shutil.rmtree(work / "events" / name, ignore_errors=True)
    drive(work, names[0], "job", *names)
    for job in jobs:
        (raw,) = (work / "events" / job.name).glob("[!.]*")
        target = SOURCES / job.folder / (raw.name if raw.is_dir() else f"{job.name}.zstd")
        if target.is_dir():
            shutil.rmtree(target)
        publish(raw, target, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help="default: every job for this version of Spark")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "sparkwatch-logs",
                        help="where the tables and the raw logs are kept (default: %(default)s)")
    parser.add_argument("--labels", action="store_true", help="only write each labels.json; needs no Spark")
    arguments = parser.parse_args()
    if arguments.labels:
        write_labels()
        return
    if missing := [name for name in ("SPARK_HOME", "JAVA_HOME") if name not in os.environ]:
        parser.error(f"set {' and '.join(missing)}")
    version, work = spark_version(), arguments.work.resolve()
    jobs = {name: job for name, (job, _) in JOBS.items() if version.startswith(f"{job.spark}.")}
    names = arguments.names or list(jobs)
    if unknown := [name for name in names if name not in jobs]:
        parser.error(f"Spark {version} has no job {unknown[0]}; it has: {', '.join(jobs) or 'none'}")
    if not (built := work / "tables/_BUILT").exists():
        drive(work, "tables", "tables")
        built.touch()
    compile_udfs(work / "classes")
    for name in names:
        if not jobs[name].warm:
            record(work, [jobs[name]])
    if warm := [jobs[name] for name in names if jobs[name].warm]:
        record(work, warm)
    if {"workload", "rolling"} & set(names):
        drive(work, "derived", "derive", str(SOURCES / "formats"))


if __name__ == "__main__":
    main()
