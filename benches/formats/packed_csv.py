"""CSV in bzip2, xz and tar, against pandas, which unpacks them with Python's bz2, lzma and tarfile."""

import bz2
import lzma
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import polars as pl
from archives import tar_entry, tarred

from formats import UsualReader


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["day", "at"])


def reader(extension: str, rows: int, pack: Callable[[bytes], bytes]) -> UsualReader:
    def write(frame: pl.DataFrame, path: Path) -> None:
        path.write_bytes(pack(frame.write_csv(datetime_format="%Y-%m-%dT%H:%M:%S").encode()))

    return UsualReader(extension, "pandas", rows, write, read, pl.from_pandas)


READERS = [
    reader("csv.bz2", 200_000, bz2.compress),
    reader("csv.xz", 200_000, lzma.compress),
    reader("tar", 500_000, lambda table: tarred(tar_entry("table.csv", table))),
]
