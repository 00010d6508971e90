"""From the start of an MCP server to its first list of tools."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .harness import Bench, Failure, Figure, duration

RUNS = 11
HELLO = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
PEER = "from mcp.server.mcpserver import MCPServer; MCPServer('empty').run()"


def line(method: str, **fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n"


def first_listing(*command: str | Path) -> tuple[float, float]:
    """The seconds and the megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        for request in [line("initialize", id=1, params=HELLO), line("notifications/initialized") + line("tools/list", id=2)]:
            server.stdin.write(request)
            server.stdin.flush()
            reply = server.stdout.readline()
        seconds = time.perf_counter() - start
        if b'"tools"' not in reply:
            raise Failure(f"{command[0]} listed no tools.")
        status = Path(f"/proc/{server.pid}/status").read_text()
    return seconds, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def typical(*command: str | Path) -> tuple[float, float]:
    times, sizes = zip(*(first_listing(*command) for _ in range(RUNS)))
    return statistics.median(times), max(sizes)


def measure(bench: Bench) -> Iterator[Figure]:
    # The linker leaves its file in the page cache in huge pages, which would all count as resident.
    with open(program := bench.programs / "countersign", "rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    seconds, megabytes = typical(program, "-C", bench.scratch, "mcp")
    peer_seconds, peer_megabytes = typical(sys.executable, "-c", PEER)
    yield Figure(
        "First `tools/list`",
        f"{duration(seconds)}, {megabytes:.1f} MB",
        f"The official Python SDK with no tools: {duration(peer_seconds)}, {peer_megabytes:.1f} MB",
        "Under 30 ms and 25 MB",
        seconds < 0.03 and megabytes < 25,
    )
