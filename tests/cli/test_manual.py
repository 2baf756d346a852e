"""The examples in docs/cli.md print what the page shows."""

import re
from pathlib import Path

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.cli import app

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"


def test_examples(run):
    page = PAGE.read_text(encoding="utf-8")
    for name, content in re.findall(r"this `(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(content)
    examples = re.findall(r"^\$ fastsep (.*)\n((?:(?![$`]).*\n)*)", page, re.MULTILINE)
    assert len(examples) == page.count("$ fastsep") > 0
    for command, output in examples:
        notes = "".join(re.findall(r"^fastsep: note: .*\n", output, re.MULTILINE))
        assert run(command) == (0, output.replace(notes, ""), notes)


def test_every_command_and_batch_query_is_on_the_page():
    page = PAGE.read_text(encoding="utf-8")
    commands = [f"| `fastsep {each.callback.__name__}" for each in app.registered_commands]
    queries = [
        f"`{name}`"
        for name in QUERIES
        if hasattr(fs.batch, name) and name != "implied_independencies"
    ]
    assert [text for text in commands + queries if text not in page] == []
