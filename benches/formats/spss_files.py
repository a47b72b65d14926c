"""SPSS against pyreadstat, with bytecode as SPSS saves by default, and with zlib."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from formats import UsualReader


def write(frame: pl.DataFrame, path: Path, **compression: Any) -> None:
    pyreadstat.write_sav(frame.with_columns(pl.col("paid").cast(pl.Int8)), path, **compression)


def read(path: Path) -> Any:
    return pyreadstat.read_sav(path)[0]


READERS = [
    UsualReader("sav", "pyreadstat", 200_000, partial(write, row_compress=True), read, pl.from_pandas),
    UsualReader("zsav", "pyreadstat", 200_000, partial(write, compress=True), read, pl.from_pandas),
]
