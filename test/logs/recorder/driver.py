"""The Spark driver process: python -m recorder.driver WORK (tables | job NAME... | derive FORMATS)."""
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from .cluster import standalone
from .derived import compact, write_codecs
from .job import Run
from .jobs import JOBS
from .session import session
from .tables import build_tables
from .wide import WIDE, warm_up

ONE_ZSTD_FILE = {"eventLog.compress": "true", "eventLog.compression.codec": "zstd", "eventLog.rolling.enabled": "false"}


def class_path(work: Path) -> dict[str, object]:
    return dict.fromkeys(("driver.extraClassPath", "executor.extraClassPath"), work / "classes")


def run_job(work: Path, name: str) -> None:
    job, body = JOBS[name]
    scratch = Path.cwd()
    conf: dict[str, object] = {**ONE_ZSTD_FILE, "sql.files.maxPartitionBytes": "32m", **job.conf}
    conf |= class_path(work)
    with ExitStack() as stack:
        cluster = stack.enter_context(standalone(job.workers, scratch)) if job.workers else None
        if cluster:
            conf |= {"cores.max": sum(job.workers), "scheduler.minRegisteredResourcesRatio": 1,
                     "scheduler.maxRegisteredResourcesWaitingTime": "120s"}
        master = cluster.url if cluster else job.master
        spark = stack.enter_context(session(job.app_name or name, scratch, work / "events" / name, conf, master))
        body(Run(spark, work / "tables", scratch, cluster))


def run_jobs(work: Path, names: Sequence[str]) -> None:
    if JOBS[names[0]][0].warm:
        with session("warm-up", Path.cwd(), conf=WIDE | class_path(work)) as spark:
            warm_up(Run(spark, work / "tables", Path.cwd()))
    for name in names:
        run_job(work, name)


def main(work: Path, step: str, *arguments: str) -> None:
    if step == "job":
        run_jobs(work, arguments)
        return
    with session(step, Path.cwd()) as spark:
        if step == "tables":
            build_tables(spark, work / "tables")
        else:
            write_codecs(spark, Path(arguments[0]) / "workload.zstd")
            compact(spark, Path(arguments[0]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
