"""Holds rowgate to an independent reader of each format, on seeded tables. Each check is a file in `readers/`.

Usage: against_readers.py PATH_TO_ROWGATE [CHECK...]
"""

import importlib
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Where no library writes a format, the checks use the fixtures' own writers.
sys.path += [str(HERE / "readers"), str(HERE.parent / "fixtures" / "generate")]


def main():
    comparison = importlib.import_module("comparison")
    names = sys.argv[2:] or sorted(path.stem.removeprefix("check_") for path in HERE.glob("readers/check_*.py"))
    for name in names:
        gate = comparison.Gate(sys.argv[1])
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"check_{name}").check(gate, Path(folder))
        assert gate.cells > 0, f"{name} compared nothing"
        print(f"{name}: {gate.cells} cells of {gate.tables} tables agree", flush=True)


if __name__ == "__main__":
    main()
