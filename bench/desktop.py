"""A private X display: what it shows, what its programs cost, and calls from the app's own page."""

import json
import mmap
import os
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .harness import Failure
from .postgres import free_port

WIDTH, HEIGHT = 1440, 900
SETTLING_SECONDS = 4
TIMED_CALL = """
const [operation, request, done] = arguments, start = performance.now();
window.__TAURI_INTERNALS__.invoke('call', { operation, request, job: 'bench' })
    .then(() => done((performance.now() - start) / 1000), done);
"""
TIMED_VISIT = """
const [address, selector, done] = arguments, start = performance.now();
document.querySelector(`nav a[href="${address}"]`).click();
const look = () => requestAnimationFrame(document.querySelector(selector) ? () => done((performance.now() - start) / 1000) : look);
look();
"""


@dataclass(frozen=True)
class Page:
    run: Callable[[str, list[object]], float]

    def call(self, operation: str, request: dict[str, object]) -> float:
        """How long the reply takes."""
        return self.run(TIMED_CALL, [operation, request])

    def visit(self, address: str, selector: str) -> float:
        """From a click in the sidebar until the frame that shows `selector` is drawn."""
        return self.run(TIMED_VISIT, [address, selector])


@contextmanager
def running(*command: str | Path, environment: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def cpu_seconds(process: int) -> float:
    """With all that it has started."""
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    children = " ".join(task.read_text() for task in Path(f"/proc/{process}/task").glob("*/children")).split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(it)) for it in children)


@dataclass(frozen=True)
class Desktop:
    environment: dict[str, str]
    screen: mmap.mmap

    def picture(self) -> bytes:
        """Every sixteenth row, which no line of text slips between for long."""
        row = WIDTH * 4
        return b"".join(self.screen[at : at + row] for at in range(len(self.screen) - row * HEIGHT, len(self.screen), 16 * row))

    def seconds_to_settle(self, *command: str | Path) -> float:
        """Until the screen first shows what it shows in the end."""
        blank, start = self.picture(), time.perf_counter()
        first_seen: dict[int, float] = {}
        with running(*command, environment=self.environment):
            while (elapsed := time.perf_counter() - start) < SETTLING_SECONDS:
                first_seen.setdefault(hash(last := self.picture()), elapsed)
                time.sleep(0.005)
        time.sleep(0.5)
        if last == blank:
            raise Failure(f"{command[0]} showed nothing.")
        return first_seen[hash(last)]

    def idle_share(self, *command: str | Path, seconds: int = 20) -> float:
        """Of one core."""
        with running(*command, environment=self.environment) as process:
            time.sleep(2 * SETTLING_SECONDS)
            before = cpu_seconds(process.pid)
            time.sleep(seconds)
            return (cpu_seconds(process.pid) - before) / seconds

    @contextmanager
    def driving(self, app: Path, workspace: Path) -> Iterator[Page]:
        port, direct = free_port(), urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def send(path: str, body: object, method: str = "POST") -> Any:
            request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode(), method=method)
            with direct.open(request) as reply:
                return json.load(reply)["value"]

        def run(script: str, arguments: list[object]) -> float:
            outcome = send(f"{session}/execute/async", {"script": script, "args": arguments})
            if isinstance(outcome, (dict, str)):
                raise Failure(f"{arguments[0]} failed: {outcome}")
            return float(outcome)

        with running("WebKitWebDriver", f"--port={port}", environment=self.environment | {"TAURI_WEBVIEW_AUTOMATION": "true"}):
            time.sleep(1)
            options = {"webkitgtk:browserOptions": {"binary": str(app), "args": [str(workspace)]}}
            session = "/session/" + send("/session", {"capabilities": {"alwaysMatch": options}})["sessionId"]
            try:
                time.sleep(1)
                yield Page(run)
            finally:
                send(session, {}, "DELETE")


@contextmanager
def desktop(home: Path) -> Iterator[Desktop]:
    home.mkdir()
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", str(home), "-nolisten", "tcp", "-noreset"]
    with running("Xvfb", "-displayfd", "1", *screen, environment=dict(os.environ)) as server:
        assert server.stdout
        environment = os.environ | {"DISPLAY": f":{int(server.stdout.readline())}", "GDK_BACKEND": "x11"}
        # A scrollbar that fades out would count as part of the start.
        environment["GTK_OVERLAY_SCROLLING"] = "0"
        environment |= {f"XDG_{name}_HOME": str(home / name) for name in ("DATA", "CACHE", "CONFIG")}
        with open(home / "Xvfb_screen0", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pixels:
            yield Desktop(environment, pixels)
