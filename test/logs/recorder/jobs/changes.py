"""One job of many queries for `compare`: before a round of fixes, again unchanged but for its dates, and after."""
from ..job import NO_BROADCAST, NO_COALESCING, TASK_PER_FILE, Job, Run, partitions
from .waste import MARKER

CONF = NO_BROADCAST | NO_COALESCING | TASK_PER_FILE | partitions(12) | {"driver.memory": "2g"}
PARCELS = "(select * from parcels where parcel_id < 1000000) parcels"
# Sleeping keeps task times steady on a busy machine. The hot merchant's rows take 20 s together.
AUDIT = """
    select tier, sum(crc32(barcode)) checksum, sum(checked) checked
    from (select *, if(parcel_id % 500 = 0, length(reflect('java.lang.Thread', 'sleep', 15L)), 0) checked from {})
    group by tier"""
SALTED = f"""
    (select *, if(merchant_id = 7, pmod(xxhash64(parcel_id), 64), 0) salt from {PARCELS})
    join (select *, explode(sequence(0L, if(merchant_id = 7, 63L, 0L))) salt from merchants)
    using (merchant_id, salt)"""


def report(run: Run, day: int, fixed: bool) -> None:
    run.query("Audit parcels", AUDIT.format(SALTED if fixed else f"{PARCELS} join merchants using (merchant_id)"))
    run.query("Price parcels", f"""
        select version, sum(grams * cents_per_kilo) from parcels p join tariffs t
        on p.depot_id = t.depot_id {'and p.grams % 90 = t.version' if fixed else ''}
        where parcel_id < 150000 group by version""")
    run.query("Weight by region", f"""
        select {'/*+ broadcast(depots) */' if fixed else ''} region_id, sum(grams)
        from {PARCELS} join depots using (depot_id) group by region_id""")
    run.query("Short pickups", f"select * from pickups where {'metres' if fixed else 'abs(metres)'} = {day}")
    # Its shape changes, and its fan-out stays.
    run.query("Opening hours", f"""
        select hour, count(*) from merchants lateral view explode(sequence(tier, tier + 99)) hours as hour
        where merchant_id < 20000 {'and country_id > 0' if fixed else ''} group by hour""")
    for depot in range(day, day + 3):
        run.query(f"Tariffs of depot {depot}", f"select max(cents_per_kilo) from tariffs where depot_id = {depot}")
    if fixed:
        run.query("Count weight bands", "select count(distinct from_grams) from weight_bands")
    else:
        run.query("List depots", "select depot_name from depots order by depot_name limit 5")
    run.spark.sparkContext.setJobDescription(None)
    run.spark.sparkContext.parallelize(range(1000), 2).sum()


def job(name: str, day: int, conf: dict[str, object]) -> Job:
    return Job(name, "4.1", CONF | {"billing.account": f"{MARKER}-{name}"} | conf, folder="changes",
               app_name=f"depot-report-2027-01-{day:02}", master="local[4]")


@job("before", 2, {})
def before(run: Run) -> None:
    report(run, 2, fixed=False)


@job("repeat", 3, {})
def repeat(run: Run) -> None:
    report(run, 3, fixed=False)


@job("after", 4, {"driver.memory": "3g", "sql.adaptive.advisoryPartitionSizeInBytes": "16m"})
def after(run: Run) -> None:
    report(run, 4, fixed=True)
