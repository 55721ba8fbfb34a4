"""Untidy jobs that are run with the same partitions on several numbers of cores."""
import time
from collections.abc import Callable, Sequence

from ..job import NO_BROADCAST, Body, Job, Run, partitions
from ..wide import WIDE, slow_udfs


def on_cores(name: str, cores: int, shuffle_partitions: int) -> Callable[[Body], Body]:
    """Registers NAME-CORES for `cores`, a quarter of them and twice as many."""
    def register(body: Body) -> Body:
        counts = (cores, cores // 4, cores * 2)
        SCALED[name] = (counts, body)
        for count in counts:
            Job(f"{name}-{count}", "4.1", WIDE | NO_BROADCAST | partitions(shuffle_partitions), folder="scaling",
                app_name=name, master=f"local[{count}]", warm=True)(body)
        return body
    return register


SCALED: dict[str, tuple[Sequence[int], Body]] = {}


@on_cores("depot-costs", 32, 50)
def depot_costs(run: Run) -> None:
    """Uneven scans and a join on Zipf shippers beside a second branch, a pause in the driver, and a narrow query."""
    slow_udfs(run, "rate", "route")
    run.query("Cost by depot", """
        with revenue as (select depot_id, sum(rate(cents * discount, 110)) cents
                         from (select *, rate(grams, 200 + pmod(hash(shipment_id div 5000), 700)) cents from shipments)
                         join shippers using (shipper_id) group by 1),
             distance as (select depot_id, sum(route(metres, 1500)) metres from trips group by 1)
        select * from revenue join distance using (depot_id)""")
    time.sleep(4)
    run.query("Plan rounds", "select sum(route(id, 2000 + id div 8)) from range(0, 20000, 1, 20)")


@on_cores("label-audit", 48, 130)
def label_audit(run: Run) -> None:
    """A pause in the driver between two queries: tasks with a long-tailed spread, then a union of unequal branches."""
    slow_udfs(run, "rate", "route")
    run.query("Check labels", """
        select sum(rate(grams, 500)) from (
          select shipment_id, max(rate(grams, 180 * exp(pmod(hash(shipment_id div 5000, 3), 100) / 45))) grams
          from shipments group by 1)""")
    time.sleep(3)
    run.query("Totals by depot", """
        select depot_id, sum(route(metres, 1100)) from trips group by 1
        union all select depot_id, sum(rate(grams, 260)) from shipments group by 1""")
