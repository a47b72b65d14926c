"""Holds `profile` to DuckDB's own figures, on the benchmark's tables.

Usage: profiles.py PATH_TO_ROWGATE [SCALE]. At a scale of 1 each table is about 100 MB of CSV.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from samples import SHAPES, sample

TOLERANCE = 0.02
KEPT_BYTES = 64


def spelt(value: Any) -> Any:
    """As a profile has it."""
    if isinstance(value, str) and len(value.encode()) > KEPT_BYTES:
        return value.encode()[:KEPT_BYTES].decode(errors="ignore") + "…"
    return value.isoformat() if hasattr(value, "isoformat") else value


def check_column(rows: duckdb.DuckDBPyRelation, column: dict[str, Any]) -> float:
    """Returns how far the count of distinct values is off, as a share."""
    profile, is_number = column["profile"], column["type"] in ("int", "float")
    values = rows.select(f'"{column["name"]}" as x').filter("x is not null")
    [(least, greatest, distinct, count)] = values.aggregate("min(x), max(x), count(distinct x), count(*)").fetchall()
    assert (profile["min"], profile["max"]) == (spelt(least), spelt(greatest)), column
    error = float(abs(profile["distinct"] / distinct - 1))
    assert error <= (TOLERANCE if profile["estimated"] else 0), (column, distinct)
    if is_number:
        [(mean,)] = values.aggregate("favg(x)").fetchall()
        assert math.isclose(profile["mean"], mean, rel_tol=1e-9, abs_tol=1e-9), (column, mean)

    commonest = values.aggregate("x, count(*) as n", "x").order("n desc, x").limit(1000).fetchall()
    if profile["estimated"]:
        counts = {spelt(value): times for value, times in commonest}
        assert all(abs(top["count"] / counts[top["value"]] - 1) <= TOLERANCE for top in profile["top"]), column
    else:
        top = [(top["value"], top["count"]) for top in profile["top"]]
        assert top == [(spelt(value), times) for value, times in commonest[:10]], (column, commonest[:10])

    if column["type"] not in ("text", "bool"):
        bins = profile["histogram"]
        between = (f"count(*) filter (x >= '{part['from']}' and x < '{part['to']}')" for part in bins)
        [in_bins] = values.aggregate(", ".join(between)).fetchall()
        assert list(in_bins) == [part["count"] for part in bins] and sum(in_bins) == count, (column, in_bins)
    return error


def check(rowgate: str, source: Path) -> str:
    """DuckDB is given the rows as rowgate has read them, so only the profiles are compared."""
    command = [rowgate, "ingest", str(source), "--max-upload", "1GiB"]
    report = json.loads(subprocess.check_output([*command, "--profile", "--limit=0", "--output=json"]))
    rows = duckdb.from_arrow(pl.read_ipc_stream(subprocess.check_output([*command, "--output=arrow"])).to_arrow())
    worst = max(check_column(rows, column) for column in report["columns"])
    return f"{len(report['columns'])} columns agree with DuckDB, distinct values within {worst:.2%}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            path = sample(Path(folder), shape, "csv", float(sys.argv[2]) if len(sys.argv) > 2 else 0.05)
            print(f"{shape}: {check(sys.argv[1], path)}", flush=True)
