"""Exports seeded tables as real programs do, has rowgate read them, and counts what came back wrong in silence."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from functools import partial
from pathlib import Path

from exports import untidy
from exports.judge import Outcome, Verdict, judge
from exports.writers import export
from rig.client import Client
from rig.server import Server
from rig.trial import require

# Of the files that show the truth.
LEAST_RIGHT = 0.97
# A part that `tidy` is not sure of stays as it is, which is no fault.
LEAST_TIDIED = 0.85
SEEDS_AT_A_TIME = 100
# A seed, its file's format, whether the file shows the truth, and how it was read.
Finding = tuple[int, str, bool, Verdict]


def read(port: int | None, key: str, seeds: range) -> list[Finding]:
    findings = []
    with Client(lambda: port, key) as client:
        for seed in seeds:
            file = export(seed)
            answer = client.post(f"/v1/ingest?filename={file.filename}", file.content)
            require(answer.status in (200, 415, 422), f"seed {seed} gave {answer.status}: {answer.body[:400]!r}")
            verdict = judge(file.table, json.loads(answer.body, parse_float=Decimal))
            findings.append((seed, Path(file.filename).suffix[1:5], file.shows_the_truth, verdict))
    return findings


def read_untidy(port: int | None, key: str, seeds: range) -> list[Finding]:
    findings = []
    with Client(lambda: port, key) as client:
        for seed in seeds:
            file = untidy.export(seed)
            answers = [client.post(f"/v1/ingest?row_numbers=true&tidy={it}", file.content) for it in ("all", "none")]
            require(all(answer.status in (200, 422) for answer in answers), f"seed {seed} gave {answers}")
            tidied, plain = (json.loads(answer.body, parse_float=Decimal) for answer in answers)
            findings.append((seed, "csv", file.table.shows_its_values(), untidy.judge(file, tidied, plain)))
    return findings


def read_all(binary: Path, seeds: range, tidies: bool) -> list[Finding]:
    with tempfile.TemporaryDirectory(prefix="rowgate-misreads-") as folder:
        server = Server(binary, Path(folder))
        key = server.create_key("misreads")
        with server, ProcessPoolExecutor(2) as pool:
            parts = [seeds[start : start + SEEDS_AT_A_TIME] for start in range(0, len(seeds), SEEDS_AT_A_TIME)]
            read_part = partial(read_untidy if tidies else read, server.port, key)
            return [finding for part in pool.map(read_part, parts) for finding in part]


def report(findings: list[Finding], most_listed: int, least_right: float) -> bool:
    """Prints the counts and the first misses, and returns whether the run passed."""
    counts = Counter((is_shown, verdict.outcome) for _, _, is_shown, verdict in findings)
    print(f"{'':22}{'shows the truth':>16}{'does not':>10}")
    for outcome in Outcome:
        print(f"{outcome.value:22}{counts[True, outcome]:16,}{counts[False, outcome]:10,}")
    silent = [finding for finding in findings if finding[3].outcome == Outcome.SILENT]
    missed = [
        finding for finding in findings if finding[2] and finding[3].outcome not in (Outcome.RIGHT, Outcome.SILENT)
    ]
    for seed, kind, _, verdict in silent[:most_listed] + missed[:most_listed]:
        print(f"seed {seed}, {kind}, {verdict.outcome.value}: {verdict.why[:200]}")
    right = counts[True, Outcome.RIGHT] / sum(counts[True, outcome] for outcome in Outcome)
    print(
        f"{len(findings):,} files: {len(silent):,} silently wrong; {right:.2%} of those that show the truth are right"
    )
    return not silent and right >= least_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="the first file's; the others count on from it")
    parser.add_argument(
        "--untidy", action="store_true", help="add currencies, marks, totals and headers, and use `tidy`"
    )
    parser.add_argument("--list", type=int, default=5, help="how many misses of each sort to show")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="only write the files there, to look at them")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.files)
    if arguments.save:
        for seed in seeds:
            if arguments.untidy:
                (arguments.save / f"{seed}.csv").write_bytes(untidy.export(seed).content)
            else:
                file = export(seed)
                (arguments.save / f"{seed}{Path(file.filename).suffix}").write_bytes(file.content)
        return 0
    findings = read_all(arguments.binary.resolve(), seeds, arguments.untidy)
    return 0 if report(findings, arguments.list, LEAST_TIDIED if arguments.untidy else LEAST_RIGHT) else 1


if __name__ == "__main__":
    sys.exit(main())
