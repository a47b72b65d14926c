"""Times one peer on one file, in this process and after its import. Unlike rowgate, it is told the dialect.

Usage: peers.py PEER SOURCE DESTINATION REPEATS. Prints the best CPU and wall seconds as JSON.
A result in Arrow stays in memory while the clock runs, and is saved afterwards only to be compared.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import duckdb
import fastexcel
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json


def is_european(source: Path) -> bool:
    return source.name.startswith("european")


def with_polars(source: Path) -> pl.DataFrame:
    if source.suffix == ".parquet":
        return pl.read_parquet(source)
    if source.suffix == ".csv":
        european = is_european(source)
        return pl.read_csv(source, try_parse_dates=True, separator=";" if european else ",", decimal_comma=european)
    frame = pl.read_ndjson(source)
    dates = {"day": pl.col("day").str.to_date(), "at": pl.col("at").str.to_datetime()}
    return frame.with_columns(parsed for name, parsed in dates.items() if name in frame.columns)


def with_pandas(source: Path) -> Any:
    [frame] = pd.read_html(source, flavor="lxml")
    return frame.assign(**{name: pd.to_datetime(frame[name]) for name in ("day", "at") if name in frame.columns})


def with_pyarrow(source: Path) -> Any:
    if source.suffix == ".jsonl":
        return pyarrow.json.read_json(source)
    parse = pyarrow.csv.ParseOptions(newlines_in_values=source.name.startswith("prose"))
    convert = pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    if is_european(source):
        parse.delimiter, convert.decimal_point = ";", ","
        convert.timestamp_parsers = ["%d.%m.%Y %H:%M:%S", "%d.%m.%Y"]
    return pyarrow.csv.read_csv(source, parse_options=parse, convert_options=convert)


def duckdb_query(source: Path) -> str:
    dialect = ", delim=';', decimal_separator=',', dateformat='%d.%m.%Y', timestampformat='%d.%m.%Y %H:%M:%S'"
    reader = {".csv": "read_csv", ".jsonl": "read_json", ".parquet": "read_parquet"}[source.suffix]
    # Without this, a record of 500 keys is taken for a map.
    options = ", map_inference_threshold=-1" if reader == "read_json" else dialect if is_european(source) else ""
    return f"select * from {reader}('{source}'{options})"


def work(peer: str, source: Path, destination: Path) -> Callable[[], Any]:
    if destination.suffix == ".ndjson":
        return {
            "Polars": lambda: with_polars(source).write_ndjson(destination),
            "DuckDB": lambda: duckdb.execute(f"copy ({duckdb_query(source)}) to '{destination}' (format json)"),
        }[peer]
    return {
        "Polars": lambda: with_polars(source),
        "pyarrow": lambda: with_pyarrow(source),
        "DuckDB": lambda: cast(Any, duckdb.sql(duckdb_query(source))).to_arrow_table(),
        "fastexcel": lambda: fastexcel.read_excel(source).load_sheet(0).to_arrow(),
        "pandas": lambda: with_pandas(source),
    }[peer]


def main() -> None:
    peer, source, destination, repeats = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
    duckdb.execute("set enable_progress_bar = false")
    run, times = work(peer, source, destination), []
    for _ in range(repeats):
        result = None
        destination.unlink(missing_ok=True)
        cpu, wall = time.process_time(), time.perf_counter()
        result = run()
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
    if destination.suffix == ".arrow":
        pl.DataFrame(pa.table(result)).write_ipc_stream(destination)
    print(json.dumps([min(cpu for cpu, _ in times), min(wall for _, wall in times)]))


if __name__ == "__main__":
    main()
