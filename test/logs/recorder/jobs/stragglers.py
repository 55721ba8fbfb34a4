"""Jobs in which a task is slow or fails although its data is like the others'."""
import importlib
import os
import time
from collections.abc import Callable
from functools import partial

from ..job import NO_AQE, RETRIES, TASK_PER_FILE, Job, Run, finding, partitions

ROWS_PER_FILE = 500  # of the table of addresses


def attempt() -> int:
    return int(importlib.import_module("pyspark").TaskContext.get().attemptNumber())


def route(run: Run, before_row: Callable[[int], object]) -> None:
    """Runs a Python UDF over 96 equal files, after a query that warms up each executor."""
    def zone(address_id: int) -> int:
        if address_id >= 0:
            before_row(address_id)
        return address_id % 53
    run.spark.udf.register("zone", zone, "long")
    run.query("Warm up", "select zone(-1 - id) zone, count(*) from range(0, 4000, 1, 8) group by 1")
    run.query("Assign zones", "select zone(address_id) zone, count(*) from addresses group by 1")


@Job("straggler-compute", "4.1", TASK_PER_FILE, [finding("straggler", "compute")], allow=["codegen_break"])
def compute(run: Run) -> None:
    """A Python UDF takes 35 ms on each of the 500 rows of one of 96 equal files."""
    route(run, lambda address: time.sleep(0.035) if address // ROWS_PER_FILE == 61 else None)


@Job("straggler-executor", "3.5", TASK_PER_FILE, [finding("straggler", "slow_executor")], allow=["codegen_break"],
     workers=(2, 2, 2))
def slow_executor(run: Run) -> None:
    """A UDF's lookup takes 14 s a task on one of three executors, and 0.8 s on the others."""
    def look_up(address: int) -> None:
        if address % ROWS_PER_FILE == 0:
            time.sleep(14 if os.environ["WORKER"] == "1" else 0.8)
    route(run, look_up)


@Job("straggler-gc", "3.5", TASK_PER_FILE, [finding("straggler", "gc")], master="local[1]")
def garbage_collection(run: Run) -> None:
    """One of 96 equal tasks forces 400 full garbage collections, and spends nearly all its time in them."""
    run.query("Export addresses", """
        select street, if(address_id between 30000 and 30399, reflect('java.lang.System', 'gc'), '') from addresses""")


@Job("straggler-fetch", "4.1", NO_AQE | partitions(120) | {"locality.wait": "120s"},
     [finding("straggler", "fetch_wait")], workers=(5, 1))
def fetch_wait(run: Run) -> None:
    """A host that holds shuffle blocks, but runs none of the tasks that read them, freezes for 16 s."""
    assert run.cluster
    run.during_stage(120, 50, partial(run.cluster.freeze, 1, 16))
    run.query("Count by route", "select id % 200000 route_id, count(*) from range(0, 1200000, 1, 6) group by 1")


@Job("straggler-retry", "3.5", TASK_PER_FILE, [finding("straggler", "retry")], allow=["task_failures", "codegen_break"],
     master=RETRIES)
def retry(run: Run) -> None:
    """One task's first attempt waits 16 s and fails. The second, on the same data, is quick."""
    def look_up(address: int) -> None:
        if address == 20_250 and attempt() == 0:
            time.sleep(16)
            raise TimeoutError("the routing service did not answer")
    route(run, look_up)


SPECULATION = {"speculation": "true", "speculation.minTaskRuntime": "15s", "speculation.efficiency.enabled": "false"}


@Job("straggler-transient", "4.1", TASK_PER_FILE | SPECULATION, [finding("straggler", "transient")],
     allow=["codegen_break"], workers=(1, 1))
def transient(run: Run) -> None:
    """One task's first attempt hangs. Its speculative copy is quick on the other host, and the first is killed."""
    route(run, lambda address: time.sleep(120) if address == 44_100 and attempt() == 0 else None)
    time.sleep(5)  # the killed attempt reports after the query has ended


@Job("flaky-tasks", "4.1", TASK_PER_FILE, [finding("task_failures")], allow=["codegen_break"], master=RETRIES)
def flaky_tasks(run: Run) -> None:
    """A quarter of the tasks fail once with the same Python exception, and then succeed."""
    def look_up(address: int) -> None:
        if address % (4 * ROWS_PER_FILE) == 100 and attempt() == 0:
            raise ConnectionError("the routing service is overloaded")
    route(run, look_up)


@Job("out-of-memory", "3.5", expect=[finding("task_failures", names=["memory"])], allow=["straggler", "codegen_break"],
     workers=(1, 1))
def out_of_memory(run: Run) -> None:
    """One task's first attempt throws OutOfMemoryError, which ends its executor. The query still succeeds."""
    run.spark.udf.register("width", lambda row: 1_500_000_000 if row == 9000 and attempt() == 0 else 8, "int")
    run.query("Render labels", "select id % 9 printer, max(crc32(repeat('x', width(id)))) from range(0, 16000, 1, 16) "
                               "group by printer")
