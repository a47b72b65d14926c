"""SQLite databases against SQLite itself, through apsw, which can also set a page's reserved bytes."""

import base64
import ctypes
import random

import apsw

WORDS = ["", "a", "Åsa", "東京", "it's", "😀", "\ufeffmark", "nul\0inside", "007", " padded "]
INTEGERS = [0, 1, *(sign * 2**bits + step for bits in (7, 15, 23, 31, 47, 62) for sign in (1, -1) for step in (-1, 0))]
INTEGERS += [2**63 - 1, -(2**63)]
# Each has the columns a, b and c, and takes an integer, a text and a real.
DEFINITIONS = [
    "(a INTEGER PRIMARY KEY, b, c REAL)",
    "(a INTEGER PRIMARY KEY DESC, b, c)",
    "(a integer primary key asc autoincrement, b, c)",
    "(a INT PRIMARY KEY, b, c DOUBLE PRECISION)",
    "(a INTEGER(8) PRIMARY KEY, b VARCHAR(20), c DECIMAL(10, 2))",
    '(a "INTEGER" NOT NULL CONSTRAINT "unique" PRIMARY KEY, b [nvarchar](9), c FLOAT)',
    "(a INTEGER, b, c, PRIMARY KEY (A DESC))",
    "(a INTEGER, b, c, UNIQUE (b) CONSTRAINT k PRIMARY KEY ('a') CHECK (c <> 0))",
    "(a INTEGER, b, c, PRIMARY KEY (((a)) COLLATE nocase))",
    "(a INTEGER, b, c, PRIMARY KEY (a, b))",
    "(a INTEGER, b, c, PRIMARY KEY (a, a))",
    "(a INTEGER PRIMARY KEY, b, c) WITHOUT ROWID",
    "(a INTEGER, b TEXT PRIMARY KEY, c REAL) STRICT, WITHOUT ROWID",
    "(a, b, c REAL, PRIMARY KEY (c DESC, b)) /* ) */ without\nrowid",
    "(a, b, c, PRIMARY KEY (b, c, b COLLATE BINARY)) WITHOUT ROWID",
    "(a, b COLLATE nocase, c, PRIMARY KEY (b, b COLLATE rtrim, b COLLATE NOCASE)) WITHOUT ROWID",
    "(a, twice INT GENERATED ALWAYS AS (a * 2) STORED, b, c, PRIMARY KEY (b)) WITHOUT ROWID",
    "( -- a, (\n `a` /* b INTEGER PRIMARY KEY, */ INTEGER, [b] DEFAULT ',)' CHECK (b NOT IN (',', ')')), 'c' -- )\n)",
    '("x ""y"", z" DEFAULT 1, a, [primary] DEFAULT 2, b, `q``r` DEFAULT 3, c, größe$ DEFAULT 4, key DEFAULT 5)',
    "(a INTEGER CHECK (CAST(a AS TEXT) <> 'PRIMARY KEY'), b REFERENCES t(b) ON DELETE SET DEFAULT, c)",
]
DEFAULTS = [
    *["", "INT DEFAULT 42", "INT DEFAULT -7 NOT NULL", "DEFAULT +3", "DEFAULT (-(1))", "DEFAULT ((5))", "DEFAULT 0x1F"],
    *["REAL DEFAULT 2", "DEFAULT 1.5e-3", "DEFAULT .5", "DEFAULT 1.0", "DEFAULT -9223372036854775808", "DEFAULT 1_000"],
    *["TEXT DEFAULT 1.50", "TEXT DEFAULT 007", "TEXT DEFAULT 1e3", "INT DEFAULT ' 12 '", "REAL DEFAULT '1e3'"],
    *["DEFAULT '12'", "INT DEFAULT 'inf'", "DEFAULT 'it''s'", 'DEFAULT "Åsa"', "DEFAULT bare", "DEFAULT ''"],
    *["DEFAULT x'00fF'", "DEFAULT NULL", "BOOLEAN DEFAULT TRUE", "DEFAULT false", "NUMERIC DEFAULT '2.50'"],
    *["DEFAULT 8 REFERENCES t(a) ON UPDATE SET DEFAULT NOT NULL", "REFERENCES t(a) ON DELETE SET DEFAULT"],
]


def create(path, script, reserved=0):
    connection = apsw.Connection(str(path))
    connection.execute("PRAGMA synchronous = off; PRAGMA journal_mode = memory").fetchall()
    count = ctypes.c_int(reserved)
    connection.file_control("main", apsw.SQLITE_FCNTL_RESERVE_BYTES, ctypes.addressof(count))
    connection.execute(script).fetchall()
    return connection


def selected(connection, table="t"):
    cursor = connection.execute(f"SELECT * FROM {table} NOT INDEXED")
    names = [name for name, _ in cursor.get_description()]
    return dict(zip(names, map(list, zip(*cursor, strict=True)), strict=True))


def pages(gate, folder, rng):
    """Records of lengths around the point of overflow, in both kinds of tree, with free blocks among them."""
    for power in range(9, 17):
        size, reserved = 2**power, [32, 0, 255, 1][power % 4 - 1]
        encoding = ["UTF-8", "UTF-16le", "UTF-16be"][power % 3]
        path = folder / f"pages-{size}.sqlite"
        columns = "(n INTEGER, word TEXT, real REAL, data BLOB, id INTEGER PRIMARY KEY)"
        settings = f"PRAGMA page_size = {size}; PRAGMA encoding = '{encoding}'; PRAGMA auto_vacuum = {power % 2};"
        tables = f"CREATE TABLE t{columns}; CREATE TABLE keyed{columns} WITHOUT ROWID"
        connection = create(path, settings + tables, reserved)
        usable = size - reserved
        edges = [edge - less for edge in (usable // 4, usable) for less in range(20, 80)]
        lengths = edges + [rng.randrange(3 * size) for _ in range(20)] + [rng.randrange(9) for _ in range(1500)]
        rows = [
            (rng.choice([None, *INTEGERS]), rng.choice(WORDS), rng.choice([None, 3.0, rng.random(), 1e999]), data, key)
            for data, key in ((rng.randbytes(length), rng.randrange(-(2**63), 2**63)) for length in lengths)
        ]
        with connection:
            for table in ("t", "keyed"):
                connection.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)", rows)
                connection.execute(f"DELETE FROM {table} WHERE id % 5 = 0; UPDATE {table} SET n = 1 WHERE id % 3 = 0")
        assert path.read_bytes()[20] == reserved
        for table in ("t", "keyed"):
            gate.assert_reads(path, selected(connection, table), f"--table={table}")


def definitions(gate, folder):
    path = folder / "definitions.sqlite"
    connection = create(path, "")
    for number, definition in enumerate(DEFINITIONS):
        rows = "(30, 'x', 1.5), (-2, 'z', 7), (11, 'Y', -0.25)"
        connection.execute(f'CREATE TABLE "t({number}"{definition}; INSERT INTO "t({number}"(a, b, c) VALUES {rows}')
        gate.assert_reads(path, selected(connection, f'"t({number}"'), f"--table=t({number}")
    connection.execute('CREATE TABLE copy AS SELECT a, b || "x", c * 2 AS "select", count(*) FROM "t(0" GROUP BY a')
    gate.assert_reads(path, selected(connection, "copy"), "--table=copy")
    connection.execute("ALTER TABLE copy DROP COLUMN a; ALTER TABLE copy RENAME COLUMN [select] TO [new name]")
    gate.assert_reads(path, selected(connection, "copy"), "--table=copy")


def added_columns(gate, folder):
    for number, suffix in enumerate(["", "WITHOUT ROWID"]):
        path = folder / f"added-{number}.sqlite"
        connection = create(path, f"CREATE TABLE t(z, a PRIMARY KEY) {suffix}; INSERT INTO t VALUES (1, 2)")
        for at, default in enumerate(DEFAULTS):
            connection.execute(f"ALTER TABLE t ADD COLUMN c{at} {default}")
        # This one is an expression, which is not worked out.
        expected = selected(connection) | {f"c{DEFAULTS.index('DEFAULT (-(1))')}": [None]}
        gate.assert_reads(path, expected, warnings=["bad_cell"])


def odd_columns(gate, folder):
    path = folder / "generated.sqlite"
    script = "CREATE TABLE t(a, v AS (a + 1), s AS (a + 2) STORED, b); INSERT INTO t VALUES (1, 'x')"
    gate.assert_reads(path, selected(create(path, script)) | {"v": [None]}, warnings=["bad_cell"])

    path = folder / "mixed.sqlite"
    rows = "(1, 9007199254740993, 'x', 'one'), ('n/a', 0.5, x'ff00', 'two'), (2.5, NULL, NULL, NULL)"
    create(path, f"CREATE TABLE t(a INTEGER, b, c TEXT, d REAL); INSERT INTO t VALUES {rows}")
    expected = {
        "a": ["1", "n/a", "2.5"],
        "b": ["9007199254740993", "0.5", None],
        "c": ["x", base64.b64encode(b"\xff\0").decode(), None],
        "d": ["one", "two", None],
    }
    gate.assert_reads(path, expected, warnings=["mixed_types", "bad_cell"])

    path = folder / "latin.sqlite"
    create(path, "CREATE TABLE t(a TEXT); INSERT INTO t VALUES ('Åsa'), (CAST(x'c57361' AS TEXT))")
    gate.assert_reads(path, {"a": ["Åsa", base64.b64encode(b"\xc5sa").decode()]}, warnings=["bad_cell"])
    gate.assert_reads(path, {"a": ["Åsa", "Åsa"]}, "--encoding=windows-1252")


def listing(gate, folder):
    path = folder / "listing.sqlite"
    script = """
        CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('a');
        CREATE TABLE unused(a); CREATE TABLE notes_kept(id INTEGER PRIMARY KEY AUTOINCREMENT);
        INSERT INTO notes_kept VALUES (4); CREATE VIEW recent AS SELECT 1; ANALYZE;
    """
    report = gate.assert_reads(path, selected(create(path, script), "notes_kept"), warnings=["other_tables"])
    assert [table["name"] for table in report["tables"] if not table["hidden"]] == ["unused", "notes_kept"]
    assert 'the virtual table "notes", the view "recent"' in report["warnings"][0]["message"]


def check(gate, folder):
    pages(gate, folder, random.Random(1))
    definitions(gate, folder)
    added_columns(gate, folder)
    odd_columns(gate, folder)
    listing(gate, folder)
