"""Jobs in which one task has far more data than the rest."""
import random
import time
from collections.abc import Iterable, Iterator

from ..job import NO_AQE, NO_BROADCAST, NO_COALESCING, TASK_PER_FILE, Job, Run, finding, partitions
from ..tables import MANIFEST_SCHEMA


def costly(column: str, rounds: int) -> str:
    """SQL that spends about a microsecond a round on each row."""
    return "sha2(" * rounds + column + ", 512)" * rounds


@Job("skewed-aggregation", "4.1", NO_COALESCING | partitions(32),
     [finding("skew", "aggregation_key", names=["device_id"])], allow=["oversized_partitions", "codegen_break"])
def skewed_aggregation(run: Run) -> None:
    """collect_list by device_id, where one device has 75% of the scans. The skew shows in bytes, not in records."""
    run.query("Images by device", f"""
        select device_id, array_max(transform(collect_list(image_ref), ref -> crc32({costly('ref', 2)}))) checksum
        from scans group by device_id""")


@Job("skewed-window", "3.5", NO_AQE | partitions(48), [finding("skew", "window_key", names=["merchant_id"])],
     allow=["oversized_partitions"])
def skewed_window(run: Run) -> None:
    """A window partitioned by merchant_id, where one merchant has 65% of the parcels."""
    run.query("Number each merchant's parcels", f"""
        select {costly('concat(barcode, row_number() over (partition by merchant_id order by barcode))', 2)} reference
        from parcels""")


@Job("skewed-repartition", "4.1", {"driver.memory": "900m"},
     [finding("skew", "repartition_key", names=["device_id"]), finding("spill", "skew")],
     allow=["oversized_partitions"])
def skewed_repartition(run: Run) -> None:
    """Scans are repartitioned by device_id and sorted. One device has 75% of them, and only its task spills."""
    run.query("Cluster scans by device", f"""
        select scan_id, {costly('image_ref', 2)} digest
        from (select /*+ repartition(24, device_id) */ * from scans sort by scanned_at)""")


@Job("skewed-files", "3.5", TASK_PER_FILE, [finding("skew", "input_files", names=["manifests"])])
def skewed_files(run: Run) -> None:
    """One of 21 gzip files has 6 M rows and the others 60,000 each, and gzip cannot be split."""
    run.spark.read.csv(str(run.tables / "manifests"), MANIFEST_SCHEMA).createTempView("lines")
    run.query("Load manifests", f"select depot_id, sum(crc32({costly('contents', 2)})) from lines group by depot_id")


@Job("join-amplification", "3.5", NO_BROADCAST | NO_COALESCING | partitions(20),
     [finding("skew", "join_amplification", names=["postcode"])], allow=["fanout", "missed_broadcast"])
def join_amplification(run: Run) -> None:
    """The join's tasks read like amounts, but 12,000 rows a side have the postcode -1, so one task emits 144 M."""
    run.query("Match pickups to drop-offs", """
        select min(xxhash64(string(p.metres * 100000 + d.metres), string(pickup_id + dropoff_id)))
        from pickups p join dropoffs d using (postcode)""")


@Job("skewed-rdd", "3.5", expect=[finding("skew")])
def skewed_rdd(run: Run) -> None:
    """An RDD job with no SQL. One key has 80% of 1.2 M records of 100 bytes, and each record costs the same."""
    def readings(part: int) -> Iterator[tuple[int, bytes]]:
        numbers = random.Random(part)
        for _ in range(150_000):
            yield 0 if numbers.random() < 0.8 else numbers.randrange(100_000), numbers.randbytes(100)

    def calibrate(records: Iterable[tuple[int, bytes]]) -> Iterator[int]:
        for count, _ in enumerate(records):
            if count % 1000 == 0:
                time.sleep(0.014)
                yield count

    run.spark.sparkContext.parallelize(range(8), 8).flatMap(readings).partitionBy(24).mapPartitions(calibrate).count()
