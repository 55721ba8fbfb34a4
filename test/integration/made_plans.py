"""Plans in the shapes that native engines and table formats publish, with made-up tables and figures."""
import itertools
import json
from collections.abc import Iterable
from pathlib import Path

from made_logs import SQL, Json
from made_stages import Task, query_log

ROWS = "number of output rows"


class Plan:
    """Hands out accumulator ids. A metric is named by its operator's `tag` and its own name."""

    def __init__(self) -> None:
        self.next_id = itertools.count(1)
        self.ids: dict[tuple[str, str], int] = {}
        self.names: dict[int, str] = {}
        self.driver_values: dict[int, int] = {}

    def node(self, text: str, *children: Json, name: str = "", tag: str = "", metrics: Iterable[str] = (),
             driver: dict[str, int] | None = None) -> Json:
        """`metrics` are left to tasks to report, and `driver` has those that the driver reports."""
        declared = []
        for metric in [*metrics, *(driver or {})]:
            number = self.ids[tag, metric] = next(self.next_id)
            self.names[number] = metric
            if driver and metric in driver:
                self.driver_values[number] = driver[metric]
            declared.append({"name": metric, "accumulatorId": number,
                             "metricType": "timing" if "time" in metric else "sum"})
        return {"nodeName": name or text.replace("(", " ").split(" ")[0], "simpleString": text,
                "children": list(children), "metadata": {}, "metrics": declared}

    def values(self, **by_tag: dict[str, int]) -> dict[int, int]:
        return {self.ids[tag, name]: value for tag, values in by_tag.items() for name, value in values.items()}

    def log(self, path: Path, root: Json, *stages: list[Task], settings: dict[str, str] | None = None,
            from_files: bool = False, memory_spill: bool = True) -> Path:
        query_log(path, *stages, plan=root, settings=settings, from_files=from_files)
        events: list[Json] = []
        for event in map(json.loads, path.read_text().splitlines()):
            for update in event.get("Task Info", {}).get("Accumulables", []):
                update["Name"] = self.names[update["ID"]]
            if not memory_spill and "Task Metrics" in event:
                event["Task Metrics"]["Memory Bytes Spilled"] = 0
            if event["Event"].endswith("SQLExecutionEnd"):
                events.append({"Event": SQL + "DriverAccumUpdates", "executionId": 0,
                               "accumUpdates": [*self.driver_values.items()]})
            events.append(event)
        path.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
        return path
