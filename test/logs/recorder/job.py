"""What a recorded job is, and what it is given to run with."""
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .cluster import Cluster
from .session import Conf, Spark, wait_until
from .tables import TABLES, open_table

NO_AQE = {"sql.adaptive.enabled": "false"}
NO_BROADCAST = {"sql.autoBroadcastJoinThreshold": -1}
NO_COALESCING = {"sql.adaptive.coalescePartitions.enabled": "false"}
TASK_PER_FILE = {"sql.files.maxPartitionBytes": "4m"}
RETRIES = "local[2,4]"  # a master that tries each task four times

Expectation = dict[str, object]


def partitions(count: int) -> dict[str, object]:
    return {"sql.shuffle.partitions": count}


def finding(kind: str, cause: str = "", node: str = "", names: Sequence[str] = (), query: str = "") -> Expectation:
    """What a log must give. README.md explains the fields."""
    fields = {"kind": kind, "cause": cause, "node": node, "names": names, "query": query}
    return {key: value for key, value in fields.items() if value}


@dataclass
class Run:
    spark: Spark
    tables: Path
    scratch: Path
    cluster: Cluster | None = None
    opened: set[str] = field(default_factory=set)

    def sql(self, text: str) -> Spark:
        """A DataFrame, after making a view of each table that the text names."""
        for name in sorted(TABLES.keys() & set(re.findall(r"\w+", text)) - self.opened):
            self.spark.sparkContext.setJobDescription(None)
            open_table(self.spark, self.tables, name)
            self.opened.add(name)
        return self.spark.sql(text)

    def query(self, description: str, text: str) -> None:
        """Runs SQL to its end and discards the rows."""
        writer = self.sql(text).write
        self.spark.sparkContext.setJobDescription(description)
        writer.save(format="noop", mode="overwrite")

    def failing_query(self, description: str, text: str) -> None:
        self.sql(text)  # a mistake in the text is not the failure that is wanted
        try:
            self.query(description, text)
        except Exception:  # its class depends on the Spark version
            return
        raise RuntimeError(f"{description} should have failed")

    def set(self, conf: Conf) -> None:
        for key, value in conf.items():
            self.spark.conf.set(f"spark.{key}", str(value))

    def during_stage(self, tasks: int, done: int, action: Callable[[], object]) -> None:
        """Calls `action` once a running stage of `tasks` tasks has finished `done` of them."""
        tracker = self.spark.sparkContext.statusTracker()

        def reached() -> bool:
            stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
            return any(stage and stage.numTasks == tasks and stage.numCompletedTasks >= done for stage in stages)

        def watch() -> None:
            wait_until(reached, f"a stage of {tasks} tasks")
            action()
        threading.Thread(target=watch, daemon=True).start()


Body = Callable[[Run], None]


@dataclass
class Job:
    """Decorating a function with a Job registers it. The function's docstring is the story in labels.json."""
    name: str
    spark: str
    conf: Conf = field(default_factory=dict)
    expect: Sequence[Expectation] = ()
    allow: Sequence[str] = ()
    folder: str = "cases"
    app_name: str = ""
    master: str = "local[2]"
    workers: Sequence[int] = ()  # the cores of each host of a standalone cluster, in place of `master`
    warm: bool = False  # shares a warmed-up driver JVM with other such jobs, so that its times repeat

    def __call__(self, body: Body) -> Body:
        JOBS[self.name] = (self, body)
        return body


JOBS: dict[str, tuple[Job, Body]] = {}
