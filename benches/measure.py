"""Measuring rowgate's processes, and a server under load."""

import hashlib
import json
import os
import re
import resource
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

LOAD_SECONDS = 5
CONNECTIONS = 8


class Cost(NamedTuple):
    cpu: float
    wall: float


def cost(command: list[str], repeats: int, destination: Path) -> Cost:
    """The best of several runs. rowgate waits for all its descendants, so their time is counted."""

    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    runs = []
    for _ in range(repeats):
        destination.unlink(missing_ok=True)
        cpu, wall = children(), time.perf_counter()
        subprocess.run(command, check=True)
        runs.append(Cost(children() - cpu, time.perf_counter() - wall))
    return Cost(min(run.cpu for run in runs), min(run.wall for run in runs))


def family(process: int) -> Iterator[int]:
    yield process
    with suppress(OSError):
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            yield from family(int(child))


def cpu_so_far(process: int) -> float:
    """The user and system time of a process and its descendants, those that have been waited for too."""
    ticks = 0
    for member in family(process):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def hashing_seconds(path: Path) -> float:
    """The least CPU that it takes to read a file and work out its SHA-256."""
    times = []
    for _ in range(3):
        started = time.process_time()
        with path.open("rb") as file:
            hashlib.file_digest(file, "sha256")
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes(command: list[str]) -> float:
    """The sum of each process's highest resident size."""
    peaks: dict[int, int] = {}
    with subprocess.Popen(command) as running:
        while running.poll() is None:
            for process in family(running.pid):
                with suppress(OSError):
                    if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text()):
                        peaks[process] = int(found[1])
            time.sleep(0.001)
    return sum(peaks.values()) / 1024


@contextmanager
def serving(command: list[str]) -> Iterator[tuple[str, int]]:
    """Starts a server on a free loopback port, which takes the place of PORT in its command. Gives its URL and process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [word.replace("PORT", str(port)) for word in command]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=Path(__file__).parent) as server:
        try:
            for _ in range(1200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def requests_a_second(url: str, upload: Path, key: str) -> tuple[float, Any]:
    """Also returns the rows of one answer."""
    request = urllib.request.Request(url, upload.read_bytes(), {"Authorization": f"Bearer {key}"})
    with urllib.request.urlopen(request) as answer:
        rows = json.load(answer)["rows"]
    script = upload.with_suffix(".lua")
    script.write_text(f'wrk.method = "POST"\nwrk.body = io.open("{upload}", "rb"):read("*a")\n')
    for seconds in (2, LOAD_SECONDS):  # The first run only warms the server up.
        load = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", str(script), url]
        load += ["-H", f"Authorization: Bearer {key}"]
        report = subprocess.run(load, check=True, capture_output=True, text=True).stdout
    rate = re.search(r"Requests/sec:\s*([\d.]+)", report)
    if rate is None or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return float(rate[1]), rows
