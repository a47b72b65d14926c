"""Word's tables against python-docx, which also writes them."""

import random

import docx

WORDS = ["Ada", "Åre", "東京", "a & <b>", "12", "3.5", "tab\tbed", "two\nlines", "🙂"]


def fill(cell, rng):
    for paragraph in [cell.paragraphs[0], *(cell.add_paragraph() for _ in range(rng.choice([0, 0, 1, 2])))]:
        for _ in range(rng.randrange(4)):
            paragraph.add_run(rng.choice(["", " "]) + rng.choice(WORDS)).bold = rng.random() < 0.3


def add_table(document, rng):
    rows, columns = rng.randrange(6, 20), rng.randrange(3, 7)
    table = document.add_table(rows, columns, style="Table Grid")
    for column, cell in enumerate(table.rows[0].cells):
        cell.text = f"name_{column}"
    for row in table.rows[1:]:
        row.cells[0].text = f"key {rng.randrange(1000)}"
        for cell in row.cells[1:]:
            fill(cell, rng)
    for top in range(1, rows - 2, 3):
        left = rng.randrange(1, columns - 1)
        table.cell(top, left).merge(table.cell(top + rng.randrange(3), left + rng.randrange(2)))


def as_read(table):
    """python-docx repeats a merged cell in each place that it covers, where rowgate has it in the first."""
    seen, rows = set(), []
    for row in table.rows:
        rows.append([])
        for cell in row.cells:
            rows[-1].append(None if cell._tc in seen else cell.text.strip() or None)
            seen.add(cell._tc)
    return {name: values for name, *values in zip(*rows, strict=True)}


def check(gate, folder):
    rng, document, path = random.Random(1), docx.Document(), folder / "tables.docx"
    for index in range(12):
        document.add_paragraph("Some words before a table.")
        document.add_paragraph(f"Results, part {index}", style="Caption")
        add_table(document, rng)
    document.save(path)
    for index, table in enumerate(docx.Document(path).tables):
        choice = f"Results, part {index}" if index % 2 else index + 1
        gate.assert_reads(path, as_read(table), f"--table={choice}", "--types=text", "--header=true")
