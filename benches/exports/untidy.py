"""Exports with what people add to a table: currencies, marks for missing values, stacked headers, totals and notes."""

import csv
import io
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any

from exports import table as tables
from exports.columns import Cell, Style
from exports.judge import COLUMN_DOUBTS, Outcome, Verdict, is_same
from exports.table import Column, Table

# The truth of the first three is their text. The others are read by custom, with `tidy` or without.
LEFT_OUT = {"currency", "percent", "ledger", "day list", "version", "time slot", "buddhist date"}
MARKS = ("--", "-", "n/a", "?", "..", "(NA)", "#DIV/0!")
TOTALS = {
    "en": "Total|Grand total|TOTAL:",
    "de": "Summe|Gesamt",
    "fr": "Total général",
    "es": "Total",
    "other": "Totaal",
}
NOTES = (
    "Source: the ledger",
    "* Provisional figures",
    "All amounts in this table were rounded by the office that sent it",
)


@dataclass
class Untidy:
    content: bytes
    table: Table
    # Each record's row in the file.
    numbers: range


def amounts(rng: Random, style: Style, rows: int) -> list[Cell]:
    habit = rng.choice(["currency", "currency", "percent", "brackets", "trailing minus"])

    def cell() -> Cell:
        value = Decimal(rng.randrange(-100_000, 500_000)).scaleb(-2)
        digits, sign = style.locale.number(abs(value), style.is_grouped), "-" * (value < 0)
        if habit == "currency":
            return value, sign + style.locale.money_pattern.format(digits)
        if habit == "percent":
            return value / 100, f"{sign}{digits}%"
        return value, f"({digits})" if habit == "brackets" and sign else digits + sign

    return [cell() for _ in range(rows)]


def add_amounts(rng: Random, table: Table) -> list[list[str]]:
    """Adds columns of amounts, and returns the rows of the whole header."""
    names, habit = [column.name for column in table.columns], rng.choice(["plain", "plain", "groups", "units"])
    blanks = [""] * len(names)
    added, header = {
        "plain": (["fee"], [[*names, "fee"]]),
        "units": (["fee", "tax"], [[*names, "fee", "tax"], [*blanks, "(per day)", "(per year)"]]),
        "groups": (
            ["North net", "North gross", "South net", "South gross"],
            [[*blanks, "North", "", "South", ""], [*names, "net", "gross", "net", "gross"]],
        ),
    }[habit]
    table.columns += [Column("amount", name, amounts(rng, table.style, table.row_count)) for name in added]
    return header


def add_marks(rng: Random, table: Table) -> None:
    """The first two rows keep their values, since a column of marks alone is text."""
    for column in table.columns[1:]:
        if isinstance(column.cells[0][0], Decimal) and rng.random() < 0.3:
            mark = rng.choice(MARKS)
            column.cells[2:] = [(None, mark) if rng.random() < 0.2 else cell for cell in column.cells[2:]]


def footer(rng: Random, table: Table) -> list[list[str]]:
    locale, lines = table.style.locale, []
    if rng.random() < 0.5:
        total = sum((value for value, _ in table.columns[-1].cells if isinstance(value, Decimal)), Decimal(0))
        word = rng.choice(TOTALS[locale.language].split("|"))
        lines.append([word, *[""] * (len(table.columns) - 2), locale.number(total, table.style.is_grouped)])
    if rng.random() < 0.4:
        lines += [[]] * rng.randrange(2) + [[note] for note in rng.sample(NOTES, rng.choice([1, 1, 2]))]
    return lines


def export(seed: int) -> Untidy:
    rng = Random(seed)
    table = tables.make(rng, tables.make_style(rng), LEFT_OUT)
    header = add_amounts(rng, table)
    add_marks(rng, table)
    records = [[text for _, text in row] for row in table.rows()]
    lines, text = [*header, *records, *footer(rng, table)], io.StringIO()
    writer = csv.writer(text, delimiter=rng.choice([table.style.locale.list_separator, "\t"]))
    writer.writerows(line + [""] * (len(table.columns) - len(line)) for line in lines)
    return Untidy(text.getvalue().encode(), table, range(len(header) + 1, len(header) + 1 + table.row_count))


def judge(file: Untidy, tidied: Any, plain: Any) -> Verdict:
    """Each part of `tidied` must be true, or be as it is in `plain`. Both results have `row_numbers`."""
    if "code" in tidied:
        return Verdict(Outcome.REFUSED if "code" in plain else Outcome.SILENT, tidied["detail"])
    rows, plain_rows = ({row["_row"]: list(row.values())[1:] for row in it.get("rows", [])} for it in (tidied, plain))
    facts, verdicts = tidied["columns"][1:], [Verdict(Outcome.RIGHT)]
    if len(facts) != len(file.table.columns):
        return Verdict(Outcome.UNTYPED if len(plain["columns"]) == len(facts) + 1 else Outcome.SILENT, "other columns")
    for number in set(file.numbers).symmetric_difference(rows):
        is_untouched = (number in rows) == (number in plain_rows)
        verdicts.append(Verdict(Outcome.UNTYPED if is_untouched else Outcome.SILENT, f"row {number}"))
    for index, (column, found) in enumerate(zip(file.table.columns, facts, strict=True)):
        if found["name"] != column.name:
            is_untouched = found["name"] == plain["columns"][index + 1]["name"]
            verdicts.append(Verdict(Outcome.UNTYPED if is_untouched else Outcome.SILENT, f"named {found['name']!r}"))
        is_doubted = any(w["code"] in COLUMN_DOUBTS and w.get("column") == found["name"] for w in tidied["warnings"])
        for cell, number in zip(column.cells, file.numbers, strict=True):
            if number in rows and not is_same(cell, value := rows[number][index], found["type"]):
                is_untouched = value == cell[1] or (number in plain_rows and value == plain_rows[number][index])
                outcome = Outcome.UNTYPED if is_untouched else Outcome.FLAGGED if is_doubted else Outcome.SILENT
                verdicts.append(Verdict(outcome, f"{column.kind} {column.name!r}: {cell[1]!r} became {value!r}"))
    return max(verdicts, key=lambda verdict: list(Outcome).index(verdict.outcome))
