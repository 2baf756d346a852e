"""The examples in docs/cli.md print what the page shows."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"


def test_examples(run):
    page = PAGE.read_text(encoding="utf-8")
    for name, content in re.findall(r"this `(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(content)
    examples = re.findall(r"^\$ fastsep (.*)\n((?:(?![$`]).*\n)*)", page, re.MULTILINE)
    assert len(examples) == page.count("$ fastsep") > 0
    for command, output in examples:
        assert run(command) == (0, output, "")
