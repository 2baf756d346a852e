"""What a user's type checker and `help` see."""

import inspect
import re
from pathlib import Path

import pytest
from mypy import api

import fastsep as fs
from fastsep import data
from fastsep.backend.query import WholeNumber

PROGRAM = """
from typing import assert_type
import numpy as np
from numpy.typing import NDArray
import fastsep as fs

g = fs.Graph([("A", "B")])
assert_type(fs.batch.is_separated(g, ["A"], "B"), NDArray[np.bool_])
assert_type(fs.batch.is_separated(g, table={"x": ["A"], "y": ["B"]}), NDArray[np.bool_])
assert_type(fs.batch.find_separator(g, "A", "B", method="minimum"), fs.SetAnswers)
assert_type(fs.batch.ancestors(g, "A", keep_going=True), fs.PartialAnswers)
fs.batch.is_separated(g)  # wrong
fs.batch.find_separator(g, "A", "B", methd="minimum")  # wrong
fs.batch.find_separator(g, "A", "B", method="minimun")  # wrong
fs.find_separator(g, "A", "B", method="minimun")  # wrong
fs.do_rule_applies(g, "A", "B", rule=4)  # wrong
fs.distance(g, g, "sid")  # wrong
fs.draw(g, show="bias").render("png")
fs.draw(g, show="biased")  # wrong
fs.draw(g).render("jpeg")  # wrong
fs.repair(g, "pag")  # wrong
fs.compare(g, np.eye(2), convention="rows")  # wrong
fs.Ensemble.from_adjacency(np.zeros((1, 2, 2)), latent=[0])
fs.Ensemble.from_adjacency(np.zeros((1, 2, 2)), latents=[0])  # wrong

async def ask() -> None:
    async with fs.aio.connect("localhost:1") as client:
        remote = await client.put(g)
        assert_type(await fs.aio.is_separated(remote, "A", "B"), bool)
        assert_type(await fs.aio.batch.ancestors(remote, ["A"]), fs.NodeSets)
        async for statement in fs.aio.implied_independencies(remote):
            assert_type(statement, fs.Independence)
        await fs.aio.is_separated(g, "A", "B")  # wrong
        await fs.aio.batch.is_separated(remote)  # wrong
        await fs.aio.find_separator(remote, "A", "B", method="minimun")  # wrong
"""
FUNCTIONS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (fs, fs.batch, fs.aio, fs.aio.batch, data)
    for name in module.__all__
    if inspect.isfunction(getattr(module, name))
}


def test_mypy_refuses_exactly_the_wrong_calls(monkeypatch, tmp_path):
    monkeypatch.chdir(Path(__file__).parent.parent)  # for the project's settings and mypy's cache
    (path := tmp_path / "program.py").write_text(PROGRAM)
    report, _, _ = api.run([str(path)])
    refused = set(map(int, re.findall(r"program\.py:(\d+): error", report)))
    lines = enumerate(PROGRAM.split("\n"), start=1)
    assert refused == {number for number, line in lines if line.endswith("# wrong")}, report


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_shows_named_parameters_with_short_types(name):
    signature = inspect.signature(FUNCTIONS[name])
    assert signature.return_annotation is not signature.empty
    for parameter in signature.parameters.values():
        assert parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        assert parameter.annotation is not parameter.empty
        assert len(str(parameter)) < 160


def test_the_help_of_a_batch_describes_the_batch():
    text = fs.batch.find_adjustment_set.__doc__
    assert "`SetAnswers`" in text
    assert "fs.batch.find_adjustment_set(" in text
    assert "None" not in text


@pytest.mark.parametrize("value", [0, 11, 1.0, True, "3", None])
def test_an_option_that_is_a_number_is_checked(value):
    count = WholeNumber(least=1, most=10)
    assert count.checked("count", 10) == 10
    with pytest.raises(fs.InvalidQuery, match="count must be a whole number from 1 to 10"):
        count.checked("count", value)
