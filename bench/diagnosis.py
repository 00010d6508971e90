"""From an incident to its cause and to a rehearsed diff, with dbt's own compiling."""

import json
from collections.abc import Iterator
from pathlib import Path

from .harness import Bench, Failure, Figure, duration, run
from .postgres import Server, postgres

ROWS = 32_000
MAX_CAUSE_SECONDS, MAX_DIFF_SECONDS = 10, 30

# Eight weeks of order lines. One seller's lines of three days are held back.
TABLES = f"""
create schema raw;
create table raw.sellers as select 'seller ' || n as seller, 0.1 + n / 100.0 as rate from generate_series(0, 3) as n;
create table raw.lines as
select n as line_id, 'seller ' || n % 4 as seller, (20 + n % 97)::numeric(10, 2) as amount, ordered_at,
    ordered_at + interval '5 minutes' as loaded_at
from generate_series(1, {ROWS}) as n,
    lateral (select localtimestamp - interval '1 hour' - interval '56 days' * (1 - n / {ROWS}.0)::float8 as ordered_at) t;
create table raw.waiting as select * from raw.lines where ordered_at > current_date - 4;
delete from raw.lines where ordered_at > current_date - 4;
"""
ON_TIME = "insert into raw.lines select * from raw.waiting where seller <> 'seller 0' or ordered_at >= current_date - 1"
LATE = """insert into raw.lines select line_id, seller, amount, ordered_at, localtimestamp from raw.waiting
where seller = 'seller 0' and ordered_at < current_date - 1"""


def incremental(key: str, query: str, time: str, grouping: str = "") -> str:
    config = f"{{{{ config(materialized='incremental', unique_key='{key}') }}}}"
    guard = f"{{% if is_incremental() %}}\nwhere {time} >= (select max({time}) from {{{{ this }}}})\n{{% endif %}}"
    return f"{config}\n{query}\n{guard}\n{grouping}"


MODELS = {
    "stg_lines": "select line_id, seller, amount, ordered_at, loaded_at from {{ source('raw', 'lines') }}",
    "stg_sellers": "select seller, rate from {{ source('raw', 'sellers') }}",
    "int_lines": incremental("line_id", "select line_id, seller, amount, ordered_at from {{ ref('stg_lines') }}", "ordered_at"),
    "fct_sales": incremental(
        "line_id",
        "select l.line_id, l.seller, l.amount, l.amount * s.rate as fee, l.ordered_at, l.ordered_at::date as day\n"
        "from {{ ref('int_lines') }} as l join {{ ref('stg_sellers') }} as s on s.seller = l.seller",
        "ordered_at",
    ),
    "daily": incremental("day", "select day, sum(amount) as amount from {{ ref('fct_sales') }}", "day", "group by day"),
}
METRIC = '[[metrics]]\nname = "sales"\nasset = "fct_sales"\nvalue = "sum(amount)"\ntime = "ordered_at"\n'


def write_workspace(folder: Path, server: Server) -> None:
    target = {"type": "postgres", "host": "127.0.0.1", "port": server.port, "user": "postgres", "password": ""}
    target |= {"dbname": "postgres", "schema": "analytics", "threads": 2}
    files = {f"models/{name}.sql": code for name, code in MODELS.items()} | {
        "dbt_project.yml": json.dumps({"name": "bench", "profile": "bench"}),
        "profiles.yml": json.dumps({"bench": {"target": "prod", "outputs": {"prod": target}}}),
        "models/sources.yml": json.dumps({"sources": [{"name": "raw", "tables": [{"name": "lines"}, {"name": "sellers"}]}]}),
        "../countersign.toml": f'[dbt]\nproject = "dbt"\n{server.setting}{METRIC}',
    }
    (folder / "dbt/models").mkdir(parents=True)
    for name, text in files.items():
        (folder / "dbt" / name).write_text(text)


def measure(bench: Bench) -> Iterator[Figure]:
    workspace = bench.scratch / "diagnosis"
    with postgres() as server:
        write_workspace(workspace, server)
        for load in (TABLES, ON_TIME, LATE):
            server.sql(load + "; analyze")
            run("dbt", "run", cwd=workspace / "dbt")
        bench.countersign(workspace, "check")
        cause, fix = (bench.countersign(workspace, command, "inc-1") for command in ("diagnose", "propose"))
    proposal = json.loads(fix.output)
    if (proposal["cause"]["kind"], proposal["status"]) != ("late_rows_skipped", "pending"):
        raise Failure(f"countersign did not fix the late rows:\n{fix.output[:3000]}")
    for name, done, limit in (("A cause", cause, MAX_CAUSE_SECONDS), ("A rehearsed diff", fix, MAX_DIFF_SECONDS)):
        yield Figure(name, duration(done.seconds), "", f"Within {limit} s", done.seconds <= limit)
