"""A 2 GB CSV goes through as a job under deploy/nightly-feed.toml, and every value comes back."""

import json
import time
from array import array
from collections.abc import Iterator
from datetime import date, timedelta
from io import BufferedIOBase
from pathlib import Path
from threading import Event
from typing import TypeVar

from rig import arrow, processes
from rig.server import Server
from rig.trial import Trial, crowd, require

CONFIG = Path(__file__).parents[2] / "deploy" / "nightly-feed.toml"
HEADER = b"id,quantity,price,day,note\n"
# All columns but `id` repeat after a block. An id is its block's number, from 1, and then four digits.
BLOCK = 10_000
QUANTITIES = [row * 7919 % 1000 for row in range(BLOCK)]
PRICES = [row * 31 % 9973 + 0.25 for row in range(BLOCK)]
DAYS = [19_000 + row % 997 for row in range(BLOCK)]
NOTES = [b"order %d " % row + b"for the warehouse "[: 5 + row % 13] * 2 + b"in town" for row in range(BLOCK)]
PAGE = 100

T = TypeVar("T")


def record(row: int) -> dict[str, object]:
    at = row % BLOCK
    day = (date(1970, 1, 1) + timedelta(DAYS[at])).isoformat()
    return {"id": BLOCK + row, "quantity": QUANTITIES[at], "price": PRICES[at], "day": day, "note": NOTES[at].decode()}


class Feed:
    """At least `size` bytes of CSV, made as they are sent."""

    def __init__(self, size: int) -> None:
        lines = (",".join(map(str, (record(row) | {"id": f"@{row:04}"}).values())) + "\n" for row in range(BLOCK))
        self.pattern = "".join(lines).encode()
        self.blocks, self.size = 0, len(HEADER)
        while self.size < size:
            self.blocks += 1
            self.size += len(self.pattern) + BLOCK * (len(str(self.blocks)) - 1)
        self.rows = self.blocks * BLOCK

    def pieces(self) -> Iterator[bytes]:
        yield HEADER
        for block in range(1, self.blocks + 1):
            yield self.pattern.replace(b"@", b"%d" % block)


def repeated(values: list[T], first: int, count: int) -> list[T]:
    start = first % BLOCK
    return (values * ((start + count) // BLOCK + 1))[start : start + count]


def check_arrow(stream: BufferedIOBase) -> int:
    """Compares each column's values, and returns the number of rows."""
    first = 0
    for count, buffers in arrow.batches(stream):
        # Each column starts with a buffer for its nulls, and text has one for its offsets next.
        expected = {
            1: array("q", range(BLOCK + first, BLOCK + first + count)).tobytes(),
            3: array("q", repeated(QUANTITIES, first, count)).tobytes(),
            5: array("d", repeated(PRICES, first, count)).tobytes(),
            7: array("i", repeated(DAYS, first, count)).tobytes(),
            10: b"".join(repeated(NOTES, first, count)),
        }
        require(all(buffers[place] == values for place, values in expected.items()), f"wrong values after row {first}")
        first += count
    return first


def run(trial: Trial) -> str:
    server = Server(trial.binary, trial.folder, f"--config={CONFIG}")
    key, feed = server.create_key("feed"), Feed(trial.size(2 * 10**9, 10**6))
    peaks: dict[int, int] = {}

    def watch(_: int, stop: Event) -> None:
        # A quick run may be over within one interval, so the last look comes after the stop.
        is_stopped = False
        while not is_stopped:
            is_stopped = stop.wait(0.05)
            for process in processes.descendants(server.pid):
                peaks[process] = max(peaks.get(process, 0), processes.status(process, "VmHWM"))

    with server, server.client(key) as client, crowd(1, watch):
        started = time.monotonic()
        job = client.post("/v1/jobs", feed.pieces(), {"Content-Length": str(feed.size)}).expect(202).json()["id"]
        acknowledged = time.monotonic()
        facts = client.ended(job, seconds=1800)
        done = time.monotonic()
        require(facts["status"] == "done" and facts["report"]["row_count"] == feed.rows, f"the job ended as {facts}")

        page_seconds = []
        for offset in (0, feed.rows // 2 - 1, feed.rows - PAGE):
            asked = time.monotonic()
            page = client.get(f"/v1/jobs/{job}/rows?output=ndjson&offset={offset}&limit={PAGE}").expect(200).body
            page_seconds.append(time.monotonic() - asked)
            expected = [record(row) for row in range(offset, offset + PAGE)]
            require(list(map(json.loads, page.splitlines())) == expected, f"the page at {offset} is wrong")

        asked = time.monotonic()
        response = client.send("GET", f"/v1/jobs/{job}/rows?output=arrow").getresponse()
        require(response.status == 200, f"the download got {response.status}")
        download = response.length or 0
        require(check_arrow(response) == feed.rows, "the download lacks rows")
        download_seconds, gateway = time.monotonic() - asked, processes.status(server.pid, "VmHWM")
        stored = sum(blob.stat().st_size for blob in server.blobs())
    return (
        f"{feed.size / 1e6:,.0f} MB, {feed.rows:,} rows: 202 after {acknowledged - started:.1f} s, "
        f"done {done - acknowledged:.1f} s later; {stored / 1e6:,.0f} MB stored\n"
        f"first, middle and last page: {', '.join(f'{seconds * 1000:.0f} ms' for seconds in page_seconds)}\n"
        f"{download / 1e6:,.0f} MB of Arrow downloaded and compared in {download_seconds:.1f} s\n"
        f"peak resident: gateway {gateway / 1024:.0f} MiB, largest worker {max(peaks.values()) / 1024:.0f} MiB"
    )
