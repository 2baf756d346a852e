"""The code in the tutorial and in the page on data prints what the pages show."""

import doctest
import re
from pathlib import Path

import pytest

from tests.cli.conftest import run  # noqa: F401

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["tutorial.md", "data.md"])
def test_examples(page, run):  # noqa: F811
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, content in re.findall(r"this\s`(\S+)`:\n\n```\w+\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content)
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    session = doctest.DocTestParser().get_doctest(code, {}, page, None, 0)
    assert doctest.DocTestRunner().run(session) == (0, text.count("\n>>> "))
    (console,) = re.findall(r"```console\n(.*?)```", text, re.DOTALL)
    for shown in console.split("$ fastsep ")[1:]:
        command, output = shown.split("\n", 1)
        assert run(command) == (0, output, "")
    assert Path("check.png").read_bytes().startswith(b"\x89PNG")
