"""Workers that are killed at random, as by the kernel when memory runs out, lose no job."""

import itertools
import os
import random
import signal
import time
from contextlib import suppress
from threading import Event

from rig import processes
from rig.files import File
from rig.ledger import Ledger
from rig.server import Server
from rig.trial import Trial, crowd, require

CLIENTS = 4
ROWS = 100_000
# Well above one job's time, since a job that is killed at each of its attempts fails by design.
PAUSE_SECONDS = (0.1, 0.4)


def kill_a_worker(server: Server, chance: random.Random) -> bool:
    with suppress(IndexError, ProcessLookupError):
        worker = chance.choice(processes.living_workers(server.pid))
        handle = os.pidfd_open(worker)
        try:
            # Asked again now that it is held, since its id might have passed to a stranger.
            if worker in processes.living_workers(server.pid):
                signal.pidfd_send_signal(handle, signal.SIGKILL)
                return True
        finally:
            os.close(handle)
    return False


def run(trial: Trial) -> str:
    # A quick run has fewer kills than a job has attempts, so that no slow machine can fail it.
    wanted, chance, ledger = trial.size(100, 4), random.Random(trial.seed), Ledger()
    server = Server(trial.binary, trial.folder)
    key = server.create_key("worker-kills")

    def submit(member: int, stop: Event) -> None:
        with server.client(key) as client:
            for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(member, CLIENTS)):
                ledger.insist(client, file := File(number, ROWS))
                client.ended(ledger.jobs[file])

    with server:
        with crowd(CLIENTS, submit) as stop:
            kills = 0
            while kills < wanted and not stop.is_set():
                time.sleep(chance.uniform(*PAUSE_SECONDS))
                kills += kill_a_worker(server, chance)
        with server.client(key) as client:
            attempts, jobs = ledger.audit(client), len(ledger.jobs)
    require(trial.is_quick or attempts[1] < jobs, "no kill fell on a worker that had a job")
    return f"{kills} workers killed; {jobs:,} jobs, all right; jobs by attempts: {dict(sorted(attempts.items()))}"
