"""SAS data sets and transport files, each against the faster of pandas and pyreadstat."""

from pathlib import Path

import pandas as pd
import polars as pl
from sas_writer import DataSet, Variable, member, transport

from formats import UsualReader

FORMATS = {"customer": "$", "note": "$", "day": "DATE", "at": "DATETIME"}
DAYS_TO_1970 = 3653


def variables(frame: pl.DataFrame) -> list[Variable]:
    widths = frame.select(pl.col(pl.String).str.len_bytes().max()).row(0, named=True)
    return [Variable(name, FORMATS.get(name, ""), widths.get(name, 8)) for name in frame.columns]


def write_data_set(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(DataSet(variables(frame), page_length=65536).write(frame.rows()))


def write_transport(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(transport(member("BUSINESS", variables(frame), frame.rows())))


def by_pandas(path: Path) -> pd.DataFrame:
    return pd.read_sas(path, encoding="utf-8")


def from_transport(frame: pd.DataFrame) -> pl.DataFrame:
    """pandas leaves a transport file's dates as SAS counts them."""
    return pl.from_pandas(frame).with_columns(
        day=pl.from_epoch(pl.col("day").cast(pl.Int64) - DAYS_TO_1970, "d"),
        at=pl.from_epoch(pl.col("at").cast(pl.Int64) - DAYS_TO_1970 * 86_400, "s"),
        # It also reads zero as the smallest IBM float.
        paid=pl.col("paid").round(),
    )


READERS = [
    UsualReader("sas7bdat", "pandas", 500_000, write_data_set, by_pandas, pl.from_pandas),
    UsualReader("xpt", "pandas", 500_000, write_transport, by_pandas, from_transport),
]
