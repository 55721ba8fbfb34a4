"""The events of the recorded logs, without the bulk that sparkwatch passes over."""
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
LOGS = Path(__file__).resolve().parents[1] / "logs"

UNREAD_KEYS = {
    "Barrier", "Count Failed Values", "Details", "DeterministicLevel", "Disk Size", "Executor Deserialize CPU Time",
    "Executor Deserialize Time", "Full Stack Trace", "Getting Result Time", "Internal", "JVM Information",
    "Local Blocks Fetched", "Locality", "Memory Size", "Metadata", "Metrics Properties", "Number of Cached Partitions",
    "Output Metrics", "Push Based Shuffle", "Remote Blocks Fetched", "Remote Bytes Read To Disk",
    "Remote Requests Duration", "Resource Profile Id", "Result Serialization Time", "Scope", "Shuffle Push Enabled",
    "Shuffle Push Mergers Count", "Stack Trace", "Storage Level", "Task Executor Metrics", "Updated Blocks", "Value",
    "Accumulator Updates", "callSite.long", "details", "physicalPlanDescription", "spark.driver.extraJavaOptions",
    "spark.executor.extraJavaOptions"}


def trimmed(part: Json) -> Json:
    kept = {key: value for key, value in part.items() if key not in UNREAD_KEYS}
    if "Accumulables" in kept:
        of_task = "Task ID" in kept
        kept["Accumulables"] = [each for each in kept["Accumulables"]
                                if of_task and not each.get("Name", "").startswith("internal.")]
    return kept


def text_of(log: Path) -> bytes:
    return subprocess.run(["zstd", "-dc", str(log)], capture_output=True, check=True).stdout


def read_events(log: Path) -> list[Json]:
    return [json.loads(text, object_hook=trimmed) for text in text_of(log).splitlines()]


def kind(event: Json) -> str:
    """The event's name without its package or `SparkListener`: "TaskEnd", "SQLExecutionStart"."""
    return str(event["Event"]).rpartition("SparkListener")[2]


def line(event: Json) -> str:
    return json.dumps(event, separators=(",", ":")) + "\n"


def operators(plan: Json) -> Iterator[Json]:
    yield plan
    for child in plan["children"]:
        yield from operators(child)
