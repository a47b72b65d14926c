"""An application whose visitors upload straight to rowgate. It never sees a file, and they never see its key.

    export KEY=$(rowgate key create --project shop)
    rowgate serve --cors-origins http://127.0.0.1:8000 &
    python3 app.py

Then open http://127.0.0.1:8000. A real application signs its visitor in first, and keeps the job's id with their session.
"""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

KEY = os.environ["KEY"]
ROWGATE_URL = os.environ.get("URL", "http://127.0.0.1:8080")
PORT = int(os.environ.get("PORT", "8000"))
FILES = {"/": ("index.html", "text/html"), "/upload.js": ("upload.js", "text/javascript")}

# The key reads every job of its project, so only jobs that began here are collected.
awaited: set[str] = set()


def rowgate(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    with urlopen(Request(ROWGATE_URL + path, data, headers), timeout=90) as answer:
        return json.load(answer)


def issue_ticket() -> dict[str, str]:
    ticket = rowgate("/v1/tickets", {"bearer_may_set": [], "max_upload": "5MiB"})
    awaited.add(ticket["job_id"])
    return {"url": f"{ROWGATE_URL}/v1/jobs", "token": ticket["token"]}


def collect(job_id: str) -> tuple[int, object]:
    job = rowgate(f"/v1/jobs/{job_id}?wait=60")
    while job["status"] in ("queued", "running"):
        job = rowgate(f"/v1/jobs/{job_id}?wait=60")
    awaited.discard(job_id)
    if job["status"] != "done":
        return 422, job["problem"]
    rows = rowgate(f"/v1/jobs/{job_id}/rows")["rows"]
    # Here a real application would store them.
    return 200, {"count": len(rows), "first": rows[:5]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path not in FILES:
            return self.send_error(404)
        name, media_type = FILES[self.path]
        self.answer(200, media_type, Path(__file__).with_name(name).read_bytes())

    def do_POST(self) -> None:
        job_id = self.path.removeprefix("/collect/")
        body: object
        try:
            if self.path == "/ticket":
                status, body = 200, issue_ticket()
            elif job_id in awaited:
                status, body = collect(job_id)
            else:
                status, body = 404, {"detail": "no such upload is awaited"}
        except HTTPError as refusal:
            status, body = 502, {"detail": json.load(refusal)["detail"]}
        self.answer(status, "application/json", json.dumps(body).encode())

    def answer(self, status: int, media_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
        print(f"listening on http://127.0.0.1:{PORT}", flush=True)
        server.serve_forever()
