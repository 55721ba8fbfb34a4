"""What a piece of work costs, and how it is measured."""
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench_logs import Logs
from conftest import BINARY
from measured_daemon import MB


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float | None = None
    peak_mb: float | None = None


def best(costs: Sequence[Cost]) -> Cost:
    """Whatever else the machine does only adds to a time."""
    return min(costs, key=lambda cost: cost.seconds)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command: Sequence[str]) -> Cost:
    cpu, start = children_cpu_seconds(), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return Cost(time.perf_counter() - start, children_cpu_seconds() - cpu)


def peak_mb(command: Sequence[str]) -> float:
    """By GNU time, since a child of this process would start with this process's peak."""
    run = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if run.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{run.stderr}")
    return int(run.stderr.split()[-1]) * 1024 / MB


@dataclass
class Bench:
    """What every group of rows is given."""
    logs: Logs
    scratch: Path
    extra_logs: list[Path]
    quick: bool

    def best_of(self, measure: Callable[[], Cost]) -> Cost:
        """Of three, but for at least half a second, and with no further run after four seconds."""
        costs = [measure()]
        while not self.quick and sum(cost.seconds for cost in costs) < (4 if len(costs) < 3 else 0.5):
            costs.append(measure())
        return best(costs)

    def process(self, *command: object) -> Cost:
        """The whole process, after a first run that fills the page cache."""
        words = list(map(str, command))
        peak = peak_mb(words)
        return replace(self.best_of(lambda: run_once(words)), peak_mb=peak)

    def sparkwatch(self, *arguments: object) -> Cost:
        return self.process(BINARY, *arguments)

    def analyze(self, *arguments: object) -> Cost:
        return self.sparkwatch("analyze", "--format", "json", *arguments)
