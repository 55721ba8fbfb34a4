"""Whole runs made up by a small scheduler: several queries, parallel stages, and executors that come and go."""
import heapq
import json
import random
from dataclasses import dataclass, field
from pathlib import Path

from made_logs import SQL, Json, operator

EPOCH = 1_800_000_000_000
MB = 2**20


@dataclass
class Stage:
    seconds: list[float]
    after: list[int] = field(default_factory=list)  # positions of its parents within its query
    megabytes_a_second: float = 1  # so a long task has much data, unless it is `stalled`
    stalled: dict[int, float] = field(default_factory=dict)  # more seconds, by task
    gc_share: float = 0.01
    spills: bool = False


@dataclass
class Query:
    stages: list[Stage]
    pause: float = 0.2  # since the one before it ended
    thread: int = 0
    closing: float = 0.1  # from its last stage to its end
    plan: str = "Project"
    call_site: str = "collect at job.py:1"


def noisy(chance: random.Random, tasks: int, seconds: float, sigma: float = 0.1) -> list[float]:
    return [seconds * chance.lognormvariate(0, sigma) for _ in range(tasks)]


@dataclass
class Cluster:
    executors: int = 8
    cores: int = 8
    arrivals: dict[int, float] = field(default_factory=dict)  # seconds, for executors that come late
    slowdowns: dict[int, float] = field(default_factory=dict)  # factors, for executors that are slow
    executors_per_host: int = 1
    name: str = "made-up"
    settings: dict[str, str] = field(default_factory=dict)
    heap_used: int = 0
    closing: float = 0.5  # from the last query to the end

    def run(self, path: Path, *queries: Query, dropped: float = 0, seed: int = 0) -> Path:
        """`dropped` is the share of task events that never reach the log."""
        chance = random.Random(seed)
        events = [event for event in _Scheduler(self, list(queries)).play()
                  if "Task Info" not in event or chance.random() >= dropped]
        path.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
        return path


class _Scheduler:
    def __init__(self, cluster: Cluster, queries: list[Query]) -> None:
        self.cluster, self.queries = cluster, queries
        self.now = 0
        self.events: list[Json] = []
        self.timers: list[tuple[int, int, str, tuple[int, ...]]] = []
        self.free: list[int] = []
        self.waiting: list[tuple[int, int, int]] = []
        self.unfinished: dict[tuple[int, int], int] = {}
        self.submitted: dict[tuple[int, int], int] = {}
        self.first_ids = [sum(len(query.stages) for query in queries[:at]) for at in range(len(queries))]

    def play(self) -> list[Json]:
        self.log("LogStart", {"Spark Version": "3.5.5"})
        self.log("EnvironmentUpdate", {"Spark Properties": self.cluster.settings})
        self.log("ApplicationStart", {"App Name": self.cluster.name, "App ID": "app-1", "Timestamp": EPOCH,
                                      "User": "spark"})
        for executor in range(self.cluster.executors):
            self.later(self.cluster.arrivals.get(executor, 0), "add_executor", executor)
        for thread in {query.thread for query in self.queries}:
            self.plan_next(thread, -1)
        while self.timers:
            self.now, _, action, arguments = heapq.heappop(self.timers)
            getattr(self, action)(*arguments)
            while self.free and self.waiting:
                self.launch(self.free.pop(0), *heapq.heappop(self.waiting))
        self.log("ApplicationEnd", {"Timestamp": EPOCH + self.now + int(self.cluster.closing * 1000)})
        return self.events

    def log(self, name: str, members: Json) -> None:
        self.events.append({"Event": (SQL if name.startswith("SQL") else "SparkListener") + name, **members})

    def later(self, seconds: float, action: str, *arguments: int) -> None:
        heapq.heappush(self.timers, (self.now + round(seconds * 1000), len(self.events), action, arguments))

    def host(self, executor: int) -> str:
        return f"node-{executor // self.cluster.executors_per_host}"

    def add_executor(self, executor: int) -> None:
        self.log("ExecutorAdded", {"Timestamp": EPOCH + self.now, "Executor ID": str(executor),
                                   "Executor Info": {"Host": self.host(executor), "Total Cores": self.cluster.cores}})
        self.free += [executor] * self.cluster.cores

    def plan_next(self, thread: int, done: int) -> None:
        following = [at for at, query in enumerate(self.queries) if at > done and query.thread == thread]
        if following:
            self.later(self.queries[following[0]].pause, "start_query", following[0])

    def start_query(self, number: int) -> None:
        self.log("SQLExecutionStart", {"executionId": number, "time": EPOCH + self.now,
                                       "sparkPlanInfo": operator(self.queries[number].plan) | {
                                           "nodeName": self.queries[number].plan}})
        self.submit_ready(number)

    def info(self, number: int, position: int) -> Json:
        query, first = self.queries[number], self.first_ids[number]
        return {"Stage ID": first + position, "Stage Name": query.call_site,
                "Number of Tasks": len(query.stages[position].seconds), "RDD Info": [{"RDD ID": first + position}],
                "Parent IDs": [first + parent for parent in query.stages[position].after],
                "Submission Time": EPOCH + self.submitted[number, position]}

    def submit_ready(self, number: int) -> None:
        for position, stage in enumerate(self.queries[number].stages):
            if (number, position) in self.submitted or any(self.unfinished.get((number, at), 1) for at in stage.after):
                continue
            self.submitted[number, position], self.unfinished[number, position] = self.now, len(stage.seconds)
            info = self.info(number, position)
            self.log("JobStart", {"Job ID": info["Stage ID"], "Submission Time": EPOCH + self.now,
                                  "Stage Infos": [info], "Properties": {"spark.sql.execution.id": str(number)}})
            self.log("StageSubmitted", {"Stage Info": info})
            for index in range(len(stage.seconds)):
                heapq.heappush(self.waiting, (number, position, index))

    def task(self, executor: int, number: int, position: int, index: int, launch: int) -> Json:
        stage_id = self.first_ids[number] + position
        return {"Stage ID": stage_id, "Stage Attempt ID": 0,
                "Task Info": {"Task ID": stage_id * 10**6 + index, "Index": index, "Launch Time": EPOCH + launch,
                              "Finish Time": EPOCH + self.now, "Executor ID": str(executor),
                              "Host": self.host(executor)}}

    def launch(self, executor: int, number: int, position: int, index: int) -> None:
        stage = self.queries[number].stages[position]
        self.log("TaskStart", self.task(executor, number, position, index, self.now))
        seconds = (stage.seconds[index] + stage.stalled.get(index, 0)) * self.cluster.slowdowns.get(executor, 1)
        self.later(seconds, "finish", executor, number, position, index, self.now)

    def finish(self, executor: int, number: int, position: int, index: int, launch: int) -> None:
        query, ms = self.queries[number], self.now - launch
        stage = query.stages[position]
        size = int(stage.seconds[index] * stage.megabytes_a_second * MB)
        is_last = position == len(query.stages) - 1
        self.log("TaskEnd", self.task(executor, number, position, index, launch) | {
            "Task End Reason": {"Reason": "Success"},
            "Task Executor Metrics": {"JVMHeapMemory": self.cluster.heap_used},
            "Task Metrics": {"Executor Run Time": ms, "Executor CPU Time": int(ms * 0.5e6),
                             "JVM GC Time": int(ms * stage.gc_share), "Disk Bytes Spilled": MB * stage.spills,
                             "Shuffle Read Metrics": {"Remote Bytes Read": size, "Total Records Read": size // 100},
                             "Shuffle Write Metrics": {"Shuffle Bytes Written": 0 if is_last else MB}}})
        self.free.append(executor)
        self.unfinished[number, position] -= 1
        if self.unfinished[number, position] == 0:
            info = self.info(number, position)
            self.log("StageCompleted", {"Stage Info": info | {"Completion Time": EPOCH + self.now}})
            self.log("JobEnd", {"Job ID": info["Stage ID"], "Completion Time": EPOCH + self.now})
            self.submit_ready(number)
            if not any(self.unfinished.get((number, at), 1) for at in range(len(query.stages))):
                self.later(query.closing, "end_query", number)

    def end_query(self, number: int) -> None:
        self.log("SQLExecutionEnd", {"executionId": number, "time": EPOCH + self.now, "errorMessage": ""})
        self.plan_next(self.queries[number].thread, number)
