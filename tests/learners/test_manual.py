"""The code in the pages on learners and pictures runs, and the migration table's names exist."""

import doctest
import re
from operator import attrgetter
from pathlib import Path

import networkx
import pytest
from pgmpy.base import DAG, PDAG
from pgmpy.inference import CausalInference

import fastsep as fs

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["learners.md", "scoring.md", "drawing.md"])
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (DOCS / page).read_text(encoding="utf-8"), {}
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), names)
    session = doctest.DocTestParser().get_doctest(text, names, page, None, 0)
    assert doctest.DocTestRunner().run(session).failed == 0


def test_the_pictures_of_the_manual_exist():
    shown = re.findall(r"!\[.*\]\((.*)\)", (DOCS / "drawing.md").read_text(encoding="utf-8"))
    assert shown
    assert all((DOCS / path).is_file() for path in shown)


def test_the_calls_in_the_migration_table_exist():
    owners = {"fs": fs, "nx": networkx, "dag": DAG, "pdag": PDAG, "ci": CausalInference}
    text = (DOCS / "migrating.md").read_text(encoding="utf-8")
    calls = re.findall(rf"\b({'|'.join(owners)})\.([\w.]+)", text)
    assert len(calls) > 70
    for owner, name in calls:
        attrgetter(name)(owners[owner])
