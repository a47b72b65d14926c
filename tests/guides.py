"""Runs the commands that a page of the manual shows, on the files that it shows, and compares all that they print.

A paragraph that starts with a file's name in backquotes gives that name to the next fenced block. A `console` block has
commands after `$ `, each followed by its standard output and standard error. `$GATE` is a server of their own.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"`([\w-]+\.\w+)`")


@contextmanager
def serving(folder: Path) -> Iterator[None]:
    os.environ["ROWGATE_DATA_DIR"] = str(folder / "data")
    command = ["rowgate", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            os.environ["GATE"] = next(line.split()[-1] for line in server.stderr if "listening on" in line)
            yield
        finally:
            server.terminate()
            server.communicate()


def transcript(block: str, folder: Path) -> str:
    shown = ""
    for line in block.splitlines():
        if line.startswith("$ "):
            command = ["bash", "-o", "pipefail", "-c", line[2:]]
            done = subprocess.run(
                command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
            )
            shown += f"{line}\n{done.stdout}" + (f"[exit status {done.returncode}]\n" if done.returncode else "")
    return shown


def as_run(page: str, folder: Path) -> str:
    """The page, with what its commands print today."""

    def run(block: re.Match[str]) -> str:
        if block[1] == "console":
            return f"```console\n{transcript(block[2], folder)}```\n"
        if name := FILE_NAME.match(page[: block.start()].rstrip().rsplit("\n\n", 1)[-1]):
            (folder / name[1]).write_text(block[2])
        return block[0]

    return BLOCK.sub(run, page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+")
    parser.add_argument("--update", action="store_true", help="write what the commands print into the pages")
    arguments = parser.parse_args()
    differences = []
    for path in arguments.pages:
        page = path.read_text()
        assert "```console\n$ " in page, f"{path} has no commands"
        with tempfile.TemporaryDirectory() as folder, serving(Path(folder)):
            today = as_run(page, Path(folder))
        if arguments.update:
            path.write_text(today)
        else:
            differences += difflib.unified_diff(
                page.splitlines(True), today.splitlines(True), str(path), "what is printed"
            )
    sys.stdout.writelines(differences)
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
