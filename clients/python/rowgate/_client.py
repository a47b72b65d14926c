"""The routes of a rowgate server."""

import contextlib
import io
import json
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, Literal, Self, Unpack

import httpx

from ._errors import Error, Json, Refused
from ._options import Options, Source, spelt, with_filename
from ._table import Table, received

# Under the minute for which proxies usually let a request wait.
LONGEST_POLL = 30.0
RESULT_TYPES = ("application/json", "application/vnd.apache.arrow.stream")


class Client:
    """`key` may also be a ticket or a token, or `None` for a server that asks for none. Threads may share a client.

    A request that is answered with `busy` is sent again, up to `retries` times. So is one whose connection fails, if
    sending it twice can do no harm. `timeout` is the seconds for which the server may stay silent.
    """

    def __init__(self, url: str, key: str | None = None, *, retries: int = 5, timeout: float = 330) -> None:
        # A key that comes from a file ends in a line feed. httpx would refuse the header, and quote it in its error.
        key = key.strip() if key else None
        if key and not re.fullmatch(r"\w+", key, re.ASCII):
            raise ValueError("the key is not one of rowgate's: it may have only letters, digits and _")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx.Client(base_url=f"{url.rstrip('/')}/v1/", headers=headers, timeout=timeout)
        self._retries = retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def formats(self) -> Json:
        """The formats, outputs and limits in force for this key."""
        return self._json("GET", "formats")

    def read(self, source: Source, /, **options: Unpack[Options]) -> Table:
        """As `rowgate.read`, on the server. Nothing is stored there."""
        with _upload(source, options) as (params, files):
            answer = self._send(
                "POST", "ingest", params=[*params, ("output", "arrow")], files=files, is_repeatable=True
            )
        return received(answer.content)

    def submit(
        self,
        source: Source,
        /,
        *,
        keep_upload: int | None = None,
        idempotency_key: str | None = None,
        **options: Unpack[Options],
    ) -> Json:
        """Starts a job, and returns its receipt: `id`, `status`, `token` and `expires_at`. A retry never starts a second."""
        with _upload(source, options) as (params, files):
            return self._start("jobs", params, keep_upload, idempotency_key, files=files)

    def reread(
        self,
        job_id: str,
        /,
        *,
        keep_upload: int | None = None,
        idempotency_key: str | None = None,
        **options: Unpack[Options],
    ) -> Json:
        """Starts a job on an upload that was kept. These options replace the earlier ones of the same name.

        The earlier edits stay, unless `edits` is an empty list.
        """
        params = [("edits", "") if pair == ("edits", "[]") else pair for pair in _inline(options)]
        return self._start(_path("jobs", job_id, "reread"), params, keep_upload, idempotency_key)

    def get_job(self, job_id: str) -> Json:
        return self._json("GET", _path("jobs", job_id))

    def jobs(self) -> Iterator[Json]:
        """The newest first."""
        return self._listed("jobs")

    def wait(self, job_id: str, *, timeout: float | None = None) -> Json:
        """Returns the job once it is done. Raises `Refused` if it ends otherwise, and `TimeoutError` if it has not ended."""
        job = self._poll(_path("jobs", job_id), ("queued", "running"), timeout)
        if job["status"] != "done":
            raise Refused(job["problem"])
        return job

    def result(
        self, job_id: str, *, table: str | int | None = None, offset: int | None = None, limit: int | None = None
    ) -> Table:
        """Waits for a job, and returns its rows, or a page of them."""
        self.wait(job_id)
        params = _given(table=table, offset=offset, limit=limit, output="arrow")
        return received(self._send("GET", _path("jobs", job_id, "rows"), params=params).content)

    def rejects(
        self, job_id: str, *, table: str | int | None = None, offset: int | None = None, limit: int | None = None
    ) -> list[Json]:
        """All those of a job that has ended, or a page of them."""
        params = _given(table=table, offset=offset, limit=limit, output="json")
        return list(self._json("GET", _path("jobs", job_id, "rejects"), params=params)["rejects"])

    def delete_job(self, job_id: str) -> None:
        self._send("DELETE", _path("jobs", job_id))

    def create_ticket(
        self,
        *,
        max_upload: int | str | None = None,
        expires_in: int | None = None,
        read_rows: bool | None = None,
        bearer_may_set: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> Json:
        """Lets someone else submit one job under these options. Returns `token`, `job_id` and `expires_at`."""
        terms = _given(max_upload=max_upload, expires_in=expires_in, read_rows=read_rows, bearer_may_set=bearer_may_set)
        return self._json("POST", "tickets", json=terms | _fixed(options))

    def create_import(
        self, *, max_upload: int | str | None = None, expires_in: int | None = None, **options: Unpack[Options]
    ) -> Json:
        """Lets a customer send and mend one file under these options. Returns `id`, `token` and `expires_at`."""
        return self._json(
            "POST", "imports", json=_given(max_upload=max_upload, expires_in=expires_in) | _fixed(options)
        )

    def get_import(self, import_id: str, *, timeout: float | None = None) -> Json:
        """Waits while its file is being read."""
        return self._poll(_path("imports", import_id), ("reading",), timeout)

    def imports(self, *, status: Literal["waiting", "reading", "review", "confirmed"] | None = None) -> Iterator[Json]:
        """The newest first. A confirmed one has the `job_id` for `result`."""
        return self._listed("imports", **_given(status=status))

    def review(
        self,
        import_id: str,
        *,
        only: Literal["all", "bad"] = "all",
        offset: int | None = None,
        limit: int | None = None,
    ) -> Json:
        """A page of an import's rows as they are written, with their rejects."""
        params = _given(only=only, offset=offset, limit=limit)
        return self._json("GET", _path("imports", import_id, "review"), params=params)

    def delete_import(self, import_id: str) -> None:
        self._send("DELETE", _path("imports", import_id))

    def send_import_file(self, import_id: str, source: Source, /, **options: Unpack[Options]) -> Json:
        """Needs the import's token as this client's key, as the next two do."""
        with _upload(source, options) as (params, files):
            return self._json("PUT", _path("imports", import_id, "file"), params=params, files=files)

    def change_import(self, import_id: str, /, *, revision: int | None = None, **options: Unpack[Options]) -> Json:
        """`edits` replace the earlier edits, and any other options replace all the earlier options."""
        edits = options.pop("edits", None)
        change = _given(revision=revision, edits=edits, options=_grouped(_inline(options)) or None)
        return self._json("PATCH", _path("imports", import_id), json=change)

    def confirm_import(self, import_id: str, *, revision: int | None = None) -> Json:
        return self._json("POST", _path("imports", import_id, "confirm"), json=_given(revision=revision))

    def _start(
        self, path: str, params: list[tuple[str, str]], keep_upload: int | None, key: str | None, **body: Any
    ) -> Json:
        params = [*params, *_given(keep_upload=keep_upload).items()]
        headers = {"Idempotency-Key": key or str(uuid.uuid4())}
        return self._json("POST", path, params=params, headers=headers, is_repeatable=True, **body)

    def _poll(self, path: str, while_in: Sequence[str], timeout: float | None) -> Json:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            seconds = min(max(deadline - time.monotonic(), 0), LONGEST_POLL)
            # The server counts in whole seconds.
            state = self._json("GET", path, params={"wait": int(seconds + 0.999)})
            if state["status"] not in while_in:
                return state
            if time.monotonic() >= deadline:
                raise TimeoutError(f"it is still {state['status']} after {timeout} s")

    def _listed(self, name: str, **params: str) -> Iterator[Json]:
        while True:
            page = self._json("GET", name, params=params)
            yield from page[name]
            if not page.get("next_cursor"):
                return
            params["cursor"] = page["next_cursor"]

    def _json(self, method: str, path: str, **request: Any) -> Json:
        return dict(self._send(method, path, **request).json())

    def _send(self, method: str, path: str, *, is_repeatable: bool = False, **request: Any) -> httpx.Response:
        attempt = 0
        while True:
            is_last, pause = attempt >= self._retries, 0.25 * 2**attempt
            try:
                answer = self._http.request(method, path, **request)
            except httpx.TransportError as error:
                if is_last or not (is_repeatable or method == "GET"):
                    raise Error(f"no answer from {self._http.base_url.host}: {error!r}") from error
            else:
                kind = answer.headers.get("Content-Type")
                if answer.status_code == 204 or (answer.is_success and kind in RESULT_TYPES):
                    return answer
                if kind != "application/problem+json":
                    advice = "check the address, and any proxy before it"
                    raise Error(f"an answer with status {answer.status_code} did not come from rowgate; {advice}")
                refusal = Refused(answer.json())
                if is_last or refusal.code != "busy":
                    raise refusal
                pause = max(pause, float(answer.headers.get("Retry-After", 0)))
            time.sleep(pause)
            attempt += 1


def _path(kind: str, identifier: str, *rest: str) -> str:
    # Anything else, such as "..", could name another route.
    if not (isinstance(identifier, str) and identifier.isalnum()):
        raise ValueError('an id is a string of letters and digits, such as a receipt\'s "id"')
    return "/".join([kind, identifier, *rest])


def _given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _inline(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    """For a request that has no parts."""
    given = spelt(options)
    return [*given.pairs, *((name, document.decode()) for name, document in given.documents.items())]


def _grouped(pairs: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return grouped


def _fixed(options: Options) -> Json:
    """The `schema` and `options` of a ticket or an import."""
    given = spelt(options)
    fixed: Json = _grouped(given.pairs) | {name: json.loads(document) for name, document in given.documents.items()}
    schema = fixed.pop("schema", None)
    return _given(schema=schema[0] if isinstance(schema, list) else schema, options=fixed)


@contextlib.contextmanager
def _upload(source: Source, options: Options) -> Iterator[tuple[list[tuple[str, str]], Json]]:
    """The query and the parts of a request. httpx streams the file from its start, and does so again for a retry."""
    given = spelt(with_filename(options, source))
    with contextlib.ExitStack() as stack:
        file: IO[bytes]
        if isinstance(source, bytes | bytearray | memoryview):
            file = io.BytesIO(source)
        elif isinstance(source, str | os.PathLike):
            file = stack.enter_context(open(source, "rb"))
        else:
            file = source
        # A pipe cannot be read twice, and httpx would measure a GzipFile by the file beneath it.
        if not (isinstance(file, io.BytesIO | io.BufferedReader) and file.seekable() and file.tell() == 0):
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            file = copy
        parts = {name: (None, document, "application/json") for name, document in given.documents.items()}
        yield given.pairs, {**parts, "file": (None, file, "application/octet-stream")}
