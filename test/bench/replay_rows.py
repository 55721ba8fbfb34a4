"""The replay by itself, without reading a log."""
import subprocess
from collections.abc import Iterator

from conftest import BINARY
from costs import Bench, Cost
from table import Row, at_most, duration


def replay_cost(bench: Bench, stages: int, tasks: int) -> Cost:
    def measure() -> Cost:
        output = subprocess.check_output([BINARY.with_name("replay_time"), str(stages), str(tasks)], text=True)
        seconds, saved_ms = map(float, output.split())
        assert saved_ms > 0 or stages == 1, "the fixes saved nothing"
        return Cost(seconds)
    return bench.best_of(measure)


def replay_rows(bench: Bench) -> Iterator[Row]:
    """the replay, pricing a skewed task in each stage on 2,000 cores"""
    for name, whole, tenth in (("1,000,000 tasks", (1, 1_000_000), (1, 100_000)),
                               ("5,000 stages of 20 tasks", (5000, 20), (500, 20)),
                               ("5,000 stages of 200 tasks", (5000, 200), (500, 200))):
        cost, less = replay_cost(bench, *whole), replay_cost(bench, *tenth)
        growth = cost.seconds / less.seconds
        yield Row(name, cost, target=at_most(cost.seconds, 1, " s"))
        yield Row("  against a tenth", result=f"{growth:.1f}x its {duration(less.seconds)}",
                  target=at_most(growth, 12, "x"))
