"""With `keep_going`, each row gets the answer, or the reason, that it would get alone."""

import random
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fastsep as fs
from fastsep.backend import screening
from fastsep.backend.arguments import lenient_request
from fastsep.backend.query import QUERIES
from fastsep.backend.rules import fault_of

G = fs.Graph([("A", "B"), ("B", "C"), ("C", "D")])
EDGES = [(v, v + 1) for v in range(11)]
WITH_ROWS = [query for query in QUERIES.values() if query.has_rows]


def drawn(query, rng, rows, beyond=0):
    """Columns of all forms, with rows that break each rule."""

    def some():
        return rng.choices(range(12 + beyond), k=rng.choice([0, 1, 1, 1, 2, 3]))

    forms = [
        lambda: fs.NodeSets.from_rows(some() for _ in range(rows)),
        lambda: fs.NodeSets(rng.choices(range(12 + beyond), k=rows)),
        lambda: {v % 12 for v in some()[:1]},
    ]
    columns = {name: rng.choice(forms)() for name in query.columns}
    if "history" in columns and isinstance(x := columns["x"], fs.NodeSets) and rng.random() < 0.8:
        columns["history"] = fs.NodeSets.from_rows(some() + row for row in x.tolist())
    return columns | {"rule": 1}


@pytest.mark.parametrize("query", WITH_ROWS, ids=lambda query: query.name)
def test_screening_equals_the_rules_row_by_row(query):
    rng, seen = random.Random(0), set()
    graph = fs.Graph(EDGES, latent=[3, 9], selected=[5, 11]).structure
    for _ in range(40):
        arguments = drawn(query, rng, rng.choice([0, 1, 2, 20]), beyond=rng.choice([0, 2]))
        request, errors = lenient_request(query, graph.names, arguments)
        good = screening.good_rows(graph, request, errors)
        expected = [fault_of(graph, request, row) for row in range(request.rows)]
        assert errors.tolist() == expected
        assert good.rows == expected.count(None)
        assert not any(fault_of(graph, good, row) for row in range(good.rows))
        seen |= {reason is None for reason in expected}
    assert seen == {True, False}


@pytest.mark.parametrize("by_row", [False, True])
def test_in_an_ensemble_a_row_is_bad_if_it_is_in_a_member_that_it_asks(by_row):
    rng, query = random.Random(1), QUERIES["find_separator"]
    graphs = [fs.Graph(EDGES, latent=latent) for latent in ([], [3, 4], [4, 7])]
    e = fs.Ensemble(graphs)
    for _ in range(30):
        arguments = drawn(query, rng, 8)
        del arguments["rule"]
        arguments["x"] = fs.NodeSets(rng.choices(range(12), k=8))
        asked = rng.choices(range(-1, 4), k=8) if by_row else None
        some = fs.batch.find_separator(e, **arguments, graph=asked, keep_going=True)
        table = fs.to_arrow(e, some).to_pylist()
        assert len(table) == (8 if by_row else 24)
        for row, error in enumerate(some.errors):
            one = {k: v if isinstance(v, set) else v[row : row + 1] for k, v in arguments.items()}
            try:
                alone = fs.batch.find_separator(e, **one, graph=asked and asked[row])
            except fs.InvalidQuery as raised:
                assert error and (error == raised.reason or "member" in error + raised.reason)
            else:
                assert table[row::8] == [
                    r | {"error": None} for r in fs.to_arrow(e, alone).to_pylist()
                ]


@pytest.mark.parametrize("form", [list, pa.array, lambda v: pa.chunked_array([v[:3], v[3:]])])
def test_unknown_and_missing_names_are_bad_rows_like_any_other(form):
    x = form(["A", "Q", None, "A", "A", "A", "Q", "A"])
    given = form([["B"], [], [], None, ["B", "R", "S"], ["A"], None, []])
    some = fs.batch.is_separated(G, x, "C", given, keep_going=True)
    assert some.answers.tolist() == [True, False]
    assert np.flatnonzero(some.answered).tolist() == [0, 7]
    reasons = ["'Q'", "^x has a missing", "^given has a missing", "'R'$", "both hold 'A'", "'Q'"]
    for reason, error in zip(reasons, some.errors[1:7], strict=True):
        assert re.search(reason, error)


def test_in_a_table_a_bad_row_is_neither_a_no_nor_a_lack_of_a_set():
    some = fs.batch.find_separator(G, "A", ["B", "Q", "C"], keep_going=True)
    error = [None, "unknown node 'Q'", None]
    expected = {"found": [False, None, True], "set": [None, None, ["B"]], "error": error}
    assert fs.to_arrow(G, some).to_pydict() == expected
    frame = fs.to_frame(G, some)
    assert frame["found"].tolist() == [False, pd.NA, True]
    assert frame["set"].tolist() == [None, None, ("B",)]
    assert frame["error"].isna().tolist() == [True, False, True]


@pytest.mark.parametrize("x", [[], ["Q"], ["A"]])
def test_no_row_or_only_one(x):
    some = fs.batch.ancestors(G, x, keep_going=True)
    expected = [["A"] if name == "A" else None for name in x]
    assert fs.to_arrow(G, some)["set"].to_pylist() == expected
    assert len(fs.to_frame(G, some)) == len(x)


def test_what_is_wrong_with_the_whole_batch_is_still_an_error():
    with pytest.raises(fs.InvalidQuery, match="differ in their number of rows"):
        fs.batch.is_separated(G, ["A"], ["C", "D"], keep_going=True)
    with pytest.raises(fs.InvalidQuery, match="unknown node 'Q'"):
        fs.batch.is_separated(G, ["A"], "Q", keep_going=True)


def test_a_masked_number_is_a_null():
    g, x = fs.Graph.from_arrays(3, [0], [1]), np.ma.array([0, 1], mask=[False, True])
    some = fs.batch.is_separated(g, x, 2, keep_going=True)
    assert some.answers.tolist() == [True] and "x has a missing value" in some.errors[1]


@pytest.mark.parametrize(
    "graph",
    [
        [1, None, 0],
        pa.array([1, None, 0]),
        pd.Series([1, None, 0], dtype="Int64"),
        np.ma.array([1, 0, 0], mask=[False, True, False]),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_a_row_with_a_null_for_its_member_is_bad(graph):
    e = fs.Ensemble([G, G.edit(remove=[("B", "C")])])
    some = fs.batch.is_separated(e, "A", "C", graph=graph, keep_going=True)
    assert some.answers.tolist() == [True, False]
    with pytest.raises(fs.InvalidQuery, match="graph has a missing value") as refusal:
        fs.batch.is_separated(e, "A", "C", graph=graph)
    assert refusal.value.row == 1 and some.errors.tolist() == [None, refusal.value.reason, None]
