"""A `rowgate serve` of our own on a free loopback port, which can be killed and started again."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from rig.client import Client
from rig.trial import require, within

# With an empty cache, a debug build compiles any added module first.
START_SECONDS = 600


class Server:
    def __init__(self, binary: Path, folder: Path, *flags: str, store: Mapping[str, str] | None = None) -> None:
        """`store` holds variables for `serve` and `key`; without it, all is kept in a data folder inside `folder`."""
        self.binary, self.flags = binary, flags
        self.data_dir, self.temp_dir, self.log = folder / "data", folder / "temp", folder / "log"
        self.port: int | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("ROWGATE_")}
        self._environment |= {"ROWGATE_DATA_DIR": str(self.data_dir), **(store or {})}
        self._log_start = 0
        self.temp_dir.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def create_key(self, project: str, *flags: str) -> str:
        command = [str(self.binary), "key", "create", "--project", project, "--owner", "soak", *flags]
        return subprocess.run(command, check=True, capture_output=True, text=True, env=self._environment).stdout.strip()

    def client(self, credential: str) -> Client:
        return Client(lambda: self.port, credential)

    def launch(self) -> None:
        """Does not wait for it to listen. The log keeps what earlier lives wrote."""
        command = [str(self.binary), "serve", "--listen", "127.0.0.1:0", "--temp-dir", str(self.temp_dir)]
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen([*command, *self.flags], stderr=log, env=self._environment)

    def start(self) -> None:
        self.launch()
        require(within(START_SECONDS, self._find_port, pause=0.005), "the server did not start in time")

    def kill(self) -> None:
        # Forgotten first, so that no client calls a port that another program may be given.
        self.port = None
        if process := self._process:
            self._process, status = None, process.poll()
            process.kill()
            process.wait()
            require(status is None, f"the server ended by itself with {status}: {self.log.read_text()[-1000:]}")

    def blobs(self) -> list[Path]:
        """The embedded store's uploads and results, finished or not."""
        return [blob for blob in self.data_dir.glob("store/blobs/*/*") if blob.name != "marker"]

    def _find_port(self) -> bool:
        require(self._process and self._process.poll() is None, "the server did not start")
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            found = re.search(rb"listening on http://127\.0\.0\.1:(\d+)\D", log.read())
        if found:
            self.port = int(found[1])
        return found is not None
