"""What the checks with live Spark share. Importing it makes the recorder and the test servers importable too."""
import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult, Pool
from pathlib import Path
from typing import TypeVar

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("logs", "integration")]

from recorder.job import NO_BROADCAST, TASK_PER_FILE, Run, partitions  # noqa: E402
from recorder.session import Conf, clean_environment, session, spark_version  # noqa: E402
from recorder.tables import TABLES  # noqa: E402
from servers import Json  # noqa: E402

Value = TypeVar("Value")
MEMORY = "2g"
PATIENCE = 900  # seconds that any one job may take


def pause(milliseconds: str) -> str:
    """SQL for a number that takes a while to work out. Sleeping keeps task times steady on a busy machine."""
    return f"length(reflect('java.lang.Thread', 'sleep', bigint({milliseconds})))"


def skewed_join(group_by: str) -> str:
    """Each joined row costs the same, and the hot merchant's rows take 20 s together."""
    return f"""
        select {group_by}, sum(crc32(barcode)) checksum, sum(checked) checked
        from (select *, if(parcel_id % 500 = 0, {pause('10')}, 0) checked
              from parcels join merchants using (merchant_id))
        group by {group_by}"""


JOIN_CONF = NO_BROADCAST | TASK_PER_FILE | partitions(32)
JOIN_TABLES = {"parcels": 1_500_000, "merchants": 600_000}


def expect(holds: object, claim: str) -> None:
    print(f"  {'ok' if holds else 'FAILED'}: {claim}", flush=True)
    if not holds:
        raise AssertionError(claim)


def chosen(description: str | None, cases: Collection[str]) -> list[str]:
    """The cases that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"default: all of {', '.join(cases)}")
    names = parser.parse_args().names or cases
    if unknown := set(names) - set(cases):
        parser.error(f"no such case: {', '.join(unknown)}")
    return list(dict.fromkeys(names))


def check_each(names: Sequence[str], check: Callable[[str], None]) -> None:
    """Goes on past a case that fails, and then exits."""
    failed = []
    for name in names:
        try:
            check(name)
        except (AssertionError, RuntimeError) as failure:
            failed.append(f"{name} failed: {failure}")
    if failed:
        sys.exit("\n".join(failed))


def run_checks(description: str | None, checks: Mapping[str, Callable[[Path], None]]) -> None:
    """Runs those that the command line names, each in a directory of its own."""
    def check(name: str) -> None:
        work = Path(tempfile.mkdtemp(prefix=f"sparkwatch-{name}-"))
        print(f"{name}; a failure leaves its files in {work}", flush=True)
        checks[name](work)
        shutil.rmtree(work)

    check_each(chosen(description, checks), check)
    print("passed")


def show(finding: Json) -> None:
    print(f"  {finding['severity']}[{finding['kind']}/{finding['cause']}]: {finding['summary']}")
    for advice in finding["advice"]:
        print(f"    help: {advice}")


@contextmanager
def workspace() -> Iterator[Path]:
    """A directory for one script's files, which is kept if a check fails."""
    if missing := [name for name in ("SPARK_HOME", "JAVA_HOME") if name not in os.environ]:
        sys.exit(f"set {' and '.join(missing)}")
    work = Path(tempfile.mkdtemp(prefix="sparkwatch-e2e-"))
    print(f"Spark {spark_version()}; a failure leaves its logs in {work}", flush=True)
    yield work
    shutil.rmtree(work, ignore_errors=True)  # a JVM outlives its Python, and is deleting its own files
    print("passed")


def _start_jvm(scratch: Path, memory: object) -> None:
    environment = clean_environment(scratch)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = environment["PYTHONPATH"].split(os.pathsep)
    os.chdir(scratch)
    with open("spark.out", "w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    # Later sessions inherit the settings of the one that started the JVM, so that one has none of a job's.
    with session("start", scratch, conf={"driver.memory": memory}):
        pass


def _call(function: Callable[..., Value], arguments: Sequence[object]) -> Value:
    try:
        return function(*arguments)
    except Exception as error:  # PySpark's errors cannot be rebuilt outside this process
        raise RuntimeError(f"{error}\nSpark's output is in {Path('spark.out').resolve()}") from None


@dataclass
class Driver:
    """A process with a JVM of its own, which runs the functions that it is given one after another."""
    pool: Pool

    def start(self, function: Callable[..., Value], *arguments: object) -> "AsyncResult[Value]":
        return self.pool.apply_async(_call, (function, arguments))

    def run(self, function: Callable[..., Value], *arguments: object) -> Value:
        return self.start(function, *arguments).get(PATIENCE)


@contextmanager
def driver(work: Path, memory: object = MEMORY) -> Iterator[Driver]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        Driver(pool).run(_start_jvm, Path(tempfile.mkdtemp(prefix="driver-", dir=work)), memory)
        yield Driver(pool)


@contextmanager
def application(work: Path, name: str, events: Path | None, conf: Conf, cores: int) -> Iterator[Run]:
    """In a driver: an application that logs in its Spark version's default format."""
    with session(name, Path.cwd(), events, {"driver.memory": MEMORY, **conf}, f"local[{cores}]") as spark:
        yield Run(spark, work / "tables", Path.cwd())


def build_tables(work: Path, rows: Mapping[str, int]) -> None:
    """In a driver: writes the first rows of some of the recorder's tables."""
    with application(work, "tables", None, {}, 2) as run:
        for name, count in rows.items():
            table = run.spark.range(0, count, 1, TABLES[name].files).selectExpr(*TABLES[name].columns)
            table.write.parquet(str(run.tables / name))


def run_query(work: Path, name: str, events: Path, conf: Conf, cores: int, sql: str) -> None:
    """In a driver: an application of one query."""
    with application(work, name, events, conf, cores) as run:
        run.query(name, sql)
