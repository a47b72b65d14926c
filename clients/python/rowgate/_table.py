"""A result: Arrow rows and their report."""

import json
import warnings
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ._errors import FileWarning, Json

if TYPE_CHECKING:
    import pandas

# Python's own `time` would cut it to microseconds.
FINE_TIME = pa.time64("ns")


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
        """Needs pandas. Each column gets a type that keeps its values: by default, a null would make ids floats."""
        import pandas

        nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}

        def dtype(kind: pa.DataType) -> object:
            return pandas.ArrowDtype(kind) if pa.types.is_nested(kind) or kind == FINE_TIME else nullable.get(kind)

        return self._rows.to_pandas(types_mapper=dtype)

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each row. A json column gives its text, and so does a time of day that has nanoseconds."""
        fields = [field.with_type(pa.string()) if field.type == FINE_TIME else field for field in self._rows.schema]
        return list(self._rows.cast(pa.schema(fields)).to_pylist())


def received(stream: bytes | pa.Buffer) -> Table:
    """The table in an Arrow stream. Its warnings are given at the line that called the public function."""
    table = Table(pa.ipc.open_stream(stream).read_all())
    for entry in table.report["warnings"]:
        warnings.warn(FileWarning(entry), stacklevel=3)
    return table
