"""A table as a workbook or a web page. The libraries that write ods and HTML would take minutes for a million cells."""

import zipfile
from collections.abc import Callable
from datetime import date
from html import escape
from pathlib import Path

import polars as pl

OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"
ODS = "application/vnd.oasis.opendocument.spreadsheet"


def ods_cell(value: object) -> str:
    """As LibreOffice writes it, with the value stored and shown."""
    match value:
        case None:
            return "<table:table-cell/>"
        case bool():
            stored = f'"boolean" office:boolean-value="{str(value).lower()}"'
        case int() | float():
            stored = f'"float" office:value="{value}"'
        case date():
            stored = f'"date" office:date-value="{value.isoformat()}"'
        case _:
            stored = '"string"'
    lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in str(value).split("\n"))
    return f"<table:table-cell office:value-type={stored}>{lines}</table:table-cell>"


def write_ods(frame: pl.DataFrame, path: Path) -> None:
    spaces = " ".join(f'xmlns:{name}="{OPEN_DOCUMENT}:{name}:1.0"' for name in ("office", "table", "text"))
    rows = (
        f"<table:table-row>{''.join(map(ods_cell, row))}</table:table-row>" for row in [frame.columns, *frame.rows()]
    )
    table = f'<table:table table:name="Rows">{"".join(rows)}</table:table>'
    body = f"<office:body><office:spreadsheet>{table}</office:spreadsheet></office:body>"
    entry = f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{ODS}"/>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("mimetype", ODS, zipfile.ZIP_STORED)
        book.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
        manifest = f'<manifest:manifest xmlns:manifest="{OPEN_DOCUMENT}:manifest:1.0">{entry}</manifest:manifest>'
        book.writestr("META-INF/manifest.xml", manifest)


def write_html(frame: pl.DataFrame, path: Path) -> None:
    def line(tag: str, values: tuple[object, ...]) -> str:
        cells = (f"<{tag}>{'' if value is None else escape(str(value))}</{tag}>" for value in values)
        return f"<tr>{''.join(cells)}</tr>\n"

    rows = "".join(line("td", row) for row in frame.rows())
    path.write_text(f'<!DOCTYPE html><meta charset="utf-8"><table>{line("th", tuple(frame.columns))}{rows}</table>')


def write_xlsx(frame: pl.DataFrame, path: Path) -> None:
    frame.write_excel(path, autofilter=False)


SHEET_WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    "xlsx": write_xlsx,
    "ods": write_ods,
    "html": write_html,
}
