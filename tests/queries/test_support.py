"""The documented table of queries and kinds is what the product does."""

import pytest

import fastsep as fs
from fastsep.graph.kinds import KINDS
from tests import support
from tests.kinds import drawn

_EDGES = {
    "dag": "a->b->c, s->a",
    "admg": "a->b<->c, s->a",
    "cyclic": "a->b->c->b, s->a",
    "chain": "a->b--c, s->a",
    "undirected": "a--b--c, s--a",
    "cpdag": "a--b--c, s--a",
    "mpdag": "a->b->c, s--a",
    "mag": "a->b<->c, s->a",
    "pag": "a o-> b, c o-> b, s o-o a",
}


def test_the_table_is_current():
    assert support.documented() == support.table(), "run: python -m tests.support"


@pytest.mark.parametrize("selected", [(), "s"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_query_is_refused_exactly_where_the_table_says(kind, selected):
    rows = [line.strip("|").split("|") for line in support.documented().splitlines()[2:]]
    cells = {title.strip(): each[list(KINDS).index(kind)] for title, *each in rows}
    g = fs.Graph(drawn(_EDGES[kind]), kind=kind, selected=selected)
    for query, options in support.calls():
        titles = [f"`{query.name}`", *(f'`{query.name}`, `{k}="{v}"`' for k, v in options.items())]
        takes = all(("S" if selected else "✓") in cells[t] for t in titles if t in cells)
        answer = support.ask(g, query, options, "abc")
        refused = isinstance(answer, tuple) and answer[0] is fs.UnsupportedQuery
        assert refused != takes, (query.name, options, answer)


@pytest.mark.parametrize("query", [fs.find_adjustment_set, fs.adjustment_sets, fs.is_amenable])
def test_a_mag_with_undirected_edges_has_no_adjustment(query):
    with pytest.raises(fs.UnsupportedQuery, match="'--' edges, which mean selection"):
        query(fs.Graph(drawn("a--b->c"), kind="mag"), "b", "c")
