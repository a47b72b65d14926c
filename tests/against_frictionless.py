"""Holds rowgate's verdicts and values to those of the `frictionless` package, on seeded tables and schemas.

Usage: against_frictionless.py PATH_TO_ROWGATE [SEED]
"""

import csv
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from frictionless import Schema
from frictionless.resources import TableResource

Json = dict[str, Any]
Rng = random.Random
TABLES, ROWS = 120, 60
CODES = {"type", "required", "unique", "primary_key", "enum", "pattern", "minimum", "maximum"}
CODES |= {"min_length", "max_length"}


@dataclass
class Kind:
    """A field, a maker of cells that fit it, and further cells, most of which do not."""

    field: Json
    make: Callable[[Rng], str]
    odd: list[str]


def moment(pattern: str, *endings: str) -> Callable[[Rng], str]:
    start = datetime(1969, 1, 1)
    return lambda r: (start + timedelta(seconds=r.randrange(3 * 10**9))).strftime(pattern) + r.choice(endings or [""])


def money(group: str, decimal: str, *units: str) -> Callable[[Rng], str]:
    def make(r: Rng) -> str:
        digits = f"{r.randint(-(10**8), 10**8) // 10 ** r.randrange(7) / 100:,.2f}"
        return r.choice(units or ["{}"]).format(digits.translate({ord(","): group, ord("."): decimal}))

    return make


def one_of(*cells: str) -> Callable[[Rng], str]:
    return lambda r: r.choice(cells)


def word(r: Rng) -> str:
    return "".join(r.choices('abcAB12é漢😀 ,"', k=r.randint(1, 6)))


def field(kind: str, **keywords: Any) -> Json:
    return {"type": kind, **keywords}


INTEGERS = [
    "1.5",
    "1.0",
    "1e3",
    "x",
    "--1",
    "1,000",
    "0x10",
    "+7",
    "007",
    " 5 ",
    "-0",
    "-",
    str(2**63 - 1),
    str(-(2**63)),
]
NUMBERS = [
    "x",
    "1.2.3",
    "1,5",
    "$5",
    ".5",
    "5.",
    "+1.5",
    "1e3",
    "1E-2",
    "1e",
    ".",
    "007.5",
    " 2.5",
    "NaN",
    "INF",
    "-INF",
]
DATES = ["2023-02-29", "2024-02-29", "2024-13-01", "2024-04-31", "01/02/2024", "2024-03-01T10:00:00", "20240301", "x"]
TIMES = ["25:00:00", "10:60:00", "10:00:61", "10:00", "1:02:03", "x", "00:00:00", "23:59:59.999999"]
STAMPS = ["2024-03-01", "2024-03-01T10:00", "2023-02-29T10:00:00", "2024-03-01T25:00:00", "x"]
EMAILS = ["ann", "ann@", "@shop.invalid", "a b@shop.invalid", "a@b@shop.invalid", "a..b@shop.invalid", "a@-b.invalid"]
ZONES = ["Z", "+02:00", "-05:30"]
KINDS = [
    Kind(field("string"), word, ["NA", "007", "true", " ", "a\nb"]),
    Kind(field("any"), word, ["1", "true"]),
    Kind(field("string", format="email"), one_of("ann@shop.invalid", "b.o+1@a.shop.invalid"), EMAILS),
    Kind(field("string", format="uri"), one_of("https://a.invalid/b?c=d#e", "urn:x:1"), ["a.invalid", "/a", "://a"]),
    Kind(field("string", format="uuid"), lambda r: f"{r.getrandbits(32):08x}-1234-4abc-8DEF-0123456789ab", ["1-2", "g" * 32]),
    Kind(field("integer"), lambda r: str(r.randint(-50, 50) * 10 ** r.randrange(17)), INTEGERS),
    Kind(field("integer", bareNumber=False), lambda r: r.choice(["${}", "{} kg", "{}"]).format(r.randint(-99, 99)), ["kg", "$1.5", "1 and 2"]),
    Kind(field("number"), money("", "."), NUMBERS),
    Kind(field("number"), lambda r: repr(r.uniform(-1, 1) * 10 ** r.randint(-30, 30)), NUMBERS),
    Kind(field("number", precision=20, scale=2), money("", "."), ["x", "1.500", "1", ".5", "1,5", "1e2", "15e-1"]),
    Kind(field("number", precision=50, scale=4), money("", "."), ["x", "9" * 40 + ".0001"]),
    Kind(field("number", groupChar=","), money(",", "."), ["x", "1234.5", "12,34,567.5", "1.2.3"]),
    Kind(field("number", decimalChar=","), money("", ","), ["1.5", "1,2,3", "5", ",5", "1,5e2"]),
    Kind(field("number", decimalChar=",", groupChar="."), money(".", ","), ["x", "1.234", "1234,5", "1,2,3"]),
    Kind(field("number", decimalChar=",", groupChar=" "), money(" ", ","), ["1.5", "1 234", "x"]),
    Kind(field("number", groupChar="'"), money("'", "."), ["1,234.5", "x"]),
    Kind(field("number", groupChar=",", bareNumber=False), money(",", ".", "€{}", "{}%", "EUR {}"), ["€", "1 to 2"]),
    Kind(field("boolean"), one_of("true", "True", "TRUE", "1", "false", "False", "FALSE", "0"), ["yes", "tRue", "2"]),
    Kind(field("boolean", trueValues=["yes", "Y"], falseValues=["no"]), one_of("yes", "Y", "no"), ["true", "0", "YES"]),
    Kind(field("boolean", trueValues=["on"]), one_of("on", "false", "0"), ["true", "off"]),
    Kind(field("date"), moment("%Y-%m-%d"), [*DATES, "0001-01-01", "9999-12-31"]),
    Kind(field("date", format="%d/%m/%Y"), moment("%d/%m/%Y"), [*DATES, "1/2/2024", "31/04/2024", "01/02/24"]),
    Kind(field("date", format="%m/%d/%y"), moment("%m/%d/%y"), [*DATES, "01/01/68", "01/01/69", "13/01/20"]),
    Kind(field("date", format="%a %d %b %Y"), moment("%a %d %b %Y"), [*DATES, "fri 01 MAR 2024"]),
    Kind(field("date", format="%A, %B %d, %Y"), moment("%A, %B %d, %Y"), DATES),
    Kind(field("date", format="%Y%m%d"), moment("%Y%m%d"), DATES),
    Kind(field("date", format="any"), moment("%d %B %Y"), ["2024-03-01", "Mar 1, 2024", "2023-02-29", "x"]),
    Kind(field("time"), moment("%H:%M:%S", "", ".25", ".000001"), TIMES),
    Kind(field("time", format="%H.%M"), moment("%H.%M"), [*TIMES, "24.00", "9.5"]),
    Kind(field("time", format="%I:%M %p"), moment("%I:%M %p"), [*TIMES, "12:00 AM", "12:00 pm", "13:00 PM"]),
    Kind(field("time", format="any"), moment("%H:%M", "", ":30"), ["2:30 PM", "25:00", "x"]),
    Kind(field("datetime"), moment("%Y-%m-%dT%H:%M:%S", "", ".5"), [*STAMPS, "2024-03-01 10:00:00"]),
    Kind(field("datetime"), moment("%Y-%m-%dT%H:%M:%S", *ZONES), STAMPS),
    Kind(field("datetime", format="%d.%m.%Y %H:%M:%S.%f"), moment("%d.%m.%Y %H:%M:%S.", "5", "123456"), STAMPS),
    Kind(field("datetime", format="%Y-%m-%d %H:%M%z"), moment("%Y-%m-%d %H:%M", "+0100", *ZONES), STAMPS),
    Kind(field("datetime", format="any"), moment("%d %b %Y %H:%M"), STAMPS),
    Kind(field("duration"), lambda r: r.choice(["P{}D", "PT{}H5M", "P{}W", "-PT{}S", "P1DT{}.5S"]).format(r.randrange(99)), ["P", "1D", "P1H", "PT1D", "x", "P0Y0M1D", "PT1,5H"]),
    Kind(field("year"), lambda r: str(r.randint(1000, 9999)), ["24", "20245", "0001", "20.4", "-100", "year"]),
    Kind(field("object"), lambda r: json.dumps({key: word(r) for key in "abc"[: r.randrange(4)]}), ["[]", "{", "{a:1}", "1", '{"a":1}x']),
    Kind(field("array"), lambda r: json.dumps([1, "é", None, [2.5], {}][: r.randrange(6)]), ["{}", "[1,]", "1,2", "null", "[ 1 ]"]),
]  # fmt: skip

# Each is a name, a field, its cells, and whether rowgate takes the last cell. docs/schemas.md gives the reasons.
DIFFERENCES: list[tuple[str, Json, list[str], bool]] = [
    ("groups are of three", field("number", groupChar=","), ["1,5"], False),
    ("an integer may have groups", field("integer", groupChar=","), ["1,000"], True),
    ("digits are ASCII, with no underscores", field("integer"), ["1_000"], False),
    ("a float loses no digits", field("number"), ["0.12345678901234567890123"], False),
    ("an integer has 64 bits", field("integer"), [str(2**63)], False),
    ("a ledger's brackets are not a unit", field("number", bareNumber=False), ["(5)"], False),
    ("a trailing minus is not a unit", field("number", bareNumber=False), ["5-"], False),
    ("a multiplier, a bound or a code is not a unit", field("number", bareNumber=False), ["$1.5M"], False),
    ("a minus may stand before a currency", field("number", bareNumber=False), ["-$20"], True),
    ("a leading decimal mark is not a unit", field("number", bareNumber=False), ["$.50"], True),
    ("nothing finer than a microsecond", field("time"), ["10:00:00.1234567"], False),
    ("a time of day has no offset", field("time"), ["10:00:00+02:00"], False),
    ("a duration has no years or months", field("duration"), ["P1M"], False),
    ("a column has offsets or has none", field("datetime"), ["2024-03-01T10:00:00", "2024-03-01T10:00:00Z"], False),
    ("day and month are not guessed", field("date", format="any"), ["03/04/2024"], False),
    ("a date does not drop a time of day", field("date", format="any"), ["2024-03-01 10:00"], False),
    ("an ISO date is padded", field("date"), ["2024-3-1"], False),
    ("spaces around a typed value do not count", field("date"), [" 2024-03-01 "], True),
    ("a URI has no spaces", field("string", format="uri"), ["https://a.invalid/b c"], False),
    ("a pattern covers the whole value", field("string", constraints={"pattern": "a|b"}), ["ax"], False),
    ("NaN equals itself", field("number", constraints={"unique": True}), ["NaN", "NaN"], False),
    ("objects compare as written", field("object", constraints={"enum": [{"a": 1, "b": 2}]}), ['{"b":2,"a":1}'], False),
]


@dataclass
class Verdict:
    # A row, a column and a code. A key's fault belongs to no one column.
    faults: set[tuple[int, str, str]]
    rows: dict[int, list[Any]]


def comparable(value: Any, described: Json) -> Any:
    if isinstance(value, Decimal) and "scale" not in described:
        return "NaN" if value.is_nan() else float(value)
    return value


def by_frictionless(schema: Json, table: list[list[str]]) -> Verdict:
    verdict = Verdict(set(), {})
    with TableResource(data=table, schema=Schema.from_descriptor(json.loads(json.dumps(schema)))) as resource:
        for row in resource.row_stream:
            for error in row.errors:
                code = error.type.removesuffix("-error").replace("-", "_")
                if code == "constraint":
                    keyword = error.note.split('"')[1].removeprefix("exclusive")
                    code = re.sub("(?<=.)(?=[A-Z])", "_", keyword).lower()
                verdict.faults.add((row.row_number, getattr(error, "field_name", ""), code))
            if row.valid:
                verdict.rows[row.row_number] = [comparable(row[f["name"]], f) for f in schema["fields"]]
    return verdict


READERS: dict[str, Callable[[Any], Any]] = {
    "number": lambda value: Decimal(str(value)),
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "duration": lambda text: timedelta(microseconds=int(Decimal(re.sub("[PTS]", "", text)) * 10**6)),
}


def by_rowgate(rowgate: str, schema: Json, table: list[list[str]]) -> Verdict | str:
    """The verdict, or why the file or the schema was refused."""
    with tempfile.TemporaryDirectory() as folder:
        data, rejects = Path(folder, "table.csv"), Path(folder, "rejects.csv")
        with data.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)
        flags = ["--on-bad-row=skip", "--output=json", "--row-numbers=true", "--delimiter=,", "--skip-space=false"]
        command = [rowgate, "ingest", str(data), "--schema", json.dumps(schema), "--rejects", str(rejects), *flags]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if done.returncode != 0:
            return done.stdout + done.stderr
        with rejects.open(newline="", encoding="utf-8") as file:
            faults = {
                (int(each["row"]), "" if each["code"] == "primary_key" else each["column"], each["code"])
                for each in csv.DictReader(file)
            }

    def read(value: Any, described: Json) -> Any:
        reader = READERS.get(described["type"])
        return comparable(reader(value), described) if reader and value is not None else value

    rows = json.loads(done.stdout)["rows"]
    return Verdict(faults, {row["_row"]: [read(row[f["name"]], f) for f in schema["fields"]] for row in rows})


def constraints(r: Rng, kind: Kind, good: list[str]) -> Json:
    name = kind.field["type"]
    offered: Json = {"required": True}
    # frictionless cannot remember a list or a dict, and NaN is a listed difference.
    if name not in ("object", "array") and "NaN" not in kind.odd:
        offered["unique"] = True
    offered["enum"] = r.sample(good, len(good) - 2)
    if name in ("string", "array", "object"):
        offered |= {"minLength": r.randint(2, 3), "maxLength": r.choice([2, 4, 20])}
    if name == "string":
        offered["pattern"] = r.choice(["[a-z].*", r"[^\d]+", "(a|b|é).*", ".{2,5}"])
    if name in ("integer", "number", "date", "time", "datetime", "year"):
        offered |= {bound: r.choice(good) for bound in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")}
    if name in ("integer", "number") and r.random() < 0.5:
        offered["minimum"] = r.randint(-50, 50)
    # Few kinds take a length or a pattern, so those are chosen more often.
    often = ("minLength", "maxLength", "pattern")
    return {key: value for key, value in offered.items() if r.random() < (0.4 if key in often else 0.15)}


def generate(r: Rng, number: int) -> tuple[Json, list[list[str]]]:
    # Every kind leads some tables, and in the first of them it is alone and free, so that its values are compared.
    is_plain = number < len(KINDS)
    kinds = [KINDS[number % len(KINDS)], *r.sample(KINDS, 0 if is_plain else r.randint(1, 3))]
    # The key is never missing, so no row is blank.
    fields = [field("integer", name="id"), field("string", name="part")]
    columns = [[str(r.randrange(150)) for _ in range(ROWS)], r.choices("ab", k=ROWS)]
    # Version 2 has the exclusive bounds. Neither side fetches the profile.
    schema: Json = {"$schema": "https://datapackage.org/profiles/2.0/tableschema.json", "fields": fields}
    if not is_plain:
        schema |= r.choice([{}, {"missingValues": ["", "NA", "-"]}, {"missingValues": ["NA"]}, {"missingValues": []}])
        schema |= r.choice([{}, {"primaryKey": "id"}, {"primaryKey": ["id", "part"]}])
    for index, kind in enumerate(kinds):
        good = [kind.make(r) for _ in range(30)]
        described = {**kind.field, "name": f"field{index}"}
        if not is_plain:
            described["constraints"] = constraints(r, kind, good)
            if r.random() < 0.2:
                described["missingValues"] = ["", good[1]]
        odd = [*kind.odd, "", "NA", "-"]
        cells = [good[0], good[2], *(odd if is_plain else [])]
        cells += [r.choice(odd if r.random() < 0.15 else good) for _ in range(ROWS - len(cells))]
        fields.append(described)
        columns.append(cells)
    return schema, [[each["name"] for each in fields], *map(list, zip(*columns, strict=True))]


def disagreements(schema: Json, table: list[list[str]], ours: Verdict, theirs: Verdict) -> list[str]:
    found = []
    for fault in sorted(ours.faults ^ theirs.faults):
        row, column, code = fault
        index = table[0].index(column or "id")
        who = "rowgate" if fault in ours.faults else "frictionless"
        where = f"{schema['fields'][index]}, missing {schema.get('missingValues')}"
        found.append(f"only {who} finds {code} in {table[row - 1][index]!r}, under {where}")
    for row in sorted(ours.rows.keys() & theirs.rows.keys()):
        for described, mine, other in zip(schema["fields"], ours.rows[row], theirs.rows[row], strict=True):
            if mine != other:
                found.append(f"rowgate reads {mine!r} and frictionless {other!r}, under {described}")
    if sorted([*ours.rows, *{row for row, _, _ in ours.faults}]) != list(range(2, len(table) + 1)):
        found.append(f"rows and rejects are not the rows read, under {schema}")
    return found


def check_differences(rowgate: str) -> list[str]:
    def single(described: Json, cells: list[str], **more: Any) -> tuple[Json, list[list[str]]]:
        fields = [field("integer", name="id"), {**described, "name": "value"}]
        return {"fields": fields, **more}, [["id", "value"], *(["1", cell] for cell in cells)]

    cases = [(name, *single(described, cells), is_taken) for name, described, cells, is_taken in DIFFERENCES]
    cases.append(("a key's fields are required", *single(field("string"), [""], primaryKey=["id", "value"]), False))
    found = []
    for name, schema, table, is_taken in cases:
        ours, theirs, last = by_rowgate(rowgate, schema, table), by_frictionless(schema, table), len(table)
        if isinstance(ours, str) or (last in ours.rows) != is_taken or ours.rows.get(last) == theirs.rows.get(last):
            found.append(f"{name}: not the difference listed: rowgate {ours}, frictionless {theirs}")
    schema, table = single(field("string", constraints={"pattern": r"(a)\1"}), ["aa"])
    if "linear time" not in str(by_rowgate(rowgate, schema, table)) or not by_frictionless(schema, table).rows:
        found.append("patterns take linear time: not the difference listed")
    return found


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    rowgate, r = sys.argv[1], Rng(int(sys.argv[2]) if len(sys.argv) == 3 else 1)
    found, codes, cells, values = check_differences(rowgate), Counter[str](), 0, 0
    for number in range(TABLES):
        schema, table = generate(r, number)
        ours = by_rowgate(rowgate, schema, table)
        if isinstance(ours, str):
            found.append(f"rowgate refuses {schema}: {ours}")
            continue
        found += disagreements(schema, table, ours, by_frictionless(schema, table))
        codes.update(code for _, _, code in ours.faults)
        cells, values = cells + ROWS * len(table[0]), values + len(ours.rows) * len(table[0])
    found += [f"no table gave the code {code}" for code in CODES - codes.keys()]
    print(f"{TABLES} tables, {cells} cells, {codes.total()} faults, {values} values of good rows")
    if found:
        sys.exit("\n".join(dict.fromkeys(found)))
    print("no differences but those listed")


if __name__ == "__main__":
    main()
