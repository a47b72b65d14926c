"""The usual way: FastAPI and Polars, parsing in the process that serves."""

import polars as pl
from fastapi import FastAPI, Request, Response

app = FastAPI()


@app.post("/v1/ingest")
async def ingest(request: Request) -> Response:
    rows = pl.read_csv(await request.body()).write_json()
    return Response(f'{{"rows":{rows}}}', media_type="application/json")
