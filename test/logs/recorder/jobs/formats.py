"""Short jobs that show each shape of plan and each layout of log."""
from ..job import NO_BROADCAST, Job, Run, partitions

WORKLOAD = NO_BROADCAST | partitions(4) | {
    "sql.adaptive.autoBroadcastJoinThreshold": "64k",
    "sql.sources.parallelPartitionDiscovery.threshold": 1000}  # or listing a table takes a task for each partition
# A fixed id keeps the directory's name from one recording to the next.
ROLLING = {"eventLog.rolling.enabled": "true", "eventLog.rolling.maxFileSize": "2m",
           "test.appId": "local-1798884000000"}


@Job("workload", "4.1", WORKLOAD, folder="formats")
@Job("workload-3.5", "3.5", WORKLOAD, folder="formats", app_name="workload")
def workload(run: Run) -> None:
    run.query("Reused exchange", """
        with rates as (select depot_id, avg(cents_per_kilo) rate from tariffs group by depot_id)
        select /*+ merge(a) */ a.depot_id, a.rate - b.rate from rates a join rates b on a.depot_id = b.depot_id + 1""")
    run.query("Scalar subquery",
              "select count(*) from tariffs where cents_per_kilo > (select avg(cents_per_kilo) from tariffs)")
    run.query("Join that becomes a broadcast", """
        select depot_name, version from tariffs join depots using (depot_id) where region_id = 3 order by version""")
    run.sql("select region_id, count(*) sites from depots group by region_id").cache().createTempView("regions")
    run.query("Fill the cache", "select max(sites) from regions")
    run.query("Read the cache", "select * from regions where sites > 10")
    run.query("Pruned scan", """
        select courier_id, avg(minutes) from deliveries
        where delivery_date between '2026-09-01' and '2026-09-03' and minutes > 500 group by courier_id""")
    run.failing_query("Failing query", "select assert_true(version < 80, 'unknown tariff version') from tariffs")
    context = run.spark.sparkContext
    context.setJobDescription("RDD job")
    context.parallelize(range(2000), 3).map(lambda number: (number % 7, 1)).reduceByKey(lambda a, b: a + b, 2).collect()


@Job("rolling", "4.1", ROLLING | partitions(4), folder="formats")
def rolling(run: Run) -> None:
    for batch in range(11):
        run.query(f"Batch {batch}", f"select id % {batch + 10} lane, count(*) from range(0, 64000, 1, 100) group by 1")
