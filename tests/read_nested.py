"""Sends seeded nested tables through `nested=native`, and has pyarrow, Polars and DuckDB read them back.

Each reader must see in rowgate's output what it sees in the table that went in, directly and through a job's pages.

Usage: read_nested.py PATH_TO_ROWGATE [TABLES]
"""

import io
import json
import random
import struct
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import duckdb
import fastavro
import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import requests

sys.path.append(str(Path(__file__).resolve().parent.parent / "benches"))
from rig.server import Server

WORDS = ["", "a", "null", "NaN", "2024-03-01", "Åsa\n東京", 'say "\\"', "\x01", "007"]


def moment(rng):
    return datetime(1970, 1, 2) + timedelta(microseconds=rng.randrange(4 * 10**15))


# Each with its name in Avro, and a maker of values.
LEAVES = [
    (pa.bool_(), "boolean", lambda rng: rng.random() < 0.5),
    (pa.int32(), "int", lambda rng: rng.randrange(-(2**31), 2**31)),
    (pa.int64(), "long", lambda rng: rng.randrange(-(2**63), 2**63) >> rng.randrange(64)),
    (pa.float32(), "float", lambda rng: struct.unpack("f", struct.pack("f", rng.gauss(0, 10 ** rng.randrange(9))))[0]),
    (pa.float64(), "double", lambda rng: rng.choice([rng.gauss(0, 1e6), 2.0, 5e-324, float("-inf")])),
    (pa.string(), "string", lambda rng: rng.choice(WORDS)),
    (pa.binary(), "bytes", lambda rng: rng.randbytes(rng.randrange(5))),
    (
        pa.date32(),
        {"type": "int", "logicalType": "date"},
        lambda rng: date(1600, 1, 1) + timedelta(rng.randrange(10**6)),
    ),
    (pa.timestamp("us"), {"type": "long", "logicalType": "local-timestamp-micros"}, moment),
    (
        pa.timestamp("us", "UTC"),
        {"type": "long", "logicalType": "timestamp-micros"},
        lambda rng: moment(rng).replace(tzinfo=UTC),
    ),
    (
        pa.decimal128(27, 4),
        {"type": "bytes", "logicalType": "decimal", "precision": 27, "scale": 4},
        lambda rng: Decimal(rng.randrange(-(10**26), 10**26) >> rng.randrange(90)).scaleb(-4),
    ),
]


def shape(rng, depth, extension, is_field=False):
    """An Arrow type, the same in Avro, and a maker of values that may be null or empty at every level."""
    choice = rng.choice(["list", "struct", "map"] + ["leaf"] * depth * 2) if depth < 4 else "leaf"
    if choice == "leaf":
        kind, avro, make = rng.choice(LEAVES)
    elif choice == "struct":
        fields = {name: shape(rng, depth + 1, extension, True) for name in rng.sample("abcdef", rng.randint(1, 3))}
        kind = pa.struct({name: field[0] for name, field in fields.items()})
        avro_fields = [{"name": name, "type": field[1]} for name, field in fields.items()]
        avro = {"type": "record", "name": f"r{rng.getrandbits(64)}", "fields": avro_fields}

        def make(rng):
            return {name: field[2](rng) for name, field in fields.items()}

    else:
        item, avro_item, make_item = shape(rng, depth + 1, extension)
        key, keys = (pa.string(), WORDS) if extension == "avro" or rng.random() < 0.5 else (pa.int64(), range(-5, 5))
        kind = pa.list_(item) if choice == "list" else pa.map_(key, item)
        avro = {"type": "array", "items": avro_item} if choice == "list" else {"type": "map", "values": avro_item}

        def make(rng):
            items = {key: make_item(rng) for key in rng.sample(keys, rng.randrange(4))}
            return list(items.values()) if choice == "list" else items

    # For a null struct inside a struct, pyarrow writes ORC with spare values, and then misreads it itself.
    nulls = 0 if extension == "orc" and is_field and choice == "struct" else 0.15
    return kind, ["null", avro], lambda rng: None if rng.random() < nulls else make(rng)


def sample(rng, extension, rows):
    """A table, and its file."""
    columns = {f"c{index}": shape(rng, 0, extension) for index in range(3)}
    records = [{name: column[2](rng) for name, column in columns.items()} for _ in range(rows)]
    table = pa.Table.from_pylist(records, pa.schema({name: column[0] for name, column in columns.items()}))
    file = io.BytesIO()
    if extension == "parquet":
        pq.write_table(table, file)
    elif extension == "orc":
        pyarrow.orc.write_table(table, file)
    elif extension == "arrow":
        with pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)
    else:
        fields = [{"name": name, "type": column[1]} for name, column in columns.items()]
        fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, records)
    return table, file.getvalue()


def seen(path):
    """The rows as each reader gives them."""
    if path.suffix == ".parquet":
        table, frame, relation = pq.read_table(path), pl.read_parquet(path), duckdb.read_parquet(str(path))
    else:
        table, frame = pa.ipc.open_stream(path).read_all(), pl.read_ipc_stream(path)
        relation = duckdb.from_arrow(table)
    table.validate(full=True)
    return {"pyarrow": table.to_pylist(), "Polars": frame.to_dicts(), "DuckDB": relation.fetchall()}


def as_written_by_pyarrow(table, path):
    if path.suffix == ".parquet":
        pq.write_table(table, path)
    else:
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table)
    return seen(path)


def assert_same(ours, theirs, what):
    for reader, rows in theirs.items():
        assert len(ours[reader]) == len(rows), (what, reader)
        for number, (our_row, row) in enumerate(zip(ours[reader], rows, strict=True), 1):
            assert our_row == row, f"{what}, row {number} in {reader}: {our_row}, not {row}"


def check(rowgate, url, folder, seed):
    rng, extension = random.Random(seed), ["parquet", "arrow", "avro", "orc"][seed % 4]
    # The long tables pass the rows that types are forecast from, and a job's first page.
    rows = 12_000 if seed < 4 else rng.randrange(3, 200)
    table, content = sample(rng, extension, rows)
    source = folder / f"source.{extension}"
    source.write_bytes(content)
    job = requests.post(f"{url}/v1/jobs?nested=native", content).json()["id"]
    ended = requests.get(f"{url}/v1/jobs/{job}?wait=60").json()
    assert ended.get("report", {}).get("row_count") == rows, (seed, ended)

    for output in ("arrow", "parquet"):
        path = folder / f"result.{output}"
        expected = as_written_by_pyarrow(table, path)
        subprocess.run([rowgate, "ingest", source, "--nested=native", "-o", path], check=True)
        assert_same(seen(path), expected, f"seed {seed} as {output}")
        edges = [0, *sorted(rng.sample(range(1, rows), 2)), rows]
        for start, end in pairwise(edges):
            query = {"output": output, "offset": start, "limit": end - start}
            path.write_bytes(requests.get(f"{url}/v1/jobs/{job}/rows", query).content)
            page = {reader: all_rows[start:end] for reader, all_rows in expected.items()}
            assert_same(seen(path), page, f"seed {seed}, {query}")

    as_json = subprocess.run([rowgate, "ingest", source, "--output=json"], check=True, capture_output=True).stdout
    assert requests.get(f"{url}/v1/jobs/{job}/rows").json()["rows"] == json.loads(as_json)["rows"], seed


def main():
    rowgate, tables = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 40
    with tempfile.TemporaryDirectory() as folder, Server(rowgate, Path(folder)) as server:
        for seed in range(tables):
            check(rowgate, f"http://127.0.0.1:{server.port}", Path(folder), seed)
    print(f"{tables} nested tables read back equal")


if __name__ == "__main__":
    main()
