"""SQLite, against Python's own sqlite3 through pandas.read_sql."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl

from . import UsualReader

COLUMNS = "id INTEGER, customer TEXT, note TEXT, units INTEGER, price REAL, day DATE, at DATETIME, paid BOOLEAN"


def write(frame: pl.DataFrame, path: Path) -> None:
    spelt = frame.with_columns(pl.col("day").cast(pl.String), pl.col("at").dt.strftime("%F %T"))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE orders({COLUMNS})")
        connection.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", spelt.iter_rows())


def read(path: Path) -> pd.DataFrame:
    with closing(sqlite3.connect(path)) as connection:
        return pd.read_sql("SELECT * FROM orders", connection)


def to_frame(frame: pd.DataFrame) -> pl.DataFrame:
    return pl.from_pandas(frame).with_columns(pl.col("day").str.to_date(), pl.col("at").str.to_datetime())


READERS = [UsualReader("sqlite", "pandas.read_sql", 500_000, write, read, to_frame)]
