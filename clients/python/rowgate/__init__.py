"""Turns untrusted spreadsheets and data files into typed rows, inside a sandbox.

`read` parses a file on this machine, and `Client` has a rowgate server do it. Both give a `Table`, or raise `Refused`.
"""

from ._client import Client
from ._errors import Error, FileWarning, Refused
from ._local import read
from ._options import Options, Source
from ._table import Table

__all__ = ["Client", "Error", "FileWarning", "Options", "Refused", "Source", "Table", "read"]
