"""A true table with what stands above it, and whether its cells show how they are to be read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from random import Random

from exports.columns import KINDS, Cell, Style
from exports.locales import LOCALES

LANGUAGES = ("en", "de", "fr", "es")
# Names in no language that rowgate has words for.
SYLLABLES = ("ka", "lo", "vi", "sen", "tu", "mar", "pe", "dos", "ri", "ul")
SPELLINGS: list[Callable[[str], str]] = [str, str, str.title, str.upper, lambda name: name.replace(" ", "_")]
FITS_BOTH_MARKS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
YEAR_LAST = re.compile(r"(\d\d?)([-./])(\d\d?)\2\d{4}")


@dataclass
class Column:
    kind: str
    name: str
    cells: list[Cell]

    def written(self, truth: type) -> list[str]:
        return [text for value, text in self.cells if isinstance(value, truth)]

    def shows_its_mark(self) -> bool:
        """Whether some number in it can be read with only one decimal mark."""
        return any(re.search("[.,]", text) and not FITS_BOTH_MARKS.fullmatch(text) for text in self.written(Decimal))

    def shows_its_order(self) -> bool:
        return any(max(int(found[1]), int(found[3])) > 12 for found in self.year_last())

    def year_last(self) -> list[re.Match[str]]:
        return [found for text in self.written(date) if (found := YEAR_LAST.match(text))]


@dataclass
class Table:
    style: Style
    columns: list[Column]
    has_header: bool
    # Titles, labelled values and blank rows.
    above: list[list[str]]

    @property
    def row_count(self) -> int:
        return len(self.columns[0].cells)

    def rows(self) -> list[list[Cell]]:
        return [list(row) for row in zip(*(column.cells for column in self.columns), strict=True)]

    def shows_its_values(self) -> bool:
        """Of the table as text. Each mark and order that matters is proved by some column, and no code is also a value."""
        marked = [column for column in self.columns if column.shows_its_mark()]
        has_mark = any(column.kind != "coordinate" for column in marked)
        has_two_marks = self.style.locale.decimal == "," and any(
            column.kind == "coordinate" and "." in "".join(column.written(Decimal)) for column in marked
        )
        has_order = any(column.shows_its_order() for column in self.columns)
        for column in self.columns:
            needs_mark = not column.shows_its_mark() and any(map(FITS_BOTH_MARKS.fullmatch, column.written(Decimal)))
            needs_order = any(found[2] != "." and int(found[1]) != int(found[3]) for found in column.year_last())
            if (needs_mark and (has_two_marks or not has_mark)) or (needs_order and not has_order):
                return False
        return not any(column.kind in ("version", "day list", "time slot", "buddhist date") for column in self.columns)

    def shows_its_header(self) -> bool:
        """Whether a number or a date stands in one column of its first two rows, the header included."""
        rows = 1 if self.has_header else 2
        return self.row_count >= rows and any(
            all(isinstance(value, Decimal | date) for value, _ in column.cells[:rows]) for column in self.columns
        )


def make(rng: Random, style: Style, left_out: set[str]) -> Table:
    row_count = rng.choice([1, 2, 3, 3, 5, 5, 8, 12, 12, 30, 30, 120]) if rng.random() < 0.9997 else 12_000
    kinds = {
        name: kind
        for name, kind in KINDS.items()
        if name not in left_out and (row_count > 1 or not kind.needs_two_rows)
    }
    width = rng.choice([1, 2, 2, 3, 3, 4, 4, 5, 6, 9])
    chosen = rng.choices(list(kinds), [kind.weight for kind in kinds.values()], k=width)
    spell = rng.choice(SPELLINGS)
    columns: list[Column] = []
    for position, kind in enumerate(chosen):
        maker = kinds[kind].make(rng, style)
        # One column is always filled, since a row of nulls is a blank row.
        may_lack = position > 0 and not kinds[kind].needs_two_rows and rng.random() < 0.2
        cells = [(None, "") if may_lack and rng.random() < 0.3 else maker(row) for row in range(row_count)]
        name = spell(name_for(rng, kind, style.locale.language))
        while name in (column.name for column in columns):
            name += " b"
        columns.append(Column(kind, name, cells))
    has_header = rng.random() < 0.85
    return Table(style, columns, has_header, preamble(rng, style, width) if has_header else [])


def make_style(rng: Random) -> Style:
    return Style(rng.choice(LOCALES), is_grouped=rng.random() < 0.5, pads_dates=rng.random() < 0.8)


def name_for(rng: Random, kind: str, language: str) -> str:
    if language in LANGUAGES:
        return KINDS[kind].names.split("|")[LANGUAGES.index(language)]
    return "".join(rng.sample(SYLLABLES, rng.choice([2, 3])))


def preamble(rng: Random, style: Style, width: int) -> list[list[str]]:
    day = style.locale.date(date(2024, 3, 14), padded=True)
    colon = rng.choice([":", ":", ""])
    labels = [
        [f"Account{colon}", "Current 0042"],
        [f"Printed{colon}", day],
        [f"Balance{colon}", style.locale.number(Decimal("1020.50"), style.is_grouped)],
        [f"Branch{colon}", "Harbour Road"],
    ]
    parts: list[list[list[str]]] = [[[rng.choice(["Stock report for March", "Harbour Supplies Ltd export"])]]]
    if width > 1:
        parts += [[["# exported by the ledger"]], rng.sample(labels, rng.randrange(1, 5))]
    if width > 2:
        parts += [[["Monthly report", *[""] * (width - 2), f"Printed {day}"]]]
    if rng.random() < 0.7:
        return []
    above = [row for part in parts if rng.random() < 0.5 for row in part] or parts[0]
    # Only a blank row tells a title from a table that is no wider.
    return [*above, []] if width < 3 or rng.random() < 0.5 else above
