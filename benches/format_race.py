"""One further format against its usual Python reader: CPU, and rowgate's time and memory at ten times the rows.

Usage: format_race.py PATH_TO_ROWGATE FOLDER EXTENSION...
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from formats import UsualReader, usual_readers
from measure import cost, peak_megabytes
from polars.testing import assert_frame_equal
from samples import business


def sample(folder: Path, reader: UsualReader, rows: int) -> Path:
    """Makes the file unless it is there."""
    path = folder / f"business-{rows}.{reader.extension}"
    if not path.exists():
        partial = path.with_name(f"partial.{reader.extension}")
        partial.unlink(missing_ok=True)
        reader.write(business(np.random.default_rng(1), rows), partial)
        partial.rename(path)
    return path


def race(rowgate: str, folder: Path, reader: UsualReader, repeats: int) -> None:
    ours = folder / "ours.arrow"
    sources = [sample(folder, reader, rows) for rows in (reader.rows // 10, reader.rows)]
    commands = [[rowgate, "ingest", str(source), "--max-upload", "1GiB", "-o", str(ours)] for source in sources]
    peaks = " and ".join(f"{peak_megabytes(command):.0f}" for command in commands)
    small, large = (cost(command, repeats + 1, ours).cpu for command in commands)

    times = []
    for _ in range(repeats):
        theirs = None
        started = time.process_time()
        theirs = reader.read(sources[1])
        times.append(time.process_time() - started)
    expected = pl.read_ipc_stream(ours)
    assert_frame_equal(reader.to_frame(theirs).cast(expected.schema), expected, check_exact=True)
    print(
        f"{reader.extension:9}{reader.rows:8} rows: CPU {large:.2f} s, {reader.name} {min(times):.2f} s: "
        f"{large / min(times):.2f}x; ten times the rows: CPU {large / small:.1f}x, resident {peaks} MB",
        flush=True,
    )


if __name__ == "__main__":
    for extension in sys.argv[3:]:
        race(sys.argv[1], Path(sys.argv[2]), usual_readers()[extension], repeats=1)
