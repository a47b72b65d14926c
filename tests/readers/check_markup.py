"""XML against pandas.read_xml with lxml, and MHTML against the email package with pandas.read_html."""

import email
import email.policy
import io
import random
from email.message import EmailMessage

import pandas as pd

WORDS = ["Åre", "crème", "a<b", "R&D", '"so"', "x=3D", "it's", "]]>", "£", "north"]


def table(seed, rows, words):
    chance = random.Random(seed)

    def column(make):
        return [None if row and chance.random() < 0.1 else make() for row in range(rows)]

    return pd.DataFrame(
        {
            "id": range(rows),
            "name": column(lambda: " ".join(chance.choices(words, k=chance.randint(2, 20)))),
            "units": pd.array(column(lambda: chance.randint(-(10**12), 10**12)), dtype="Int64"),
            "price": column(lambda: chance.randint(0, 10**6) / 4 + 0.25),
        }
    )


def values(frame):
    return {name: [None if pd.isna(value) else value for value in frame[name].tolist()] for name in frame}


def check_xml(gate, path):
    styles = [
        {},
        {"attr_cols": ["id", "name", "units", "price"]},
        {"attr_cols": ["id"], "elem_cols": ["name", "units", "price"], "pretty_print": False},
        {"namespaces": {"": "urn:rows"}, "root_name": "stock", "row_name": "part"},
        {"namespaces": {"p": "urn:rows"}, "prefix": "p", "xml_declaration": False},
    ]
    for seed, (style, encoding) in enumerate(zip(styles * 2, ["utf-8", "utf-16"] * 5, strict=True)):
        frame = table(seed, [1, 40, 1500][seed % 3], [*WORDS, "東京", "🙂", "two\nlines"])
        frame.to_xml(path, index=False, encoding=encoding, **style)
        gate.assert_reads(path, values(pd.read_xml(path, encoding=encoding)))
    table(10, 40, WORDS).to_xml(path, index=False, encoding="iso-8859-1")
    gate.assert_reads(path, values(pd.read_xml(path, encoding="iso-8859-1")))


def check_mhtml(gate, path):
    for seed, (charset, how, words) in enumerate(
        [
            ("utf-8", "quoted-printable", [*WORDS, "東京", "🙂"]),
            ("utf-8", "8bit", WORDS),
            ("utf-16", "base64", WORDS),
            ("windows-1252", "quoted-printable", WORDS),
            ("shift_jis", "base64", ["東京", "大阪", "表"]),
        ]
    ):
        message = EmailMessage(policy=email.policy.SMTP if seed % 2 else email.policy.default)
        message["MIME-Version"] = "1.0"
        for rows in (5, 900):
            page = table(seed + rows, rows, words).astype(object).fillna("").to_html(index=False)
            if charset == "utf-16":
                # As text, it would have its line ends changed byte by byte.
                message.add_related(page.encode(charset), "text", "html", cte=how, params={"charset": charset})
            else:
                message.add_related(page, subtype="html", charset=charset, cte=how)
        path.write_bytes(bytes(message))
        parts = email.message_from_bytes(path.read_bytes(), policy=email.policy.default).iter_parts()
        for position, part in enumerate(parts, 1):
            [frame] = pd.read_html(io.StringIO(part.get_content()), flavor="lxml")
            gate.assert_reads(path, values(frame), f"--table={position}")


def check(gate, folder):
    check_xml(gate, folder / "table.xml")
    check_mhtml(gate, folder / "table.mht")
