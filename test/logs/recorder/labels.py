"""Writes each folder's labels.json, from the jobs' definitions and from what their logs measured."""
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .jobs import JOBS
from .jobs.pairs import PAIRS
from .jobs.scaling import SCALED
from .scrub import read_zstd
from .session import SOURCES

Label = dict[str, object]


@dataclass
class Measured:
    """From the first query's start to the last one's end, which leaves out the JVMs' start and stop."""
    seconds: float
    core_seconds: float


def measure(log: Path) -> Measured:
    events = [json.loads(line) for line in read_zstd(log).splitlines()]

    def named(suffix: str) -> list[dict[str, int]]:
        return [event for event in events if event["Event"].endswith(suffix)]
    start, end = named("SQLExecutionStart")[0]["time"], named("SQLExecutionEnd")[-1]["time"]
    removed = {event["Executor ID"]: event["Timestamp"] for event in named("ExecutorRemoved")}
    held = sum(event["Executor Info"]["Total Cores"]
               * max(0, min(end, removed.get(event["Executor ID"], end)) - max(start, event["Timestamp"]))
               for event in events if "Executor Info" in event)
    return Measured((end - start) / 1000, held / 1000)


def story(body: Callable[..., None]) -> str:
    return " ".join((body.__doc__ or "").split())


def case_labels() -> list[Label]:
    return [{"name": job.name, "spark": job.spark, "story": story(body), "expect": job.expect, "allow": job.allow}
            for job, body in JOBS.values() if job.folder == "cases"]


def pair_labels() -> list[Label]:
    labels: list[Label] = []
    for pair, body in PAIRS:
        problem, fixed = (measure(SOURCES / f"pairs/{pair.name}{suffix}.zstd") for suffix in ("", "-fixed"))
        labels.append({"name": pair.name, "kind": pair.kind, "story": story(body),
                       "seconds": round(problem.seconds, 1), "core_seconds": round(problem.core_seconds),
                       "saved_seconds": round(problem.seconds - fixed.seconds, 1),
                       "saved_core_seconds": round(problem.core_seconds - fixed.core_seconds)})
    return labels


def scaling_labels() -> list[Label]:
    def run(name: str, cores: int) -> Label:
        measured = measure(SOURCES / f"scaling/{name}-{cores}.zstd")
        return {"cores": cores, "seconds": round(measured.seconds, 1), "core_seconds": round(measured.core_seconds)}
    return [{"name": name, "story": story(body), "runs": [run(name, count) for count in cores]}
            for name, (cores, body) in SCALED.items()]


def write_labels() -> None:
    for folder, labels in (("cases", case_labels), ("pairs", pair_labels), ("scaling", scaling_labels)):
        (SOURCES / folder / "labels.json").write_text(json.dumps(labels(), indent=1) + "\n")
