"""The reading options, and their spelling as text. A test holds them to the server's own list."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, TypedDict

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
"""A path, a file's bytes, or a file that is open in binary mode."""

Auto = Literal["auto"]
Texts = str | Sequence[str]


class Options(TypedDict, total=False):
    """The manual's page on HTTP says what each does. `None` is the same as leaving one out."""

    filename: str | None
    format: str | None
    table: str | int | None
    member: Texts | None
    range: str | None
    header: bool | Auto | None
    header_rows: int | Auto | None
    skip_rows: int | Auto | None
    skip_footer: int | None
    hidden: Literal["auto", "keep", "skip"] | None
    blank_rows: Literal["auto", "keep", "skip"] | None
    encoding: str | None
    delimiter: str | None
    widths: Sequence[int] | str | None
    quote: str | None
    escape: str | None
    comment: str | None
    skip_space: bool | Auto | None
    decimal: Literal["auto", ".", ",", "dot", "comma"] | None
    thousands: str | None
    date_order: Literal["auto", "dmy", "mdy", "ymd"] | None
    nulls: Texts | None
    types: Literal["auto", "text"] | None
    tidy: Texts | None
    labels: bool | None
    flatten: bool | None
    nested: Literal["json", "native"] | None
    cast: Mapping[str, str] | Texts | None
    """A type for each column that is named."""
    schema: Mapping[str, Any] | os.PathLike[str] | str | None
    """A Table Schema, a `Path` to one, or the name of one in the config."""
    map: Mapping[str, str] | Texts | None
    """A field of the schema for each header that is named."""
    columns: Texts | None
    on_bad_row: Literal["refuse", "skip"] | None
    max_bad_rows: int | None
    fail_on: Texts | None
    active: Literal["refuse", "ignore"] | None
    limit: int | None
    preview: int | None
    profile: bool | None
    cross_check: bool | None
    row_numbers: bool | None
    edits: Sequence[Mapping[str, Any]] | None
    parser: Mapping[str, str] | None
    """The options that a parser declares, by their names."""


@dataclass(frozen=True)
class Spelt:
    pairs: list[tuple[str, str]]
    documents: dict[str, bytes]
    """The schema and the edits as JSON, which may be too long for a flag or a query."""


def spelt(options: Mapping[str, Any]) -> Spelt:
    """Also takes `parser.NAME`, so that a report's `read_as` and a remedy's options can be passed as they are."""
    pairs: list[tuple[str, str]] = []
    documents = {}
    for name, value in options.items():
        if name not in Options.__annotations__ and not name.startswith("parser."):
            raise TypeError(f"there is no option {name!r}; the options are {', '.join(Options.__annotations__)}")
        if value is None:
            continue
        if name == "schema" and isinstance(value, os.PathLike):
            documents[name] = Path(value).read_bytes()
        elif name == "schema" and isinstance(value, str) and value.lstrip().startswith("{"):
            documents[name] = value.encode()
        elif name == "edits" or (name == "schema" and not isinstance(value, str)):
            documents[name] = json.dumps(value, default=str).encode()
        else:
            pairs.extend(_pairs(name, value))
    return Spelt(pairs, documents)


def _pairs(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield (f"parser.{key}", item) if name == "parser" else (name, f"{key}:{item}")
    elif isinstance(value, Sequence) and not isinstance(value, str):
        texts = [str(item) for item in value]
        yield from [(name, ",".join(texts))] if name == "widths" else [(name, text) for text in texts]
    else:
        yield name, str(value).lower() if isinstance(value, bool) else str(value)


def with_filename(options: Options, source: Source) -> Options:
    """Checks `source`, and adds its name. An open file may have none, or a descriptor in its place."""
    is_binary_file = hasattr(source, "read") and not isinstance(source, io.TextIOBase)
    if not (is_binary_file or isinstance(source, str | os.PathLike | bytes | bytearray | memoryview)):
        raise TypeError(f'give a path, bytes, or a file that is open in mode "rb"; not a {type(source).__name__}')
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if options.get("filename") is not None or not isinstance(path, str | os.PathLike):
        return options
    return {**options, "filename": os.fsencode(Path(path).name).decode(errors="replace") or None}
