"""Untidy jobs that are run with the same partitions on several numbers of cores."""
import time
from collections.abc import Callable, Sequence

from ..job import NO_BROADCAST, Body, Job, Run, partitions
from ..tables import ZIPF_KEY
from ..wide import WIDE, rows, slow_udfs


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


@on_cores("depot-costs", 16, 22)
def depot_costs(run: Run) -> None:
    """Uneven scans and a join on Zipf shippers beside a second branch, a pause in the driver, and a narrow query."""
    slow_udfs(run, "rate", "route")
    run.query("Cost by depot", f"""
        with priced as (select {ZIPF_KEY} shipper_id, id % 300 depot_id,
                               rate(id, 1200 + pmod(hash(id div 1000), 3500)) cents from {rows(28)}),
             revenue as (select depot_id, sum(rate(cents + shipper.id, 2300)) cents
                         from priced join range(0, 30000, 1, 2) shipper on shipper_id = shipper.id group by 1),
             distance as (select id % 300 depot_id, sum(route(id, 5000)) metres from {rows(10)} group by 1)
        select * from revenue join distance using (depot_id)""")
    time.sleep(4)
    run.query("Plan rounds", f"select sum(route(id, 2000 + id div 4)) from {rows(10)}")


@on_cores("label-audit", 20, 27)
def label_audit(run: Run) -> None:
    """A pause in the driver between two queries: tasks with a long-tailed spread, then a union of unequal branches."""
    slow_udfs(run, "rate", "route")
    run.query("Check labels", f"""
        select sum(rate(grams, 2400)) from (
          select hash(id), max(rate(id, 1000 * exp(pmod(hash(id div 1000, 3), 100) / 45))) grams
          from {rows(44)} group by 1)""")
    time.sleep(3)
    run.query("Totals", f"""
        select sum(route(id, 5500)) from {rows(7)} union all select sum(rate(id, 2100)) from {rows(25)}""")
