"""Lets a small machine stand in for dozens of cores: the rows are few, and a UDF sleeps for each."""
import os
import subprocess
from pathlib import Path

from .job import NO_COALESCING, TASK_PER_FILE, Run
from .session import QUICK_START, SOURCES, spark_home

# Settings that keep down the real CPU time and memory of many tasks at once, and fix the number of tasks.
WIDE = TASK_PER_FILE | NO_COALESCING | {
    "shuffle.sort.bypassMergeThreshold": 0, "buffer.pageSize": "1m", "locality.wait": 0,
    "driver.defaultJavaOptions": f"{QUICK_START} -Xms2g", "executor.defaultJavaOptions": QUICK_START}


def compile_udfs(classes: Path) -> None:
    javac = Path(os.environ["JAVA_HOME"]) / "bin/javac"
    subprocess.run([javac, "-proc:none", "-cp", spark_home() / "jars/*", "-d", classes,
                    *SOURCES.glob("recorder/*.java")], check=True)


def slow_udfs(run: Run, *names: str) -> None:
    """Registers Slow.java under each name: name(value, microseconds)."""
    for name in names:
        run.spark.udf.registerJavaFunction(name, "Slow", "long")


def rows(tasks: int) -> str:
    """SQL for a thousand rows a task. It takes far less real CPU than reading files."""
    return f"range(0, {tasks * 1000}, 1, {tasks})"


def warm_up(run: Run) -> None:
    """Loads and compiles the code of scans, shuffles, joins and aggregates."""
    slow_udfs(run, "slow")
    for hint in ("merge", "broadcast"):
        run.query("Warm up", f"""
            select /*+ {hint}(shippers), repartition(8) */ depot_id, sum(slow(metres, 0))
            from trips join shippers on trip_id = shipper_id group by 1""")


def slow_down(run: Run, worker: int, factor: float) -> None:
    run.spark.sparkContext.setLocalProperty(f"slowdown.{worker}", str(factor))


def fail_once(run: Run, partition: int, after_rows: int) -> None:
    run.spark.sparkContext.setLocalProperty(f"failAfterRows.{partition}", str(after_rows))
