"""Puts real servers through crashes, overload and long use, and checks what they promise. Linux only."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from rig.trial import Failed, NotRun, Trial
from scenarios import cluster, costs, disk, edits, fairness, feed, hostile, kills, leaks, overload, worker_kills

SCENARIOS: dict[str, Callable[[Trial], str]] = {
    "kills": kills.run,
    "worker-kills": worker_kills.run,
    "hostile": hostile.run,
    "overload": overload.run,
    "fairness": fairness.run,
    "leaks": leaks.run,
    "disk": disk.run,
    "feed": feed.run,
    "edits": edits.run,
    "cluster": cluster.run,
    "costs": costs.run,
}
# They need PostgreSQL, an S3 server and a binary with the `cluster` feature.
ONLY_BY_NAME = ("cluster", "costs")


def passes(name: str, trial: Trial) -> bool:
    started = time.monotonic()
    try:
        verdict, figures = "passed", SCENARIOS[name](trial)
    except NotRun as reason:
        verdict, figures = "not run", str(reason)
    except Failed as complaint:
        verdict, figures = "FAILED", str(complaint)
    print(f"{name}: {verdict} ({time.monotonic() - started:.0f} s)", *figures.splitlines(), sep="\n  ", flush=True)
    return verdict != "FAILED"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    choice = f"{', '.join(SCENARIOS)}; by default all but {' and '.join(ONLY_BY_NAME)}"
    parser.add_argument("scenarios", nargs="*", metavar="scenario", help=choice)
    parser.add_argument("--quick", action="store_true", help="a small size with no latency threshold, for CI")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.scenarios) - set(SCENARIOS):
        parser.error(f"there is no scenario {min(unknown)}; choose from {', '.join(SCENARIOS)}")
    failures = 0
    for name in arguments.scenarios or [name for name in SCENARIOS if name not in ONLY_BY_NAME]:
        with tempfile.TemporaryDirectory(prefix="rowgate-soak-") as folder:
            trial = Trial(arguments.binary.resolve(), Path(folder), arguments.quick, arguments.seed)
            failures += not passes(name, trial)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
