"""Stata against pandas."""

from pathlib import Path

import pandas as pd
import polars as pl

from formats import UsualReader


def write(frame: pl.DataFrame, path: Path) -> None:
    table = frame.with_columns(pl.col("paid").cast(pl.Int8)).to_pandas()
    table.to_stata(path, version=118, write_index=False, convert_dates={"day": "td", "at": "tc"})


READERS = [UsualReader("dta", "pandas", 500_000, write, pd.read_stata, pl.from_pandas)]
