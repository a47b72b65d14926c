"""XML records and web archives, against pandas with lxml."""

import email
import email.policy
import io
from pathlib import Path

import pandas as pd
import polars as pl
from web_archives import saved_table
from xml_records import records

from formats import UsualReader


def texts(frame: pl.DataFrame) -> list[tuple[str, ...]]:
    return frame.with_columns(pl.col("at").dt.to_string("%Y-%m-%dT%H:%M:%S")).cast(pl.String).fill_null("").rows()


def write_xml(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(records(frame.columns, texts(frame)))


def write_mhtml(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(saved_table(frame.columns, texts(frame)))


def read_mhtml(path: Path) -> pd.DataFrame:
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    page = next(part for part in message.walk() if part.get_content_type() == "text/html")
    return pd.read_html(io.StringIO(page.get_content()), flavor="lxml")[0]


def to_frame(frame: pd.DataFrame) -> pl.DataFrame:
    return pl.from_pandas(frame).with_columns(pl.col("day").str.to_date(), pl.col("at").str.to_datetime())


READERS = [
    UsualReader("xml", "pandas.read_xml", 100_000, write_xml, pd.read_xml, to_frame),
    UsualReader("mht", "email and pandas.read_html", 40_000, write_mhtml, read_mhtml, to_frame),
]
