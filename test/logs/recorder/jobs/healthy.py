"""Jobs that look like trouble to a naive rule, and are not."""
import time

from ..job import NO_AQE, NO_BROADCAST, RETRIES, Job, Run, partitions


@Job("healthy-split-skew", "4.1", NO_BROADCAST | {"sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "24m",
                                                  "sql.adaptive.advisoryPartitionSizeInBytes": "12m"})
def split_skew(run: Run) -> None:
    """The join key is skewed, but AQE splits the hot partition."""
    run.query("Label parcels", "select barcode, merchant_name from parcels join merchants using (merchant_id)")


@Job("healthy-reports", "3.5")
def reports(run: Run) -> None:
    """A dimension join, a rollup, a one-row cross join, a small explode, a reused exchange and a pruned scan."""
    run.query("Dimension join", "select region_id, sum(grams) from depots join parcels using (depot_id) group by 1")
    run.query("Rollup", "select country_id, tier, count(*) from merchants group by rollup(country_id, tier)")
    run.query("One-row cross join", "select metres / longest from pickups, (select max(metres) longest from dropoffs)")
    run.query("Small explode", "select word, count(*) from merchants "
                               "lateral view explode(split(merchant_name, ' ')) words as word group by word")
    run.query("Pruned scan", "select courier_id, avg(minutes) from deliveries "
                             "where delivery_date = '2026-10-05' group by courier_id")
    run.set(NO_BROADCAST | NO_AQE | partitions(8))
    run.query("Reused exchange", """
        with trips as (select postcode, sum(metres) metres from pickups group by postcode)
        select a.postcode, a.metres - b.metres from trips a join trips b on a.postcode = b.postcode + 1""")


@Job("healthy-long-tasks", "3.5", master="local[6]", allow=["codegen_break"])
def long_tasks(run: Run) -> None:
    """Six tasks each take about 16 s on equal data."""
    def plan_route(route: int) -> int:
        time.sleep(0.15)
        return route % 5
    run.spark.udf.register("plan_route", plan_route, "long")
    run.query("Plan routes", "select plan_route(id) vans, count(*) from range(0, 600, 1, 6) group by 1")


@Job("healthy-uneven-tasks", "4.1")
def uneven_tasks(run: Run) -> None:
    """AQE coalesces a shuffle into two short, uneven tasks. Then four keys go into 200 partitions, so the
    median task reads nothing."""
    run.query("Coalesced stage", """
        select parcel_id, rank() over (partition by merchant_id order by barcode) from parcels
        where parcel_id < 500000""")
    run.set(NO_AQE)
    run.query("Mostly empty partitions", """
        select merchant_id, rank() over (partition by tier order by merchant_name) from merchants
        where merchant_id < 60000""")


@Job("stage-retry", "4.1", NO_AQE | NO_BROADCAST | partitions(18), allow=["task_failures"], master=RETRIES)
def stage_retry(run: Run) -> None:
    """Shuffle files vanish during a one-to-one join of 1,788,000 rows a side, so three stages run again."""
    def lose_shuffle_files() -> None:
        for path in run.scratch.glob("blockmgr-*/*/shuffle_[01]_*.data"):
            path.unlink()
    run.during_stage(18, 6, lose_shuffle_files)
    run.query("Trip lengths", """
        select p.metres div 100, sum(d.metres) from pickups p join dropoffs d using (postcode)
        where postcode >= 0 group by 1""")
