"""What Linux says that a process holds."""

import os
import re
import resource
from contextlib import suppress
from pathlib import Path


def descendants(process: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return children + [further for child in children for further in descendants(child)]


def status(process: int, field: str) -> int:
    """A number from /proc/PID/status, where sizes are in KiB; 0 once the process has gone."""
    with suppress(OSError):
        if found := re.search(rf"^{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text(), re.MULTILINE):
            return int(found[1])
    return 0


def descriptors(process: int) -> list[str]:
    """What each one refers to. Only root may see those of a process that is not dumpable."""
    targets = []
    with suppress(OSError):
        for link in Path(f"/proc/{process}/fd").iterdir():
            with suppress(OSError):
                targets.append(os.readlink(link))
    return targets


def cpu_seconds(process: int) -> float:
    """Its own and that of the children it has waited for; 0 once it has gone."""
    with suppress(OSError):
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return 0


def family_cpu_seconds(process: int) -> float:
    return sum(map(cpu_seconds, (process, *descendants(process))))


def allow_descriptors(count: int) -> None:
    """Raises this process's own limit."""
    current, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(current, count), most))


def living_workers(server: int) -> list[int]:
    workers = []
    for process in descendants(server):
        with suppress(OSError):
            if Path(f"/proc/{process}/comm").read_text() == "rowgate-worker\n" and status(process, "VmRSS"):
                workers.append(process)
    return workers
