#!/usr/bin/env python3
"""Records in answers/ what the History Server in SPARK_HOME says of the samples and the workloads."""
import gzip
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from recorder.history import History, history_server
from recorder.session import SOURCES, spark_version

Json = dict[str, Any]


def execution_answer(execution: Json) -> Json:
    nodes = [{"id": node["nodeId"], "name": node["nodeName"],
              "metrics": [[metric["name"], metric["value"]] for metric in node["metrics"]]}
             for node in execution["nodes"]]
    return {"id": execution["id"], "status": execution["status"].lower(), "nodes": nodes,
            "edges": [[edge["fromId"], edge["toId"]] for edge in execution["edges"]]}


def stage_answer(stage: Json) -> Json:
    median, longest = map(int, stage["taskMetricsDistributions"]["executorRunTime"])
    return {"id": stage["stageId"], "attempt": stage["attemptId"],
            "succeeded_tasks": stage["numCompleteTasks"], "failed_tasks": stage["numFailedTasks"],
            "input_bytes": stage["inputBytes"],
            "shuffle_read_bytes": stage["shuffleReadBytes"], "shuffle_write_bytes": stage["shuffleWriteBytes"],
            "memory_spill_bytes": stage["memoryBytesSpilled"], "disk_spill_bytes": stage["diskBytesSpilled"],
            "task_run_time_ms": {"median": median, "max": longest}}


def answer(history: History, log: Path) -> Json:
    application = history.application_of(log)
    executions = history.get(f"{application}/sql?planDescription=false&length=100000")
    stages = history.get(f"{application}/stages?status=complete&withSummaries=true&quantiles=0.5,1")
    return {"log": log.relative_to(SOURCES).as_posix(), "executions": list(map(execution_answer, executions)),
            "stages": list(map(stage_answer, stages))}


def main() -> None:
    if not spark_version().startswith("4.1."):
        sys.exit(f"the answers are those of Spark 4.1, and SPARK_HOME has {spark_version()}")
    logs = sorted([*SOURCES.glob("samples/*.zstd"), *SOURCES.glob("formats/*.zstd")])
    (SOURCES / "answers").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, history_server(logs, Path(scratch)) as history:
        for log in logs:
            text = json.dumps(answer(history, log))
            (SOURCES / f"answers/{log.stem}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
            print(log.stem, flush=True)


if __name__ == "__main__":
    main()
