"""Runs made up step by step on one clock, which end well, end badly or just stop."""
import itertools
import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from made_logs import SQL, Json, operator

STREAM = "org.apache.spark.sql.streaming.StreamingQueryListener$Query"
STREAM_ID = "5f515fd5-7a5e-4679-9926-839668013f4b"
SERIAL = itertools.count(1)


def stage_failure(reason: str) -> str:
    return ("Job aborted due to stage failure: Task 3 in stage 1.0 failed 4 times, most recent failure: Lost task 3.3 "
            f"in stage 1.0 (TID 9) (node-1 executor 1): {reason}\n\tat com.acme.Job.run(Job.scala:12)\n\nDriver "
            "stacktrace:")


def iso(ms: int) -> str:
    return datetime.fromtimestamp(ms // 1000, UTC).strftime("%FT%T") + f".{ms % 1000:03}Z"


class MadeRun:
    """It starts `ago` seconds ago, on a whole minute."""

    def __init__(self, name: str = "orders", *, app_id: str = "", attempt: int | None = None, ago: float = 600,
                 executors: int = 2, settings: dict[str, str] | None = None):
        self.now = int(time.time() - ago) // 60 * 60_000
        self.ids = itertools.count()
        self.events: list[Json] = [
            {"Event": "SparkListenerLogStart", "Spark Version": "4.1.2"},
            {"Event": "SparkListenerEnvironmentUpdate", "Spark Properties": settings or {}},
            {"Event": "SparkListenerApplicationStart", "App Name": name, "App ID": app_id or f"made-{next(SERIAL)}",
             "App Attempt ID": attempt and str(attempt), "Timestamp": self.now, "User": "etl"},
            *({"Event": "SparkListenerExecutorAdded", "Timestamp": self.now, "Executor ID": str(number),
               "Executor Info": {"Host": f"node-{number}", "Total Cores": 4}} for number in range(executors))]

    def add(self, name: str, /, **members: object) -> Self:
        self.events.append({"Event": name, **members})
        return self

    def wait(self, seconds: float) -> Self:
        self.now += int(seconds * 1000)
        return self

    def job(self, *, error: str = "", tasks: int = 8, done: int | None = None, seconds: float = 1, ends: bool = True,
            spill: int = 0, properties: dict[str, str] | None = None) -> Self:
        """One stage on eight slots, of whose tasks `done` have finished."""
        number, ms = next(self.ids), int(seconds * 1000)
        done = tasks if done is None else done
        stage: Json = {"Stage ID": number, "Number of Tasks": tasks, "Submission Time": self.now}
        self.events += [{"Event": "SparkListenerJobStart", "Job ID": number, "Submission Time": self.now,
                         "Stage Infos": [stage], "Properties": properties or {}},
                        {"Event": "SparkListenerStageSubmitted", "Stage Info": stage}]
        for index in range(done if ends else min(done + 8, tasks)):
            launch = self.now + index // 8 * ms
            task: Json = {"Stage ID": number, "Stage Attempt ID": 0, "Task Info": {
                "Task ID": number * 10**6 + index, "Index": index, "Partition ID": index, "Launch Time": launch,
                "Executor ID": str(index % 2), "Host": f"node-{index % 2}"}}
            self.events.append({"Event": "SparkListenerTaskStart", **task})
            if index < done:
                self.events.append({
                    "Event": "SparkListenerTaskEnd", **task, "Task End Reason": {"Reason": "Success"},
                    "Task Info": task["Task Info"] | {"Finish Time": launch + ms},
                    "Task Metrics": {"Executor Run Time": ms, "Memory Bytes Spilled": 3 * spill,
                                     "Disk Bytes Spilled": spill,
                                     "Input Metrics": {"Bytes Read": 2**26, "Records Read": 10**6}}})
        self.now += (done + 7) // 8 * ms
        if ends:
            result = {"Result": "JobFailed", "Exception": {"Message": error}} if error else {"Result": "JobSucceeded"}
            self.events += [
                {"Event": "SparkListenerStageCompleted",
                 "Stage Info": stage | {"Completion Time": self.now, "Failure Reason": error or None}},
                {"Event": "SparkListenerJobEnd", "Job ID": number, "Completion Time": self.now, "Job Result": result}]
        return self

    def begin(self, description: str = "save", plan: Json | None = None) -> int:
        number = next(self.ids)
        self.add(SQL + "SQLExecutionStart", executionId=number, description=description, time=self.now,
                 sparkPlanInfo=plan or operator("Project"))
        return number

    def finish(self, number: int, error: str = "") -> Self:
        return self.add(SQL + "SQLExecutionEnd", executionId=number, time=self.now, errorMessage=error)

    def query(self, error: str = "", *, done: int = 8) -> Self:
        number = self.begin()
        self.job(error=error, done=done, properties={"spark.sql.execution.id": str(number)})
        return self.finish(number, error).wait(0.1)

    def command(self, error: str = "") -> Self:
        return self.finish(self.begin("DROP TABLE staging"), error)

    def start_stream(self, name: str | None = "totals") -> Self:
        return self.add(STREAM + "StartedEvent", id=STREAM_ID, name=name, timestamp=iso(self.now))

    def batch(self, seconds: float, *, trigger: float = 0, rows: int = 1000, rate: float = 500, state: int = 0,
              backlog: int | None = None, phase: str = "addBatch") -> Self:
        """The report of a micro-batch, which waits for its trigger unless the one before overran."""
        ms, interval = int(seconds * 1000), int(trigger * 1000)
        metrics = {} if backlog is None else {"maxOffsetsBehindLatest": str(backlog), "minOffsetsBehindLatest": "0"}
        self.add(STREAM + "ProgressEvent", progress={
            "id": STREAM_ID, "timestamp": iso(self.now),
            "durationMs": {"triggerExecution": ms, "addBatch": 1, phase: ms},
            "eventTime": {"watermark": iso(self.now - 10_000)},
            "stateOperators": [{"numRowsTotal": state, "memoryUsedBytes": 100 * state}],
            "sources": [{"numInputRows": rows, "inputRowsPerSecond": rate, "processedRowsPerSecond": rows / seconds,
                         "metrics": metrics, "endOffset": {"topic": {"0": 7}}}]})
        self.now = max(self.now + ms + 2, (self.now // interval + 1) * interval if interval else 0)
        return self

    def idle(self, seconds: float = 10) -> Self:
        return self.wait(seconds).add(STREAM + "IdleEvent", id=STREAM_ID, timestamp=iso(self.now))

    def stop_stream(self, error: str | None = None) -> Self:
        return self.add(STREAM + "TerminatedEvent", id=STREAM_ID, exception=error)

    def end(self, exit_code: int = 0) -> Self:
        return self.add("SparkListenerApplicationEnd", Timestamp=self.now, ExitCode=exit_code)

    def write(self, path: Path, silent: float = 0) -> Path:
        """Puts the log so far in place at once, last written `silent` seconds ago."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".draft")
        draft.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in self.events))
        os.utime(draft, (time.time() - silent,) * 2)
        return draft.rename(path)
