"""The runs that `./dev run` shows. Each loses minutes."""
import time

from ..job import NO_BROADCAST, Job, Run, partitions
from ..wide import WIDE, slow_udfs


@Job("merchant-billing", "4.1", WIDE | NO_BROADCAST | partitions(64) | {"sql.files.maxPartitionBytes": "8m"},
     folder="demo", app_name="merchant-billing-2027-01-02", master="local[32]", warm=True)
def merchant_billing(run: Run) -> None:
    slow_udfs(run, "postage")
    run.query("Postage by depot", "select depot_id, sum(postage(grams, 2400)) cents from shipments group by 1")
    run.query("Bill merchants for parcels", """
        select country_id, tier, count(*) sent, sum(postage(grams + tier, 29)) cents
        from parcels join merchants using (merchant_id) group by country_id, tier""")


# The join lacks a condition on the tariff's version.
@Job("shipment-pricing", "4.1", WIDE | partitions(32), folder="demo", app_name="shipment-pricing-2027-01-02",
     master="local[32]", warm=True)
def shipment_pricing(run: Run) -> None:
    slow_udfs(run, "postage")
    run.query("Postage by shipper", "select shipper_id, sum(postage(grams, 1900)) cents from shipments group by 1")
    run.query("Price shipments by tariff", """
        select depot_id, sum(postage(grams * cents_per_kilo, 105)) cents
        from shipments join tariffs using (depot_id) group by depot_id""")


@Job("route-planning", "4.1", WIDE | partitions(48), folder="demo", app_name="route-planning-2027-01-02",
     master="local[48]", warm=True)
def route_planning(run: Run) -> None:
    slow_udfs(run, "volume")
    run.query("Load by depot", "select depot_id, sum(volume(grams, 3100)) litres from shipments group by 1")
    time.sleep(130)  # stands for a solver that runs in the driver
    run.query("Load by shipper", "select shipper_id, sum(volume(grams, 2200)) litres from shipments group by 1")
