"""The text of the benchmark's logs. Each is made of whole events that real Spark wrote, repeated under new ids."""
import itertools
import json
import re
from collections.abc import Callable

import long_logs
from long_logs import Repeatable, Text
from recorded_events import LOGS, line, text_of

START = '{"Event":"SparkListenerApplicationStart"'


def parts(name: str) -> tuple[str, str, str]:
    """A recorded log up to its application's start, what follows, and its last line."""
    text = text_of(LOGS / f"{name}.zstd").decode()
    body, end = text.index("\n", text.index(START)) + 1, text.rindex("\n", 0, -1) + 1
    return text[:body], text[body:end], text[end:]


def repeated(name: str, size: int, edit: Callable[[str], str] = str) -> Text:
    """The application's work, again and again until the log is about `size` bytes long."""
    head, body, end = parts(name)
    body = edit(body)

    def span(*keys: str) -> dict[str, int]:
        numbers = [int(number) for number in re.findall(rf'"(?:{"|".join(keys)})":"?([0-9]+)', body)]
        return dict.fromkeys(keys, max(numbers, default=0) + 1)

    began, ended = (int(re.findall(r'"Timestamp":(\d+)', part)[-1]) for part in (head, end))
    steps = dict.fromkeys((*long_logs.TIMES, "Timestamp"), ended - began)
    for keys in (["Job ID"], ["Stage ID"], ["Task ID"], ["ID", "accumulatorId"], ["streaming.sql.batchId"],
                 ["executionId", "rootExecutionId", "spark.sql.execution.id"]):
        steps |= span(*keys)
    work, repeats = Repeatable(body, steps), max(round(size / len(body)), 1)
    yield head
    yield from (work[repeat] for repeat in range(repeats))
    yield Repeatable(end, steps)[repeats - 1]


def with_deep_traces(body: str) -> str:
    """Each failure gets about 1,000 frames, the most that a JVM keeps."""
    def deepen(text: str) -> str:
        event = json.loads(text)
        reason = event["Task End Reason"]
        factor = 1000 // len(reason["Stack Trace"])
        reason.update({key: reason[key] * factor for key in ("Stack Trace", "Full Stack Trace")})
        return line(event)
    return "".join(deepen(text) if '"Full Stack Trace"' in text else text for text in body.splitlines(True))


def wide_plan(size: int) -> Text:
    """One query whose union has an input for each 5 kB of `size`; a plan of that many bytes would be far too large."""
    return long_logs.application([long_logs.large_plan(size // 5000, deep=False)])


SHAPES: dict[str, Callable[[int], Text]] = {
    "tasks": lambda size: repeated("load/wide-shuffles", size),
    "plans": lambda size: repeated("load/join-chain", size),
    "stream": lambda size: repeated("cases/stream-hot-key", size),
    "wide": wide_plan,
    "traces": lambda size: repeated("cases/flaky-tasks", size, with_deep_traces),
}
SMALL = "cases/healthy-reports"  # 1.1 MB


def job_name(number: int) -> str:
    return "job-" + "".join("ghijklmnop"[int(digit)] for digit in str(number))  # digits would be dropped


def renamed(text: str, number: int, names: int) -> str:
    """Another application, which is a run of one of that many jobs."""
    return re.sub(r'"App Name":"[^"]*","App ID":"[^"]*"',
                  f'"App Name":"{job_name(number % names)}","App ID":"app-{number}"', text, count=1)


def small_logs() -> Text:
    """Whole logs without end, of one short query each. One in twenty has a finding."""
    head, body, end = parts("changes/before")
    queries = re.split(r'(?m)^(?=\{"Event":"[\w.]*SQLExecutionStart")', body)
    healthy = head + next(query for query in queries if "Tariffs of depot" in query) + end
    faulty = "".join(parts("cases/single-partition"))
    return (renamed(healthy if number % 20 else faulty, number, 50) for number in itertools.count())


def ordinary_logs() -> Text:
    """Whole logs without end: the recorded cases in turn, each as the runs of one job."""
    texts = [text_of(log).decode() for log in sorted((LOGS / "cases").glob("*.zstd"))]
    return (renamed(text, number, len(texts)) for number, text in enumerate(itertools.cycle(texts)))


def troubled_logs(count: int) -> Text:
    """Whole logs of that many jobs, with a skewed query each."""
    text = "".join(long_logs.application(long_logs.many_queries(1)))
    return (renamed(text, number, count) for number in range(count))
