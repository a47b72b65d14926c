"""Times the Python package's `read` against `pandas.read_csv`, by the clock.

Usage: python_read.py FILE.csv..., in an environment that has pandas and a release build of the package.
"""

import sys
import timeit
from functools import partial
from pathlib import Path

import pandas as pd
import rowgate

REPEATS = 5


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        # This also warms the module cache.
        if len(rowgate.read(path)) != len(pd.read_csv(path)):
            sys.exit(f"{path.name}: the two readers give different numbers of rows")
        ours, theirs = (
            min(timeit.repeat(partial(read, path), number=1, repeat=REPEATS)) for read in (rowgate.read, pd.read_csv)
        )
        print(f"{path.name}: {ours * 1000:.0f} ms against {theirs * 1000:.0f} ms, a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
