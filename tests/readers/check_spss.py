"""SPSS against pyreadstat, in each compression, byte order and kind of encoding, and on files that it wrote."""

import itertools
import random

import pandas as pd
import pyreadstat
from spss_writer import BYTECODE, DATE, DATETIME, PLAIN, TIME, ZLIB, Variable, Writer

ROWS = 100
ENCODINGS = [("utf-8", 65001, "é東😀"), ("cp1252", 1252, "é€"), ("cp1251", 1251, "жЯ"), ("cp932", 932, "東表")]


def seeded(rng, accents):
    def column(make):
        return [make() if rng.random() < 0.9 else None for _ in range(ROWS)]

    def words(width):
        texts = ("".join(rng.choices("abcdefg ," + accents, k=rng.randint(0, width))) for _ in range(ROWS))
        return [text.encode()[:width].decode(errors="ignore") for text in texts]

    def among(*values):
        return rng.choices(values, k=ROWS)

    answers = {1: "Yes", 2.5: accents, 99: "Refused"}
    return [
        Variable(
            "answer",
            0,
            among(1, 2, 2.5, 99, -3, -1, None),
            label=accents,
            labels=answers,
            missing=[99],
            missing_range=[-3, -2],
        ),
        Variable("code", 2, among("a", "b", "?", ""), labels={"a": "First"}, missing=["?"]),
        Variable("town", 20, among("Stockholm", "Oslo", "unknown"), labels={"Stockholm": "Big"}, missing=["unknown"]),
        Variable(f"a_long_name_{accents[0]}", 0, column(lambda: rng.choice([rng.gauss(), rng.randint(-110, 160)]))),
        Variable("day", 0, column(lambda: rng.randint(120_000, 170_000) * 86_400), DATE),
        Variable("at", 0, column(lambda: rng.randint(12 * 10**9, 14 * 10**9)), DATETIME),
        Variable("clock", 0, column(lambda: rng.randrange(86_400)), TIME),
        *(Variable(f"text{width}", width, words(width)) for width in (1, 8, 9, 255, 256, 504, 505, 1000)),
    ]


def as_pyreadstat_reads(path):
    columns, meta = pyreadstat.read_sav(path, output_format="dict")
    return {name: [None if pd.isna(value) else value for value in values] for name, values in columns.items()}, meta


def spelt(code):
    return f"{code:g}" if isinstance(code, float) else code


def check(gate, folder):
    rng, path, encodings = random.Random(1), folder / "table.sav", itertools.cycle(ENCODINGS)
    for compression, order, count in itertools.product((PLAIN, BYTECODE, ZLIB), "<>", (ROWS, -1)):
        encoding, code_page, accents = next(encodings)
        writer = Writer(compression, order, encoding, code_page, names_encoding=rng.random() < 0.5)
        path.write_bytes(writer.file(seeded(rng, accents), count))
        expected, meta = as_pyreadstat_reads(path)
        for column in gate.assert_reads(path, expected)["columns"]:
            labels = meta.variable_value_labels.get(column["name"], {})
            assert column.get("label") == meta.column_names_to_labels[column["name"]], column
            assert column.get("value_labels", {}) == {spelt(code): label for code, label in labels.items()}, column
    for name, labels in meta.variable_value_labels.items():
        expected[name] = [labels.get(code, spelt(code)) for code in expected[name]]
    gate.assert_reads(path, expected, "--labels")

    frame = pd.DataFrame({v.name: v.values for v in seeded(rng, "é東") if v.width != 1})
    for compression in ({}, {"row_compress": True}, {"compress": True}):
        missing = {"answer": [{"lo": -3, "hi": -2}, 99], "code": ["?"], "town": ["unknown", "Oslo"]}
        pyreadstat.write_sav(frame, path, missing_ranges=missing, **compression)
        gate.assert_reads(path, as_pyreadstat_reads(path)[0])
