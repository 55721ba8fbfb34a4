"""A checkpointed join of two streams, in which one device makes 75% of the scans."""
import time
from dataclasses import dataclass
from pathlib import Path

from live_spark import application, pause

from recorder.job import partitions

NAME = "hot-stream"
KEY, HOT_VALUE = "device_id", 1
DEVICES = 5000
BATCHES = 4  # of each run
TABLES = {"scans": 240_000}


@dataclass(frozen=True)
class Progress:
    application_id: str
    ended_at: float
    batches: list[int]
    rows_out: list[int]
    seconds: list[float]


def run_stream(work: Path, events: Path, first_file: int, keep: str) -> Progress:
    """In a driver: streams some more scans, a file to a batch, with the filter `keep` before the join."""
    inbox, devices = work / "inbox", work / "devices"
    inbox.mkdir(exist_ok=True)
    for file in sorted((work / "tables/scans").glob("*.parquet"))[first_file:first_file + BATCHES]:
        (inbox / file.name).hardlink_to(file)
    with application(work, NAME, events, partitions(4), 4) as run:
        # The scans' devices all arrive in the first run, so a later one finds them only in the checkpoint's state.
        # It gets a new device too: with an empty side, Spark 3.5 can refuse the state for its nullability.
        ids = (DEVICES, DEVICES + 1) if first_file else (0, DEVICES)
        run.spark.range(*ids, 1, 1).toDF(KEY).write.parquet(str(devices), mode="append")
        scans = run.spark.readStream.schema(run.sql("select * from scans").schema)
        scans = scans.option("maxFilesPerTrigger", 1).parquet(str(inbox)).where(keep)
        joined = scans.join(run.spark.readStream.schema(f"{KEY} long").parquet(str(devices)), KEY)
        writer = joined.selectExpr(f"if(scan_id % 10 = 0, {pause('10')}, 0) checked").writeStream.format("noop")
        query = writer.trigger(availableNow=True).start(checkpointLocation=str(work / "checkpoint"))
        query.awaitTermination()
        done = query.recentProgress
        return Progress(run.spark.sparkContext.applicationId, time.time(), [each["batchId"] for each in done],
                        [each["sink"]["numOutputRows"] for each in done],
                        [round(each["durationMs"]["triggerExecution"] / 1000, 1) for each in done])
