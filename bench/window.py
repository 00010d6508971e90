"""The window's start, its rest, and how fast its page is answered."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import networkx

from . import estate, growth
from .desktop import Desktop, desktop
from .harness import Bench, Failure, Figure, duration, run
from .postgres import Server, postgres

STARTS, CALLS = 7, 21
MAX_TIMES_EMPTY = 1.5
MAX_REPLY_SECONDS = 0.05
MAX_IDLE_SHARE = 0.01


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(CALLS))


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def with_incidents(bench: Bench, server: Server) -> Path:
    """2,000 models, of whose sources three are watched and have duplicates."""
    server.sql(growth.SALES + "create table raw_1 as table raw_0; create table raw_2 as table raw_0")
    rules = (f'[[checks]]\nasset = "raw_{it}"\nkind = "unique"\ncolumns = ["shop_id"]\n' for it in range(3))
    settings = server.setting + growth.METRIC.format(0) + "".join(rules)
    workspace = estate.write(bench.scratch / "window", estate.joined(2_000), settings)
    if not json.loads(bench.countersign(workspace, "check").output)["incidents"]:
        raise Failure("The inbox is empty.")
    bench.countersign(workspace, "conduct")
    return workspace


def start_and_rest(bench: Bench, screen: Desktop, workspace: Path) -> Iterator[Figure]:
    app, empty = bench.programs / "countersign-app", bench.programs / "empty-window"
    with screen.driving(app, workspace) as page:
        page.call("trust", {"path": str(workspace)})
    commands: list[tuple[str | Path, ...]] = [(app, workspace), (empty,), (empty, "--as-the-app")]
    starts = [[screen.seconds_to_settle(*command) for command in commands] for _ in range(STARTS)]
    ours, *peers = (statistics.median(own) for own in zip(*starts))
    names = [("Start to a filled Overview, 2,000 models", "An empty Tauri window"), ("The same", "One that draws as the app does")]
    for (name, against), peer in zip(names, peers):
        yield Figure(
            name,
            f"{duration(ours)}: {ours / peer:.2f} times",
            f"{against}: {duration(peer)}",
            f"At most {MAX_TIMES_EMPTY} times",
            ours <= peer * MAX_TIMES_EMPTY,
        )
    visits = []
    for _ in range(3):
        with screen.driving(app, workspace) as page:
            visits.append(page.visit("/catalog", '[aria-label="Assets"] a'))
    ours, peer = statistics.median(visits), min(peers)
    yield Figure(
        "First click to a filled Catalog, 2,000 models",
        f"{duration(ours)}: {ours / peer:.2f} times",
        f"The faster empty window: {duration(peer)}",
        f"At most {MAX_TIMES_EMPTY} times",
        ours <= peer * MAX_TIMES_EMPTY,
    )
    ours, peer = screen.idle_share(app, workspace), screen.idle_share(empty)
    yield Figure("Idle CPU, watching", f"{ours:.1%} of a core", f"An empty Tauri window: {peer:.1%}", "At most 1%", ours <= MAX_IDLE_SHARE)


def replies(bench: Bench, screen: Desktop, models: int) -> Iterator[Figure]:
    workspace = estate.workspace_of(bench.scratch, models)
    bench.countersign(workspace, "sync")
    graph = networkx.DiGraph(json.loads((workspace / "target/manifest.json").read_text())["child_map"])
    walk = median(lambda: timed(lambda: networkx.single_source_shortest_path(graph, estate.HUB)))
    grep = run("grep", "-io", "mart_77", "target/manifest.json", cwd=workspace).seconds
    questions: list[tuple[str, str, dict[str, object], str]] = [
        ("Blast radius of the hub", "blast_radius", {"asset": estate.HUB, "limit": 300}, f"networkx: {duration(walk)}"),
        ("Blast radius of its key column", "blast_radius", {"asset": estate.HUB, "column": "id", "limit": 300}, ""),
        ("Search", "search", {"query": "mart_77", "limit": 20}, f"`grep` in the manifest: {duration(grep)}"),
        ("A catalog filter", "catalog", {"text": "1", "filters": {"kind": ["model"]}, "order": "readers", "limit": 100}, ""),
        ("A catalog page", "catalog", {"offset": models - 100, "limit": 100}, ""),
    ]
    with screen.driving(bench.programs / "countersign-app", workspace) as page:
        page.call("trust", {"path": str(workspace)})
        for name, operation, request, peer in questions:
            ours = median(lambda: page.call(operation, request))
            yield Figure(f"{name}, {models:,} models", duration(ours), peer, "Under 50 ms", ours < MAX_REPLY_SECONDS)


def measure(bench: Bench) -> Iterator[Figure]:
    with desktop(bench.scratch / "desktop") as screen:
        with postgres() as server:
            yield from start_and_rest(bench, screen, with_incidents(bench, server))
        for models in (2_000, 20_000):
            yield from replies(bench, screen, models)
