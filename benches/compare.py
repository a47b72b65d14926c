"""Runs rowgate and its peers in turn on the same files, checks that they agree, and prints the ratios."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

import format_race
import polars as pl
from formats import usual_readers
from measure import Cost, cost, cpu_so_far, hashing_seconds, peak_megabytes, requests_a_second, serving
from polars.testing import assert_frame_equal
from samples import BUSINESS_SCHEMA, SHAPES, sample


@dataclass(frozen=True)
class Race:
    source: str
    result: str
    peers: tuple[str, ...]
    cpu_target: float
    wall_target: float | None = None


RACES = {
    "csv-arrow": Race("csv", "arrow", ("Polars", "pyarrow", "DuckDB"), 0.85, 1.0),
    "csv-ndjson": Race("csv", "ndjson", ("Polars", "DuckDB"), 0.4),
    "xlsx-arrow": Race("xlsx", "arrow", ("fastexcel",), 0.5),
    "jsonl-arrow": Race("jsonl", "arrow", ("Polars", "pyarrow", "DuckDB"), 0.65),
    "parquet-ndjson": Race("parquet", "ndjson", ("Polars", "DuckDB"), 0.8),
    "ods-arrow": Race("ods", "arrow", ("fastexcel",), 1.0),
    "html-arrow": Race("html", "arrow", ("pandas",), 0.5),
}
# The clock that counts a server's CPU ticks only a hundred times a second.
LARGE_UPLOADS = 5


def verdict(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x ({'meets' if ratio <= target else 'MISSES'} {target})"


def assert_same_rows(ours: Path, theirs: Path) -> None:
    """Values must agree; a peer may reorder columns, choose a wider type, or spell a timestamp with a space."""

    def load(path: Path) -> pl.DataFrame:
        if path.suffix == ".arrow":
            return pl.read_ipc_stream(path)
        frame = pl.read_ndjson(path)
        return frame.with_columns(pl.col("at").str.replace("T", " ")) if "at" in frame.columns else frame

    expected = load(ours)
    assert_frame_equal(load(theirs).cast(expected.schema), expected, check_exact=True, check_column_order=False)


@dataclass(frozen=True)
class Bench:
    rowgate: str
    folder: Path
    repeats: int

    def command(self, source: Path, result: str) -> list[str]:
        return [self.rowgate, "ingest", str(source), "--max-upload", "1GiB", "-o", str(self.folder / f"ours.{result}")]

    def ours(self, source: Path, result: str) -> Cost:
        return cost(self.command(source, result), self.repeats + 1, self.folder / f"ours.{result}")

    def theirs(self, peer: str, source: Path, result: str) -> Cost:
        saved = self.folder / f"theirs.{result}"
        script = Path(__file__).with_name("peers.py")
        times = subprocess.check_output([sys.executable, script, peer, source, saved, str(self.repeats)])
        assert_same_rows(self.folder / f"ours.{result}", saved)
        return Cost(*json.loads(times))

    def race(self, name: str, shape: str) -> None:
        race = RACES[name]
        # pandas turns the line breaks in a page's long text into spaces.
        if (SHAPES[shape].is_european and race.source != "csv") or (shape, race.source) == ("prose", "html"):
            return
        source = sample(self.folder, shape, race.source)
        ours = self.ours(source, race.result)
        peers = {peer: self.theirs(peer, source, race.result) for peer in race.peers}
        best = min(peers, key=lambda peer: peers[peer].cpu)
        line = f"{name:15}{shape:9} CPU {ours.cpu:.2f} s, {best} {peers[best].cpu:.2f} s: "
        if shape == "prose" and race.source in ("csv", "jsonl") and race.result == "arrow":
            # A peer has so little to do for long text that the hash, which only rowgate works out, decides the race.
            with_hash = verdict(ours.cpu / (peers[best].cpu + hashing_seconds(source)), 1.0)
            print(f"{line}{ours.cpu / peers[best].cpu:.2f}x; with a SHA-256 added to that, {with_hash}", flush=True)
            return
        line += verdict(ours.cpu / peers[best].cpu, race.cpu_target)
        if race.wall_target:
            wall = min(peer.wall for peer in peers.values())
            line += f"; wall {ours.wall:.2f} s, {wall:.2f} s: {verdict(ours.wall / wall, race.wall_target)}"
        print(line, flush=True)

    def growth(self) -> None:
        for extension in ("csv", "jsonl", "parquet"):
            sources = [sample(self.folder, "business", extension, scale) for scale in (0.1, 1)]
            small, large = (self.ours(source, "arrow").cpu for source in sources)
            peaks = " and ".join(f"{peak_megabytes(self.command(source, 'arrow')):.0f}" for source in sources)
            print(f"growth         {extension:9} CPU {verdict(large / small, 11)}; resident {peaks} MB", flush=True)

    def schema(self) -> None:
        source, path = sample(self.folder, "business", "csv"), self.folder / "schema.json"
        path.write_text(json.dumps(BUSINESS_SCHEMA))
        plain = self.ours(source, "arrow").cpu
        saved = (self.folder / "ours.arrow").rename(self.folder / "theirs.arrow")
        command = [*self.command(source, "arrow"), "--schema", str(path)]
        checked = cost(command, self.repeats + 1, self.folder / "ours.arrow").cpu
        assert_same_rows(self.folder / "ours.arrow", saved)
        print(f"schema         business  CPU {checked:.2f} s, with none {plain:.2f} s: {verdict(checked / plain, 1.4)}")

    def profile(self) -> None:
        for shape in SHAPES:
            source = sample(self.folder, shape, "csv")
            plain = self.ours(source, "arrow").cpu
            profiled = cost([*self.command(source, "arrow"), "--profile"], self.repeats + 1, self.folder / "ours.arrow")
            ratio = verdict(profiled.cpu / plain, 1.5)
            print(f"profile        {shape:9} CPU {profiled.cpu:.2f} s, with none {plain:.2f} s: {ratio}", flush=True)

    def cross_check(self) -> None:
        for extension in ("csv", "xlsx"):
            source = sample(self.folder, "business", extension)
            plain = self.ours(source, "arrow").cpu
            command = [*self.command(source, "arrow"), "--cross-check", "--fail-on", "readers_disagree"]
            checked = cost(command, self.repeats, self.folder / "ours.arrow").cpu
            print(f"cross_check    {extension:9} CPU {checked:.2f} s, with none {plain:.2f} s: {checked / plain:.1f}x")

    def formats(self) -> None:
        for reader in usual_readers().values():
            format_race.race(self.rowgate, self.folder, reader, self.repeats)

    @contextmanager
    def server(self) -> Iterator[tuple[str, int, str]]:
        """Its URL and process, and a key. Its parsers are compiled first, or that would go on behind the first requests."""
        subprocess.run([self.rowgate, "parser", "compile"], check=True, capture_output=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as data:
            create = [self.rowgate, "key", "create", "--project", "bench", "--data-dir", data]
            key = subprocess.run(create, check=True, capture_output=True, text=True).stdout.strip()
            with serving([self.rowgate, "serve", "--listen", "127.0.0.1:PORT", "--data-dir", data]) as (url, process):
                yield url, process, key

    def http(self) -> None:
        upload = sample(self.folder, "business", "csv", 100.5 / SHAPES["business"].rows)
        with self.server() as (url, _, key):
            ours, our_rows = requests_a_second(f"{url}/v1/ingest", upload, key)
        uvicorn = [sys.executable, "-m", "uvicorn", "unisolated:app", "--port=PORT", "--workers=2", "--no-access-log"]
        with serving(uvicorn) as (url, _):
            theirs, their_rows = requests_a_second(f"{url}/v1/ingest", upload, key)
        if our_rows != their_rows:
            raise AssertionError("the two servers gave different rows")
        outcome = f"{ours / theirs:.2f}x ({'meets' if ours >= 0.85 * theirs else 'MISSES'} 0.85)"
        print(f"http           100 rows  {ours:.0f} a second, FastAPI {theirs:.0f}: {outcome}", flush=True)

    def large(self) -> None:
        """The server's CPU from an upload's first byte to its answer's last, against the command line's."""
        source = sample(self.folder, "business", "csv")
        local, upload = self.ours(source, "arrow").cpu, source.read_bytes()
        with self.server() as (url, process, key):

            def ask(path: str, body: bytes | None = None) -> bytes:
                with urlopen(Request(url + path, body, {"Authorization": f"Bearer {key}"})) as answer:
                    return bytes(answer.read())

            def as_a_request() -> bytes:
                return ask("/v1/ingest?output=arrow", upload)

            def as_a_job() -> bytes:
                job = f"/v1/jobs/{json.loads(ask('/v1/jobs', upload))['id']}"
                ask(f"{job}?wait=60")
                return ask(f"{job}/rows?output=arrow")

            for name, read, target in [("request", as_a_request, 1.3), ("job", as_a_job, 1.8)]:
                (self.folder / "theirs.arrow").write_bytes(read())
                assert_same_rows(self.folder / "ours.arrow", self.folder / "theirs.arrow")
                before = cpu_so_far(process)
                for _ in range(LARGE_UPLOADS):
                    read()
                served = (cpu_so_far(process) - before) / LARGE_UPLOADS
                ratio = verdict(served / local, target)
                print(
                    f"large          {name:9} CPU {served:.2f} s, the command line {local:.2f} s: {ratio}", flush=True
                )


def main() -> None:
    everything = [*RACES, "growth", "schema", "profile", "cross_check", "formats", "http", "large"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rowgate", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="where the data is made and kept")
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(str(arguments.rowgate.resolve()), arguments.folder.resolve(), arguments.repeats)
    for name in arguments.only:
        if name in RACES:
            for shape in arguments.shapes:
                bench.race(name, shape)
        else:
            getattr(bench, name)()


if __name__ == "__main__":
    main()
