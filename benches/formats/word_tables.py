"""A Word table against python-docx, which gives each cell's text and no types."""

import csv
import io
from pathlib import Path

import docx
import polars as pl
from word import document, table

from formats import UsualReader


def write(frame: pl.DataFrame, path: Path) -> None:
    rows = csv.reader(frame.write_csv(datetime_format="%Y-%m-%dT%H:%M:%S").splitlines())
    path.write_bytes(document(table(rows)).zipped())


def read(path: Path) -> list[list[str]]:
    return [[cell.text for cell in row.cells] for row in docx.Document(str(path)).tables[0].rows]


def to_frame(rows: list[list[str]]) -> pl.DataFrame:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return pl.read_csv(text.getvalue().encode(), try_parse_dates=True)


READERS = [UsualReader("docx", "python-docx", 5_000, write, read, to_frame)]
