"""Avro, against fastavro."""

from pathlib import Path
from typing import Any

import fastavro
import polars as pl

from formats import UsualReader

TYPES = {
    "id": "long",
    "customer": "string",
    "note": "string",
    "units": "long",
    "price": ["null", "double"],
    "day": {"type": "int", "logicalType": "date"},
    "at": {"type": "long", "logicalType": "local-timestamp-micros"},
    "paid": "boolean",
}


def write(frame: pl.DataFrame, path: Path) -> None:
    schema = {"type": "record", "name": "Row", "fields": [{"name": name, "type": kind} for name, kind in TYPES.items()]}
    with path.open("wb") as file:
        fastavro.writer(file, schema, frame.iter_rows(named=True), codec="deflate")


def read(path: Path) -> list[Any]:
    with path.open("rb") as file:
        return list(fastavro.reader(file))


READERS = [UsualReader("avro", "fastavro", 300_000, write, read, pl.DataFrame)]
