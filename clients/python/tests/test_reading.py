"""What `read` does, on this machine and through a server."""

import datetime
import gzip
import io
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import polars
import pytest
import rowgate

FIXTURES = Path(__file__).parents[3] / "fixtures"
CSV = b"id,item,day\n1,bolt,2024-03-01\n9007199254740993,,2024-03-02\n,nut,2024-03-03\n"
IDS = [1, 9007199254740993, None]

pytestmark = pytest.mark.filterwarnings("error::rowgate.FileWarning")


def test_a_csv_goes_into_polars_pandas_and_dicts_with_no_value_changed(read):
    table = read(CSV)
    assert table.rows()[0] == {"id": 1, "item": "bolt", "day": datetime.date(2024, 3, 1)}
    assert polars.DataFrame(table)["id"].to_list() == IDS
    assert table.to_pandas()["id"].dropna().to_list() == IDS[:2]
    assert (len(table), table.report["row_count"], table.to_arrow().column_names) == (3, 3, ["id", "item", "day"])


def test_nested_ids_and_fine_times_are_kept_too(read):
    table = read(b'{"at": {"id": 9007199254740993}}\n{"at": {"id": null}}', nested="native")
    assert table.to_pandas()["at"][0] == table.rows()[0]["at"] == {"id": 9007199254740993}
    table = read(b"at\n10:00:00.123456789\n")
    assert (table.rows(), str(table.to_pandas()["at"].dtype)) == ([{"at": "10:00:00.123456789"}], "time64[ns][pyarrow]")


def test_a_workbook_goes_into_polars_and_pandas(read):
    table = read(FIXTURES / "ordinary/stock.xlsx")
    assert polars.DataFrame(table).shape == table.to_pandas().shape == (3, 5)
    assert table.report["file"]["name"] == "stock.xlsx"


def test_a_macro_workbook_is_refused(read):
    with pytest.raises(rowgate.Refused, match="active_content: the file holds") as refusal:
        read(FIXTURES / "hostile/excel/vba.xls")
    assert pickle.loads(pickle.dumps(refusal.value)).remedies[0]["options"] == {"active": "ignore"}


def test_every_kind_of_source_is_read(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["-", "--help", os.fsdecode(b"caf\xe9.csv")]:
        Path(name).write_bytes(CSV)
        assert len(read(name)) == 3
    Path("packed").write_bytes(gzip.compress(CSV))
    partly_read = io.BytesIO(b"junk" + CSV)
    partly_read.read(4)
    cat = subprocess.Popen(["cat", "./-"], stdout=subprocess.PIPE)
    with open("-", "rb") as file, gzip.open("packed") as unpacking, cat:
        for source in [memoryview(CSV), file, unpacking, partly_read, cat.stdout]:
            assert [row["id"] for row in read(source).rows()] == IDS
    with pytest.raises(FileNotFoundError):
        read("absent.csv")
    for source in [None, io.StringIO("a")]:
        with pytest.raises(TypeError, match="rb"):
            read(source)


def test_options_take_pythons_own_types(read):
    options = {"widths": [2, 5], "header": True, "cast": {"n": "decimal"}, "columns": ["n", "k"], "limit": None}
    table = read(b"k n\na 1.50\nb --\n", nulls="--", parser={"csv_wrapping": "none"}, **options)
    assert table.rows() == [{"n": Decimal("1.50"), "k": "a"}, {"n": None, "k": "b"}]
    assert read(CSV, **read(CSV).report["read_as"]).rows() == read(CSV).rows()
    with pytest.raises(TypeError, match="no option 'sheet'"):
        read(CSV, sheet="a")
    with pytest.raises(rowgate.Refused, match="bad_request"):
        read(CSV, date_order="--out=x")


def test_a_long_schema_and_edits_are_taken_and_rejects_come_back(read):
    schema = {"fields": [{"name": "n", "type": "integer", "description": "x" * 200_000}]}
    with pytest.raises(rowgate.Refused) as refusal:
        read(b"n\n1\ntwo\n", schema=schema)
    assert (refusal.value.code, [reject["value"] for reject in refusal.value.rejects]) == ("schema_mismatch", ["two"])
    assert read(b"n\n1\ntwo\n", schema=schema, edits=[{"row": 3, "column": "n", "value": Decimal(2)}]).rows()[1] == {
        "n": 2
    }


def test_a_files_warnings_point_at_the_caller(read):
    with pytest.warns(rowgate.FileWarning, match="short_row") as given:
        read(b"a,b\n1,2\n3\n4,5\n")
    assert (given[0].filename, given[0].message.entry["row"]) == (__file__, 3)


def test_threads_read_side_by_side(read):
    with ThreadPoolExecutor(8) as pool:
        tables = pool.map(lambda number: read(b"n\n%d\n" % number), range(24))
    assert [table.rows() for table in tables] == [[{"n": number}] for number in range(24)]


def test_settings_hold_and_a_stream_that_is_too_long_is_refused():
    with pytest.raises(rowgate.Refused, match="upload_too_large"):
        rowgate.read(CSV * 100_000, settings={"max_upload": "1KiB"})
    with pytest.raises(rowgate.Error, match="max-nonsense"):
        rowgate.read(CSV, settings={"max_nonsense": 1})


def wait_until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def live_processes_in(session):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, _, rest = stat.read_text().rpartition(") ")
        except OSError:
            continue
        state, _, _, its_session, *_ = rest.split()
        if int(its_session) == session and state != "Z":
            found.append(name.partition("(")[2])
    return found


def test_an_interrupt_ends_every_process_and_leaves_no_file(tmp_path):
    (tmp_path / "long.csv").write_bytes(b"a,b\n" + b"1,x\n" * 20_000_000)
    (tmp_path / "temp").mkdir()
    code = "import rowgate, sys\ntry: rowgate.read('long.csv', cross_check=True)\nexcept KeyboardInterrupt: sys.stdin.read()"
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temp")}
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=subprocess.PIPE, start_new_session=True) as app:
        wait_until(lambda: "rowgate-worker" in live_processes_in(app.pid))
        app.send_signal(signal.SIGINT)
        wait_until(lambda: len(live_processes_in(app.pid)) == 1)
        # It is still there only if it was the interrupt that ended the reading.
        assert app.poll() is None
    assert not list((tmp_path / "temp").iterdir())
