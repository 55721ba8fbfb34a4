"""Stages made up task by task, for clusters and shapes that two cores cannot record."""
import heapq
from dataclasses import dataclass, field
from pathlib import Path

from made_logs import SQL, Json, operator, write_log

MB = 2**20
START = 100_000


@dataclass
class Task:
    seconds: float
    megabytes: float = 64
    rows: int = 1_000_000
    cpu_share: float = 0.9
    spill_megabytes: int = 0
    metrics: dict[int, int] = field(default_factory=dict)
    executor: int | None = None  # otherwise the first that is free
    ending: str = "Success"  # anything else fails its stage and the query
    logged: bool = True  # Spark drops events when its queue is full


def node(text: str, *children: Json, **metrics: int) -> Json:
    """A plan node. Each keyword names a metric, with underscores for spaces, and gives its accumulator id."""
    declared = [{"name": name.replace("_", " "), "accumulatorId": number, "metricType": "sum"}
                for name, number in metrics.items()]
    return {**operator(text, *children), "metrics": declared}


def _task_end(stage: int, index: int, task: Task, executor: int, launch: int, from_files: bool) -> Json:
    ms, size = int(task.seconds * 1000), int(task.megabytes * MB)
    read = ({"Input Metrics": {"Bytes Read": size, "Records Read": task.rows}} if from_files else
            {"Shuffle Read Metrics": {"Remote Bytes Read": size, "Total Records Read": task.rows}})
    updates = [{"ID": number, "Name": "number of output rows", "Update": str(value)}
               for number, value in task.metrics.items()]
    return {"Event": "SparkListenerTaskEnd", "Stage ID": stage, "Stage Attempt ID": 0,
            "Task End Reason": {"Reason": task.ending, "Loss Reason": "exceeding memory limits"},
            "Task Info": {"Task ID": stage * 10**6 + index, "Index": index, "Partition ID": index,
                          "Launch Time": launch, "Finish Time": launch + ms, "Executor ID": str(executor),
                          "Host": f"node-{executor}", "Accumulables": updates},
            "Task Metrics": {"Executor Run Time": ms, "Executor CPU Time": int(ms * task.cpu_share * 1e6),
                             "Memory Bytes Spilled": 3 * task.spill_megabytes * MB,
                             "Disk Bytes Spilled": task.spill_megabytes * MB, **read}}


def query_log(path: Path, *stages: list[Task], plan: Json | None = None, executors: int = 4, cores: int = 4,
              settings: dict[str, str] | None = None, from_files: bool = False, other_seconds: float = 0) -> Path:
    """One query whose stages run one after another, each task on the first free core."""
    events: list[Json] = [{"Event": "SparkListenerEnvironmentUpdate", "Spark Properties": settings or {}}]
    events += [{"Event": "SparkListenerExecutorAdded", "Timestamp": START, "Executor ID": str(number),
                "Executor Info": {"Host": f"node-{number}", "Total Cores": cores}} for number in range(executors)]
    events.append({"Event": SQL + "SQLExecutionStart", "executionId": 0, "sparkPlanInfo": plan or operator("Project"),
                   "time": START})
    now, error = START + int(other_seconds * 1000), ""
    for number, tasks in enumerate(stages):
        info: Json = {"Stage ID": number, "Number of Tasks": len(tasks), "Submission Time": now}
        events += [{"Event": "SparkListenerJobStart", "Job ID": number, "Submission Time": now, "Stage Infos": [info],
                    "Properties": {"spark.sql.execution.id": "0"}},
                   {"Event": "SparkListenerStageSubmitted", "Stage Info": info}]
        free = [(now, core, executor) for core in range(cores) for executor in range(executors)]
        for index, task in enumerate(tasks):
            launch, core, executor = heapq.heappop(free)
            heapq.heappush(free, (launch + int(task.seconds * 1000), core, executor))
            if task.logged:
                ran_on = executor if task.executor is None else task.executor
                events.append(_task_end(number, index, task, ran_on, launch, from_files))
        now = max(free)[0]
        error = "" if all(task.ending == "Success" for task in tasks) else "aborted"
        info = info | {"Completion Time": now, "Failure Reason": error or None}
        events += [{"Event": "SparkListenerStageCompleted", "Stage Info": info},
                   {"Event": "SparkListenerJobEnd", "Job ID": number, "Completion Time": now}]
    events.append({"Event": SQL + "SQLExecutionEnd", "executionId": 0, "time": now, "errorMessage": error})
    return write_log(path, events)
