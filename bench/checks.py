"""`countersign check` on one large table, against `dbt test` and a hand-tuned query."""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .harness import Bench, Failure, Figure, Run, duration, fastest, run
from .postgres import Server, postgres

ROWS = 10_000_000
ROUNDS = 3
MIN_TIMES_FASTER = 20
MAX_MEMORY_GROWTH = 1.1
NOT_NULL = ["order_id", "customer_id", "amount", "loaded_at"]

# Ninety days of orders up to the last midnight. Only the load time has an index.
TABLE = """
drop table if exists orders;
create unlogged table orders as
select n::bigint as order_id,
    abs(hashint4(n) % 50000) as customer_id,
    (array['north', 'south', 'east', 'west'])[1 + n % 4] as region,
    (5 + n % 9973 / 100.0)::numeric(10, 2) as amount,
    case when n % 5 = 0 then 'spring' end as coupon,
    loaded_at - interval '10 minutes' as ordered_at,
    loaded_at
from generate_series(1, {rows}) as n,
    lateral (select date_trunc('day', now()) - interval '90 days' * (1 - (n - 1.0) / {rows})::float8 as loaded_at) t;
create index on orders (loaded_at);
vacuum (freeze, analyze) orders;
"""

# A thousandth more, loaded since midnight.
NEW_ROWS = """
insert into orders
select order_id + {known}, customer_id, region, amount, coupon, now() - interval '10 minutes', now()
from orders limit {rows};
"""

# Only what the dbt tests ask, in two ways. The faster one is the yardstick.
FILLED = ", ".join(f"count({column}) as {column}s" for column in NOT_NULL)
TOTALS = ", ".join(f"sum({column}s)" for column in NOT_NULL)
HAND_QUERIES = [
    f"select count(*), count(distinct order_id), {FILLED} from orders",
    f"select sum(n), count(*), {TOTALS} "
    f"from (select count(*) as n, {FILLED} from orders group by order_id) as keys",
]


def write_workspace(folder: Path, server: Server) -> None:
    tests = {column: ["not_null"] for column in NOT_NULL} | {"order_id": ["unique", "not_null"]}
    table = {"name": "orders", "columns": [{"name": name, "tests": own} for name, own in tests.items()]}
    target = {"type": "postgres", "host": "127.0.0.1", "port": server.port, "user": "postgres", "password": ""}
    target |= {"dbname": "postgres", "schema": "public", "threads": 4}
    documents = {
        "dbt_project.yml": {"name": "bench", "profile": "bench"},
        "profiles.yml": {"bench": {"target": "bench", "outputs": {"bench": target}}},
        "models/sources.yml": {"version": 2, "sources": [{"name": "public", "tables": [table]}]},
    }
    (folder / "models").mkdir(parents=True)
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    (folder / "countersign.toml").write_text(f'[dbt]\nartifacts = "parsed"\n{server.setting}')


def check(bench: Bench, workspace: Path, rows: int, *options: str) -> Run:
    done = bench.countersign(workspace, "check", *options)
    # A check that skipped the table would be fast too.
    passed = [result for result in json.loads(done.output)["results"] if result["status"] == "passed"]
    if not any(r["kind"] == "unique" for r in passed) or not any(f"{rows:,} rows" in r["summary"] for r in passed):
        raise Failure(f"countersign did not check the table:\n{done.output}")
    return done


def race(contenders: list[Callable[[], Run]]) -> list[Run]:
    """In turns, so that other load on the machine falls on all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(ROUNDS)]
    return [fastest(list(runs)) for runs in zip(*rounds)]


def measure(bench: Bench) -> Iterator[Figure]:
    workspace = bench.scratch / "checks"
    with postgres() as server:
        write_workspace(workspace, server)
        run("dbt", "parse", "--profiles-dir=.", "--target-path=parsed", cwd=workspace)
        server.sql(TABLE.format(rows=ROWS // 10))
        small = check(bench, workspace, ROWS // 10)
        server.sql(TABLE.format(rows=ROWS))
        rows = ROWS

        def first_check() -> Run:
            shutil.rmtree(workspace / ".countersign", ignore_errors=True)
            return check(bench, workspace, rows)

        def check_of_new_rows() -> Run:
            nonlocal rows
            server.sql(NEW_ROWS.format(known=rows, rows=ROWS // 1000))
            rows += ROWS // 1000
            return check(bench, workspace, rows)

        first, unchanged, grown, sweep, dbt, *hands = race([
            first_check,
            lambda: check(bench, workspace, rows),
            check_of_new_rows,
            lambda: check(bench, workspace, rows, "--sweep"),
            partial(run, "dbt", "test", "--profiles-dir=.", cwd=workspace),
            *(partial(server.sql, sql) for sql in HAND_QUERIES),
        ])
    against, times = f"`dbt test`: {dbt}", dbt.seconds / grown.seconds
    target = f"At least {MIN_TIMES_FASTER} times"
    yield Figure("10 million rows, 0.1% of them new", f"{grown}: {times:.0f} times faster", against, target, times >= MIN_TIMES_FASTER)
    yield Figure("Unchanged", str(unchanged))
    by_hand = f"A hand query: {duration(fastest(hands).seconds)}"
    yield Figure("A sweep", str(sweep), by_hand, "Faster than `dbt test`", sweep.seconds < dbt.seconds)
    yield Figure("First check, which learns", str(first), against, "No slower", first.seconds <= dbt.seconds)
    is_flat = first.peak_mib <= small.peak_mib * MAX_MEMORY_GROWTH
    yield Figure("The same", f"{first.peak_mib:.0f} MiB", f"A tenth of the rows: {small}", "The same memory", is_flat)
