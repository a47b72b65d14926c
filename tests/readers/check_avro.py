"""Avro, against fastavro: seeded values of every type that it knows, in every codec."""

import decimal
import random
import uuid
from datetime import UTC, date, datetime, time, timedelta

import fastavro
from avro_files import CODECS, array, logical, record
from nested_values import as_json, exact, shortest, text


def columns(rng):
    """Each column's type, and how to make a value."""

    def moment(unit):
        return datetime(1, 1, 2) + rng.randrange(timedelta(3_650_000) // unit) * unit

    def chain(links):
        return {"n": links, "next": chain(links - 1) if links else None}

    def whole(bits):
        return rng.getrandbits(rng.randint(1, bits - 1)) * rng.choice([1, -1])

    milli, micro = timedelta(milliseconds=1), timedelta(microseconds=1)
    suit = {"type": "enum", "name": "cards.Suit", "symbols": ["HEARTS", "SPADES"]}
    link = record("Link", n="int", next=["null", "Link"])
    mixed = record("cards.Hand", suit="Suit", at=logical("long", "timestamp-micros"), weight="float", raw="bytes")
    wide = logical("fixed", "decimal", name="Wide", size=32, precision=76, scale=10)
    return {
        "bool": ("boolean", lambda: rng.random() < 0.5),
        "int": ("int", lambda: whole(32)),
        "long": ("long", lambda: whole(64)),
        "float": ("float", lambda: rng.uniform(-1e3, 1e3)),
        "double": ("double", lambda: rng.choice([rng.random(), float("nan"), -float("inf")])),
        "string": ("string", lambda: text(rng)),
        "bytes": ("bytes", lambda: rng.randbytes(rng.randrange(400))),
        "fixed": ({"type": "fixed", "name": "Code", "size": 3}, lambda: rng.randbytes(3)),
        "enum": (suit, lambda: rng.choice(suit["symbols"])),
        "decimal": (logical("bytes", "decimal", precision=60, scale=4), lambda: exact(whole(190), 4)),
        "wide": (wide, lambda: exact(whole(250), 10)),
        "uuid": (logical("string", "uuid"), lambda: uuid.UUID(int=rng.getrandbits(128))),
        "date": (logical("int", "date"), lambda: date.fromordinal(rng.randint(1, 3_650_000))),
        "millis": (logical("int", "time-millis"), lambda: time(rng.randrange(24), 2, 3, rng.randrange(1000) * 1000)),
        "micros": (logical("long", "time-micros"), lambda: moment(micro).time()),
        "instant": (logical("long", "timestamp-millis"), lambda: moment(milli).replace(tzinfo=UTC)),
        "local": (logical("long", "local-timestamp-micros"), lambda: moment(micro)),
        "lists": (array(array(["int", "null"])), lambda: [[1, None][: rng.randrange(3)]] * rng.randrange(3)),
        "map": ({"type": "map", "values": "Wide"}, lambda: {text(rng): exact(whole(99), 10) for _ in range(2)}),
        "chain": (link, lambda: chain(rng.randrange(20))),
        "hand": (
            mixed,
            lambda: {"suit": "SPADES", "at": moment(micro).replace(tzinfo=UTC), "weight": 0.1, "raw": b"\xff"},
        ),
    }


def spelt(name, value):
    """As rowgate gives what fastavro has read."""
    if value is None:
        return None
    if name == "hand":
        value = {**value, "weight": shortest(value["weight"])}
    convert = {"float": shortest, "uuid": str}.get(name, as_json if isinstance(value, list | dict) else None)
    return convert(value) if convert else value


def check(gate, folder):
    decimal.getcontext().prec = 80
    rng, path = random.Random(1), folder / "table.avro"
    kinds = columns(rng)
    # The last is one block that is far longer than the window on it.
    for codec, block_bytes in [("null", 1), *((codec, 16_000) for codec in CODECS), ("deflate", 1 << 30)]:
        schema = record(**{name: rng.sample(["null", kind], 2) for name, (kind, _) in kinds.items()})
        schema["fields"].append({"name": "either", "type": ["long", "null", "string", "Link"]})
        rows = [
            {name: make() if rng.random() < 0.9 else None for name, (_, make) in kinds.items()}
            | {"either": rng.choice([7, None, "7", {"n": 7, "next": None}])}
            for _ in range(2000 if block_bytes > 16_000 else 300)
        ]
        with path.open("wb") as file:
            fastavro.writer(file, schema, rows, codec=codec, sync_interval=block_bytes)
        with path.open("rb") as file:
            rows = list(fastavro.reader(file))
        gate.assert_reads(path, {name: [spelt(name, row[name]) for row in rows] for name in rows[0]})

    for schema, rows, expected in [
        ("string", ["a", ""], {"value": ["a", ""]}),
        (["null", record(a="int", b="int")], [None, {"a": 1, "b": 2}], {"a": [None, 1], "b": [None, 2]}),
        (record(long="string"), [{"long": "é" * 700_000}] * 3, {"long": ["é" * 700_000] * 3}),
    ]:
        with path.open("wb") as file:
            fastavro.writer(file, schema, rows)
        gate.assert_reads(path, expected)
