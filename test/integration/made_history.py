"""Runs of made-up jobs, day after day, with noise and with one thing changed now and then."""
import heapq
import json
import math
import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from made_logs import SQL, Json, operator

DAY = 86_400
MONDAY = 1_767_582_000  # 2026-01-05, 03:00 UTC
CAUSES = ("plan", "input", "resources", "settings", "skew", "waiting")
TASKS = 8


@dataclass(frozen=True)
class MadeRun:
    """A start-up of 5% of `seconds`, a lookup of 15% and a join of 80%, on 8 cores, unless something is changed."""
    name: str
    start: float
    seconds: float = 600
    data: float = 1
    slowness: float = 1
    tables: tuple[str, str] = ("orders", "customers")
    join: str = "BroadcastHashJoin"
    join_cost: float = 1
    executors: int = 2
    hot_task: float = 1
    wait: float = 0
    settings: dict[str, str] = field(default_factory=dict)
    fails: bool = False
    has_end: bool = True

    @property
    def id(self) -> str:
        return f"app-{zlib.crc32(self.name.encode())}-{int(self.start)}"

    def noisy(self, chance: random.Random) -> "MadeRun":
        """A standard deviation of 15% in all, of which 8% comes with the data."""
        return replace(self, data=self.data * math.exp(chance.gauss(0, 0.08)),
                       slowness=self.slowness * math.exp(chance.gauss(0, 0.127)))

    def doubled(self, cause: str) -> "MadeRun":
        if cause == "plan":
            return replace(self, join="SortMergeJoin", join_cost=2.25)
        if cause == "input":
            return replace(self, data=self.data * 2.05)
        if cause == "resources":
            return replace(self, executors=1, settings=self.settings | {"spark.executor.instances": "1"})
        if cause == "settings":
            return replace(self, join_cost=2.25, settings=self.settings | {"spark.executor.memory": "1g"})
        if cause == "skew":
            return replace(self, hot_task=2.25)
        if cause == "waiting":
            return replace(self, wait=self.seconds * self.data)
        return replace(self, slowness=self.slowness * 2)

    def events(self) -> Iterator[Json]:
        now = int(self.start * 1000)
        yield {"Event": "SparkListenerLogStart", "Spark Version": "4.1.2"}
        yield {"Event": "SparkListenerEnvironmentUpdate",
               "Spark Properties": {"spark.executor.memory": "4g", "spark.executor.instances": "2"} | self.settings}
        yield {"Event": "SparkListenerApplicationStart", "App Name": self.name, "App ID": self.id, "Timestamp": now,
               "User": "spark"}
        for number in range(self.executors):
            yield {"Event": "SparkListenerExecutorAdded", "Timestamp": now, "Executor ID": str(number),
                   "Executor Info": {"Host": f"node-{number}", "Total Cores": TASKS // 2}}
        now += int((0.05 * self.seconds + self.wait) * self.slowness * 1000)
        facts, dimension = self.tables
        keys = f"[{dimension}_id#0L], [{dimension}_id#1L], Inner"
        join = operator(f"{self.join} {keys}" + (", BuildRight, false" if "Hash" in self.join else ""),
                        _scan(facts, dimension, 0), _scan(dimension, dimension, 1))
        # The hot task takes its data from the others.
        shares = [self.hot_task] + [(TASKS - self.hot_task) / (TASKS - 1)] * (TASKS - 1)
        for number, (plan, cost, sizes) in enumerate([(_scan(dimension, dimension, 1), 0.15, [1.0] * TASKS),
                                                      (join, 0.8 * self.join_cost, shares)]):
            events = list(self._query(number, plan, now, cost, sizes))
            now = events[-1]["time"]
            yield from events
        if self.has_end:
            yield {"Event": "SparkListenerApplicationEnd", "Timestamp": now, "ExitCode": int(self.fails)}

    def _query(self, number: int, plan: Json, start: int, cost: float, sizes: list[float]) -> Iterator[Json]:
        stage: Json = {"Stage ID": number, "Number of Tasks": TASKS, "Submission Time": start}
        yield {"Event": SQL + "SQLExecutionStart", "executionId": number, "sparkPlanInfo": plan, "time": start}
        yield {"Event": "SparkListenerJobStart", "Job ID": number, "Submission Time": start, "Stage Infos": [stage],
               "Properties": {"spark.sql.execution.id": str(number)}}
        yield {"Event": "SparkListenerStageSubmitted", "Stage Info": stage}
        free = [(start, core) for core in range(self.executors * TASKS // 2)]
        for index, size in enumerate(sizes):
            launch, core = heapq.heappop(free)
            ms, rows = int(self.seconds * cost * size * self.data * self.slowness * 1000), int(size * self.data * 1e7)
            heapq.heappush(free, (launch + ms, core))
            yield {"Event": "SparkListenerTaskEnd", "Stage ID": number, "Stage Attempt ID": 0,
                   "Task End Reason": {"Reason": "Success"},
                   "Task Info": {"Task ID": number * TASKS + index, "Index": index, "Launch Time": launch,
                                 "Finish Time": launch + ms, "Executor ID": str(core // 4),
                                 "Host": f"node-{core // 4}"},
                   "Task Metrics": {"Executor Run Time": ms,
                                    "Input Metrics": {"Bytes Read": rows * 10, "Records Read": rows}}}
        end = max(free)[0]
        yield {"Event": "SparkListenerStageCompleted", "Stage Info": stage | {"Completion Time": end}}
        yield {"Event": "SparkListenerJobEnd", "Job ID": number, "Completion Time": end}
        yield {"Event": SQL + "SQLExecutionEnd", "executionId": number, "time": end,
               "errorMessage": "aborted" if self.fails and number == 1 else ""}

    def lines(self) -> list[bytes]:
        return [json.dumps(event, separators=(",", ":")).encode() + b"\n" for event in self.events()]

    def write(self, directory: Path, name: str = "") -> Path:
        directory.mkdir(parents=True, exist_ok=True)
        path = directory / (name or self.id)
        path.write_bytes(b"".join(self.lines()))
        return path


def _scan(table: str, key: str, number: int) -> Json:
    text = f"FileScan parquet {table}[{key}_id#{number}L,{table}_total#{number + 2}] Batched: true, DataFilters: []"
    return operator(text) | {"nodeName": f"Scan parquet {table}"}


def nightly(name: str, days: int, seed: int = 1, weekend: float = 1, first: float = MONDAY) -> list[MadeRun]:
    """Every sixth and seventh run has `weekend` times the data."""
    chance = random.Random(seed)
    return [MadeRun(name, first + day * DAY + chance.uniform(-900, 900),
                    data=weekend if day % 7 >= 5 else 1).noisy(chance) for day in range(days)]
