"""Three short runs that many tests use."""
from ..job import NO_BROADCAST, NO_COALESCING, Job, Run, partitions

# An inner join whose hot partition stays below AQE's threshold, then an aggregate on other keys.
SKEWED_JOIN = """
    select country_id, tier, count(*) sent, sum(grams) grams,
           max(sha2(sha2(sha2(concat(barcode, merchant_name), 512), 512), 512)) audit_hash
    from parcels join merchants using (merchant_id) group by country_id, tier order by sent desc"""
SPILLING_SORT = "select *, md5(image_ref) checksum from scans order by image_ref"
# The join lacks a condition on the tariff's version.
JOIN_FANOUT = """
    select version, sum(grams * cents_per_kilo) / 1000 cents
    from parcels join tariffs using (depot_id) where parcel_id < 3000000 group by version"""


@Job("skewed-join", "4.1", NO_BROADCAST | NO_COALESCING | partitions(64), folder="samples",
     app_name="nightly-orders-2027-01-02")
def skewed_join(run: Run) -> None:
    run.query("Parcels by country and tier", SKEWED_JOIN)


@Job("spilling-sort", "3.5", partitions(6) | {"driver.memory": "640m"}, folder="samples")
def spilling_sort(run: Run) -> None:
    run.query("Sort scans for the image archive", SPILLING_SORT)


@Job("join-fanout", "4.1", NO_BROADCAST | NO_COALESCING | partitions(12), folder="samples")
def join_fanout(run: Run) -> None:
    run.query("Price parcels by tariff", JOIN_FANOUT)
