"""usage: fuzz_seeds.py TARGET DIRECTORY. Writes a fuzz target's first inputs, made from the recorded logs."""
import gzip
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from recorded_events import LOGS, Json, kind, line, operators, read_events, text_of

RECORDED = sorted(LOGS.glob("*/*.zstd"))


def framings() -> Iterator[bytes]:
    for log in sorted(LOGS.glob("formats/workload.*")):
        yield from (log.read_bytes()[:size] for size in (100, 4000, 16000))
    yield gzip.compress(text_of(RECORDED[0])[:4000], mtime=0) * 2
    # The recorded blocks are large and all compressed. These are short, and stored as they are.
    yield b"ZV\0\0\3{}\n" * 3
    yield b"\x82SNAPPY\0\0\0\0\1\0\0\0\1" + b"\0\0\0\5\3\x08{}\n" * 3


def shortened(events: list[Json]) -> list[Json]:
    """With the first and the last few task events of each stage, since its slowest task ends last."""
    def stage(event: Json) -> tuple[str, int]:
        return kind(event), event.get("Stage ID", -1)

    total = Counter(stage(event) for event in events if "Task Info" in event)
    seen: Counter[tuple[str, int]] = Counter()
    kept = []
    for event in events:
        if "Task Info" in event:
            seen[stage(event)] += 1
            if 3 < seen[stage(event)] < total[stage(event)] - 1:
                continue
        kept.append(event)
    return kept


def events() -> Iterator[bytes]:
    """Each query by itself, and each log's start, so that one input takes milliseconds."""
    for log in RECORDED:
        recorded = shortened(read_events(log))
        yield "".join(map(line, recorded)).encode()[:100_000]
        head = [event for event in recorded if kind(event) in ("LogStart", "ApplicationStart", "ExecutorAdded")]
        query: list[Json] = []
        for event in recorded:
            if kind(event) == "SQLAdaptiveExecutionUpdate":
                query = [earlier for earlier in query if kind(earlier) != kind(event)]
            query.append(event)
            if kind(event) == "SQLExecutionEnd":
                yield "".join(map(line, head + query)).encode()
                query = []


def plan_strings() -> Iterator[bytes]:
    def fields(node: Json) -> str:
        metadata = [text for entry in node.get("metadata", {}).items() for text in entry]
        return "\t".join([node["nodeName"], node["simpleString"], *metadata]) + "\n"

    for log in RECORDED:
        for event in read_events(log):
            if "sparkPlanInfo" in event:
                yield "".join(map(fields, operators(event["sparkPlanInfo"]))).encode()


if __name__ == "__main__":
    target, directory = sys.argv[1:]
    for number, seed in enumerate({"framings": framings, "events": events, "plan_strings": plan_strings}[target]()):
        Path(directory, f"seed-{number}").write_bytes(seed)
