"""Logs of very many small queries, and ways to read what the pages are given."""
import json
import re
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from conftest import sparkwatch
from made_logs import SQL, Json, operator
from servers import Watch, get

START = 1_700_000_000_000


def small_query(number: int, ms: int, *, slow_task_ms: int = 0, batch: bool = False, text: str = "",
                in_loop: bool = False) -> Iterator[Json]:
    """One stage of eight tasks. With `slow_task_ms`, one of them takes that long on a hundred times the data.

    Unless they are batches or in a loop, such queries lie over an hour apart, so that each has its own finding.
    """
    start = START + (1_000_000 if batch or in_loop else 5_000_000) * number
    plan = operator(f"Filter ({text or number})", operator("Range (0, 8)", rows=2 * number + 2), rows=2 * number + 1)
    stage: Json = {"Stage ID": number, "Number of Tasks": 8, "Submission Time": start}
    properties = {"spark.sql.execution.id": str(number)}
    if batch:
        properties |= {"sql.streaming.queryId": "stream", "streaming.sql.batchId": str(number)}
    yield {"Event": SQL + "SQLExecutionStart", "executionId": number, "sparkPlanInfo": plan, "time": start}
    yield {"Event": "SparkListenerJobStart", "Job ID": number, "Submission Time": start, "Stage Infos": [stage],
           "Properties": properties}
    for index in range(8):
        slow = index == 0 and slow_task_ms > 0
        took, rows = (slow_task_ms, 100_000_000) if slow else (100, 1_000_000)
        yield {"Event": "SparkListenerTaskEnd", "Stage ID": number, "Stage Attempt ID": 0,
               "Task End Reason": {"Reason": "Success"},
               "Task Info": {"Task ID": 8 * number + index, "Index": index, "Launch Time": start,
                             "Finish Time": start + took, "Executor ID": "1", "Host": "node-1",
                             "Accumulables": [{"ID": 2 * number + each, "Name": "rows", "Update": str(rows)}
                                              for each in (1, 2)]},
               "Task Metrics": {"Executor Run Time": took, "Input Metrics": {"Bytes Read": rows, "Records Read": rows}}}
    end = start + max(ms, slow_task_ms)
    yield {"Event": "SparkListenerStageCompleted", "Stage Info": stage | {"Completion Time": end}}
    yield {"Event": "SparkListenerJobEnd", "Job ID": number, "Completion Time": end}
    yield {"Event": SQL + "SQLExecutionEnd", "executionId": number, "time": end}


def report_data(page: str) -> Json:
    [block] = re.findall(r'<script type="application/json" id="report">(.*?)</script>', page, re.DOTALL)
    assert "<" not in block
    return dict(json.loads(block))


def html_report(*arguments: object) -> Json:
    return report_data(sparkwatch("analyze", "--format", "html", *arguments).stdout)


def report(directory: Path, *arguments: object, command: str = "analyze") -> str:
    """Writes the one-file report, and returns its address."""
    path = directory / "report.html"
    path.write_text(sparkwatch(command, "--format", "html", *arguments).stdout)
    return path.as_uri()


def ask(watch: Watch, what: str, status: int = 200, **parameters: object) -> Any:
    answer = get(f"{watch.url}/api/v1/{what}?{urllib.parse.urlencode(parameters)}")
    assert answer[0] == status, answer
    return json.loads(answer[1])


def page_of(watch: Watch, finding: Json, status: int = 200) -> Any:
    return ask(watch, "query", status, application=finding["application_key"], query=finding["query_key"],
               finding=finding["id"])


def marked(query: Json, finding: Json) -> list[Json]:
    return [node for node in query["nodes"] if finding["id"] in node.get("finding_ids", [])]
