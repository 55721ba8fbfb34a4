#!/usr/bin/python3
"""Times a plan of 500 operators in Chromium, from navigation to the painted graph, with nothing folded."""
import argparse
import itertools
import math
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from browser import Chromium  # noqa: E402
from conftest import sparkwatch  # noqa: E402
from made_logs import Json, execution, operator, write_log  # noqa: E402

BUDGET_SECONDS = 2
RUNS = 5
OPERATORS_IN_A_BRANCH = 25
DIMENSIONS = ["dates", "stores", "items", "customers"]


class StarJoins:
    """A union of star joins as in TPC-DS: long codegen groups, and one broadcast that all of them share."""

    def __init__(self) -> None:
        self.rows: dict[int, int] = {}
        self.groups = itertools.count(1)
        self.shared = self.broadcast(DIMENSIONS[0])

    def counted(self, text: str, rows: int, *inputs: Json) -> Json:
        accumulator = len(self.rows) + 1
        self.rows[accumulator] = rows
        return operator(text, *inputs, rows=accumulator)

    def fused(self, top: Json) -> Json:
        return operator(f"WholeStageCodegen ({next(self.groups)})", top)

    def read(self, table: str, rows: int) -> Json:
        scan = self.counted(f"FileScan parquet {table}[id#1]", rows) | {"nodeName": f"Scan parquet {table}"}
        converted = self.counted("ColumnarToRow", rows, operator("InputAdapter", scan))
        return self.counted("Filter isnotnull(id#1)", rows // 2, converted)

    def broadcast(self, table: str) -> Json:
        return self.counted("BroadcastExchange HashedRelationBroadcastMode", 500, self.fused(self.read(table, 1000)))

    def branch(self, number: int) -> Json:
        rows = 10_000_000 * (number % 7 + 1)
        plan = self.read(f"sales_{number}", 2 * rows)
        shared = operator("ReusedExchange", self.shared) if number else self.shared
        for table, side in zip(DIMENSIONS, [shared, *map(self.broadcast, DIMENSIONS[1:])]):
            rows //= 3
            join = f"BroadcastHashJoin [{table}_id#2], [id#1], Inner, BuildRight, false"
            plan = operator("Project [total#3]", self.counted(join, rows, plan, operator("InputAdapter", side)))
        aggregate = self.counted("HashAggregate(keys=[store#4], functions=[sum(total#3)])", 100, plan)
        return operator("Exchange hashpartitioning(store#4, 200)", self.fused(aggregate))


def write_report(path: Path, operators: int) -> None:
    joins = StarJoins()
    plan = operator("Union", *map(joins.branch, range(math.ceil(operators / OPERATORS_IN_A_BRANCH))))
    log = write_log(path.with_suffix(".log"), execution(0, plan, values=joins.rows, description="Star joins"))
    path.write_text(sparkwatch("analyze", "--format", "html", log).stdout)


def open_once(browser: Chromium, url: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time on the page's thread."""
    def cpu() -> float:
        metrics: list[dict[str, Any]] = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))
    browser.driver.switch_to.new_window("tab")
    browser.resize(1440, 900)
    browser.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    return browser.seconds_to_paint(url, [".node"]), cpu()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operators", type=int, default=500, help="at least this many")
    parser.add_argument("--screenshot", type=Path, help="a PNG file to write")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Chromium(Path(home, "profile")) as browser:
        report = Path(home, "report.html")
        write_report(report, arguments.operators)
        browser.open(report.as_uri())
        browser.shows(".list a")
        url = browser.run("return document.querySelector('.list a').href") + "&unfold=all"
        clock, cpu = zip(*(open_once(browser, url) for _ in range(RUNS)))
        drawn = len(browser.texts(".node:not(.pointer)"))
        if arguments.screenshot:
            browser.driver.save_screenshot(str(arguments.screenshot))
    print(f"{drawn} operators, {RUNS} runs, load {os.getloadavg()[0]:.1f}: median {statistics.median(clock):.2f} s, "
          f"worst {max(clock):.2f} s; CPU time of the page's thread: median {statistics.median(cpu):.2f} s")
    return 0 if drawn >= arguments.operators and statistics.median(clock) < BUDGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
