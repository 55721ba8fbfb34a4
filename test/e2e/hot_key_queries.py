"""Queries with a hot key, each as it was written, as the advice rewrites it, and with a tempting but wrong rewrite.

SALTS stands for the number of salts that the advice gives.
"""
from live_spark import pause

# Shop 0 has four visits in five. Shops below 0 and above 5000 have none, and the visits to 1..99 have no shop.
VISITS = """(
    select id, if(id % 5 > 0, 0, id div 5 % 5000 + 1) shop, id % 100 price, md5(string(id)) receipt
    from range(0, 800000, 1, 8))"""
SHOPS = "(select if(id < 100, -id, id) shop, id % 7 region from range(0, 6000, 1, 2))"
SALTED_VISITS = f"(select *, pmod(hash(id), SALTS) salt from {VISITS})"
REPEATED_SHOPS = f"(select *, explode(sequence(0, SALTS - 1)) salt from {SHOPS})"
UNVISITED = f"""
    select null, shop, region, 0 from {SHOPS} left anti join (select distinct shop from {VISITS}) using (shop)"""
WORK = f"if(id % 997 = 0, {pause('10')}, 0)"  # 6 s for the hot shop


def join(kind: str) -> str:
    return f"select id, shop, region, {WORK} work from {VISITS} {kind} join {SHOPS} using (shop)"


def salted_join(kind: str) -> str:
    return f"select id, shop, region, {WORK} work from {SALTED_VISITS} {kind} join {REPEATED_SHOPS} using (shop, salt)"


def salted_join_and_unmatched(kind: str) -> str:
    return f"{salted_join(kind)} union all {UNVISITED}"


def semi_join(coupons: str, visits: str, keys: str = "c.shop = v.shop") -> str:
    return f"""
        select c.id from {coupons} c left semi join {visits} v
        on {keys} and crc32(concat(v.price, c.id)) % 200 = 0"""


COUPONS = "(select id, if(id < 100, 0, id) shop from range(0, 6000, 1, 2))"
SEMI_JOIN = semi_join(COUPONS, VISITS)
DISTINCT_SEMI_JOIN = semi_join(COUPONS, f"(select distinct shop, price from {VISITS})")
SALTED_SEMI_JOIN = semi_join(f"(select *, explode(sequence(0, 3)) salt from {COUPONS})",
                             SALTED_VISITS.replace("SALTS", "4"), "c.shop = v.shop and c.salt = v.salt")

_AUDIT = f"""aggregate(collect_list(struct(id, receipt)), 0L,
                       (sum, v) -> sum + crc32(v.receipt) + {WORK.replace('id', 'v.id', 1)})"""
AGGREGATE = f"select shop, {_AUDIT} audit from {VISITS} group by shop"
AGGREGATE_TWICE = f"""
    select shop, sum(audit) audit
    from (select shop, {_AUDIT} audit from {SALTED_VISITS} group by shop, salt) group by shop"""


def window(over: str, source: str = VISITS) -> str:
    return f"select id, total, {WORK} work from (select id, sum(price) over ({over}) total from {source})"


def totals_joined_back(source: str = VISITS) -> str:
    return f"""
        select /*+ broadcast(t) */ id, total, {WORK} work
        from {source} v join (select shop, sum(price) total from {source} group by shop) t on v.shop <=> t.shop"""


JOINED = f"(select * from {VISITS} left join {SHOPS} using (shop))"
BROADCAST_JOINED = f"(select /*+ broadcast(s) */ * from {VISITS} left join {SHOPS} s using (shop))"
RUNNING_TOTAL = window("partition by shop order by id")
RUNNING_TOTAL_BY_DAY = window("partition by shop, id div 10000 order by id")
RUNNING_TOTAL_IN_RANGES = f"""
    with ranged as (select *, id div 10000 part from {VISITS}),
    within as (select id, shop, part, sum(price) over (partition by shop, part order by id) so_far from ranged),
    earlier as (select shop, part, sum(sum(price)) over (partition by shop order by part) - sum(price) carried
                from ranged group by shop, part)
    select /*+ broadcast(earlier) */ id, so_far + carried total, {WORK} work
    from within join earlier using (shop, part)"""

REBALANCE = f"select id, receipt, {WORK} work from (select /*+ rebalance(shop) */ * from {VISITS})"
