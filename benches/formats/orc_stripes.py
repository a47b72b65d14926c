"""ORC, against pyarrow."""

from functools import partial
from pathlib import Path

import polars as pl
from pyarrow import orc

from formats import UsualReader


def write(codec: str, frame: pl.DataFrame, path: Path) -> None:
    """With a dictionary wherever Java's writer would have one."""
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    orc.write_table(table, path, compression=codec, dictionary_key_size_threshold=0.8)


READERS = [
    UsualReader(extension, "pyarrow", 1_000_000, partial(write, codec), orc.read_table, pl.DataFrame)
    for extension, codec in [("orc", "zlib"), ("snappy.orc", "snappy")]
]
