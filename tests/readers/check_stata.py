"""Stata against pandas, in every release and byte order that it reads, and on files from pandas and pyreadstat."""

import random
import warnings
from datetime import datetime, timedelta

import pandas as pd
import pyreadstat
from stata_writer import STRL, Variable, Writer

ROWS = 200
RELEASES = [102, 103, 104, 105, 108, 110, 111, 113, 114, 115, 117, 118, 119]
LABELS = {-1: "Minus", 0: "None", 2: "Eight ch"}


def seeded(rng, release):
    def column(make):
        return [make() if rng.random() < 0.9 else None for _ in range(ROWS)]

    def integers(bits):
        largest = (1 << bits - 1) - 1
        return column(lambda: rng.choice([rng.randint(-largest, largest), largest - rng.randrange(30)]))

    def words(most):
        letters = "ab Z,é東" if release >= 118 else "ab Z,é"
        return ["".join(rng.choices(letters, k=rng.randrange(most))) for _ in range(ROWS)]

    first_releases = [
        (102, Variable("int", "h", integers(16), label="Größe")),
        (102, Variable("long", "i", integers(32))),
        (102, Variable("float", "f", column(lambda: rng.gauss() * 10 ** rng.randint(-9, 12)))),
        (102, Variable("double", "d", column(lambda: rng.gauss() * 10 ** rng.randint(-30, 30)))),
        (102, Variable("answer", "h", column(lambda: rng.randint(-1, 3)), labels=LABELS)),
        (103, Variable("text", 30, words(11))),
        (104, Variable("byte", "b", integers(8))),
        (105, Variable("day", "i", column(lambda: rng.randint(-50_000, 50_000)), "%d")),
        (114, Variable("at", "d", column(lambda: rng.randint(-(10**12), 10**12)), "%tc")),
        (114, Variable("month", "h", column(lambda: rng.randint(-999, 999)), "%tm")),
        (114, Variable("quarter", "h", column(lambda: rng.randint(-300, 300)), "%tq")),
        (117, Variable("long_text", STRL, words(3))),
    ]
    return [variable for first, variable in first_releases if release >= first]


def as_pandas_reads(path):
    frame = pd.read_stata(path, convert_categoricals=False)
    spellings = {
        "float": lambda value: float(str(value)),
        "day": lambda value: pd.Timestamp(value).date(),
        "at": lambda value: pd.Timestamp(value).to_pydatetime(),
        "month": lambda value: str(pd.Period(value, "M")),
        "quarter": lambda value: str(pd.Period(value, "Q")),
    }
    return {
        name: [None if pd.isna(value) else spellings.get(name, plain)(value) for value in frame[name].to_numpy()]
        for name in frame
    }


def plain(value):
    return value.item() if hasattr(value, "item") else value


def check_releases(gate, folder, rng):
    for release, order in [
        (release, order) for release in RELEASES for order in "<>" if (release, order) != (102, ">")
    ]:
        path = folder / f"{release}.dta"
        variables = seeded(rng, release)
        path.write_bytes(Writer(release, order).file(variables))
        expected, guessed = as_pandas_reads(path), ["guessed_encoding"] * (release < 118)
        columns = gate.assert_reads(path, expected, warnings=guessed)["columns"]
        with pd.read_stata(path, iterator=True) as reader:
            labels = {str(code): label for code, label in reader.value_labels()["answer"].items()}
            assert (columns[0]["label"], columns[4]["value_labels"]) == (reader.variable_labels()["int"], labels)
        if release >= 118:
            # No reader on PyPI has releases 120 and 121, which differ only in their aliases.
            path.write_bytes(Writer(release + 2, order).file(variables))
            answers = [None if code is None else LABELS.get(code, str(int(code))) for code in expected["answer"]]
            gate.assert_reads(path, expected | {"answer": answers}, "--labels")


def check_libraries(gate, folder, rng):
    path = folder / "library.dta"
    frame = pd.DataFrame(
        {
            "amount": [rng.choice([rng.gauss(), None]) for _ in range(ROWS)],
            "text": [rng.choice(["", "Ada", "Bo Ek"]) for _ in range(ROWS)],
            "at": [datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(10**8)) for _ in range(ROWS)],
        }
    )
    for version in (114, 117, 118, 119):
        strls = {"convert_strl": ["text"]} if version > 114 else {}
        frame.to_stata(path, version=version, byteorder=rng.choice("<>"), convert_dates={"at": "tc"}, **strls)
        gate.assert_reads(path, as_pandas_reads(path))
    for version in (8, 10, 12, 13, 14, 15):
        pyreadstat.write_dta(frame, path, version=version, variable_value_labels={"amount": {1: "One"}})
        gate.assert_reads(path, as_pandas_reads(path))


def check(gate, folder):
    rng = random.Random(1)
    with warnings.catch_warnings(action="ignore"):
        check_releases(gate, folder, rng)
        check_libraries(gate, folder, rng)
