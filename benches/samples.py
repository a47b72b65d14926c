"""The benchmark's input files, made from a fixed seed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
from sheets import SHEET_WRITERS

WORDS = [
    "order",
    "late",
    "invoice",
    "north",
    "return",
    "customer",
    "paid",
    "express",
    "depot",
    "note",
    "fragile",
    "pallet",
]
ACCENTED = ["Größe", "naïve café", "Łódź", "東京都", "Привет", 'the "best" one', "first, second", "line\nbreak"]


@dataclass(frozen=True)
class Shape:
    make: Callable[[np.random.Generator, int], pl.DataFrame]
    rows: int
    """About 100 MB of CSV."""
    is_european: bool = False
    """CRLF, semicolons, decimal commas and dotted dates."""


def phrases(rng: np.random.Generator, rows: int, words: list[str], length: int) -> pl.Series:
    pool = pl.Series([" ".join(rng.choice(words, rng.integers(1, length + 1))) for _ in range(20_000)])
    return pool.gather(rng.integers(0, len(pool), rows))


def business(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    frame = pl.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "customer": phrases(rng, rows, [word.title() for word in WORDS], 3),
            "note": phrases(rng, rows, [*WORDS, "a, b"], 6),
            "units": rng.integers(1, 5000, rows),
            "price": rng.integers(1, 10**6, rows) / 100,
            "day": rng.integers(0, 3650, rows),
            "at": rng.integers(0, 10**8, rows),
            "paid": rng.random(rows) < 0.5,
        }
    )
    return frame.with_columns(
        day=pl.lit(date(2015, 1, 1)) + pl.duration(days="day"),
        at=pl.lit(datetime(2020, 1, 1)) + pl.duration(seconds="at"),
        price=pl.when(pl.col("units") % 20 > 0).then("price"),
    )


BUSINESS_SCHEMA = {
    "fields": [
        {"name": "id", "type": "integer", "constraints": {"required": True, "unique": True}},
        {"name": "customer", "type": "string", "constraints": {"required": True, "pattern": "[A-Z][A-Za-z ]*"}},
        {"name": "note", "type": "string", "constraints": {"maxLength": 200}},
        {"name": "units", "type": "integer", "constraints": {"minimum": 1, "maximum": 5000}},
        {"name": "price", "type": "number", "constraints": {"minimum": 0}},
        {"name": "day", "type": "date", "constraints": {"minimum": "2000-01-01"}},
        {"name": "at", "type": "datetime"},
        {"name": "paid", "type": "boolean", "constraints": {"required": True}},
    ]
}


def numbers(rng: np.random.Generator, rows: int, columns: int = 12) -> pl.DataFrame:
    def column(index: int) -> pl.Series:
        values = rng.integers(-(10**6), 10**6, rows) if index % 2 else rng.normal(0, 1000, rows).round(4)
        return pl.Series(f"n{index}", values)

    return pl.DataFrame([column(index) for index in range(columns)])


def prose(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    words = WORDS * 3 + ACCENTED
    return pl.DataFrame(
        {"id": np.arange(rows), "title": phrases(rng, rows, words, 6), "body": phrases(rng, rows, words, 130)}
    )


def mixed(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    """Short fields of every kind, with gaps, as a survey or a log has them."""
    frame = pl.DataFrame(
        {
            "id": np.arange(rows),
            "country": rng.choice(["DE", "FR", "US", "JP", "BR", "SE"], rows),
            "state": rng.choice(["new", "open", "closed", "on hold"], rows),
            "age": rng.integers(18, 99, rows),
            "score": rng.integers(0, 1000, rows) / 10,
            "rank": rng.integers(0, 10, rows),
            "active": rng.random(rows) < 0.8,
            "code": rng.integers(0, 5000, rows),
            "day": rng.integers(0, 3650, rows),
        }
    )
    return frame.with_columns(
        age=pl.when(pl.col("rank") > 0).then("age"),
        state=pl.when(pl.col("code") % 8 > 0).then("state"),
        code=pl.format("K{}", "code"),
        day=pl.lit(date(2015, 1, 1)) + pl.duration(days="day"),
    )


SHAPES = {
    "business": Shape(business, 1_100_000),
    "numbers": Shape(numbers, 1_000_000),
    "wide": Shape(lambda rng, rows: numbers(rng, rows, 500), 24_000),
    "mixed": Shape(mixed, 2_200_000),
    "prose": Shape(prose, 200_000),
    "european": Shape(business, 1_100_000, is_european=True),
}


def sample(folder: Path, name: str, extension: str, scale: float = 1) -> Path:
    """Makes the file unless it is there. A workbook or a page has a million cells (fewer of prose)."""
    shape = SHAPES[name]
    path = folder / f"{name}-{scale:g}.{extension}"
    if path.exists():
        return path
    frame = shape.make(np.random.default_rng(1), int(shape.rows * scale))
    partial = path.with_name(f"partial.{extension}")
    if extension == "csv" and shape.is_european:
        formats = {"date_format": "%d.%m.%Y", "datetime_format": "%d.%m.%Y %H:%M:%S"}
        frame.write_csv(partial, separator=";", line_terminator="\r\n", decimal_comma=True, **formats)  # type: ignore[call-overload]
    elif extension == "csv":
        frame.write_csv(partial, datetime_format="%Y-%m-%dT%H:%M:%S")
    elif extension == "jsonl":
        frame.write_ndjson(partial)
    elif extension == "parquet":
        frame.write_parquet(partial, compression="snappy")
    else:
        SHEET_WRITERS[extension](frame.head(int(1_000_000 * scale) // frame.width), partial)
    return partial.rename(path)
