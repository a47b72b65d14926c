"""dBase tables against dbfread. The dbf package and pyshp write them, and judge what dbfread does not know."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import dbf
import shapefile
from dbase_files import Field, table
from dbfread import DBF
from dbfread.codepages import codepages

WORDS = ["", "a", " indented", "Müller", "007", "España", "two  words"]
SENTENCES = {
    "cp932": "東京都",
    "cp936": "北京市",
    "cp949": "서울특별시",
    "cp950": "臺北市",
}
GUESSED = [
    ("cp850", ["Müller", "Köln", "Café", "España", "Straße"]),
    ("windows-1252", ["Müller", "Köln", "Café", "Ann’s", "£5"]),
    ("windows-1251", ["Москва", "Новосибирск", "Нижний Новгород"]),
    ("ibm866", ["Москва", "Новосибирск", "Нижний Новгород"]),
    ("shift_jis", ["トウキョウ", "東京都", "さいたま市", "オオサカ"]),
]


def by_dbfread(path, **options):
    # dbfread wants a memo file for a double too.
    read = DBF(path, ignore_missing_memofile=True, **options)
    columns = {name: [record[name] for record in read] for name in read.field_names}
    for field in (
        field for field in read.fields if field.type == "N" and 0 < field.decimal_count and field.length < 21
    ):
        columns[field.name] = [None if value is None else Decimal(str(value)) for value in columns[field.name]]
    return columns


def write(path, kind, specs, rows, deleted=()):
    with dbf.Table(str(path), specs, dbf_type=kind, codepage="cp850") as written:
        for row in rows:
            written.append(row)
        for index in deleted:
            dbf.delete(written[index])


def dialects(gate, folder, rng):
    def common():
        day = date(1, 1, 1) + timedelta(rng.randrange(3_000_000))
        values = rng.randrange(-(10**14), 10**14), rng.randrange(-(10**6), 10**6) / 1000, day, rng.random() < 0.5
        return rng.choice(WORDS), *(None if rng.random() < 0.1 else value for value in values)

    def binary():
        moment = datetime(1900, 1, 1) + timedelta(seconds=rng.randrange(2**32))
        money = Decimal(rng.randrange(-(10**12), 10**12)) / 10_000
        return rng.randrange(1 - 2**31, 2**31 - 1), rng.uniform(-1e9, 1e9), money, moment, rng.randrange(9999) / 8

    specs = "name C(20); whole N(18,0); part N(12,3); day D; paid L"
    for kind in ("db3", "fp", "clp"):
        path = folder / f"{kind}.dbf"
        write(path, kind, specs, [common() for _ in range(500)], deleted=range(0, 500, 7))
        gate.assert_reads(path, by_dbfread(path))
    assert gate.read(path, "--preview=5")[0]["row_count"] == len(DBF(path))

    path = folder / "vfp.dbf"
    write(path, "vfp", f"{specs}; i I; b B; y Y; t T; f F(12,3)", [common() + binary() for _ in range(500)])
    gate.assert_reads(path, by_dbfread(path))

    path = folder / "long.dbf"
    write(path, "clp", "long C(1000); n N(3,0)", [("x" * 999, 1), ("y", 2)])
    gate.assert_reads(path, by_dbfread(path))

    path = folder / "memo.dbf"
    write(path, "fp", "n N(3,0); note M", [(1, "kept elsewhere")])
    gate.assert_reads(path, {"N": [1], "NOTE": [None]}, warnings=["bad_cell"])


def null_flags(gate, folder, rng):
    path = folder / "nulls.dbf"
    rows = [[rng.choice([None, number]) for number in range(11)] for _ in range(50)]
    specs = "; ".join(f"f{number} I null" for number in range(11))
    write(path, "vfp", specs, [tuple(dbf.Null if value is None else value for value in row) for row in rows])
    gate.assert_reads(path, {f"F{number}": [row[number] for row in rows] for number in range(11)})


def shapefiles(gate, folder, rng):
    path = folder / "shapes.dbf"
    with path.open("wb") as file, shapefile.Writer(dbf=file) as writer:
        for field in [("name", "C", 30), ("count", "N", 10), ("area", "N", 24, 15), ("ratio", "F", 19, 11)]:
            writer.field(*field)
        for _ in range(500):
            area = rng.choice([None, 2.5, rng.uniform(-1e6, 1e6), rng.random(), round(rng.uniform(0, 999), 3)])
            writer.record(rng.choice([*WORDS, "東京"]), rng.choice([None, 0, -17]), area, rng.uniform(-999, 999))
    gate.assert_reads(path, by_dbfread(path, encoding="utf-8"))


def code_pages(gate, folder):
    path = folder / "text.dbf"
    drivers = {
        name: driver for driver, (name, _) in codepages.items() if name not in ("ascii", "mac_latin2", "mac_greek")
    }
    for name, driver in drivers.items():
        letters = "".join(filter(str.isalpha, bytes(range(128, 256)).decode(name, "ignore")))
        path.write_bytes(table([Field("T", "C", 128)], [[SENTENCES.get(name, letters).encode(name)]], driver=driver))
        gate.assert_reads(path, by_dbfread(path))
    for name, words in GUESSED:
        path.write_bytes(table([Field("T", "C", 30)], [[word.encode(name)] for word in words]))
        assert gate.assert_reads(path, {"T": words}, warnings=["guessed_encoding"])["read_as"]["encoding"] == name
        gate.assert_reads(path, {"T": words}, f"--encoding={name}")


def check(gate, folder):
    rng = random.Random(1)
    dialects(gate, folder, rng)
    null_flags(gate, folder, rng)
    shapefiles(gate, folder, rng)
    code_pages(gate, folder)
