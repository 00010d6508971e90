"""Watched tables and metric points, at the usual size and at ten times that."""

import json
from collections.abc import Iterator
from pathlib import Path

from . import estate
from .harness import Bench, Failure, Figure, Run, fastest, grown
from .postgres import Server, postgres

# Seventy days of hours in each of ten shops: 16,800 points for a metric.
SALES = """
create table raw_0 as
select row_number() over (order by sold_at, shop_id) as id, shop_id, sold_at,
    (1000 + 300 * sin(extract(hour from sold_at) / 4) + hashtext(sold_at::text || shop_id) % 40)::bigint as amount_0
from generate_series(1, 10) as shop_id,
    generate_series(date_trunc('hour', localtimestamp) - interval '71 days', localtimestamp, '1 hour') as sold_at;
"""
# The newest hours are held back, and then come one at a time.
HOLD_BACK = """
drop table if exists held_back;
create table held_back as select * from raw_0 where sold_at > localtimestamp - interval '3 hours';
delete from raw_0 where id in (select id from held_back);
"""
NEXT_HOUR = """
insert into raw_0 select * from held_back
where sold_at = (select max(sold_at) + interval '1 hour' from raw_0);
"""
MIN_TIMES_FASTER = 10
METRIC = """
[[metrics]]
name = "sales_{0}"
asset = "raw_0"
value = "sum(amount_0 + {0})"
time = "sold_at"
grain = "hour"
by = "shop_id"
"""


def checked(bench: Bench, server: Server, workspace: Path, kind: str, count: int) -> tuple[Run, Run]:
    """The first check, and a later one, after the first table has gained an hour."""
    server.sql(HOLD_BACK)
    first, later = bench.countersign(workspace, "check"), []
    for _ in range(3):
        server.sql(NEXT_HOUR)
        later.append(bench.countersign(workspace, "check"))
    results = json.loads(later[0].output)["results"]
    if sum(it["kind"] == kind and it["status"] in ("passed", "failed") for it in results) < count:
        raise Failure(f"Fewer than {count} {kind} checks were made:\n{first.output[:2000]}")
    return first, fastest(later)


def tables(bench: Bench, server: Server, count: int) -> tuple[Run, Run]:
    workspace = estate.write(bench.scratch / f"tables-{count}", estate.sources(count), server.setting)
    return checked(bench, server, workspace, "unique", count)


def metrics(bench: Bench, server: Server, count: int) -> tuple[Run, Run]:
    settings = server.setting + "".join(METRIC.format(number) for number in range(count))
    return checked(bench, server, estate.write(bench.scratch / f"metrics-{count}", estate.sources(1), settings), "metric", count)


def measure(bench: Bench) -> Iterator[Figure]:
    with postgres() as server:
        copies = (f"create table raw_{number} as select * from raw_0 where shop_id = 1;" for number in range(1, 500))
        server.sql(SALES + "\n".join(copies) + "analyze")
        for what, work, count in [("500 watched tables", tables, 500), ("1,008,000 metric points", metrics, 60)]:
            small, (first, later) = work(bench, server, count // 10), work(bench, server, count)
            yield grown(f"First check of {what}", small[0], first)
            yield grown(f"Later check of {what}", small[1], later)
        times = first.seconds / later.seconds
        yield Figure("The same", f"{times:.1f} times faster", "The first", f"At least {MIN_TIMES_FASTER} times", times >= MIN_TIMES_FASTER)
