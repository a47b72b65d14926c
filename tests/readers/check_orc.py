"""ORC, against pyarrow: seeded values of every type, in every codec and version. pyorc writes what pyarrow cannot."""

import itertools
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyorc
from nested_values import as_json, exact, shortest, text
from pyarrow import orc

ROWS = 3000


def integers(rng, bits):
    """Stretches that suit each form of run: repeats, steps, a rising series, noise, and noise with outliers."""
    while True:
        count, width = rng.choice([2, 5, 40, 600]), rng.randint(1, bits - 2)
        first, narrow = rng.getrandbits(width) * rng.choice([1, -1]), rng.randint(1, width)
        values = rng.choice(
            [
                itertools.repeat(first),
                itertools.count(first, rng.randint(-9, 9)),
                itertools.accumulate((rng.getrandbits(narrow // 2) for _ in range(count)), initial=first),
                (rng.getrandbits(width) - rng.getrandbits(width) for _ in range(count)),
                (first + rng.getrandbits(width if rng.random() < 0.03 else narrow // 3) for _ in range(count)),
            ]
        )
        yield from (
            (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1) for value in itertools.islice(values, count)
        )


def moment(rng, first_year=1700):
    unit = timedelta(microseconds=rng.choice([1, 1000, 1_000_000]))
    return datetime(first_year, 1, 1) + rng.randrange(timedelta(120_000) // unit) * unit


def table(rng):
    inner = pa.struct({"at": pa.timestamp("us"), "amount": pa.decimal128(9, 2), "raw": pa.binary()})
    kinds = {
        "bool": (pa.bool_(), lambda: rng.random() < 0.5),
        **{f"int{bits}": (pa.type_for_alias(f"int{bits}"), integers(rng, bits).__next__) for bits in (8, 16, 32, 64)},
        "float": (pa.float32(), lambda: rng.uniform(-1e3, 1e3)),
        "double": (pa.float64(), lambda: rng.choice([rng.random(), float("nan")])),
        "string": (pa.string(), lambda: text(rng)),
        "word": (pa.string(), lambda: rng.choice(["", "north", "öst"])),
        "binary": (pa.binary(), lambda: rng.randbytes(rng.randrange(60))),
        "short": (pa.decimal128(18, 3), lambda: exact(rng.randint(-(10**17), 10**17) // 10 ** rng.randrange(17), 3)),
        "long": (pa.decimal128(38, 0), lambda: exact(rng.randint(1 - 10**38, 10**38 - 1), 0)),
        "date": (pa.date32(), lambda: date.fromordinal(rng.randint(1, 3_650_000))),
        "timestamp": (pa.timestamp("us"), lambda: moment(rng)),
        "instant": (pa.timestamp("us", "UTC"), lambda: moment(rng).replace(tzinfo=UTC)),
        "nothing": (pa.string(), lambda: None),
        "lists": (pa.list_(pa.list_(pa.int32())), lambda: [[1, None][: rng.randrange(3)], None] * rng.randrange(3)),
        "struct": (inner, lambda: {"at": moment(rng), "amount": rng.choice([None, exact(120, 2)]), "raw": b"\xff"}),
        "keyed": (pa.map_(pa.string(), pa.int32()), lambda: [(text(rng), 1)][: rng.randrange(2)]),
        "pairs": (pa.map_(pa.int32(), pa.string()), lambda: [(1, text(rng)), (2, None)][: rng.randrange(3)]),
    }
    nulls = rng.choice([0, 0.01, 0.3])
    columns = ([make() if rng.random() >= nulls else None for _ in range(ROWS)] for _, make in kinds.values())
    return pa.table(list(columns), pa.schema({name: kind for name, (kind, _) in kinds.items()}))


def read(path):
    """As rowgate gives what pyarrow has read."""
    spellings = {
        "float": shortest,
        "struct": as_json,
        "keyed": dict,
        "pairs": lambda pairs: [{"key": key, "value": value} for key, value in pairs],
    }
    columns = orc.read_table(path).to_pydict()
    for name in spellings.keys() & columns:
        columns[name] = [None if value is None else spellings[name](value) for value in columns[name]]
    return columns


def check(gate, folder):
    rng, path = random.Random(1), folder / "table.orc"
    for index, codec in enumerate(["uncompressed", "zlib", "snappy", "lz4", "zstd", "zlib"]):
        orc.write_table(
            table(rng),
            path,
            compression=codec,
            file_version="0.11" if index % 3 == 2 else "0.12",
            # Which of them also decides whether integers are packed to whole bytes.
            compression_strategy=["speed", "compression"][index % 2],
            dictionary_key_size_threshold=[0, 0.5, 1][index // 2],
            stripe_size=[1 << 26, 1][index % 2],
            bloom_filter_columns=[8],
        )
        gate.assert_reads(path, read(path))

    # Before a zone's first change of clocks, pyarrow departs from the time zone database.
    for zone in ["America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kolkata"]:
        with path.open("wb") as file, pyorc.Writer(file, "struct<at:timestamp>", timezone=ZoneInfo(zone)) as writer:
            writer.writerows((moment(rng, 1900).replace(tzinfo=UTC),) for _ in range(ROWS))
        gate.assert_reads(path, read(path))

    for schema, rows, expected in [
        ("uniontype<int,string,array<int>>", [7, "7", None, [7]], {"value": [7, "7", None, [7]]}),
        ("struct<a:varchar(3),b:char(3)>", [("xy", "xy"), None], {"a": ["xy", None], "b": ["xy ", None]}),
    ]:
        with path.open("wb") as file, pyorc.Writer(file, schema) as writer:
            writer.writerows(rows)
        gate.assert_reads(path, expected)
