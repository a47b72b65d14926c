"""Reading a file on this machine, by running the `rowgate` program that the wheel carries."""

import contextlib
import functools
import importlib.metadata
import io
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Unpack

import pyarrow as pa

from ._errors import Error, Refused
from ._options import Options, Source, spelt, with_filename
from ._table import Table, received


def read(source: Source, /, *, settings: Mapping[str, str | int] | None = None, **options: Unpack[Options]) -> Table:
    """Parses a file in a jailed process, and returns its rows. It may be called from any thread.

    `settings` are those of `rowgate ingest`, such as `{"max_upload": "1GiB"}`. Raises `Refused` if the file or an
    option is not accepted. Each of the file's warnings is given as a `FileWarning`.
    """
    if options.get("table") == "*":
        raise ValueError("read() gives one table; its report's `tables` lists the others")
    given = spelt(with_filename(options, source))
    with tempfile.TemporaryDirectory(prefix="rowgate-") as folder:
        rows, report = Path(folder, "rows.arrow"), Path(folder, "report.json")
        flags = [*given.pairs, *(settings or {}).items(), ("out", rows), ("report", report)]
        for name, document in given.documents.items():
            Path(folder, name).write_bytes(document)
            flags.append((name, Path(folder, name)))
        done = _ingest(source, [_flag(name, value) for name, value in flags])
        if done.returncode != 0:
            if report.exists() and "code" in (problem := json.loads(report.read_bytes())):
                raise Refused(problem)
            raise Error(done.stderr.decode(errors="replace").strip() or f"rowgate ended with status {done.returncode}")
        # The mapping outlives the file's name, and spares a copy of the rows.
        with pa.memory_map(str(rows)) as file:
            stream = file.read_buffer()
    return received(stream)


def _flag(name: str, value: object) -> str:
    return f"--{name if name.startswith('parser.') else name.replace('_', '-')}={value}"


def _ingest(source: Source, flags: list[str]) -> subprocess.CompletedProcess[bytes]:
    """A path is read in place, and anything else is sent through standard input."""
    content: IO[bytes]
    if isinstance(source, str | os.PathLike):
        # A missing file gets Python's usual error.
        os.stat(source)
        path, content = os.path.abspath(source), io.BytesIO()
    else:
        path, content = "-", io.BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source
    command, pipe = [str(program()), "ingest", path, *flags], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe) as process:
        try:
            if path == "-" and process.stdin:
                _send(content, process.stdin)
            _, messages = process.communicate()
        finally:
            # After an interrupt, or a failure to read `content`. Its workers end with it.
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, stderr=messages)


def _send(content: IO[bytes], pipe: IO[bytes]) -> None:
    # rowgate stops reading a file that is too large, and says so in its report.
    with contextlib.suppress(BrokenPipeError):
        shutil.copyfileobj(content, pipe)


@functools.cache
def program() -> Path:
    """Where the installer has put it. It is never looked for on the PATH."""
    recorded = [Path(file.locate()) for file in importlib.metadata.files("rowgate") or [] if file.name == "rowgate"]
    # `pip install --target` moves it without changing the record.
    for path in [Path(__file__).parent.parent / "bin" / "rowgate", *recorded]:
        if path.is_file():
            return path
    raise Error("the rowgate program is missing from this package; install the package again")
