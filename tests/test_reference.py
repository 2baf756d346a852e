"""The brute-force definitions give the known answers too, and owe nothing to the product."""

import ast
from pathlib import Path

import pytest

from tests import corpus, reference
from tests import reference_identification as criteria
from tests.reference import NONE

FACTS = [f for f in corpus.PITFALLS + corpus.WORKED_EXAMPLES if not isinstance(f.expected, type)]


@pytest.mark.parametrize("fact", FACTS, ids=str)
def test_known_answers(fact):
    g = corpus.graph_of(fact.graph)
    edges = ([(u, v) for u, t, v in g.edges() if t == arrow] for arrow in ("->", "<->"))
    model = reference.Model(g.nodes, *edges, fact.latent)
    sets = [frozenset([a] if isinstance(a, str) else a) for a in fact.arguments]
    if fact.query == "implied_independencies":
        expected = {(frozenset((x, y)), frozenset(z)) for x, y, z in fact.expected}
        assert model.missing_edge_basis() == expected
    elif fact.query == "moralize":
        assert model.moralize(*sets)[1] == set(map(frozenset, fact.expected))
    elif fact.query == "find_frontdoor_set":
        assert criteria.frontdoor_sets(model, *sets, NONE, NONE) == [fact.expected]
    elif fact.query == "find_sequential_backdoor":
        histories = criteria.histories(model, fact.arguments[0], sets[1], NONE)
        valid = [h for h in histories if criteria.is_sequential_backdoor(model, *sets, h)]
        assert valid == [fact.expected]
    elif fact.query in ("is_frontdoor_set", "is_instrument"):
        assert getattr(criteria, fact.query)(model, *sets) == fact.expected
    elif isinstance(fact.expected, list):
        assert getattr(model, fact.query)(*sets) == set(map(frozenset, fact.expected))
    else:
        assert getattr(model, fact.query)(*sets) == fact.expected


def test_imports_only_the_standard_library():
    tree = ast.parse(Path(reference.__file__).read_text(encoding="utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {node.module for node in imports} == {"itertools", "typing"}
