"""These tests run against the installed wheel, and the program inside it."""

import re
import subprocess
from dataclasses import dataclass

import pytest
import rowgate
from rowgate._local import program


@dataclass
class Server:
    url: str
    key: str


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    data = ["--data-dir", folder / "data"]
    key = subprocess.check_output([program(), "key", "create", "--project", "shop", *data], text=True).strip()
    command = [program(), "serve", "--listen", "127.0.0.1:0", *data]
    # Its log is a line for each request, and these tests send too few to fill the pipe.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, pipesize=1 << 20) as process:
        url = next(found[1] for line in process.stderr if (found := re.search(r"listening on (http\S+)", line)))
        yield Server(url, key)
        process.terminate()


@pytest.fixture
def client(server):
    with rowgate.Client(server.url, server.key) as client:
        yield client


@pytest.fixture(params=["local", "server"])
def read(request):
    """Both ways of reading must behave alike."""
    return rowgate.read if request.param == "local" else request.getfixturevalue("client").read
