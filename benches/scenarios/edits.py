"""How long a customer waits for the verdict on one edit: from the change to the page of rows that shows it."""

import io
import json
import statistics
import time
from typing import Any

import xlsxwriter
from rig.client import Client
from rig.server import Server
from rig.trial import Trial, require

ROWS = 10_000
MOST_SECONDS = 0.5
SCHEMA: dict[str, Any] = {
    "fields": [
        {"name": "id", "type": "integer", "constraints": {"required": True, "unique": True}},
        {"name": "name", "constraints": {"required": True}},
        {"name": "email", "format": "email"},
        {"name": "phone", "constraints": {"pattern": "[+][0-9 ]+"}},
        {"name": "country", "constraints": {"enum": ["DE", "FR", "SE"]}},
        {"name": "joined", "type": "date"},
        {"name": "spent", "type": "number", "scale": 2},
        {"name": "active", "type": "boolean"},
    ]
}


def contacts() -> dict[str, bytes]:
    """The same table in each format. The email in every 50th row is bad."""
    rows = [[field["name"] for field in SCHEMA["fields"]]]
    for row in range(2, ROWS + 2):
        email = f"person{row}@shop.invalid" if row % 50 else "none"
        joined, spent = f"2024-03-{row % 28 + 1:02}", f"${row % 997}.50"
        rows.append([str(row), f"Person {row}", email, f"+46 70 {row}", "SE", joined, spent, "yes"])
    with xlsxwriter.Workbook(workbook := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(rows):
            sheet.write_row(number, 0, cells)
    return {"CSV": "".join(",".join(cells) + "\n" for cells in rows).encode(), "xlsx": workbook.getvalue()}


def waits(customer: Client, path: str, count: int) -> list[float]:
    """The seconds for each of so many edits, each of which mends one more row."""
    edits, seconds = [], []
    for row in range(50, 50 * count + 1, 50):
        edits.append({"row": row, "column": "email", "value": f"mended{row}@shop.invalid"})
        started = time.perf_counter()
        customer.call("PATCH", path, json.dumps({"edits": edits}).encode()).expect(202)
        report = customer.get(f"{path}?wait=60").expect(200).json()["report"]
        shown = customer.get(f"{path}/review?offset={row - 2}").expect(200).json()["rows"][0]
        seconds.append(time.perf_counter() - started)
        is_mended = shown["values"]["email"] == edits[-1]["value"] and not shown["rejects"]
        require(is_mended and report["reject_count"] == ROWS // 50 - len(edits), f"row {row} was not mended: {shown}")
    return seconds


def run(trial: Trial) -> str:
    server, lines = Server(trial.binary, trial.folder), []
    key, terms = server.create_key("edits"), json.dumps({"schema": SCHEMA, "options": {"tidy": "all"}}).encode()
    with server, server.client(key) as application:
        for name, content in contacts().items():
            issued = application.post("/v1/imports", terms).expect(201).json()
            path = f"/v1/imports/{issued['id']}"
            with server.client(issued["token"]) as customer:
                customer.call("PUT", f"{path}/file", content).expect(202)
                customer.get(f"{path}?wait=60").expect(200)
                seconds = waits(customer, path, trial.size(100, 3))
            median, longest = statistics.median(seconds) * 1000, max(seconds) * 1000
            lines.append(
                f"{name}: {len(seconds)} edits to {ROWS:,} rows, median {median:.0f} ms, longest {longest:.0f} ms"
            )
            require(trial.is_quick or max(seconds) < MOST_SECONDS, lines[-1])
    return "\n".join(lines)
