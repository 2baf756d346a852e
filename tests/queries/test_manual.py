"""The examples in some of the pages print what the pages show."""

import doctest
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "page", ["classes.md", "kinds.md", "identification.md", "ensembles.md", "lagged.md"]
)
def test_examples(page):
    failed, tried = doctest.testfile(str(DOCS / page), module_relative=False, encoding="utf-8")
    assert failed == 0 < tried
