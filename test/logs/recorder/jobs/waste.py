"""Jobs whose plans multiply rows or do needless work."""
import shutil

from ..job import NO_AQE, NO_BROADCAST, NO_COALESCING, RETRIES, Job, Run, finding, partitions
from .skew import costly
from .stragglers import attempt


@Job("fanouts", "4.1", expect=[
    finding("fanout", "cartesian", "CartesianProduct", query="Cartesian product"),
    finding("fanout", "nested_loop", "BroadcastNestedLoopJoin", query="Range join"),
    finding("fanout", "explode", "Generate", query="Explode")], allow=["missed_broadcast"])
def fanouts(run: Run) -> None:
    """A join with no condition, a range join on overlapping bands, and an explode into 720 hours a row."""
    run.query("Range join", """
        select band_id, count(*) from parcels join weight_bands on grams between from_grams and to_grams
        where parcel_id < 600000 group by band_id""")
    run.query("Explode", """
        select hour, count(*) from merchants lateral view explode(sequence(tier, tier + 719)) hours as hour
        where merchant_id < 150000 group by hour""")
    run.set(NO_BROADCAST)
    run.query("Cartesian product", """
        select version, tier, avg(cents_per_kilo) from tariffs, merchants
        where merchant_id < 3000 group by version, tier""")


@Job("single-partition", "4.1", expect=[finding("single_partition")], allow=["oversized_partitions", "spill"])
def single_partition(run: Run) -> None:
    """A window with no PARTITION BY takes all 9 M scans through one task."""
    run.query("Number all scans", f"""
        select {costly('concat(image_ref, row_number() over (order by scanned_at))', 1)} reference from scans""")


@Job("wasteful-scans", "3.5", expect=[
    finding("unpushed_filter", names=["barcode"], query="Filter on a function"),
    finding("unpushed_filter", query="Filter above a join"),
    finding("no_partition_pruning", names=["delivery_date"], query="Every partition read")],
    allow=["missed_broadcast", "small_files"])
def wasteful_scans(run: Run) -> None:
    """A function keeps a filter out of a scan of 10 M rows. A filter on one table's column, which Spark takes for
    non-deterministic, stays above a join. A filter for one day of 120 reads them all."""
    run.query("Filter on a function", "select * from parcels where reverse(barcode) like 'BEEF%'")
    run.query("Filter above a join", """
        select barcode, merchant_name from parcels join merchants using (merchant_id)
        where grams + rand(1) < 60""")
    run.query("Every partition read", """
        select courier_id, avg(minutes) from deliveries
        where nvl(redelivery_date, delivery_date) = '2026-10-05' group by courier_id""")


@Job("small-files", "3.5", {"sql.files.maxPartitionBytes": "128m"}, [
    finding("small_files", names=["receipts"], query="Read small files"),
    finding("small_files", query="Write small files")])
def small_files(run: Run) -> None:
    """One query reads 3,000 files of about 60 bytes. Another writes 1,200 files of about 20 rows."""
    run.spark.read.csv(str(run.tables / "receipts"), "depot_id long, cents long").createTempView("paid")
    run.query("Read small files", "select depot_id, sum(cents) from paid group by depot_id")
    tariffs = run.sql("select * from tariffs").repartition(4)
    run.spark.sparkContext.setJobDescription("Write small files")
    tariffs.write.partitionBy("depot_id").json(str(run.scratch / "tariffs_by_depot"))


@Job("large-broadcast", "4.1", {"driver.memory": "3g"}, [finding("large_broadcast")])
def large_broadcast(run: Run) -> None:
    """A hint broadcasts 7 M parcels, several hundred MB, in a JVM of 3 GB."""
    run.query("Weigh scanned parcels", """
        select /*+ broadcast(parcels) */ depot_id, max(barcode), sum(grams) from scans join parcels using (parcel_id)
        where parcel_id < 7000000 and scan_id < 1500000 group by depot_id""")


@Job("tiny-tasks", "3.5", NO_AQE | partitions(3000), [finding("tiny_tasks")])
def tiny_tasks(run: Run) -> None:
    """27,000 rows are shuffled into 3,000 partitions, whose tasks take a few milliseconds each."""
    run.query("Latest tariffs", "select depot_id, version, max(cents_per_kilo) from tariffs group by 1, 2")


@Job("plan-hints", "4.1", NO_BROADCAST | NO_COALESCING | partitions(8), [
    finding("missed_broadcast", query="Shuffle join with a tiny side"),
    finding("key_cast", names=["parcel_id"], query="Join on a cast key"),
    finding("repeated_work", names=["scans"], query="Same scan three times"),
    finding("codegen_break", query="Python UDF")])
def plan_hints(run: Run) -> None:
    """10 M rows are shuffled to meet 300. A join compares a string key with a bigint.
    One table is scanned and aggregated three times over. A Python UDF sees 4 M rows."""
    run.query("Shuffle join with a tiny side", """
        select region_id, sum(grams), max(crc32(barcode)) from parcels join depots using (depot_id) group by 1""")
    claims = run.spark.range(0, 2_000_000, 1, 2).selectExpr("string(id * 5) parcel_ref", "id % 900 cents")
    run.spark.sparkContext.setJobDescription("Store claims")
    claims.write.saveAsTable("claims")
    run.query("Join on a cast key", """
        select depot_id, sum(cents) from claims join parcels on parcel_ref = parcel_id group by depot_id""")
    run.query("Same scan three times", " union all ".join(
        f"select {key} bucket, max(crc32(concat(image_ref, scanned_at, device_id))) from scans group by 1"
        for key in ("device_id", "scanned_at div 86400", "length(image_ref)")))
    run.spark.udf.register("to_pounds", lambda grams: grams / 453.6, "double")
    run.query("Python UDF", "select depot_id, sum(to_pounds(grams)) from parcels where parcel_id % 5 < 2 group by 1")


@Job("oversized-partitions", "3.5", NO_AQE | partitions(2) | {"driver.memory": "8g"},
     [finding("oversized_partitions")])
def oversized_partitions(run: Run) -> None:
    """Over 1 GB is shuffled into two even partitions. Nothing spills."""
    run.query("Pack images", """
        select /*+ repartition(parcel_id) */ parcel_id, repeat(image_ref, 4) header,
               unhex(concat(sha2(image_ref, 512), sha2(string(scan_id), 256))) thumbnail from scans""")


MARKER = "HUSH7391"


@Job("secrets", "4.1", NO_BROADCAST | NO_COALESCING | partitions(32) | {"billing.account": MARKER}, [
    finding("fanout", "many_to_many", "SortMergeJoin", ["depot_id"]), finding("skew", "join_key", names=["merchant_id"])
], allow=["task_failures", "missed_broadcast", "key_cast", "codegen_break", "oversized_partitions"], master=RETRIES)
def secrets(run: Run) -> None:
    """A fan-out and a skewed join with the marker HUSH7391 in the join keys, a filter, a folder above the tables, the
    job description, a task's exception and a Spark property. It must reach no summary, advice, label or alert."""
    def check(row: int) -> int:
        if row % 10 == 0 and attempt() == 0:
            raise PermissionError(f"account {MARKER} was refused")
        return row

    for name in ("parcels", "tariffs", "merchants"):
        shutil.copytree(run.tables / name, run.scratch / MARKER / name)
    run.tables = run.scratch / MARKER
    run.spark.udf.register("check", check, "long")
    run.query(f"Log in as {MARKER}", "select check(id) from range(0, 80, 1, 8)")
    run.query(f"Price parcels for {MARKER}", f"""
        select version, sum(grams * cents_per_kilo) from parcels p join tariffs t
        on concat(p.depot_id, '{MARKER}', '{MARKER}#12') = concat(t.depot_id, '{MARKER}', '{MARKER}#12')
        where parcel_id < 2000000 and barcode != '{MARKER}' group by version""")
    run.query(f"Audit parcels for {MARKER}", f"""
        select tier, sum(crc32({costly('concat(barcode, merchant_name)', 2)})) from parcels p join merchants m
        on concat(p.merchant_id, '{MARKER}#12') = concat(m.merchant_id, '{MARKER}#12')
        where barcode != '{MARKER}' group by tier""")
