"""Jobs that are run with one problem and again with it fixed, which measures what the fix saves."""
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..job import NO_BROADCAST, Job, Run, partitions
from ..session import Conf
from ..wide import WIDE, fail_once, rows, slow_down, slow_udfs

PairBody = Callable[[Run, bool], None]


@dataclass
class Pair:
    """Registers NAME and NAME-fixed. The function is told which it runs, and its docstring is the story."""
    name: str
    kind: str
    conf: Conf
    fix: Conf = field(default_factory=dict)
    master: str = "local[48]"
    workers: Sequence[int] = ()

    def __call__(self, body: PairBody) -> PairBody:
        PAIRS.append((self, body))
        job = partial(Job, spark="4.1", folder="pairs", app_name=self.name, master=self.master, workers=self.workers,
                      warm=True)
        job(self.name, conf=self.conf)(lambda run: body(run, False))
        job(f"{self.name}-fixed", conf={**self.conf, **self.fix})(lambda run: body(run, True))
        return body


PAIRS: list[tuple[Pair, PairBody]] = []


def weigh(run: Run, micros: int) -> None:
    """An even query. On 48 slots it takes a second for each 100 microseconds."""
    slow_udfs(run, "rate")
    run.query("Weight by depot", f"select depot_id, sum(rate(grams, {micros})) from shipments group by 1")


@Pair("hot-shippers", "skew", WIDE | NO_BROADCAST | partitions(72))
def hot_shippers(run: Run, fixed: bool) -> None:
    """A join on Zipf shippers runs beside an even branch, which hides part of its tail. The fix broadcasts."""
    slow_udfs(run, "rate", "route")
    run.query("Revenue and distance by depot", f"""
        with revenue as (select {'/*+ broadcast(shippers) */' if fixed else ''} depot_id,
                                sum(rate(grams * discount, 640)) cents
                         from shipments join shippers using (shipper_id) group by 1),
             distance as (select depot_id, sum(route(metres, 7000)) metres from trips group by 1)
        select * from revenue join distance using (depot_id)""")


@Pair("slow-host", "straggler", WIDE | partitions(60), workers=(14, 14, 14))
def slow_host(run: Run, fixed: bool) -> None:
    """One executor of three is 3.4 times slower through stages of one to three waves. In the rerun it is well."""
    slow_down(run, 2, 1 if fixed else 3.4)
    weigh(run, 700)
    run.query("Rate by barcode", """
        select sum(rate(grams, 1100)) from (select /*+ repartition(40, barcode) */ * from shipments)""")


@Pair("few-partitions", "low_parallelism", WIDE | partitions(7), fix=partitions(32), master="local[32]")
def few_partitions(run: Run, fixed: bool) -> None:
    """A costly stage has 7 shuffle partitions on 32 slots. The fix makes 32."""
    slow_udfs(run, "rate")
    run.query("Rate each shipment", f"""
        select sum(rate(grams, 8000))
        from (select hash(id), max(rate(id, 12000)) grams from {rows(32)} group by 1)""")


@Pair("driver-work", "driver_time", WIDE | partitions(24), master="local[40]")
def driver_work(run: Run, fixed: bool) -> None:
    """The driver works alone for 7 and 19 seconds between three queries. The fix removes that work."""
    for micros, pause in ((500, 7), (900, 19), (400, 0)):
        weigh(run, micros)
        time.sleep(0 if fixed else pause)


@Pair("region-loop", "low_parallelism", WIDE | partitions(6))
def region_loop(run: Run, fixed: bool) -> None:
    """A loop runs a query of six tasks for each of 16 regions. The fix is one query for all of them."""
    weigh(run, 1300)
    slow_udfs(run, "route")
    for regions in [range(16)] if fixed else [range(region, region + 1) for region in range(16)]:
        run.query("Plan rounds", f"""
            select id div 3000 region_id, sum(route(id, 4200))
            from range({regions.start * 3000}, {regions.stop * 3000}, 1, {6 * len(regions)}) group by 1""")


@Pair("dropped-connections", "task_failures", WIDE | partitions(24), master="local[48,4]")
def dropped_connections(run: Run, fixed: bool) -> None:
    """A fifth of the tasks in two waves fail once, from 40% to 97% of the way through. In the rerun none fails."""
    for partition in () if fixed else range(3, 96, 5):
        fail_once(run, partition, 2000 + partition * 977 % 2900)
    weigh(run, 2700)


@Pair("spilling-window", "spill", partitions(2) | {"executor.memory": "512m"}, fix={"executor.memory": "4g"},
      workers=(2,))
def spilling_window(run: Run, fixed: bool) -> None:
    """An aggregate and a window over four million rows spill, on real CPU and disk. The fix is eight times the heap."""
    run.query("Order the scans of each parcel", """
        select *, lag(last_seen) over (partition by parcel_id order by image_ref) previous
        from (select parcel_id, image_ref, max(scanned_at) last_seen
              from (select /*+ repartition(2, parcel_id) */ * from scans where scan_id < 4000000) group by 1, 2)""")


SAMPLED_PEAKS = {"executor.metrics.pollingInterval": "200ms", "eventLog.logStageExecutorMetrics": "true"}


@Pair("large-heap", "oversized_memory", WIDE | SAMPLED_PEAKS | partitions(48) | {"executor.memory": "8g"},
      fix={"executor.memory": "512m"}, workers=(16, 16))
def large_heap(run: Run, fixed: bool) -> None:
    """Executors ask for 8 GiB of heap and use a small part. The fix is 512 MiB, about twice the peak."""
    slow_udfs(run, "rate")
    run.query("Rate against the shipment before", """
        select depot_id, sum(rate(grams - previous, 900))
        from (select *, lag(grams, 1, 0) over (partition by shipment_id div 8 order by barcode) previous
              from (select shipment_id, depot_id, barcode, rate(grams, 800) grams from shipments)) group by 1""")
