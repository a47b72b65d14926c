"""Jobs, tickets, imports and retries, against a real server."""

import json
import threading
import typing
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
import rowgate

CSV = b"item,count\nbolt,12\nnut,twelve\nwasher,7\n"
SCHEMA = {"fields": [{"name": "item"}, {"name": "count", "type": "integer"}]}

pytestmark = pytest.mark.filterwarnings("ignore::rowgate.FileWarning")


def test_the_typed_options_are_the_servers(server):
    parameters = httpx.get(f"{server.url}/openapi.json").json()["paths"]["/v1/ingest"]["post"]["parameters"]
    served = {parameter["name"]: parameter["schema"] for parameter in parameters if parameter["in"] == "query"}
    typed = typing.get_type_hints(rowgate.Options)
    # The result is always Arrow, and the other two are no single option in a query.
    assert served.keys() - {"output", "formulas", "big_ints"} == typed.keys() - {"edits", "parser"}
    for name in served.keys() & typed.keys():
        kinds = typing.get_args(typed[name])
        words = {word for kind in kinds if typing.get_origin(kind) is typing.Literal for word in typing.get_args(kind)}
        words |= {"true", "false"} if bool in kinds else set()
        if "enum" in served[name] and str not in kinds:
            assert words == set(served[name]["enum"]), name
        if served[name]["type"] == "integer":
            assert int in kinds, name
        if served[name]["type"] == "array":
            assert typing.get_args(rowgate._options.Texts)[1] in kinds, name


def test_a_job_is_paged_reread_listed_and_deleted(client):
    first = client.submit(CSV, schema=SCHEMA, keep_upload=60)["id"]
    with pytest.raises(rowgate.Refused, match="schema_mismatch"):
        client.result(first)
    assert [reject["value"] for reject in client.rejects(first)] == ["twelve"]
    second = client.reread(first, on_bad_row="skip", edits=[])["id"]
    assert client.result(second, offset=1, limit=1).rows() == [{"item": "washer", "count": 7}]
    assert client.get_job(second)["report"]["reject_count"] == 1
    client.delete_job(first)
    assert {first, second} & {job["id"] for job in client.jobs()} == {second}
    with pytest.raises(rowgate.Refused, match="not_found"):
        client.get_job(first)
    with pytest.raises(ValueError, match="an id is"):
        client.get_job("..")


def test_a_key_may_end_in_a_line_feed_and_no_error_shows_it(server):
    assert rowgate.Client(server.url, f"{server.key}\n").formats()["formats"]
    with pytest.raises(ValueError) as error:
        rowgate.Client(server.url, f"{server.key}\nmore")
    assert server.key not in str(error.value)


def test_a_list_goes_on_past_its_first_page(client):
    made = {client.create_import()["id"] for _ in range(105)}
    assert made <= {draft["id"] for draft in client.imports(status="waiting")}


def test_a_ticket_submits_one_job_under_its_terms(client, server):
    ticket = client.create_ticket(schema=SCHEMA, on_bad_row="skip", bearer_may_set=[], max_upload="1MiB")
    bearer = rowgate.Client(server.url, ticket["token"])
    with pytest.raises(rowgate.Refused, match="forbidden"):
        bearer.submit(CSV, nulls="twelve")
    bearer.submit(CSV)
    assert len(client.result(ticket["job_id"])) == 2


def test_an_import_is_mended_and_confirmed(client, server):
    made = client.create_import(schema=SCHEMA, tidy="all")
    customer = rowgate.Client(server.url, made["token"])
    customer.send_import_file(made["id"], CSV, filename="stock.csv")
    draft = customer.get_import(made["id"])
    assert not draft["can_confirm"] and [row["row"] for row in customer.review(made["id"], only="bad")["rows"]] == [3]
    edits = [{"row": 3, "column": "count", "value": "12"}]
    customer.change_import(made["id"], revision=draft["revision"], edits=edits, skip_footer=1)
    customer.confirm_import(made["id"], revision=customer.get_import(made["id"])["revision"])
    assert [row["count"] for row in client.result(client.get_import(made["id"])["job_id"]).rows()] == [12, 12]
    client.delete_import(made["id"])


@pytest.fixture
def proxy(server):
    """Passes each POST on, after the mishaps that are put in its list: `busy`, a `lost` answer, or a `foreign` page."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            mishap = front.mishaps.pop(0) if front.mishaps else None
            if mishap == "busy":
                status, kind, content = (
                    503,
                    "application/problem+json",
                    json.dumps({"code": "busy", "detail": ""}).encode(),
                )
            elif mishap == "foreign":
                status, kind, content = 200, "text/html", b"Sign in"
            else:
                answer = httpx.post(server.url + self.path, content=body, headers=dict(self.headers))
                status, kind, content = answer.status_code, answer.headers["Content-Type"], answer.content
            if mishap != "lost":
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as front:
        front.mishaps, front.client = [], rowgate.Client(f"http://127.0.0.1:{front.server_port}", server.key, retries=2)
        threading.Thread(target=front.serve_forever, args=[0.01]).start()
        yield front
        front.shutdown()


def test_a_retry_sends_the_whole_file_and_starts_no_second_job(client, proxy):
    before = len(list(client.jobs()))
    proxy.mishaps += ["busy", "lost"]
    assert len(client.result(proxy.client.submit(CSV)["id"])) == 3
    assert len(list(client.jobs())) == before + 1


def test_retries_end_and_never_repeat_what_could_do_harm(proxy):
    proxy.mishaps += ["busy"] * 3
    with pytest.raises(rowgate.Refused, match="busy"):
        proxy.client.read(CSV)
    proxy.mishaps += ["lost"]
    with pytest.raises(rowgate.Error, match="no answer"):
        proxy.client.create_ticket()
    for ask in [proxy.client.create_ticket, lambda: proxy.client.read(CSV)]:
        proxy.mishaps += ["foreign"]
        with pytest.raises(rowgate.Error, match="did not come from rowgate"):
            ask()
