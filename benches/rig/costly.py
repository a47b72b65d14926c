"""Requests of under 1 MiB that are made to cost as much as they can."""

import gzip
import json
import random
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

MOST_BYTES = 1 << 20
FORM_HEADERS = {"Content-Type": "multipart/form-data; boundary=cut-here"}
SCHEMA_PART = b"--cut-here\r\nContent-Disposition: form-data; name=schema\r\n\r\n"
FILE_PART = b"--cut-here\r\nContent-Disposition: form-data; name=file\r\n\r\n"

Field = dict[str, Any]


@dataclass
class Case:
    content: bytes
    fields: list[Field] | None = None
    options: list[tuple[str, str]] = field(default_factory=list)

    def path(self, route: str) -> str:
        return f"{route}?{urlencode(self.options)}"

    def form(self) -> bytes:
        schema = SCHEMA_PART + json.dumps({"fields": self.fields}, separators=(",", ":")).encode() + b"\r\n"
        return (schema if self.fields else b"") + FILE_PART + self.content + b"\r\n--cut-here--\r\n"

    def size(self) -> int:
        return len(self.form()) + len(self.path(""))


def packed(text: str) -> bytes:
    return gzip.compress(text.encode(), compresslevel=6)


def under_pattern(pattern: str, content: bytes = b"n\na\n") -> Case:
    return Case(content, [{"name": "n", "constraints": {"pattern": pattern}}])


def fields(count: int, name_length: int = 0, **keywords: Any) -> list[Field]:
    return [{"name": f"c{number:0>{name_length}}", **keywords} for number in range(count)]


def table(columns: list[Field], cell: str, rows: int) -> str:
    """`#` in the cell stands for the row's number."""
    line = ",".join([cell] * len(columns)) + "\n"
    body = "".join(line.replace("#", str(row)) for row in range(rows)) if "#" in cell else line * rows
    return ",".join(column["name"] for column in columns) + "\n" + body


LOOPS_ON_A = under_pattern("[ab]*a[ab]{20000}", packed("n\n" + "a" * 16_000_000))


def single_requests() -> dict[str, Case]:
    emails, unique = fields(2000, format="email"), fields(200, constraints={"unique": True})
    wide = packed(table(fields(16_384, 1000), "1", 2))
    return {
        "a pattern that is slow to match": LOOPS_ON_A,
        "a pattern of 349,000 classes": under_pattern(r"\w" * 349_000),
        "a pattern of 32,000 classes": under_pattern(r"\w" * 32_000),
        "a pattern that is slow to compile": under_pattern("(?i)" + r"\p{Any}" * 1000),
        "100 nulls under 16,384 fields": Case(
            b"c0\n1\n", fields(16_384), [("nulls", f"{n:0>600}") for n in range(100)]
        ),
        "2,000 email fields": Case(packed(table(emails, "é@example.invalid", 20)), emails),
        "1,900 tables": Case(packed("<html>" + "<table><tr><th>n<tr><td>1</table>" * 1900), None, [("table", "*")]),
        "16 million unique values": Case(packed(table(unique, "k#", 80_000)), unique, [("limit", "1")]),
        "16,384 long names": Case(wide),
        "16,384 long names, as Parquet": Case(wide, None, [("output", "parquet")]),
        "a module's endless bad rows": Case(b"x", None, [("format", "bad-rows")]),
    }


def random_case(chance: random.Random) -> Case:
    while (case := _any_case(chance)).size() >= MOST_BYTES or len(case.path("")) > 60_000:
        pass
    return case


def _any_case(chance: random.Random) -> Case:
    many = chance.choice
    count, name_length = many([(1, 0), (10, 1000), (190, 50), (900, 1000), (3000, 0), (16_384, 0)])
    keywords: Field = many(
        [
            {},
            {"type": "integer", "constraints": {"required": True, "minimum": 10**9}},
            {"type": "datetime", "format": "%Y" + "-%d" * many([1, 300])},
            {"format": many(["email", "uri", "uuid"])},
            {"constraints": {"unique": True, "minLength": 9, "enum": ["x"]}},
            {"constraints": {"enum": [str(n) for n in range(100_000 // count)]}},
            {"constraints": {"pattern": many([r"\w{1,20}", "(a|b)*a(a|b){25}", r"(?i)\pL+", "k[0-9]+"])}},
            {"aliases": [f"a{n}" for n in range(60_000 // count)], "missingValues": [""] * many([0, 100])},
            {"type": "array", "constraints": {"maxLength": 1}},
        ]
    )
    columns = fields(count, name_length, **keywords)
    cell = many(["", "x", "#", "k#", "[]", "a" * 300, "\x01" * 100])
    rows = max(1, many([1, 10**5, 10**7, 4 * 10**7]) // (count * (len(cell) + 5)))
    is_html = chance.random() < 0.15
    tables = f"<table><tr><th>{columns[0]['name']}<tr><td>{cell}</table>" * many([2, 500, 9000])
    options = [
        [("table", "*")] if is_html else [("header", "true")],
        many([[], [("on_bad_row", "skip")]]),
        many([[], [("nulls", f"{n:0>500}") for n in range(100)]]),
        many([[], [], [("columns", column["name"]) for column in columns[: 40_000 // (name_length + 15)]]]),
        many([[], [], [], [("map", f"h{n}:{columns[-1]['name']}") for n in range(40_000 // (name_length + 40))]]),
        [("output", many(["json", "ndjson", "csv", "arrow", "parquet", "schema"]))],
    ]
    content = packed("<html>" + tables if is_html else table(columns, cell, rows))
    return Case(content, many([columns, columns, columns, None]), [pair for group in options for pair in group])
