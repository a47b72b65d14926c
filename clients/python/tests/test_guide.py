"""The guide's Python gives what it shows."""

import doctest
import re
from pathlib import Path

import pytest

GUIDE = (Path(__file__).parents[3] / "docs/calling.md").read_text()


@pytest.mark.filterwarnings("ignore::rowgate.FileWarning")
def test_the_guide(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GATE", server.url)
    monkeypatch.setenv("KEY", server.key)
    for name, text in re.findall(r"`([\w.]+)`[^`]*?\n```csv\n(.*?)```", GUIDE, re.DOTALL):
        Path(name).write_text(text)
    sessions = "\n".join(re.findall(r"```pycon\n(.*?)```", GUIDE, re.DOTALL))
    failed, tried = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(sessions, {}, "calling.md", None, 0)
    )
    assert (failed, tried > 10) == (0, True)
