"""One query of each kind that makes logs large in production. The benchmark repeats them."""
from ..job import NO_BROADCAST, NO_COALESCING, Job, Run, partitions

CONF = NO_BROADCAST | {"driver.memory": "2g", "shuffle.sort.bypassMergeThreshold": 1}


@Job("wide-shuffles", "4.1", CONF | NO_COALESCING | partitions(300), folder="load")
def wide_shuffles(run: Run) -> None:
    """Nearly every byte of the log is a task's event."""
    run.query("Senders by city", """
        select city, sum(grams), count(distinct sender)
        from (select id * 7919 % 90000 sender, id % 977 grams from range(0, 200000, 1, 10))
        join (select id sender, id % 2500 city from range(0, 90000, 1, 6)) using (sender) group by city""")


@Job("join-chain", "4.1", CONF | partitions(4), folder="load")
def join_chain(run: Run) -> None:
    """AQE plans 17 joins again after each stage, so nearly every byte of the log is a plan."""
    def totals(number: int) -> str:
        sums = ", ".join(f"sum(id * {number + column + 3} % {97 + column}) s{number}_{column}" for column in range(8))
        return f"(select id % {2000 + number} k, {sums} from range(0, {3000 + 50 * number}, 1, 2) group by 1)"

    chain = totals(0)
    for number in range(1, 18):
        chain += f" {'' if number % 4 else 'left'} join {totals(number)} using (k)"
        if number % 4 == 0:
            chain = f"(select /*+ repartition(3, s{number}_0) */ * from {chain})"
    run.query("Join all totals", f"select * from {chain}")
