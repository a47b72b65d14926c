"""Whether a result is the table that was exported, and if not, whether a warning names what went wrong."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from exports.columns import Cell
from exports.table import Table

# These report what is plainly so, and raise no doubt.
PLAIN_FACTS = {"no_header", "skipped_rows", "guessed_encoding", "other_tables"}
COLUMN_DOUBTS = {"assumed", "ambiguous_number", "ambiguous_date", "mixed_types"}
LAYOUT_OPTIONS = {"header", "skip_rows", "header_rows"}
DIALECT_OPTIONS = {"delimiter", "quote", "widths", "table", "parser.csv_wrapping"}


class Outcome(Enum):
    RIGHT = "right"
    DOUBTED = "right, with a doubt"
    # A value came back as it was written, and could have had a type.
    UNTYPED = "left as text"
    FLAGGED = "misread and flagged"
    REFUSED = "refused"
    SILENT = "silently wrong"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    why: str = ""


def judge(table: Table, result: Any) -> Verdict:
    """`result` is the JSON result or the problem, with its numbers read as decimals."""
    if "code" in result:
        return Verdict(Outcome.REFUSED, result["detail"])
    warnings, names = result["warnings"], [column["name"] for column in result["columns"]]
    is_encoding_guessed = any(warning["code"] == "guessed_encoding" for warning in warnings)
    true_names = [column.name if table.has_header else f"column_{n}" for n, column in enumerate(table.columns, 1)]
    # A sheet has no cells for empty columns at its end.
    if not table.has_header and names == true_names[: len(names)]:
        unseen = [value for column in table.columns[len(names) :] for value, _ in column.cells]
        true_names = true_names if any(value is not None for value in unseen) else names
    if names != true_names or result["row_count"] != table.row_count:
        is_misspelt = [ascii_only(name) for name in names] == [ascii_only(name) for name in true_names]
        is_named = names_the_layout(table, result) or (is_misspelt and is_encoding_guessed)
        why = f"{result['row_count']} rows of {names}, not {table.row_count} of {true_names}"
        return Verdict(Outcome.FLAGGED if is_named else Outcome.SILENT, why)
    verdicts = [Verdict(Outcome.RIGHT)]
    verdicts += [Verdict(Outcome.DOUBTED, w["message"]) for w in warnings if w["code"] not in PLAIN_FACTS]
    for column, facts in zip(table.columns, result["columns"], strict=False):
        is_doubted = any(w["code"] in COLUMN_DOUBTS and w.get("column") == facts["name"] for w in warnings)
        for cell, row in zip(column.cells, result["rows"], strict=True):
            found = row[facts["name"]]
            if is_same(cell, found, facts["type"]):
                continue
            why = f"{column.kind} {facts['name']!r}: {cell[1]!r} became {found!r}"
            is_misspelt = isinstance(found, str) and found != cell[1] and ascii_only(found) == ascii_only(cell[1])
            if is_doubted or (is_misspelt and is_encoding_guessed):
                verdicts.append(Verdict(Outcome.FLAGGED, why))
            elif found == cell[1]:
                verdicts.append(Verdict(Outcome.UNTYPED, why))
            else:
                return Verdict(Outcome.SILENT, why)
    return max(verdicts, key=lambda verdict: list(Outcome).index(verdict.outcome))


def is_same(cell: Cell, found: Any, kind: str) -> bool:
    truth, _ = cell
    if truth is None or found is None or isinstance(truth, bool):
        return truth is found
    if isinstance(truth, Decimal):
        # A float stands for its double, which must give the digits back when it is printed to as many.
        exact = Decimal(float(found)).quantize(truth) if kind == "float" else found
        return kind in ("int", "float", "decimal") and truth in (Decimal(found), Decimal(exact))
    if isinstance(truth, date):
        return kind != "text" and found == truth.isoformat()
    # A code may come back as a number, so long as that prints as the code.
    return truth in (str(found), str(found).removesuffix(".0"))


def names_the_layout(table: Table, result: Any) -> bool:
    """Whether a warning names the guess that gave other columns or other rows."""
    skipped = result["read_as"].get("skip_rows", 0)
    for warning in result["warnings"]:
        options = {option for remedy in warning.get("remedies", []) for option in remedy["options"]}
        if (
            (warning["code"] in ("assumed", "header_rows") and options & (LAYOUT_OPTIONS | DIALECT_OPTIONS))
            or (warning["code"] == "no_header" and table.has_header)
            or (warning["code"] == "skipped_rows" and skipped > len(table.above))
            or (warning["code"] == "repeated_header" and skipped < len(table.above))
        ):
            return True
    return False


def ascii_only(text: str) -> str:
    return "".join(filter(str.isascii, text))
