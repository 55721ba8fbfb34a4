"""A state with a large fleet's history. Reading as many logs would take an hour, so their rows are copied instead."""
import itertools
import random
import sqlite3
import time
from collections.abc import Iterator

from shapes import job_name

DAY_MS = 86_400_000
DAYS = 90  # so that every run counts for its job's trend
TEAMS = 50
TIMES = ("started_at", "latest_event_at", "ended_at", "observed_at")
SIZES = ("allocated_core_ms", "busy_core_ms", "lost_core_ms", "lost_core_seconds")
CHANGED = {
    **{name: f"{name} + c.shift" for name in TIMES},
    **{name: f"{name} * c.size" for name in SIZES},
    **{name: f"{name} + c.number * 1000000" for name in ("sequence", "finding")},
    **{name: "c.start" for name in ("updated_at", "dated_at", "used_at")},
    **dict.fromkeys(("queries", "infos", "warnings", "criticals"), "0"),  # triggers count these
    "run": "c.key", "job": "c.new_job", "app_name": "c.job_name", "application_id": "'app-' || c.number",
    "listed": "0", "run_started_at": "c.start", "regressed": "c.number % 100 = 0"}


def copies(runs: int, jobs: int, originals: list[tuple[int, int]]) -> Iterator[tuple[object, ...]]:
    """Newest first. A few jobs run every few minutes and most every few days, and their sizes differ a thousandfold."""
    chance, now = random.Random(1), int(time.time() * 1000)
    sizes = [chance.lognormvariate(3, 1.5) for _ in range(jobs)]
    owners = [*range(jobs), *chance.choices(range(jobs), [rank ** -0.7 for rank in range(1, jobs + 1)], k=runs - jobs)]
    chance.shuffle(owners)
    for number, job in enumerate(owners, 1):
        original, original_start = originals[job % len(originals)]
        start = now - DAYS * DAY_MS * number // runs
        yield (number, chance.getrandbits(64) - (1 << 63), original, 1000 + job, job_name(job), start,
               start - original_start, 1 + round(sizes[job] * chance.uniform(0.8, 1.2)))


def copy_rows(state: sqlite3.Connection, table: str, rest: str, **changed: str) -> None:
    names = [name for _, name, *_ in state.execute(f"PRAGMA main.table_info({table})")]
    values = ", ".join((CHANGED | changed).get(name, f"t.{name}") for name in names)
    state.execute(f"INSERT INTO main.{table} SELECT {values} FROM copies AS c "
                  f"CROSS JOIN first_{table} AS t USING (original) {rest}")


def bytes_in(state: sqlite3.Connection) -> int:
    return int(state.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0])


def add_history(state: sqlite3.Connection, runs: int, jobs: int, but_for: str) -> int:
    """Copies each run but those with this name. Returns the `retention.max_size` that the state then fills: history has
    half of it, and the newest runs' pages the rest."""
    state.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000000; PRAGMA temp_store = MEMORY")
    owners = {"evidence": "findings ON sequence = finding", "advice": "findings ON sequence = finding",
              "job_texts": "runs USING (job)"}
    history = ("shapes", "good_runs", "run_marks")
    pages = ("charts", "queries", "stages", "findings", "evidence", "advice")
    for table in ("runs", "job_texts", *history, *pages):
        source = f"{table} JOIN {owners[table]}" if table in owners else table
        state.executescript(f"CREATE TEMP TABLE first_{table} AS SELECT run AS original, {table}.* FROM {source};"
                            f"CREATE INDEX originals_of_{table} ON first_{table} (original)")
    originals = state.execute("SELECT run, runs.started_at FROM runs LEFT JOIN good_runs USING (run) WHERE name != ? "
                              "ORDER BY length_ms DESC", [but_for]).fetchall()  # the busiest jobs have baselines
    state.execute("CREATE TEMP TABLE copies (number INTEGER PRIMARY KEY, key, original, new_job, job_name, start, "
                  "shift, size)")
    state.executemany("INSERT INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", copies(runs, jobs, originals))
    state.execute("INSERT INTO jobs (job, app_name, labels) SELECT DISTINCT new_job, job_name, "
                  f"printf('app_name=%s\x1fenv=live\x1fteam=t%d\x1f', job_name, new_job % {TEAMS}) FROM copies")
    copy_rows(state, "runs", "", id=CHANGED["application_id"], name="c.job_name")
    for table in history:
        copy_rows(state, table, "")
    copy_rows(state, "job_texts", "WHERE number IN (SELECT min(number) FROM copies GROUP BY new_job)")
    # As after each job's latest run, so that the daemon works out what it keeps of the job.
    state.execute("INSERT OR IGNORE INTO unjudged SELECT job, max(started_at), 0 FROM good_runs GROUP BY job")

    size = 2 * int(state.execute("SELECT history_bytes FROM totals").fetchone()[0] * 1.02)
    step = max(runs // 2000, 1)
    for first in itertools.takewhile(lambda _: bytes_in(state) < size, range(1, runs, step)):
        some = f"WHERE number BETWEEN {first} AND {first + step - 1}"
        state.execute(f"UPDATE runs SET listed = 1 WHERE run IN (SELECT key FROM copies {some})")
        for table in pages:
            copy_rows(state, table, some)
    state.commit()
    return size
