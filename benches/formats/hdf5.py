"""HDF5 against h5py: a group of plain columns with strings of variable length, and a compound dataset under gzip."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import polars as pl

from formats import UsualReader


def arrays(frame: pl.DataFrame) -> dict[str, Any]:
    """Dates are NumPy's, which h5py stores as opaque values. A missing price is NaN."""
    columns = {column.name: column.to_numpy() for column in frame}
    return {
        name: values.astype(h5py.opaque_dtype(values.dtype)) if values.dtype.kind == "M" else values
        for name, values in columns.items()
    }


def write_columns(frame: pl.DataFrame, path: Path) -> None:
    with h5py.File(path, "w", track_order=True) as file:
        for name, values in arrays(frame).items():
            file.create_dataset(name, data=values, dtype=h5py.string_dtype() if values.dtype == object else None)


def read_columns(path: Path) -> dict[str, Any]:
    with h5py.File(path) as file:
        return {name: (column.asstr() if column.dtype == object else column)[:] for name, column in file.items()}


def write_compound(frame: pl.DataFrame, path: Path) -> None:
    columns = {name: values.astype("S") if values.dtype == object else values for name, values in arrays(frame).items()}
    table = np.empty(len(frame), [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        table[name] = values
    with h5py.File(path, "w") as file:
        file.create_dataset("table", data=table, compression="gzip")


def read_compound(path: Path) -> dict[str, Any]:
    with h5py.File(path) as file:
        table = file["table"][:]
    return {name: table[name] for name in table.dtype.names}


def to_frame(columns: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame({name: np.ascontiguousarray(values) for name, values in columns.items()})


READERS = [
    UsualReader("h5", "h5py", 500_000, write_columns, read_columns, to_frame),
    UsualReader("hdf5", "h5py", 500_000, write_compound, read_compound, to_frame),
]
