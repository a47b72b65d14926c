"""Has rowgate read a file, and compares every cell with what another reader saw."""

import json
import math
import subprocess

import pyarrow as pa


class Gate:
    def __init__(self, program):
        self.program = program
        self.tables = self.cells = 0

    def read(self, path, *flags):
        """Returns the report, and each column's values as Python's own types."""
        command = [self.program, "ingest", path, "--output=arrow", *flags]
        run = subprocess.run(command, check=False, capture_output=True)
        assert run.returncode == 0, (path, flags, run.stderr.decode())
        table = pa.ipc.open_stream(run.stdout).read_all()
        report, columns = json.loads(table.schema.metadata[b"rowgate.report"]), table.to_pydict()
        for name in (column["name"] for column in report["columns"] if column["type"] == "json"):
            columns[name] = [None if text is None else json.loads(text) for text in columns[name]]
        return report, columns

    def assert_reads(self, path, expected, *flags, warnings=()):
        """`expected` has each column's values by its name, in order. Returns the report."""
        report, columns = self.read(path, *flags)
        assert list(columns) == list(expected), (path, list(columns), list(expected))
        for name, values in columns.items():
            assert len(values) == len(expected[name]), (path, name, len(values), len(expected[name]))
            for row, (ours, theirs) in enumerate(zip(values, expected[name], strict=True), 1):
                assert is_same(ours, theirs), f"{path.name}, row {row} of {name}: {ours!r}, not {theirs!r}"
            self.cells += len(values)
        assert {warning["code"] for warning in report["warnings"]} == set(warnings), (path, report["warnings"])
        self.tables += 1
        return report


def is_same(ours, theirs):
    """Exactly equal, though an int may stand for a whole float. Python alone would also take True for 1."""
    if isinstance(ours, float) and isinstance(theirs, float) and math.isnan(ours):
        return math.isnan(theirs)
    return ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)
