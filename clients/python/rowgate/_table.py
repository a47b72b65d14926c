"""A result: Arrow rows and their report."""

import json
import warnings
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ._errors import FileWarning, Json

if TYPE_CHECKING:
    import pandas


class Table:
    """Typed rows. Polars, DuckDB and pyarrow take it as it is, through the Arrow PyCapsule interface."""

    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows
        self.report: Json = json.loads(rows.schema.metadata[b"rowgate.report"])
        """The columns, guesses, warnings and rejects."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return int(self._rows.num_rows)

    def __repr__(self) -> str:
        return f"<rowgate.Table of {len(self)} rows and {self._rows.num_columns} columns>"

    def to_arrow(self) -> pa.Table:
        return self._rows

    def to_pandas(self) -> "pandas.DataFrame":
        """Needs pandas. Integers and booleans get its nullable types, since floats would round a long id."""
        import pandas

        return self._rows.to_pandas(
            types_mapper={pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}.get
        )

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each row. pyarrow needs pandas for a value that has nanoseconds."""
        return list(self._rows.to_pylist())


def received(stream: bytes) -> Table:
    """The table in an Arrow stream. Its warnings are given at the line that called the public function."""
    table = Table(pa.ipc.open_stream(stream).read_all())
    for entry in table.report["warnings"]:
        warnings.warn(FileWarning(entry), stacklevel=3)
    return table
