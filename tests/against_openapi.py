"""Holds a server to its own /openapi.json: first on real files and jobs, then on what schemathesis makes up.

Usage: against_openapi.py PATH_TO_ROWGATE [SEED]
"""

import contextlib
import io
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import requests
import schemathesis
import schemathesis.cli
from openapi_spec_validator import OpenAPIV31SpecValidator
from schemathesis.specs.openapi import checks

Json = dict[str, Any]
SECONDS = 90
ORDINARY = Path(__file__).resolve().parent.parent / "fixtures/ordinary"
ORDERS = (ORDINARY / "orders.csv").read_bytes()
RAGGED = b"Prices\n\nid,day\n1,03/04/2024\n2,05/06/2024,extra\n3,07/08/2024\n4\n5,01/02/2024\n"
SHEETS = b'{"a": [{"x": 1}], "b": [{"y": "NaN"}, {"y": null}]}'
FILES = [ORDERS, RAGGED, SHEETS, *(path.read_bytes() for path in sorted(ORDINARY.glob("same/table.*")))]
RAW, FORM, JSON = "application/octet-stream", "multipart/form-data", "application/json"
SELDOM_RIGHT = ["format", "schema", "map", "columns", "member", "table", "active", "cursor", "keep_upload"]
SELDOM_RIGHT += ["range", "widths", "tidy", "cast", "encoding", "delimiter", "quote", "escape", "comment"]

# Every check is on, but for what is said here.
CONFIG = """
[generation]
database = "none"

# Whether these take a request rests on what a schema cannot say: the file's content, the names of formats, schemas
# and tables, options that exclude each other, and a cursor that only the server can make.
[[operations]]
include-operation-id = ["ingest", "submitJob", "rereadJob", "createTicket", "listJobs", "createImport", "listImports"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "403", "404", "409", "415", "422"]

# A job need not have the table that is asked for, and its workbook of bad rows has no pages.
[[operations]]
include-operation-id = ["getRows", "getRejects"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "404", "409", "422"]

# An import may be at another revision, be unread or be confirmed, and some options are its issuer's.
[[operations]]
include-operation-id = ["sendImportFile", "changeImport", "confirmImport"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "403", "409"]

[[operations]]
include-operation-id = ["getImportReview", "getImportTemplate"]
checks.positive_data_acceptance.expected-statuses = ["2xx", "404", "409"]
"""


@contextlib.contextmanager
def serving(rowgate: str, folder: Path) -> Iterator[tuple[str, str]]:
    """The address of a new server, and a key with every action."""
    data, log = ["--data-dir", str(folder / "data")], folder / "log"
    create = [rowgate, "key", "create", "--project", "spec", "--action", "ingest,read,delete,ticket,metrics", *data]
    key = subprocess.run(create, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    with log.open("w") as errors:
        flags = ["--listen", "127.0.0.1:0", "--max-upload", "1MiB", "--max-columns", "100"]
        server = subprocess.Popen([rowgate, "serve", *flags, *data], stderr=errors)
    try:
        while not (found := re.search(r"listening on (http://\S+)\n", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.05)
        yield found[1], key
    finally:
        server.terminate()
        server.wait()


class Client:
    """Holds each answer to the document, and to the status that is expected."""

    CHECKS = (
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_headers_conformance,
        checks.response_schema_conformance,
    )

    def __init__(self, address: str, key: str) -> None:
        self.spec, self.key = schemathesis.openapi.from_url(f"{address}/openapi.json"), key

    def __call__(
        self, operation: str, status: int, job: str = "", body: Any = None, key: str = "", form: str = RAW, **query: Any
    ) -> Any:
        parts: Json = {"query": query, "path_parameters": {"id": job} if job else {}}
        if body is not None:
            parts |= {"body": body, "media_type": form}
        case = self.spec.find_operation_by_id(operation).Case(**parts)
        answer = case.call(headers={"Authorization": f"Bearer {key or self.key}"})
        assert answer.status_code == status, (operation, query, answer.status_code, answer.content[:500])
        case.validate_response(answer, checks=list(self.CHECKS))
        return answer.json() if answer.headers.get("content-type") == ["application/json"] else None

    def job(self, content: bytes, status: str = "done", **query: Any) -> str:
        job: str = self("submitJob", 202, body=content, **query)["id"]
        assert self("getJob", 200, job, wait=60)["status"] == status
        return job


def zipped(**members: bytes) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(f"{name}.csv", member)
    return content.getvalue()


def walk(call: Client) -> list[str]:
    """Gets each kind of success and most kinds of refusal. Returns jobs that have ended."""
    for operation in ("getFormats", "getMetrics", "getHealth", "getReadiness", "getSpecification", "getPage"):
        call(operation, 200)
    call("getImporter", 200)
    outputs = [output["name"] for output in call("getFormats", 200)["outputs"]]
    for content in [*FILES, zipped(a=ORDERS, b=RAGGED)]:
        call("ingest", 200, body=content, on_bad_row="skip")
    for output in outputs:
        call("ingest", 200, body=ORDERS, output=output, preview=1)
    schema = b'{"fields": [{"name": "order", "type": "integer", "constraints": {"minimum": 1002}}]}'
    call("ingest", 200, body={"file": ORDERS, "schema": schema}, form=FORM, on_bad_row="skip")
    call("ingest", 422, body={"file": ORDERS, "schema": schema}, form=FORM)
    for status, content in [(413, b"a\n" * 600_000), (415, b"\x7fELF\2\1\1" + bytes(99)), (422, b"a," * 200)]:
        call("ingest", status, body=content)
    call("ingest", 415, body=ORDERS, filename="orders.parquet")
    call("ingest", 422, body=SHEETS, table="c")
    call("ingest", 403, body=ORDERS, active="ignore")
    for operation in ("ingest", "submitJob"):
        call(operation, 401, body=ORDERS, key="none")

    kept, refused = call.job(ORDERS, keep_upload=600), call.job(RAGGED, "refused")
    jobs = [kept, call.job(RAGGED, on_bad_row="skip", keep_upload=600), call.job(SHEETS, table="*", keep_upload=600)]
    for output in outputs:
        for job in jobs:
            call("getRows", 200, job, output=output)
        for job in [*jobs, refused]:
            call("getRejects", 409 if (job, output) == (refused, "xlsx") else 200, job, output=output)
    assert call("getRejects", 200, refused)["rejects"]
    call("getRows", 200, jobs[2], table="b", offset=1, limit=1)
    call("getRows", 422, jobs[2], table="c")
    call("getRows", 409, refused)
    call("rereadJob", 409, refused)
    call("deleteJob", 204, again := call("rereadJob", 202, kept, types="text")["id"])
    call("getJob", 404, again)
    call("listJobs", 200, cursor=call("listJobs", 200, limit=1)["next_cursor"])

    ticket = call("createTicket", 201, body={"options": {"limit": 1}}, form=JSON)["token"]
    receipt = call("submitJob", 202, body=ORDERS, key=ticket)
    call("getJob", 200, receipt["id"], key=receipt["token"], wait=60)
    call("getRows", 403, receipt["id"], key=receipt["token"])
    return [*jobs, refused]


def walk_an_import(call: Client) -> None:
    schema = {"fields": [{"name": "id", "type": "integer", "constraints": {"required": True}}]}
    issued = call("createImport", 201, body={"schema": schema}, form=JSON)
    own, token = issued["id"], issued["token"]
    call("getImport", 200, own, key=token)
    call("getImportReview", 409, own, key=token)
    call("sendImportFile", 202, own, body=SHEETS, key=token)
    assert "problem" in call("getImport", 200, own, key=token, wait=60)
    call("sendImportFile", 202, own, body={"file": RAGGED}, form=FORM, key=token)
    assert call("getImport", 200, own, key=token, wait=60)["report"]["reject_count"]
    for operation, outputs in [("getImportReview", ["json", "xlsx"]), ("getImportTemplate", ["xlsx", "csv"])]:
        for output in outputs:
            call(operation, 200, own, key=token, output=output)
    call("confirmImport", 409, own, key=token)
    edits = [{"row": 5, "drop": True}, {"row": 99, "drop": True}]
    call("changeImport", 202, own, body={"edits": edits}, form=JSON, key=token)
    assert call("getImport", 200, own, key=token, wait=60)["report"]["unapplied_edits"]
    call("confirmImport", 200, own, key=token)
    assert call("listImports", 200)["imports"][0]["job_id"]
    call("getImport", 200, own)
    call("deleteImport", 204, own)


def steer(address: str, key: str, jobs: list[str], rng: random.Random) -> None:
    """Made-up bytes, names and ids are nearly all refused, so most valid requests get real ones in their place."""

    def new_job() -> str:
        answer = requests.post(f"{address}/v1/jobs", ORDERS, headers={"Authorization": f"Bearer {key}"})
        return str(answer.json()["id"])

    def new_import() -> tuple[str, dict[str, str]]:
        """The id of one that can be confirmed, and the header with its token."""
        terms = {"schema": {"fields": [{"name": "order"}]}}
        issued = requests.post(f"{address}/v1/imports", json=terms, headers={"Authorization": f"Bearer {key}"}).json()
        path, token = f"{address}/v1/imports/{issued['id']}", {"Authorization": f"Bearer {issued['token']}"}
        requests.put(f"{path}/file", ORDERS, headers=token)
        requests.get(f"{path}?wait=60", headers=token)
        return issued["id"], token

    def in_place_of_the_key(token: dict[str, str], request: requests.PreparedRequest) -> requests.PreparedRequest:
        """A request that is meant to have no credential, or a wrong one, stays as it is."""
        if request.headers.get("Authorization") == f"Bearer {key}":
            request.headers.update(token)
        return request

    @schemathesis.hook
    def before_call(context: Any, case: Any, kwargs: Json) -> None:
        is_stateful, is_valid = case.meta.phase.name == "stateful", case.meta.generation.mode.is_positive
        has_id = not is_stateful and re.fullmatch("[0-9a-f]{32}", str(case.path_parameters.get("id")))
        if has_id and case.path.startswith("/v1/imports"):
            case.path_parameters["id"], token = new_import()
            if case.method in ("PUT", "PATCH", "POST"):
                kwargs["auth"] = partial(in_place_of_the_key, token)
        elif has_id:
            case.path_parameters["id"] = new_job() if case.method == "DELETE" else rng.choice(jobs)
        # Nobody will confirm it, so this would wait for minutes.
        if case.query.get("until") == "confirmed":
            del case.query["until"]
        if case.media_type == RAW and isinstance(case.body, bytes) and rng.random() < 0.8:
            case.body = rng.choice(FILES)
        if is_valid and rng.random() < 0.7:
            for name in SELDOM_RIGHT:
                case.query.pop(name, None)


def main(rowgate: str, seed: str = "1") -> None:
    rowgate, statuses = os.path.abspath(rowgate), Counter[tuple[str, int]]()

    @schemathesis.hook
    def after_call(context: Any, case: Any, response: Any) -> None:
        statuses[case.operation.label, response.status_code] += 1

    # In a folder of its own, since schemathesis leaves files where it runs.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), serving(rowgate, Path(folder)) as server:
        address, key = server
        document = requests.get(f"{address}/openapi.json").json()
        OpenAPIV31SpecValidator(document).validate()
        jobs = walk(Client(address, key))
        walk_an_import(Client(address, key))
        print(f"{statuses.total()} answers about real files and jobs agree with the document")
        statuses.clear()

        steer(address, key, jobs, random.Random(seed))
        Path("schemathesis.toml").write_text(CONFIG)
        # From a file, or the document's own route would be left out.
        Path("openapi.json").write_text(json.dumps(document))
        run = ["--config-file", "schemathesis.toml", "run", "openapi.json", f"--url={address}", "--checks=all"]
        run += [f"--header=Authorization: Bearer {key}", f"--seed={seed}", f"--max-time={SECONDS}", "--no-shrink"]
        try:
            schemathesis.cli.schemathesis.main(run)
        except SystemExit as end:
            has_passed = not end.code

    for label in (f"{method.upper()} {path}" for path, methods in document["paths"].items() for method in methods):
        own = {status: count for (of, status), count in sorted(statuses.items()) if of == label}
        has_succeeded = any(200 <= status < 300 for status in own)
        print(f"{label:28} {own}", "" if has_succeeded else "never succeeded")
        has_passed &= has_succeeded
    sys.exit(not has_passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
