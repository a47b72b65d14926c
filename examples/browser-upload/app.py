"""Customers import their orders into a SQLite database. docs/importer.md says how to run this, and how it works."""

import json
import os
import sqlite3
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from typing import Any
from urllib.request import Request, urlopen

GATE, PORT = os.environ.get("URL", "http://127.0.0.1:8080"), int(os.environ.get("PORT", "8000"))
SCHEMA, PAGE = (Path(__file__).with_name(name).read_text() for name in ("schema.json", "index.html"))
TABLES = """CREATE TABLE IF NOT EXISTS drafts (id TEXT PRIMARY KEY, token TEXT, expires_at TEXT);
    CREATE TABLE IF NOT EXISTS orders (id INTEGER, email TEXT, status TEXT, total TEXT, day TEXT)"""


def rowgate(path: str, body: object = None) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['KEY']}", "Content-Type": "application/json"}
    with urlopen(Request(GATE + path, json.dumps(body).encode() if body else None, headers), timeout=60) as answer:
        return json.load(answer)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path != "/":
            return self.send_error(404)
        db = sqlite3.connect(os.environ.get("DATABASE", "orders.db"), timeout=60).executescript(TABLES).connection
        with db:  # Rows go in as their draft goes out, in one transaction, so they go in once.
            for done in rowgate("/v1/imports?status=confirmed&limit=1000")["imports"]:
                if db.execute("DELETE FROM drafts WHERE id = :id", done).rowcount:
                    rows = rowgate(f"/v1/jobs/{done['job_id']}/rows")["rows"]
                    db.executemany("INSERT INTO orders VALUES (:id, :email, :status, :total, :day)", rows)
            query = "SELECT id, token FROM drafts WHERE instr(?, id) AND datetime(expires_at) > datetime()"
            if not (draft := db.execute(query, [self.headers.get("Cookie", "")]).fetchone()):
                new = rowgate("/v1/imports", {"schema": json.loads(SCHEMA), "options": {"tidy": "all"}})
                db.execute("INSERT INTO drafts VALUES (:id, :token, :expires_at)", new)
                draft = new["id"], new["token"]
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Set-Cookie", f"draft={draft[0]}; HttpOnly; SameSite=Lax")
        self.end_headers()
        self.wfile.write(Template(PAGE).substitute(server=GATE, id=draft[0], token=draft[1]).encode())


with ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
    print(f"listening on http://127.0.0.1:{PORT}", flush=True)
    server.serve_forever()
