import pytest

import fastsep as fs
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from tests import corpus

STAND_INS = {
    "graph": lambda g: g,
    "local": lambda g: Engine(g.structure, Plan(path="local", shortcuts=False)),
    "lanes": lambda g: Engine(g.structure, Plan(path="lanes", shortcuts=False)),
    "rustworkx": fs.Graph.to_rustworkx,
}
each_stand_in = pytest.mark.parametrize("stand_in", STAND_INS.values(), ids=STAND_INS)


@each_stand_in
@pytest.mark.parametrize("fact", corpus.WORKED_EXAMPLES, ids=str)
def test_worked_examples(fact, stand_in):
    corpus.check_fact(fact, stand_in)


@each_stand_in
@pytest.mark.parametrize("fact", corpus.PITFALLS, ids=str)
def test_pitfalls(fact, stand_in):
    corpus.check_fact(fact, stand_in)


@each_stand_in
@pytest.mark.parametrize("path", corpus.answer_files())
def test_answers_of_dagitty(path, stand_in):
    corpus.check_answers(path, stand_in)
