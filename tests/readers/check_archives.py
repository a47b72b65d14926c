"""bzip2, xz and tar against Python's bz2, lzma and tarfile, which feed pandas."""

import bz2
import io
import lzma
import random
import tarfile

import pandas as pd


def table(rng, rows):
    lines = (
        f"{n},{rng.choice(['Ada', 'Åsa', '東京'])} {rng.getrandbits(40):x},{rng.random():.4f}\n" for n in range(rows)
    )
    return ("id,name,share\n" + "".join(lines)).encode()


def as_read(file):
    return pd.read_csv(file, float_precision="round_trip").to_dict("list")


def streams(gate, folder, rng):
    content = table(rng, 12_000)
    settings = [{"check": check} for check in (lzma.CHECK_NONE, lzma.CHECK_CRC32, lzma.CHECK_SHA256)]
    settings += [{"preset": 9}, {"filters": [{"id": lzma.FILTER_LZMA2, "dict_size": 4096, "lc": 0, "lp": 2}]}]
    for first in ({"id": lzma.FILTER_DELTA, "dist": 3}, {"id": lzma.FILTER_X86}, {"id": lzma.FILTER_ARMTHUMB}):
        settings.append({"filters": [first, {"id": lzma.FILTER_LZMA2, "preset": 1}]})
    files = [(lzma, lzma.compress(content, **setting)) for setting in settings]
    files += [(bz2, bz2.compress(content, level)) for level in (1, 9)]
    for codec in (bz2, lzma):
        files.append((codec, b"".join(codec.compress(content[at : at + 7001]) for at in range(0, len(content), 7001))))
    for index, (codec, packed) in enumerate(files):
        path = folder / f"stream-{index}"
        path.write_bytes(packed)
        with codec.open(path) as file:
            gate.assert_reads(path, as_read(file))


def tars(gate, folder, rng):
    names = ["./first.csv", "år/" * 30 + "long.csv", "./._first.csv"]
    for dialect, extension, mode in [
        (tarfile.USTAR_FORMAT, "tar", "w"),
        (tarfile.GNU_FORMAT, "tgz", "w:gz"),
        (tarfile.GNU_FORMAT, "tbz2", "w:bz2"),
        (tarfile.PAX_FORMAT, "tar.xz", "w:xz"),
    ]:
        path = folder / f"bundle.{extension}"
        with tarfile.open(path, mode, format=dialect, pax_headers={"comment": "two\nlines"}) as tar:
            for name in names:
                entry, content = tarfile.TarInfo(name), table(rng, rng.randrange(2, 300))
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
        with tarfile.open(path) as tar:
            first, second = (as_read(tar.extractfile(name)) for name in names[:2])
        gate.assert_reads(path, first, warnings=["other_tables"])
        gate.assert_reads(path, second, f"--member={names[1]}")
        members = ["first.csv"] * len(first["id"]) + [names[1]] * len(second["id"])
        joined = {"_member": members} | {name: first[name] + second[name] for name in first}
        gate.assert_reads(path, joined, "--member=*.csv")


def check(gate, folder):
    rng = random.Random(1)
    streams(gate, folder, rng)
    tars(gate, folder, rng)
