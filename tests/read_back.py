"""Has pyarrow, Polars and DuckDB read rowgate's Arrow and Parquet output, and compares every value.

Usage: read_back.py PATH_TO_ROWGATE
"""

import json
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = {
    "bool": [True, None, False],
    "int": [-(2**63), None, 2**63 - 1],
    "float": [0.1, None, float("inf")],
    "decimal": [Decimal("12345678901234567890.50"), None, Decimal("-0.01")],
    "text": ["Åsa\n東京", None, ""],
    "date": [date(1, 1, 1), None, date(9999, 12, 31)],
    "time": [time(0, 0), None, time(23, 59, 59, 999999)],
    "timestamp": [datetime(1969, 12, 31, 23, 59, 59, 1), None, datetime(2024, 2, 29)],
    "timestamptz": [datetime(2024, 3, 1, 10, tzinfo=UTC), None, datetime(1900, 1, 1, tzinfo=UTC)],
    "duration": [timedelta(days=1, microseconds=1), None, timedelta(seconds=-5)],
    "bytes": [b"\x00\xff", None, b""],
    "json": [[1, 2], None, []],
}


def readers(path):
    if path.suffix == ".parquet":
        yield "pyarrow", pq.read_table(path).to_pydict()
        yield "Polars", pl.read_parquet(path).to_dict(as_series=False)
        relation = duckdb.read_parquet(str(path))
    else:
        yield "pyarrow", pa.ipc.open_stream(path).read_all().to_pydict()
        yield "Polars", pl.read_ipc_stream(path).to_dict(as_series=False)
        relation = duckdb.from_arrow(pa.ipc.open_stream(path))
    yield "DuckDB", dict(zip(relation.columns, map(list, zip(*relation.fetchall(), strict=True)), strict=True))


def comparable(name, value):
    if name == "json" and value is not None:
        return json.loads(value)
    # Parquet has no duration type: a reader that ignores the Arrow schema sees microseconds.
    if name == "duration" and isinstance(value, int):
        return timedelta(microseconds=value)
    return value


def main():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.parquet")
        # The second size is past what is held in memory.
        for repeats in (1, 10_000):
            expected = {name: values * repeats for name, values in COLUMNS.items()}
            pq.write_table(pa.table(expected), source)
            for path in (Path(folder, "out.arrow"), Path(folder, "out.parquet")):
                subprocess.run([sys.argv[1], "ingest", source, "-o", path], check=True)
                schema = pq.read_schema(path) if path.suffix == ".parquet" else pa.ipc.open_stream(path).schema
                report = json.loads(schema.metadata[b"rowgate.report"])
                assert [column["type"] for column in report["columns"]] == list(COLUMNS), report
                for reader, found in readers(path):
                    assert list(found) == list(expected), (reader, list(found))
                    for name, values in found.items():
                        same = [comparable(name, value) for value in values] == expected[name]
                        assert same, (reader, path.name, name, values[:3])
                    print(f"{reader} read {3 * repeats} rows of {path.suffix[1:]} back equal")


if __name__ == "__main__":
    main()
