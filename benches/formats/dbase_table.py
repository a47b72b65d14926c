"""dBase, against dbfread."""

from pathlib import Path
from typing import Any

import polars as pl
from dbase_files import VISUAL_FOXPRO, WINDOWS_1252, Field, day_bytes, moment_bytes, table
from dbfread import DBF

from . import UsualReader

FIELDS = [
    Field("id", "N", 9),
    Field("customer", "C", 40),
    Field("note", "C", 80),
    Field("units", "N", 6),
    Field("price", "N", 10, 2),
    Field("day", "D", 8),
    Field("at", "T", 8),
    Field("paid", "L", 1),
]


def record(row: tuple[Any, ...]) -> list[bytes]:
    number, customer, note, units, price, day, at, paid = row
    written = [str(number), customer, note, str(units), "" if price is None else f"{price:.2f}"]
    return [*(text.encode("cp1252") for text in written), day_bytes(day), moment_bytes(at), b"T" if paid else b"F"]


def write(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(table(FIELDS, map(record, frame.iter_rows()), VISUAL_FOXPRO, WINDOWS_1252))


def to_frame(records: list[dict[str, Any]]) -> pl.DataFrame:
    # By way of text, so that each float becomes the decimal that was written.
    return pl.DataFrame(records).with_columns(pl.col("price").cast(pl.String))


READERS = [UsualReader("dbf", "dbfread", 200_000, write, lambda path: list(DBF(path)), to_frame)]
