"""Has openpyxl read the workbooks that rowgate writes: typed rows, a template, and a job's bad rows.

Usage: read_workbooks.py PATH_TO_ROWGATE
"""

import io
import json
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import requests
from against_openapi import serving

# For each column: a value and its cell, where a spreadsheet can hold the value, and where it would change it.
CELLS = {
    "bool": [(True, True), (None, None)],
    "int": [(-999_999_999_999_999, -999_999_999_999_999), (10**15 + 1, "1000000000000001")],
    "float": [(0.1 + 0.2, 0.1 + 0.2), (float("inf"), "Infinity")],
    "decimal": [(Decimal("-1200.50"), -1200.5), (Decimal("12345678901234567.89"), "12345678901234567.89")],
    "text": [("=1+1", "=1+1"), ("007", "007")],
    "date": [(date(1900, 3, 1), datetime(1900, 3, 1)), (date(1900, 2, 28), "1900-02-28")],
    "time": [(time(23, 59, 59, 999_000), time(23, 59, 59, 999_000)), (time(0, 0, 0, 1), "00:00:00.000001")],
    "timestamp": [
        (datetime(2024, 2, 29, 12, 30, 1, 5000), datetime(2024, 2, 29, 12, 30, 1, 5000)),
        (datetime(2024, 2, 29, 0, 0, 0, 1), "2024-02-29T00:00:00.000001"),
    ],
    "timestamptz": [(datetime(2024, 3, 1, 10, tzinfo=UTC), "2024-03-01T10:00:00Z"), (None, None)],
    "duration": [(timedelta(hours=30), timedelta(hours=30)), (timedelta(seconds=-5), "PT-5S")],
    "bytes": [(b"\xfb\xff", "+/8="), (None, None)],
    "json": [([1, 2], "[1,2]"), (None, None)],
}
ODD_CHOICES = ["=1+1", 'a "b", c']
SCHEMA = {
    "fields": [
        {"name": "code", "title": "Post code", "constraints": {"required": True}},
        {"name": "day", "type": "date"},
        {"name": "price", "type": "number", "scale": 2},
        {"name": "size", "constraints": {"enum": ["S", "L"]}},
        {"name": "odd", "constraints": {"enum": ODD_CHOICES}},
        {"name": "paid", "type": "boolean", "trueValues": ["ja"], "falseValues": ["nej"]},
    ]
}


def check_rows(rowgate, folder):
    pq.write_table(
        pa.table({name: [value for value, _ in pairs] for name, pairs in CELLS.items()}), folder / "in.parquet"
    )
    subprocess.run([rowgate, "ingest", folder / "in.parquet", "-o", folder / "out.xlsx"], check=True)
    columns = list(openpyxl.load_workbook(folder / "out.xlsx").active.iter_cols())
    found = {header.value: [cell.value for cell in cells] for header, *cells in columns}
    assert found == {name: [cell for _, cell in pairs] for name, pairs in CELLS.items()}, found
    assert all(cell.data_type != "f" for cells in columns for cell in cells)


def check_template(rowgate, folder):
    path, schema = folder / "template.xlsx", json.dumps(SCHEMA)
    subprocess.run([rowgate, "template", schema, "-o", path], check=True)
    book = openpyxl.load_workbook(path)
    sheet, lists = book.worksheets
    assert [sheet.column_dimensions[letter].number_format for letter in "ABC"] == ["@", "yyyy-mm-dd", "0.00"]
    rules = {str(rule.sqref)[0]: rule for rule in sheet.data_validations.dataValidation}
    assert [rules[letter].formula1 for letter in "DEF"] == ['"S,L"', "Lists!$A$1:$A$2", '"ja,nej"']
    assert rules["A"].prompt == "Post code: required", rules["A"].prompt
    assert [(cell.value, cell.data_type) for cell in lists["A"]] == [(choice, "s") for choice in ODD_CHOICES]
    assert lists.sheet_state == "hidden"

    sheet.append(["01234", date(2024, 3, 31), 4.5, "L", ODD_CHOICES[1], "ja"])
    book.save(path)
    read = subprocess.check_output([rowgate, "ingest", path, "--schema", schema, "--fail-on", "any"])
    assert list(json.loads(read).values()) == ["01234", "2024-03-31", "4.50", "L", ODD_CHOICES[1], True], read


def check_bad_rows(rowgate, folder):
    with serving(rowgate, folder) as (address, key), requests.Session() as client:
        client.headers["Authorization"] = f"Bearer {key}"
        files = {"file": "code,day,price\n1,2024-03-31,2\n,=NOW(),3\n", "schema": json.dumps(SCHEMA)}
        job = f"{address}/v1/jobs/{client.post(f'{address}/v1/jobs?keep_upload=60', files=files).json()['id']}"
        assert client.get(f"{job}?wait=60").json()["status"] == "refused"
        _, row = openpyxl.load_workbook(io.BytesIO(client.get(f"{job}/rejects?output=xlsx").content)).active.rows
    assert [cell.value for cell in row[:-1]] == [None, "=NOW()", "3", None, None, None, 3]
    assert [cell.column_letter for cell in row if cell.fill.fill_type] == ["A", "B"]
    assert row[1].data_type == "s" and "code: the value is missing" in row[-1].value, row[-1].value


def main(rowgate):
    with tempfile.TemporaryDirectory() as folder:
        for check in (check_rows, check_template, check_bad_rows):
            check(rowgate, Path(folder))
    print("openpyxl read typed rows, a template and bad rows as they were meant")


if __name__ == "__main__":
    main(*sys.argv[1:])
