"""Logs far longer, deeper or wider than the recorded ones, made by repeating their events under new ids."""
import copy
import random
import re
from collections.abc import Iterable, Iterator
from functools import cache

from recorded_events import LOGS, Json, kind, line, operators, read_events

Text = Iterator[str]
TIMES = ("time", "Submission Time", "Completion Time", "Launch Time", "Finish Time")
# How far each repeat moves each id: beyond any that the recorded events use.
NEW_JOB = {"Job ID": 100, "Stage ID": 100, "Task ID": 1000, **dict.fromkeys(TIMES, 10_000)}
NEW_QUERY = {**NEW_JOB, "executionId": 100, "rootExecutionId": 100, "spark.sql.execution.id": 100, "ID": 10_000,
             "accumulatorId": 10_000, "streaming.sql.batchId": 1}
SKEWED_STAGE = 4
FILLER = "(filler)"


class Repeatable:
    """Text in which the numbers under some keys move on by a step with each repeat."""

    def __init__(self, text: str, steps: dict[str, int]) -> None:
        self.numbers: list[tuple[int, int]] = []

        def blank(match: re.Match[str]) -> str:
            self.numbers.append((int(match[3]), steps[match[2]]))
            return match[1] + "%d"

        self.template = re.sub(rf'("({"|".join(steps)})":"?)([0-9]+)', blank, text.replace("%", "%%"))

    def __getitem__(self, repeat: int) -> str:
        return self.template % tuple([first + step * repeat for first, step in self.numbers])


@cache
def recorded(name: str) -> list[Json]:
    return read_events(LOGS / f"{name}.zstd")


def text(events: Iterable[Json]) -> str:
    return "".join(map(line, events))


def application(body: Iterable[str], like: str = "samples/skewed-join") -> Text:
    events = recorded(like)
    yield text(events[:[kind(event) for event in events].index("ApplicationStart") + 1])
    yield from body
    yield line(events[-1])


def skewed_query() -> list[Json]:
    """The skewed join of the sample, with only its first and its final plan, and only the job that holds the join."""
    events = [event for event in recorded("samples/skewed-join") if event.get("executionId", 2) == 2]
    plans = [event for event in events if "sparkPlanInfo" in event]
    start = next(event for event in events if SKEWED_STAGE in event.get("Stage IDs", ()))
    job = [event for event in events if event.get("Job ID") == start["Job ID"]
           or event.get("Stage Info", event).get("Stage ID") == SKEWED_STAGE]
    return copy.deepcopy([plans[0], plans[-1], *job, events[-2]])


def one_stage(tasks: int) -> Text:
    query = skewed_query()
    of_tasks = [event for event in query if "Task Info" in event]
    recorded_tasks = len(of_tasks) // 2
    repeats = -(-tasks // recorded_tasks)
    frame = text(event for event in query if "Task Info" not in event)
    frame = frame.replace(f'"Number of Tasks":{recorded_tasks},', f'"Number of Tasks":{repeats * recorded_tasks},')
    lines = frame.splitlines(keepends=True)
    wave = Repeatable(text(of_tasks), dict.fromkeys(("Task ID", "Index", "Partition ID"), recorded_tasks))
    yield from lines[:4]
    yield from (wave[repeat] for repeat in range(repeats))
    yield from lines[4:]


def with_few_tasks(events: list[Json]) -> list[Json]:
    """Keeps eight tasks of the skewed stage, among them the slowest."""
    slowest = [event for event in events if kind(event) == "TaskEnd"][-8:]
    return [event for event in events if "Task Info" not in event or event in slowest]


def many_queries(count: int) -> Text:
    query = Repeatable(text(with_few_tasks(skewed_query())), NEW_QUERY)
    return (query[repeat] for repeat in range(count))


def one_query(stages: int) -> Text:
    start, final, *job, end = with_few_tasks(skewed_query())
    repeated = Repeatable(text(job), NEW_JOB)
    yield text([start, final])
    yield from (repeated[repeat] for repeat in range(stages))
    yield line(end)


def union(*inputs: str) -> Json:
    return {"nodeName": "Union", "simpleString": "Union", "children": inputs, "metrics": []}


def union_of_joins(count: int) -> Text:
    start, final, *job, end = with_few_tasks(skewed_query())
    branch = Repeatable(line(final["sparkPlanInfo"]["children"][0]).strip(), NEW_QUERY)
    final["sparkPlanInfo"]["children"] = [union(FILLER)]
    repeated = Repeatable(text(job), {**NEW_JOB, "ID": NEW_QUERY["ID"]})
    yield text([start, final]).replace(f'"{FILLER}"', ",".join(branch[repeat] for repeat in range(count)))
    yield from (repeated[repeat] for repeat in range(count))
    yield line(end)


def large_plan(added: int, *, deep: bool) -> str:
    """The skewed query with filters added below its join: as a chain, or side by side under a union."""
    query = skewed_query()
    plan = query[1]["sparkPlanInfo"]
    join = next(node for node in operators(plan) if node["nodeName"] == "SortMergeJoin")
    model = next(node for node in operators(plan) if node["nodeName"] == "Filter")
    below = line(join["children"][0]).strip()
    before, after = line({**model, "children": [FILLER]}).strip().split(f'"{FILLER}"')
    closing = Repeatable(after, NEW_QUERY)
    if deep:
        join["children"][0] = FILLER
        filler = before * added + below + "".join(closing[repeat + 1] for repeat in range(added))
    else:
        join["children"][0] = union(FILLER)
        filler = ",".join([below, *(before + closing[repeat + 1] for repeat in range(added))])
    return text(query).replace(f'"{FILLER}"', filler)


def large_plans(added: int, *, deep: bool) -> Text:
    """Enough of them to time."""
    query = Repeatable(large_plan(added, deep=deep), {**NEW_JOB, "executionId": 100, "spark.sql.execution.id": 100})
    return (query[repeat] for repeat in range(20))


def long_lines(size: int) -> dict[str, str]:
    """The skewed query, with one line grown to about `size` bytes in each of the ways that Spark grows them."""
    def grown(index: int, key: str, value: object) -> str:
        query = skewed_query()
        query[index][key] = value
        return text(query)

    block = {"Block ID": "rdd_12_345", "Status": {"Storage Level": {"Use Disk": False}, "Memory Size": 1024}}
    operator_size = (len(large_plan(2000, deep=False)) - len(large_plan(1000, deep=False))) // 1000
    return {"plan text": grown(0, "physicalPlanDescription", "+- Project [a#1]\n" * (size // 18)),
            "operators": large_plan(size // operator_size, deep=False),
            "task's blocks": grown(-4, "Updated Blocks", [block] * (size // len(line(block))))}


def micro_batch(name: str) -> list[Json]:
    """A stream's second batch, with no RDDs, no settings, and no metrics but rows."""
    events = recorded(name)
    progress = [index for index, event in enumerate(events) if event["Event"].endswith("QueryProgressEvent")]
    batch = copy.deepcopy(events[progress[0] + 1:progress[1]])
    common_start = recorded("cases/healthy-stream")[-1]["Timestamp"]
    shift = next(event["time"] for event in batch if "time" in event) - common_start
    for event in batch:
        for part in (event, event.get("Task Info", {}), event.get("Stage Info", {}), *event.get("Stage Infos", ())):
            part.update({key: part[key] - shift for key in TIMES if part.get(key)})
            part.pop("RDD Info", None)
            part.pop("modifiedConfigs", None)
            if "Properties" in part:
                part["Properties"] = {key: value for key, value in part["Properties"].items()
                                      if key.endswith(("execution.id", "queryId", "batchId"))}
            if "Accumulables" in part:
                part["Accumulables"] = [each for each in part["Accumulables"] if each["Name"].endswith("output rows")]
        for node in operators(event["sparkPlanInfo"]) if "sparkPlanInfo" in event else ():
            node["metrics"] = [metric for metric in node["metrics"] if metric["name"].endswith("output rows")]
    return [event for event in batch if kind(event) != "DriverAccumUpdates"]


def stream(batches: int) -> Text:
    """A healthy stream of one task a stage, beside a skewed one. A batch in twenty loses one kind of end event."""
    healthy = [event for event in micro_batch("cases/healthy-stream")
               if event.get("Task Info", {}).get("Index", 0) == 0]
    whole = Repeatable(text(healthy), NEW_QUERY)
    lossy = [Repeatable(text(event for event in healthy if kind(event) != lost), NEW_QUERY)
             for lost in ("TaskEnd", "StageCompleted", "JobEnd", "SQLExecutionEnd")]
    hundredfold = {key: 100 * step for key, step in NEW_QUERY.items()}
    skewed = Repeatable(text(micro_batch("cases/stream-hot-key")), {**hundredfold, "streaming.sql.batchId": 1})
    chance = random.Random(1)
    for number in range(batches):
        if number % 100 == 0:
            yield skewed[number // 100]
        else:
            yield (chance.choice(lossy) if chance.random() < 0.05 else whole)[number]
