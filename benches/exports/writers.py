"""Exporters. Each makes a table that suits it, and writes that as a file."""

import html
import io
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from random import Random

import xlsxwriter

from exports import table as tables
from exports.columns import Truth
from exports.table import Table


@dataclass
class Export:
    filename: str
    content: bytes
    table: Table
    # Whether the file has all that a careful reader needs to get the table back.
    shows_the_truth: bool


def lines_of(table: Table) -> list[list[str]]:
    header = [[column.name for column in table.columns]] if table.has_header else []
    return table.above + header + [[text for _, text in row] for row in table.rows()]


def delimited(rng: Random) -> Export:
    style = tables.make_style(rng)
    delimiter = rng.choice([style.locale.list_separator] * 6 + [",", ";", "\t", "\t", "|", "||"])
    # Between commas, `1.250` is what most of the world means by one and a quarter. Between semicolons, so is `1,25`.
    if delimiter == "," and style.locale.thousands == ".":
        style = replace(style, is_grouped=False)
    table = tables.make(rng, style, {"day list"} if delimiter == ";" or style.locale.decimal == "," else set())
    # With no name above them, `3,5` and `242,350` are what two columns look like.
    table.has_header |= len(table.columns) == 1 and any("," in text for _, text in table.columns[0].cells)
    lines = lines_of(table)
    if rng.random() < 0.5:
        width = max(map(len, lines))
        lines = [line + [""] * (width - len(line)) for line in lines]
    habit = rng.choice(["when needed"] * 4 + ["always", "text", "never"])
    if habit == "never" and any(mark in cell for line in lines for cell in line for mark in (delimiter[0], "\n")):
        habit = "when needed"

    def field(cell: str) -> str:
        needs_quotes = any(mark in cell for mark in (delimiter[0], '"', "\n"))
        is_text = any(map(str.isalpha, cell))
        is_quoted = {"when needed": needs_quotes, "always": True, "text": needs_quotes or is_text, "never": False}[
            habit
        ]
        return '"' + cell.replace('"', '""') + '"' if is_quoted else cell

    end = rng.choice(["\n", "\r\n"])
    text = end.join(delimiter.join(map(field, line)) for line in lines) + rng.choice([end, end, ""])
    encoding = rng.choice(["utf-8"] * 4 + ["utf-8-sig", "utf-16", "cp1252"])
    # With no delimiter in the file, nothing says that a bare comma or semicolon is none.
    is_delimiter_shown = len(table.columns) > 1 or not any(mark in text for mark in ",;")
    is_shown = table.shows_its_values() and table.shows_its_header() and is_delimiter_shown
    return Export("export.csv", text.encode(encoding), table, is_shown)


def web_page(rng: Random) -> Export:
    style = tables.make_style(rng)
    table = tables.make(rng, style, {"prose", "day list"} if style.locale.decimal == "," else {"prose"})
    header_tag = rng.choice(["th", "th", "td"])

    def row(index: int, line: list[str]) -> str:
        tag = header_tag if table.has_header and index == len(table.above) else "td"
        span = f' colspan="{len(table.columns)}"' if len(line) == 1 else ""
        return "<tr>" + "".join(f"<{tag}{span}>{html.escape(cell)}</{tag}>" for cell in line or [""]) + "</tr>\n"

    body = "".join(row(index, line) for index, line in enumerate(lines_of(table)))
    page = f'<html><head><meta charset="utf-8"></head><body><table>\n{body}</table></body></html>'
    has_marked_header = table.has_header and header_tag == "th"
    is_shown = table.shows_its_values() and (has_marked_header or table.shows_its_header())
    return Export("export.html", page.encode(), table, is_shown)


def workbook(rng: Random) -> Export:
    # A sheet holds doubles, and no more digits than those have.
    table = tables.make(rng, tables.make_style(rng), {"long decimal"})
    is_shown = table.shows_its_header()
    if rng.random() < 0.25:
        for column in table.columns:
            column.cells = [(text or None, text) for _, text in column.cells]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, top = book.add_worksheet(), rng.choice([0, 0, 2])
        built_in: dict[type, int] = {date: 14, datetime: 22}
        formats = {kind: book.add_format({"num_format": number}) for kind, number in built_in.items()}
        heading = lines_of(table)[: len(table.above) + table.has_header]
        rows: list[list[Truth]] = [[text or None for text in line] for line in heading]
        for number, row in enumerate(rows + [[value for value, _ in row] for row in table.rows()], top):
            for index, value in enumerate(row):
                if isinstance(value, str):
                    sheet.write_string(number, index, value)
                elif value is not None:
                    sheet.write(number, index, value, formats.get(type(value)))
        if table.has_header and rng.random() < 0.2:
            first, names = top + len(table.above), [{"header": column.name} for column in table.columns]
            sheet.add_table(first, 0, first + table.row_count, len(names) - 1, {"columns": names})
            is_shown = True
    return Export("export.xlsx", content.getvalue(), table, is_shown)


def json_value(value: Truth) -> str:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return json.dumps(value.isoformat() if isinstance(value, date) else value, ensure_ascii=False)


def json_records(rng: Random) -> Export:
    table = replace(tables.make(rng, tables.make_style(rng), set()), has_header=True, above=[])
    names = [json.dumps(column.name) for column in table.columns]
    rows = [[json_value(value) for value, _ in row] for row in table.rows()]
    objects = ["{" + ", ".join(map(": ".join, zip(names, row, strict=True))) + "}" for row in rows]
    records, arrays = f"[{', '.join(objects)}]", ", ".join(f"[{', '.join(row)}]" for row in rows)
    key, links = rng.choice(["data", "items", "results", "orders"]), '[{"rel": "self", "href": "https://api.invalid"}]'
    filename, text = rng.choice(
        [
            ("export.json", records),
            ("export.jsonl", "\n".join(objects)),
            ("export.json", f'{{"count": {len(rows)}, "{key}": {records}}}'),
            ("export.json", f'{{"links": {links}, "{key}": {records}}}'),
            ("export.json", f'{{"columns": [{", ".join(names)}], "data": [{arrays}]}}'),
        ]
    )
    # JSON has no dates, so a string may be a span or a time with an offset.
    is_shown = not any(column.kind == "time slot" for column in table.columns)
    return Export(filename, text.encode(), table, is_shown)


WRITERS: dict[Callable[[Random], Export], int] = {delimited: 13, web_page: 3, workbook: 2, json_records: 2}


def export(seed: int) -> Export:
    rng = Random(seed)
    return rng.choices(list(WRITERS), list(WRITERS.values()))[0](rng)
