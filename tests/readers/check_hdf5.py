"""HDF5 against h5py, and what pandas and PyTables store in it against what they were given."""

import ctypes
import io
import json
import subprocess
import warnings
from datetime import UTC, date, datetime

import h5py
import numpy as np
import pandas as pd
import tables

GENERATIONS = ("earliest", "v108", "v110", "latest")
WORDS = ["", "a", "Åre", "東京", 'say "hi"', " padded ", "nan", "007", "line\nbreak", "x" * 70]
NUMBERS = [order + code for order in "<>" for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "f2", "f4", "f8")]
FILTERS = [
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf", "shuffle": True},
    {"compression": "lzf"},
    {"fletcher32": True},
]
POINT = np.dtype([("x", ">f4"), ("tag", h5py.string_dtype()), ("inner", [("on", "?"), ("pair", "i2", (2,))])])
TYPES = {
    **{code: np.dtype(code) for code in NUMBERS},
    "bool": np.dtype("?"),
    "enum": h5py.enum_dtype({"red": 0, "green": 1, "blue": 2}, ">i2"),
    "bytes": np.dtype("S80"),
    "utf8": h5py.string_dtype(length=80),
    "text": h5py.string_dtype(),
    "ascii": h5py.string_dtype("ascii"),
    "list": h5py.vlen_dtype(np.dtype("i4")),
    "opaque": np.dtype("V5"),
    **{code: h5py.opaque_dtype(np.dtype(code)) for code in ("M8[D]", "M8[s]", "M8[us]", "m8[ms]")},
}


def check(gate, folder):
    rng = np.random.default_rng(5)
    for generation in GENERATIONS:
        for part in (types, narrow_addresses, chunk_indexes, groups):
            part(gate, rng, folder / f"{part.__name__}-{generation}.h5", generation)
    for part in (large_indexes, many_strings, choices, unusual_types):
        part(gate, rng, folder / f"{part.__name__}.h5")
    with warnings.catch_warnings(action="ignore"):
        frames(gate, rng, folder / "frames.h5")
        pytables(gate, folder / "pytables.h5")


def random(rng, dtype, shape):
    values = np.zeros(shape, dtype)
    if dtype.names:
        for name in dtype.names:
            values[name] = random(rng, dtype[name].base, values[name].shape)
    elif h5py.check_string_dtype(dtype):
        values[...] = rng.choice(np.array([word.encode() for word in WORDS], object), shape)
    elif dtype == object:
        for place in np.ndindex(shape):
            values[place] = random(rng, h5py.check_vlen_dtype(dtype), (rng.integers(4),))
    elif dtype.kind == "b" or h5py.check_enum_dtype(dtype):
        values[...] = rng.integers(0, 3, shape)
    elif dtype.kind == "f":
        values[...] = rng.normal(0, 100, shape)
    elif dtype.kind in "Mm":
        values[...] = rng.integers(-(10**5), 10**6, shape)
    else:
        values[...] = np.frombuffer(rng.bytes(values.nbytes), dtype).reshape(shape)
    return values


def plain(value):
    """What h5py gave, as the value that rowgate must give."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.kind in "biu" else [plain(item) for item in value]
    if isinstance(value, np.void) and value.dtype.names:
        return {name: plain(value[name]) for name in value.dtype.names}
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, np.float16 | np.float32):
        return float(value) if abs(float(value)) < 1e7 and value.is_integer() else float(str(value))
    return value.item()


def expected(node):
    if isinstance(node, h5py.Group):
        return {name: plain(column[:]) for name, column in node.items() if isinstance(column, h5py.Dataset)}
    values = node[:]
    if values.ndim == 2:
        return {f"column_{number}": plain(column) for number, column in enumerate(values.T, 1)}
    return {name: plain(values[name]) for name in values.dtype.names}


def compare(gate, path, *names):
    # libhdf5 writes to the heap when it reads a string's fill value, so it is given a copy.
    with h5py.File(io.BytesIO(path.read_bytes()), "r+") as file:
        for name in names:
            gate.assert_reads(path, expected(file[name]), f"--table={name}")


def assert_refused(gate, path, code, words, *flags):
    run = subprocess.run([gate.program, "ingest", path, "--output=json", *flags], capture_output=True, check=False)
    problem = json.loads(run.stdout)
    assert run.returncode != 0 and problem["code"] == code and words in problem["detail"], (path, flags, problem)


def creation(layout=None, early=False):
    """Settings that h5py has no keyword for."""
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    if layout is not None:
        settings.set_layout(layout)
    if early:
        settings.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    return settings


def create_with_unfiltered_edge(file, name, values):
    """h5py has no call at all for this setting."""
    settings = creation()
    settings.set_chunk((10,))
    settings.set_shuffle()
    assert ctypes.CDLL(h5py.h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(settings.id), 2) == 0
    h5py.h5d.create(file.id, name.encode(), h5py.h5t.STD_I64LE, h5py.h5s.create_simple(values.shape), settings)
    file[name][:] = values


def types(gate, rng, path, generation):
    """Every type in every layout, as columns and as a compound's members, behind a user block."""
    user_block = dict(zip(GENERATIONS, (512, 0, 2048, 1024), strict=True))[generation]
    with h5py.File(path, "w", libver=(generation, "latest"), userblock_size=user_block) as file:
        for name, dtype in TYPES.items():
            file[f"types/{name}"] = dtype
            values = random(rng, dtype, (50,))
            file.create_dataset(f"columns/{name} contiguous", data=values)
            file.create_dataset(f"columns/{name} compact", data=values, dcpl=creation(h5py.h5d.COMPACT))
            file.create_dataset(f"columns/{name} committed", data=values, dtype=file[f"types/{name}"])
            file.create_dataset(f"columns/{name} unwritten", (50,), dtype)
            for number, filters in enumerate(FILTERS):
                if dtype != object or "fletcher32" not in filters:
                    file.create_dataset(
                        f"columns/{name} {number}", data=values, chunks=(rng.integers(1, 51),), **filters
                    )
        members = [*TYPES.items(), ("point", POINT), ("grid", "<u2", (2, 3)), ("points", POINT, (2,))]
        file["record"] = np.dtype(members)
        values = random(rng, np.dtype(members), (300,))
        file.create_dataset(
            "compound", data=values, dtype=file["record"], chunks=(64,), compression="lzf", shuffle=True
        )
        file["padded"] = random(rng, np.dtype([("a", "u1"), ("b", "f8"), ("c", "i2")], align=True), (9,))
        file["words"] = random(rng, TYPES["text"], (20, 3))
    compare(gate, path, "columns", "/compound", "padded", "words")


def narrow_addresses(gate, rng, path, generation):
    settings, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    settings.set_sizes(4, 4)
    access.set_libver_bounds(
        getattr(h5py.h5f, f"LIBVER_{generation.upper().replace('108', '18')}"), h5py.h5f.LIBVER_LATEST
    )
    with h5py.File(h5py.h5f.create(bytes(path), fcpl=settings, fapl=access)) as file:
        for name, dtype in TYPES.items():
            file.create_dataset(name, data=random(rng, dtype, (30,)), chunks=(4,), compression="gzip")
    compare(gate, path, "/")


def chunk_indexes(gate, rng, path, generation):
    """Each shape leads to another index, from HDF5 1.10 on. Chunks overhang the edges, and some are never written."""
    lists = {"single": (203, 203), "fixed": (7, 203), "roomy": (7, 900), "extensible": (1, None), "over": (500, None)}
    grids = {"fixed": (41, 30), "rows": (None, 30), "columns": (50, None), "both": (None, None), "implicit": (50, 30)}
    with h5py.File(path, "w", libver=(generation, "latest")) as file:
        for number, filters in enumerate(FILTERS):
            for name, (chunk, most) in lists.items():
                settings = {"chunks": (chunk,), "maxshape": (most,), **filters}
                file.create_dataset(f"lists/{name} {number}", data=rng.integers(0, 9, 203), **settings)
                sparse = file.create_dataset(f"lists/{name} {number} sparse", (203,), "f8", fillvalue=-1.5, **settings)
                sparse[60:90], sparse[200] = rng.random(30), 4
        file.create_dataset("lists/implicit", data=rng.random(203), chunks=(10,), dcpl=creation(early=True))
        file.create_dataset("lists/filled", (203,), ">i2", fillvalue=7)
        file.create_dataset("lists/filled text", (203,), h5py.string_dtype(), fillvalue="none", chunks=(9,))[5] = "one"
        file.create_dataset("lists/shrunk", data=rng.random(400), chunks=(16,)).resize((203,))
        create_with_unfiltered_edge(file, "lists/raw edge", np.arange(203))
        for name, most in grids.items():
            settings = {"dcpl": creation(early=True)} if name == "implicit" else FILTERS[rng.integers(len(FILTERS))]
            grid = file.create_dataset(name, (41, 23), ">i4", chunks=(3, 2), maxshape=most, fillvalue=9, **settings)
            grid[:20], grid[30:, 5:] = rng.integers(0, 999, (20, 23)), rng.integers(0, 999, (11, 18))
    compare(gate, path, "lists", *(grids if generation != "v108" else ()))


def groups(gate, rng, path, generation):
    """Groups and attributes that outgrow their header, in either order, with links of every harmless kind."""
    with h5py.File(path, "w", libver=(generation, "latest")) as file:
        for name, count, is_ordered in [("few", 5, True), ("ordered", 60, True), ("many", 700, False)]:
            group = file.create_group(name, track_order=is_ordered)
            for number in rng.permutation(count):
                group[f"{number} é{'n' * (number % 40)}"] = rng.integers(0, 99, 2)
            del group["1 én"]
            for number in range(count // 4):
                group.attrs[f"note {number}"] = rng.choice(WORDS).item()
            group.attrs["large"] = np.arange(2000)
            group["hard"], group["loop"] = group["0 é"], file["/"]
            group["soft"], group["relative"] = h5py.SoftLink("/few/2 énn"), h5py.SoftLink("./loop/few/soft")
            group["dangling"] = h5py.SoftLink("/none")
        file["alias"] = h5py.SoftLink("ordered")
    compare(gate, path, "few", "alias", "/few/loop/many/")


def large_indexes(gate, rng, path):
    """Arrays in pages, of which some are never written, a B-tree three deep, and a heap of links two deep."""
    with h5py.File(path, "w", libver="latest") as file:
        for name, most in [("fixed", 140_000), ("extensible", None)]:
            column = file.create_dataset(f"paged/{name}", (140_000,), "u1", chunks=(1,), maxshape=(most,))
            for start in (0, 1000, 70_000, 131_050, 134_000, 139_900):
                column[start : start + 100] = rng.integers(1, 255, 100)
        file.create_dataset("deep", data=rng.integers(0, 99, (100, 80)), chunks=(1, 1), maxshape=(None, None))
        file["long/first"] = [1, 2]
        for number in range(900):
            file[f"long/{number:0900}"] = file["long/first"]
    compare(gate, path, "paged", "deep", "long")


def many_strings(gate, rng, path):
    """More strings than are held at once, in another order than their rows'."""
    with h5py.File(path, "w") as file:
        column = file.create_dataset("text", (1500,), h5py.string_dtype())
        for row in rng.permutation(1500):
            column[row] = f"{row} " * 1000
    compare(gate, path, "/")


def choices(gate, rng, path):
    with h5py.File(path, "w") as file:
        file["axis"], file["run/a"], file["run/b"], file["run/short"] = [0.5], [1, 2], [3, 4], [5]
        file["run/cube"], file["run/scalar"] = rng.random((2, 2, 2)), 7
    run, both = {"a": [1, 2], "b": [3, 4]}, ("other_tables", "skipped_rows")
    report = gate.assert_reads(path, run, warnings=both)
    assert [table["name"] for table in report["tables"]] == ["/", "/run", "/run/short"], report["tables"]
    gate.assert_reads(path, run, "--table=2", warnings=both)
    gate.assert_reads(path, {"b": [3, 4]}, "--table=run/b")
    gate.assert_reads(path, {"scalar": [7]}, "--table=run/scalar")
    assert_refused(gate, path, "unsupported_format", "3 dimensions", "--table=run/cube")
    assert_refused(gate, path, "table_not_found", "/run/short", "--table=absent")


def unusual_types(gate, rng, path):
    def converted(file, name, values, stored):
        h5py.h5d.create(file.id, name.encode(), stored, h5py.h5s.create_simple((2,)))
        file[name][:] = values

    narrow, spaced = h5py.h5t.STD_I32BE.copy(), h5py.h5t.C_S1.copy()
    narrow.set_precision(12)
    narrow.set_offset(5)
    spaced.set_size(6)
    spaced.set_strpad(h5py.h5t.STR_SPACEPAD)
    with h5py.File(path, "w") as file:
        file["exact/long"] = np.array([-rng.random(), 5e-324], np.longdouble)
        converted(file, "exact/narrow", [-2048, 77], narrow)
        converted(file, "exact/spaced", [b" a b", b"sixsix"], spaced)
        file["exact/limits"] = [np.inf, np.nan]
        file["odd/huge"], file["odd/latin"] = np.array([2**64 - 1, 1], "u8"), np.array([b"caf\xe9", b"tea"])
        file["odd/long"] = np.array([1, 2], np.longdouble) / 3
        file["odd/pointer"] = np.array([file.ref, file.ref], h5py.ref_dtype)
        file["colour"] = np.array([2, 0], TYPES["enum"])
    compare(gate, path, "exact")
    odd = {"huge": [str(2**64 - 1), "1"], "latin": ["café", "tea"], "long": [1 / 3, 2 / 3]}
    gate.assert_reads(path, odd, "--table=odd", warnings=("bad_cell", "guessed_encoding", "skipped_rows"))
    gate.assert_reads(path, {"latin": ["cafй", "tea"]}, "--table=odd/latin", "--encoding=windows-1251")
    gate.assert_reads(path, {"colour": ["blue", "red"]}, "--table=colour", "--labels=true")


def frames(gate, rng, path):
    count = 40
    moments = pd.Series(pd.to_datetime(rng.integers(0, 10**9, count), unit="s")).mask(rng.random(count) < 0.2)
    numbers = pd.DataFrame(
        {
            "price": np.where(rng.random(count) < 0.2, np.nan, rng.random(count)),
            "id": np.arange(count) * 3,
            "at": moments.astype("M8[ns]"),
            "größe 東": rng.random(count),
            "paid": rng.random(count) < 0.5,
            "paris": moments.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris"),
            "utc": moments.dt.tz_localize("UTC"),
            "took": moments - moments.min(),
        }
    )
    words = pd.Series(rng.choice(WORDS, count)).mask(rng.random(count) < 0.2)
    mixed = numbers.assign(word=words, kind=words.astype("category"), rank=pd.Categorical(numbers["id"] % 4 + 10))
    daily = numbers.set_axis(pd.date_range("2024-01-01", periods=count, tz="UTC", name="day"))
    either = {
        "plain": numbers,
        "daily": daily,
        "zoned": numbers.set_axis(pd.date_range("2024-01-01", periods=count, freq="B", tz="Asia/Tokyo")),
        "filtered": numbers[numbers["paid"]],
        "named": numbers.set_axis(pd.Index(words, name="word")),
        "dated": numbers.set_axis([date(2024, 1, 1 + row % 28) for row in range(count)]),
        "levels": numbers.assign(word=words).set_index(["word", "id"]),
        "numbered": pd.DataFrame(rng.random((3, 4))),
        "series": daily["price"],
    }
    stored = {(name, form): frame for name, frame in either.items() for form in ("fixed", "table")}
    stored["mixed", "table"] = mixed
    for (name, form), frame in stored.items():
        frame.to_hdf(path, key=f"{form}/{name}", format=form, complevel=int(form == "table" or name == "numbered"))
    mixed.to_hdf(path, key="table/searched", format="table", data_columns=["id", "word", "kind", "paris"])
    for (name, form), frame in (stored | {("searched", "table"): mixed}).items():
        gate.assert_reads(path, frame_columns(frame), f"--table={form}/{name}")

    periods = numbers.set_axis(pd.period_range("2024-01", periods=count, freq="M"))
    for form in ("fixed", "table"):
        periods.to_hdf(path, key=f"periods_{form}", format=form)
        assert_refused(gate, path, "unsupported_format", "period", f"--table=periods_{form}")
    assert_refused(gate, path, "table_not_found", "part of pandas", "--table=fixed/plain/block0_values")
    numbers.assign(word=words).to_hdf(path, key="text", mode="w")
    assert_refused(gate, path, "active_content", "pickled objects")


def frame_columns(frame):
    frame = pd.DataFrame(frame)
    is_default = frame.index.names == [None] and list(frame.index) == list(range(len(frame)))
    frame = frame if is_default else frame.reset_index()
    return {str(name): [None if pd.isna(value) else value for value in column] for name, column in frame.items()}


def pytables(gate, path):
    kinds = [tables.BoolCol(pos=0), tables.Time32Col(pos=1), tables.Time64Col(pos=2), tables.StringCol(3, pos=3)]
    with tables.open_file(path, "w") as file:
        filters = tables.Filters(5, "zlib", fletcher32=True)
        table = file.create_table(
            "/", "log", dict(zip(("ok", "day", "at", "code"), kinds, strict=True)), filters=filters
        )
        table.append([(True, 86400, 1.25, b"abc"), (False, -1, -1.5, b"d")])
        table.cols.day.create_index()
    moments = [[datetime.fromtimestamp(seconds, UTC) for seconds in pair] for pair in ((86400, -1), (1.25, -1.5))]
    gate.assert_reads(path, {"ok": [True, False], "day": moments[0], "at": moments[1], "code": ["abc", "d"]})
    with tables.open_file(path, "w") as file:
        file.create_vlarray("/", "bytes", tables.VLStringAtom()).append(b"plain")
        file.create_vlarray("/", "text", tables.VLUnicodeAtom()).append("東京")
    gate.assert_reads(path, {"bytes": ["plain"], "text": ["東京"]})
