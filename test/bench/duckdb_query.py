"""Run by a Python that has DuckDB: duckdb_query.py LOG. Prints what its second query cost, and the answer."""
import importlib
import json
import sys
import time

QUERY = """
    select "Stage ID", "Stage Attempt ID", median("Task Metrics"."Executor Run Time"),
           max("Task Metrics"."Executor Run Time")
    from read_ndjson(?, columns = {"Event": 'VARCHAR', "Stage ID": 'INTEGER', "Stage Attempt ID": 'INTEGER',
                                   "Task Metrics": 'STRUCT("Executor Run Time" BIGINT)'})
    where "Event" = 'SparkListenerTaskEnd' group by all"""


def main(log: str) -> None:
    duckdb = importlib.import_module("duckdb")
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("set enable_progress_bar = false")
    connection.execute(QUERY, [log]).fetchall()
    cpu, start = time.process_time(), time.perf_counter()
    stages = connection.execute(QUERY, [log]).fetchall()
    print(json.dumps({"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu,
                      "version": duckdb.__version__, "stages": stages}))


if __name__ == "__main__":
    main(sys.argv[1])
