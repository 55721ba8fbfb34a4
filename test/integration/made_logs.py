"""Small logs made up for one purpose, where no recorded log has the shape or the size that a test needs."""
import json
import os
import pty
import re
import subprocess
import termios
from collections.abc import Iterable
from fcntl import ioctl
from pathlib import Path
from struct import pack
from typing import Any

from conftest import BINARY

Json = dict[str, Any]
SQL = "org.apache.spark.sql.execution.ui.SparkListener"


def operator(text: str, *children: Json, rows: int | None = None) -> Json:
    """A plan node. `rows` is the accumulator id of its row count."""
    metrics = [{"name": "number of output rows", "accumulatorId": rows, "metricType": "sum"}] if rows else []
    name = text if text.startswith("WholeStageCodegen") else text.split(" ")[0]
    return {"nodeName": name, "simpleString": text, "children": list(children), "metadata": {}, "metrics": metrics}


def execution(number: int, plan: Json, *, final: Json | None = None, ms: int = 1000, description: str = "collect",
              values: dict[int, int] | None = None) -> list[Json]:
    events: list[Json] = [{"Event": SQL + "SQLExecutionStart", "executionId": number, "description": description,
                           "sparkPlanInfo": plan, "time": 1000}]
    if final:
        events.append({"Event": SQL + "SQLAdaptiveExecutionUpdate", "executionId": number, "sparkPlanInfo": final})
    if values:
        events.append({"Event": SQL + "DriverAccumUpdates", "executionId": number, "accumUpdates": [*values.items()]})
    return [*events, {"Event": SQL + "SQLExecutionEnd", "executionId": number, "time": 1000 + ms}]


def write_log(path: Path, *executions: Iterable[Json], name: str = "made-up") -> Path:
    events = [{"Event": "SparkListenerLogStart", "Spark Version": "4.1.2"},
              {"Event": "SparkListenerApplicationStart", "App Name": name, "App ID": "app-1", "Timestamp": 1000,
               "User": "spark"},
              *(event for events in executions for event in events),
              {"Event": "SparkListenerApplicationEnd", "Timestamp": 9000}]
    path.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
    return path


def on_terminal(*arguments: object, columns: int = 100, **environment: str) -> str:
    """What a command shows on a terminal of that width, from both of its streams."""
    screen, device = pty.openpty()
    ioctl(device, termios.TIOCSWINSZ, pack("4H", 24, columns, 0, 0))
    with subprocess.Popen([str(BINARY), *map(str, arguments)], stdout=device, stderr=device,
                          env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}):
        os.close(device)
        shown = b""
        try:
            while chunk := os.read(screen, 65536):
                shown += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(screen)
    # A slow run draws a progress bar, and erases it again.
    return re.sub(r"(\rReading [^\r]*)+\r\x1b\[K", "", shown.decode()).replace("\r\n", "\n")
