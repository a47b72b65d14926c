"""Each further format against its usual Python reader. A file here has `READERS`, a list of `UsualReader`."""

import importlib
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

# Where no library writes a format, the fixtures' own writer does.
sys.path.append(str(Path(__file__).resolve().parents[2] / "fixtures" / "generate"))


@dataclass(frozen=True)
class UsualReader:
    extension: str
    name: str
    rows: int
    """The larger of the two sizes that are measured. The smaller has a tenth of the rows."""
    write: Callable[[pl.DataFrame, Path], None]
    """Saves the business rows of `samples.py`, with the nearest types that the format has."""
    read: Callable[[Path], Any]
    """What is timed: the reader's usual call, which leaves the whole table in memory."""
    to_frame: Callable[[Any], pl.DataFrame]
    """Not timed: turns what `read` gave into the values that rowgate must give."""


def usual_readers() -> dict[str, UsualReader]:
    modules = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return {reader.extension: reader for module in modules for reader in module.READERS}
