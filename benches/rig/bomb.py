"""Hostile parser modules, assembled by hand so that no wasm toolchain is needed."""

import json
import struct
from pathlib import Path

FILENAME = "fuel.spin"
CUSTOM, TYPES, IMPORTS, FUNCTIONS, MEMORIES, EXPORTS, CODE, DATA = 0, 1, 2, 3, 5, 7, 10, 11
STRING, BAD_ROW = 2, 19
NOTE_AT, TEXT_AT = 32, 1024


def _number(number: int) -> bytes:
    """In two bytes of LEB128, which read the same signed or not."""
    assert number < 1 << 13
    return bytes([number & 0x7F | 0x80, number >> 7])


def _sized(content: bytes) -> bytes:
    return _number(len(content)) + content


def _constants(*numbers: int) -> bytes:
    return b"".join(b"\x41" + _number(number) for number in numbers)


def _module(name: str, first: bytes, for_ever: bytes, memory: bytes = b"") -> bytes:
    """Its function 0 is `emit_rows`, and 1 is `emit_note`. It is offered any text called `*.NAME`."""
    manifest = {"name": name, "version": "1", "formats": [{"name": name, "extensions": [name]}]}
    imports = [_sized(b"rowgate_v1") + _sized(b"emit_" + end) for end in (b"rows", b"note")]
    sections = {
        TYPES: b"\x03\x60\x00\x00" + b"\x60\x04\x7f\x7f\x7f\x7f\x01\x7f" + b"\x60\x02\x7f\x7f\x01\x7f",
        IMPORTS: b"\x02" + imports[0] + b"\x00\x01" + imports[1] + b"\x00\x02",
        FUNCTIONS: b"\x01\x00",
        MEMORIES: b"\x01\x00\x01",  # (memory 1)
        EXPORTS: b"\x02" + _sized(b"memory") + b"\x02\x00" + _sized(b"parse") + b"\x00\x02",
        CODE: b"\x01" + _sized(b"\x00" + first + b"\x03\x40" + for_ever + b"\x0c\x00\x0b\x0b"),  # (loop … (br 0))
        DATA: b"\x01\x00" + _constants(0) + b"\x0b" + _sized(memory),
        CUSTOM: _sized(b"rowgate_manifest") + json.dumps(manifest).encode(),
    }
    return b"\0asm\x01\0\0\0" + b"".join(bytes([kind]) + _sized(content) for kind, content in sections.items())


def _bad_rows() -> bytes:
    note, reason = json.dumps({"note": "table", "format": "bad-rows", "layout": "records"}).encode(), "é" * 1000
    row_and_cells = struct.pack("<6I", 0, 2, TEXT_AT, BAD_ROW << 27 | 2000, TEXT_AT, STRING << 27 | 400)
    memory = (row_and_cells.ljust(NOTE_AT) + note).ljust(TEXT_AT) + reason.encode()
    begin = _constants(NOTE_AT, len(note)) + b"\x10\x01\x1a"  # (drop (call $emit_note …))
    count = _constants(0, 0) + b"\x28\x02\x00" + _constants(1) + b"\x6a\x36\x02\x00"  # the row's number, plus one
    return _module("bad-rows", begin, count + _constants(0, 1, 8, 2) + b"\x10\x00\x1a", memory)


def install(folder: Path) -> Path:
    """Makes a folder for `--parsers`. Until their fuel runs out, `spin` spins and `bad-rows` sends long reasons."""
    folder.mkdir()
    (folder / "spin.wasm").write_bytes(_module("spin", b"", b""))
    (folder / "bad-rows.wasm").write_bytes(_bad_rows())
    return folder
