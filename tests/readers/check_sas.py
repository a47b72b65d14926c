"""SAS data sets and transport files, against pyreadstat and pandas."""

import itertools
import random
import string
from datetime import date, datetime, time, timedelta

import pandas as pd
import pyreadstat
from sas_writer import RDC, RLE, DataSet, Variable, member, transport

VARIABLES = [
    Variable("real", label="Größe in m²"),
    *(Variable(f"short{width}", width=width) for width in range(3, 8)),
    Variable("word", "$", 12),
    Variable("day", "DATE", width=5),
    Variable("at", "DATETIME"),
    Variable("opens", "TIME"),
    Variable("last", "MMDDYY", label="Renamed later"),
]
LONG = [*(Variable(f"zero{n}") for n in range(40)), Variable("text", "$", 9000)]


def seeded_rows(rng, count):
    def row():
        real = rng.uniform(-1, 1) * 10 ** rng.randint(-60, 60)
        day = date(1700, 1, 1) + timedelta(rng.randrange(200_000))
        at = datetime(1900, 1, 1) + timedelta(seconds=rng.randrange(2**34) / 4)
        word = "".join(rng.choices("abé @", k=rng.randint(0, 6)))
        values = [real, *(rng.uniform(-1e6, 1e6) for _ in range(5)), word, day, at, at.time(), day]
        return [rng.choice([None, "_", "A", "Z"]) if rng.random() < 0.1 else value for value in values]

    return [row() for _ in range(count)]


def long_rows(rng):
    """Runs, repeats and plain bytes of the lengths at which one command of either compression gives way to the next."""
    rows = []
    for length in (1, 3, 15, 16, 17, 18, 19, 33, 49, 64, 65, 96, 111, 112, 300, 4200):
        plain = "".join(rng.choice(string.ascii_letters[n % 2 :: 2]) for n in range(length))
        runs = [byte * length + "." for byte in "@ x"]
        rows += [(*[0] * 40, text) for text in (f"   {plain}", f"{plain[:300]}-{plain[:300]}", *runs)]
    return rows


def plain(columns):
    return {name: [None if value == "" or pd.isna(value) else value for value in values] for name, values in columns}


def by_pyreadstat(path, **options):
    read = pyreadstat.read_xport if path.suffix == ".xpt" else pyreadstat.read_sas7bdat
    return plain(read(path, output_format="dict", **options)[0].items())


def by_pandas(path):
    frame = pd.read_sas(path, encoding="utf-8")
    if "day" in frame:
        # It gives dates as timestamps, and times as numbers.
        opens = pd.to_datetime(frame["opens"], unit="s").dt.time
        frame = frame.assign(day=frame["day"].dt.date, last=frame["last"].dt.date, opens=opens)
    return plain(frame.items())


def check_layouts(gate, path, rng):
    for word, order, compression in itertools.product((4, 8), "<>", (b"", RLE, RDC)):
        layout, rows = {"word": word, "order": order, "compression": compression}, seeded_rows(rng, 200)
        path.write_bytes(DataSet(VARIABLES, **layout).write(rows))
        gate.assert_reads(path, by_pyreadstat(path))
        gate.assert_reads(path, by_pandas(path))

        deleted, moved = set(rng.sample(range(0, 200, 2), 30)), set(rng.sample(range(1, 200, 2), 30))
        path.write_bytes(DataSet(VARIABLES, **layout, is_amended=True).write(rows, deleted, moved))
        report = gate.assert_reads(path, by_pyreadstat(path))
        assert [column.get("label", "") for column in report["columns"]] == [each.label for each in VARIABLES]


def check_shapes(gate, path, rng):
    for compression in (RLE, RDC):
        path.write_bytes(DataSet(LONG, compression=compression, page_length=16384).write(long_rows(rng)))
        gate.assert_reads(path, by_pyreadstat(path))
    # Rows that are as long as one of the other subheaders.
    for width in (24, 36, 44, 64, 600, 808):
        path.write_bytes(DataSet([Variable("text", "$", width)], compression=RLE).write([("a",), ("ab" * width,)]))
        gate.assert_reads(path, by_pyreadstat(path))
    # A row that starts as a block of text does, and that compression would not shorten.
    lookalike = 1 + 0xFFFFFFFD / 2**52
    path.write_bytes(DataSet([Variable("real")], word=4, compression=RDC).write([(lookalike,)]))
    gate.assert_reads(path, {"real": [lookalike]})
    wide = [Variable(f"variable_{n}", label=f"Question {n}") for n in range(300)]
    for rows in ([], [[rng.random() for _ in wide] for _ in range(5)]):
        path.write_bytes(DataSet(wide).write(rows))
        gate.assert_reads(path, by_pyreadstat(path))
    path.write_bytes(DataSet(wide[:2], word=4, is_unaligned=True).write([(n + 0.1, n) for n in range(500)]))
    gate.assert_reads(path, by_pyreadstat(path))

    path.write_bytes(DataSet([Variable("day", "DATE"), Variable("span", "TIME")]).write([(1, 60), (1.5, 90_000)]))
    days = [datetime(1960, 1, 2), datetime(1960, 1, 2, 12)]
    gate.assert_reads(path, {"day": days, "span": [timedelta(minutes=1), timedelta(hours=25)]})


def check_encodings(gate, path):
    def write(word, encoding, code):
        variables = [Variable(word.split()[0], "$", 60)]
        path.write_bytes(DataSet(variables, encoding=encoding, encoding_code=code).write([("plain",), (word,)]))

    russian = "Привет из Москвы и Петербурга"
    for stated in [
        ("Größe", "latin1", 29),
        ("Łódź", "iso8859-2", 30),
        ("Ağrı", "iso8859-9", 37),
        ("œuf €", "iso8859-15", 40),
        (russian, "cp1251", 61),
        ("café ’€’", "cp1252", 62),
        ("高雄市", "cp950", 118),
        ("北京", "gb18030", 125),
        ("東京 表", "shift_jis", 138),
        ("서울", "euc-kr", 140),
    ]:
        write(*stated)
        gate.assert_reads(path, by_pyreadstat(path))
    write(russian, "cp1251", 0)
    gate.assert_reads(path, by_pyreadstat(path, encoding="cp1251"), warnings=["guessed_encoding"])
    write(russian, "utf-8", 29)
    gate.assert_reads(path, by_pyreadstat(path), warnings=["assumed"])
    gate.assert_reads(path, by_pyreadstat(path, encoding="utf-8"), "--encoding=utf-8")


def check_transport(gate, path, rng):
    first, second = (member(name, VARIABLES, seeded_rows(rng, 700)) for name in ("FIRST", "SECOND"))
    expected = []
    for alone in (first, second):
        path.write_bytes(transport(alone))
        expected.append(by_pyreadstat(path))
    for joined in (transport(member("NONE", VARIABLES, []), first, second), transport(first) + transport(second)):
        path.write_bytes(joined)
        gate.assert_reads(path, expected[0], warnings=["other_tables"])
        gate.assert_reads(path, expected[1], "--table=SECOND")

    path.write_bytes(transport(member("WORDS", [Variable("word", "$", 30)], [("Größe",), ("",), ("",)], "cp1252")))
    # Five rows would fit. Padding is shorter than a record, so only the last two can be padding.
    gate.assert_reads(path, {"word": ["Größe", None, None]}, warnings=["guessed_encoding"])

    label = "A label that is far longer than the forty bytes of version 5"
    for version, name, long_format in ((5, "n", "BEST12."), (8, "a_long_name", "BEST12."), (8, "n", "LONG_FORMAT12.")):
        frame = pd.DataFrame({name: [rng.gauss(0, 1e9) for _ in range(9)], "opens": [time(1, n) for n in range(9)]})
        options = {"column_labels": [label, ""], "variable_format": {name: long_format}}
        pyreadstat.write_xport(frame, path, file_format_version=version, **options)
        report = gate.assert_reads(path, by_pyreadstat(path))
        assert report["columns"][0]["label"] == (label if version == 8 else label[:40].strip())
    # Version 8 states its count, so blank last rows are kept.
    pyreadstat.write_xport(pd.DataFrame({"word": ["a", "", ""]}), path, file_format_version=8)
    gate.assert_reads(path, {"word": ["a", None, None]})


def check(gate, folder):
    rng, path = random.Random(1), folder / "table.sas7bdat"
    check_layouts(gate, path, rng)
    check_shapes(gate, path, rng)
    check_encodings(gate, path)
    check_transport(gate, folder / "table.xpt", rng)
