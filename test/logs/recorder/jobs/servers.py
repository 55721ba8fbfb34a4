"""Long-lived applications: streams, and servers that several users share."""
import subprocess
import sys

from ..job import NO_BROADCAST, NO_COALESCING, Job, Run, finding, partitions
from ..session import free_port, is_listening, spark_home, wait_until
from .samples import JOIN_FANOUT

USERS = ("etl", "analyst")
SHARED_SERVER = NO_BROADCAST | NO_COALESCING | partitions(6)
FANOUT_PER_USER = [finding("fanout", "many_to_many", "SortMergeJoin", ["depot_id"])] * len(USERS)


def deduplicate(run: Run, table: str, key: str, batches: int, files_per_batch: int) -> None:
    """Streams a table's files, round and round, through a stateful operator with a checkpoint."""
    inbox, files = run.scratch / "inbox", sorted((run.tables / table).glob("*.parquet"))
    inbox.mkdir()
    for number in range(batches * files_per_batch):
        (inbox / f"{number:03}.parquet").hardlink_to(files[number % len(files)])
    rows = run.spark.readStream.schema(run.sql(f"select * from {table}").schema)
    rows = rows.option("maxFilesPerTrigger", files_per_batch).parquet(str(inbox))
    writer = rows.dropDuplicates([key]).writeStream.queryName(f"first_{table}").format("noop")
    writer.trigger(availableNow=True).start(checkpointLocation=str(run.scratch / "checkpoint")).awaitTermination()


@Job("stream-hot-key", "4.1", partitions(12), [finding("skew", "aggregation_key", names=["device_id"])])
def hot_key(run: Run) -> None:
    """A checkpointed dropDuplicates on device_id. In each of 15 micro-batches one device has 75% of the rows."""
    deduplicate(run, "scans", "device_id", 15, 4)


@Job("healthy-stream", "3.5", partitions(4))
def even_stream(run: Run) -> None:
    """A checkpointed dropDuplicates on an even key, for six micro-batches."""
    deduplicate(run, "tariffs", "depot_id", 6, 1)


def create_tables(run: Run) -> None:
    for name in ("parcels", "tariffs"):
        run.spark.sql(f"create table {name} using parquet location '{run.tables / name}'")


@Job("thrift-server", "3.5", SHARED_SERVER | {
    "sql.catalogImplementation": "hive", "hadoop.hive.server2.thrift.bind.host": "127.0.0.1",
    "hadoop.hive.server2.thrift.port": free_port(), "hadoop.hive.exec.scratchdir": "hive-scratch"
}, FANOUT_PER_USER, allow=["missed_broadcast"])
def thrift_server(run: Run) -> None:
    """The users etl and analyst each send the same many-to-many join to a Thrift server."""
    create_tables(run)
    port = int(run.spark.conf.get("spark.hadoop.hive.server2.thrift.port"))
    server = run.spark._jvm.org.apache.spark.sql.hive.thriftserver.HiveThriftServer2.startWithContext(
        run.spark._jsparkSession.sqlContext())
    wait_until(lambda: is_listening(port), "the Thrift server")
    for user in USERS:
        subprocess.run([spark_home() / "bin/beeline", "-u", f"jdbc:hive2://127.0.0.1:{port}", "-n", user,
                        "-e", " ".join(JOIN_FANOUT.split())], check=True, stdin=subprocess.DEVNULL)
    server.stop()


CONNECT_CLIENT = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
spark.sql(sys.argv[2]).collect()
spark.stop()"""


@Job("connect-server", "4.1", SHARED_SERVER | {
    "plugins": "org.apache.spark.sql.connect.SparkConnectPlugin", "connect.grpc.binding.address": "127.0.0.1",
    "connect.grpc.binding.port": free_port()
}, FANOUT_PER_USER, allow=["missed_broadcast"])
def connect_server(run: Run) -> None:
    """The users etl and analyst each send the same many-to-many join to a Spark Connect server."""
    create_tables(run)
    port = run.spark.conf.get("spark.connect.grpc.binding.port")
    for user in USERS:
        subprocess.run([sys.executable, "-c", CONNECT_CLIENT, f"sc://127.0.0.1:{port}/;user_id={user}", JOIN_FANOUT],
                       check=True)
