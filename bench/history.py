"""Everyday commands on a store with years of closed incidents, against a nearly new one."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from . import estate
from .harness import Bench, Failure, Figure, Run, fastest, grown
from .postgres import Server, postgres

ENTRIES_PER_INCIDENT = 10
MAX_TIMES = 2
YEAR = 365 * 24 * 3600
TABLES = """
drop table if exists raw_0, raw_1;
create table raw_0 as select id, 1 as shop_id, localtimestamp as sold_at from generate_series(1, 500) as id;
create table raw_1 as table raw_0;
"""
EVERYDAY = {"`inbox`": "inbox", "A round of the watch": "watch --once", "`check`": "check", "A write: `comment`": "comment inc-5 Seen"}
RULES = "".join(f'\n[[checks]]\nasset = "raw_{number}"\nkind = "unique"\ncolumns = ["id"]\n' for number in range(2))


def renumbered(text: str | None, number: int) -> str | None:
    """As it would read for another incident, a year earlier."""
    if text is None:
        return None
    text = re.sub(r'"(\d{4})(-\d\d-\d\dT)', lambda year: f'"{int(year[1]) - 1}{year[2]}', text.replace("-02-29T", "-02-28T"))
    return re.sub(r"\b(inc|fix)-1\b", rf"\g<1>-{number}", text)


def multiply(store: sqlite3.Connection, incidents: int) -> None:
    """Copies the one closed incident, with its proposal and its entries."""
    records = store.execute("select shelf, id, body, status, parent, changed_at, payload from records where id in ('inc-1', 'fix-1')").fetchall()
    entries = [body for (body,) in store.execute("select body from ledger where incident = 'inc-1' order by seq")]
    comment = dict(json.loads(entries[0]), summary="The batch landed twice.", event={"kind": "commented", "proposal": None})
    entries += [json.dumps(comment)] * (ENTRIES_PER_INCIDENT - len(entries))
    position, previous = store.execute("select seq, hash from ledger order by seq desc limit 1").fetchone()
    for number in range(2, incidents + 1):
        for shelf, key, body, status, parent, at, payload in records:
            key, body, parent, payload = (renumbered(it, number) for it in (key, body, parent, payload))
            store.execute("insert into records values (?, ?, 1, ?, ?, ?, ?, ?)", (shelf, key, body, status, parent, at and at - YEAR, payload))
        for entry in (renumbered(it, number) for it in entries):
            position += 1
            previous = hashlib.sha256(f"{position}\n{previous}\n{entry}".encode()).hexdigest()
            store.execute("insert into ledger values (?, ?, ?, ?)", (position, previous, f"inc-{number}", entry))
    store.execute("update records set version = ? where shelf = 'sequence' and id in ('item', 'proposal')", (incidents,))


def with_history(bench: Bench, server: Server, closed: int) -> Path:
    """It also has one open incident."""
    workspace = estate.write(bench.scratch / f"history-{closed}", estate.sources(2), server.setting + RULES)
    server.sql(TABLES + "insert into raw_0 table raw_0")
    for command in ["check", "conduct", "close inc-1 --reason Resent"]:
        bench.countersign(workspace, *command.split())
    with closing(sqlite3.connect(workspace / ".countersign/store.sqlite")) as store, store:
        multiply(store, closed)
    server.sql("insert into raw_1 table raw_1")
    for command in ["check", "watch --once"]:
        bench.countersign(workspace, *command.split())
    incidents = json.loads(bench.countersign(workspace, "incidents", "--all").output)
    if len(incidents) != closed + 1 or not json.loads(bench.countersign(workspace, "verify").output)["valid"]:
        raise Failure("The generated history is not as the product would have written it.")
    return workspace


def best(bench: Bench, workspace: Path, command: str) -> Run:
    return fastest([bench.countersign(workspace, *command.split()) for _ in range(7)])


def measure(bench: Bench) -> Iterator[Figure]:
    with postgres() as server:
        few, usual, many = (with_history(bench, server, closed) for closed in (10, 1_000, 10_000))
        for name, command in EVERYDAY.items():
            small, large = best(bench, few, command), best(bench, many, command)
            times = large.seconds / small.seconds
            yield Figure(name, f"{large}: {times:.2f} times", f"Ten closed incidents: {small}", f"At most {MAX_TIMES} times", times <= MAX_TIMES)
        for command in ["verify", "audit twice"]:
            yield grown(f"`{command}`", best(bench, usual, command), best(bench, many, command))
