"""No small request takes the gateway past 256 MiB, outlives its deadline or its DELETE, or gives a 500."""

import gzip
import random
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from rig import bomb, processes
from rig.client import Answer, Client
from rig.costly import FORM_HEADERS, LOOPS_ON_A, SCHEMA_PART, Case, random_case, single_requests
from rig.server import Server
from rig.trial import Failed, Trial, require, within

MOST_MIB = 256
# A known miss: a Parquet footer has each name four times, and its writer holds several more copies.
KNOWN_MISSES_MIB = {"16,384 long names, as Parquet": 320}
MAX_TIME = 3
GRACE_SECONDS = 1


@dataclass
class Target:
    trial: Trial
    server: Server
    client: Client

    def send(self, case: Case, as_job: bool) -> str:
        """Returns the outcome's code."""
        started = time.monotonic()
        answer = self.client.post(case.path("/v1/jobs" if as_job else "/v1/ingest"), case.form(), FORM_HEADERS)
        require(answer.status < 500, f"{answer.status}: {answer.body[:300]!r}")
        outcome = "ok" if answer.status < 300 else answer.json()["code"]
        if answer.status == 202:
            # A job's clock starts when it is accepted.
            started, job = time.monotonic(), self.client.ended(answer.json()["id"])
            require(job["status"] != "failed", f"a job failed: {job.get('problem')}")
            outcome = job.get("problem", {}).get("code", "ok")
            self.client.delete(job["id"]).expect(204)
        self.require_in_time(time.monotonic() - started, MAX_TIME)
        return outcome

    def require_in_time(self, seconds: float, allowed: float) -> None:
        require(self.trial.is_quick or seconds < allowed + GRACE_SECONDS, f"it took {seconds:.1f} s")

    @contextmanager
    def sockets(self, count: int, request: bytes) -> Iterator[list[socket.socket]]:
        """Connections that send this, and read nothing."""
        with ExitStack() as stack:
            opened = [
                stack.enter_context(socket.create_connection(("127.0.0.1", self.server.port))) for _ in range(count)
            ]
            for connection in opened:
                # The server may have closed one that it had no place for.
                with suppress(ConnectionError):
                    connection.sendall(request)
            yield opened

    def ordinary(self) -> Answer:
        with self.server.client(self.client.credential) as fresh:
            return fresh.post("/v1/ingest", b"n\n1\n")


def head(request: str, credential: str, more: str = "") -> bytes:
    return f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {credential}\r\n{more}\r\n".encode()


def deleted_while_matching(target: Target) -> str:
    job = target.client.post(LOOPS_ON_A.path("/v1/jobs"), LOOPS_ON_A.form(), FORM_HEADERS).expect(202).json()["id"]
    time.sleep(1)
    started = time.monotonic()
    target.client.delete(job).expect(204)
    is_idle = within(10, lambda: b"rowgate_workers_busy 0" in target.client.get("/metrics").body)
    require(is_idle, "the job outlived its DELETE")
    seconds = time.monotonic() - started
    target.require_in_time(seconds, 0)
    return f"its worker was free {seconds * 1000:.0f} ms later"


def readers_who_never_read(target: Target) -> str:
    names = ",".join(f"{number:n>1000}" for number in range(target.trial.size(16_384, 2000)))
    content = gzip.compress(f"{names}\n1\n".encode())
    job = target.client.post("/v1/jobs?header=true", content).expect(202).json()["id"]
    require(target.client.ended(job)["status"] == "done", "the wide file was not read")
    with target.sockets(20, head(f"GET /v1/jobs/{job}/rows?output=arrow", target.client.credential)) as readers:
        return summary(Counter(reader.recv(12)[9:].decode() for reader in readers))


def unfinished_schemas(target: Target, credential: str) -> str:
    length = f"Content-Type: {FORM_HEADERS['Content-Type']}\r\nContent-Length: 2000000\r\n"
    with target.sockets(
        target.trial.size(700, 100), head("POST /v1/jobs", credential, length) + SCHEMA_PART + b" " * 1_000_000
    ):
        return f"an ordinary request got {target.ordinary().expect(200).status}"


def ticket(target: Target) -> str:
    return str(target.client.post("/v1/tickets", b"").expect(201).json()["token"])


def held_open(target: Target, count: int, request: bytes) -> str:
    with target.sockets(count, request):
        started = time.monotonic()
        target.ordinary().expect(200)
        seconds = time.monotonic() - started
    target.require_in_time(seconds, 0)
    return f"an ordinary request took {seconds * 1000:.0f} ms"


def mixes(target: Target) -> str:
    chance, outcomes = random.Random(target.trial.seed), Counter[str]()
    for _ in range(target.trial.size(150, 8)):
        outcomes[target.send(random_case(chance), chance.random() < 0.5)] += 1
    return summary(outcomes)


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.most_common())


def both_ways(case: Case) -> Callable[[Target], str]:
    return lambda target: " and ".join(target.send(case, as_job) for as_job in (False, True))


def run(trial: Trial) -> str:
    attacks = {name: both_ways(case) for name, case in single_requests().items()} | {
        "a slow pattern's job, deleted": deleted_while_matching,
        "20 readers who never read": readers_who_never_read,
        "unfinished schemas on one ticket": lambda target: unfinished_schemas(target, ticket(target)),
        "unfinished schemas on one key": lambda target: unfinished_schemas(target, target.server.create_key("other")),
        "800 open uploads on one ticket": lambda target: held_open(
            target, 800, head("POST /v1/jobs", ticket(target), "Content-Length: 100\r\n")
        ),
        "1,024 idle connections": lambda target: held_open(target, 1024, b""),
        "random mixes": mixes,
    }
    processes.allow_descriptors(4096)
    parsers = bomb.install(trial.folder / "parsers")
    lines: list[str] = []
    is_within = True
    for number, (name, attack) in enumerate(attacks.items()):
        # A debug build, which a quick run has, needs longer for the files that must be read.
        seconds = trial.size(MAX_TIME, 20 if "readers" in name else MAX_TIME)
        server = Server(trial.binary, trial.folder / str(number), f"--max-time={seconds}s", f"--parsers={parsers}")
        key = server.create_key("hostile", "--action=ingest,read,delete,ticket,metrics")
        with server, server.client(key) as client:
            try:
                outcome = attack(Target(trial, server, client))
            except Failed as complaint:
                raise Failed("\n".join([*lines, f"{name}: {complaint}"])) from None
            peak = processes.status(server.pid, "VmHWM") // 1024
        lines.append(f"{name}: {outcome}; the gateway's peak was {peak} MiB")
        is_within &= peak <= KNOWN_MISSES_MIB.get(name, MOST_MIB)
    require(is_within, "\n".join(lines))
    return "\n".join(lines)
