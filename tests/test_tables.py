"""pandas and Arrow columns into batches, and answers out as tables."""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fastsep as fs

G = fs.Graph([("A", "B"), ("B", "C"), ("C", "NA")])
NUMBERED = fs.Graph.from_arrays(4, [0, 1, 2], [1, 2, 3])
FLAT = [
    list,
    np.array,
    pd.Index,
    pa.array,
    lambda v: pd.Series(v, index=range(len(v), 0, -1)),
    lambda v: pd.Series(v, dtype="category"),
    lambda v: pd.Series(v).convert_dtypes(),
    lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    lambda v: pa.array(v).dictionary_encode(),
    lambda v: pa.chunked_array([v[:1], v[1:]]),
]
NESTED = [list, pd.Series, pa.array, lambda v: pa.array(v).to_pandas()]


@pytest.mark.parametrize("g", [G, NUMBERED])
@pytest.mark.parametrize("nested", NESTED)
@pytest.mark.parametrize("flat", FLAT)
def test_columns_of_names(g, flat, nested):
    a, b, c, d = g.nodes
    answers = fs.batch.is_separated(g, flat([a, a, b]), flat([c, d, d]), nested([[], [b, c], [a]]))
    assert answers.tolist() == [False, True, False]


def test_a_frame_gives_a_set_a_row_and_not_its_titles():
    given = pd.DataFrame({"B": ["NA", "B"], "NA": ["NA", "NA"]})
    assert fs.batch.is_separated(G, ["A", "A"], "C", given).tolist() == [False, True]


@pytest.mark.parametrize(
    ("g", "column"),
    [
        (G, pd.Series(["A", None])),
        (G, pa.array(["A", None])),
        (G, pa.array([["A"], None])),
        (NUMBERED, pd.Series([0, None], dtype="Int64")),
        (NUMBERED, pa.array([0, None])),
        (NUMBERED, pa.array([0, 9])),
        (NUMBERED, [0, "1"]),
    ],
)
def test_a_missing_or_unknown_value_is_an_error_of_its_row(g, column):
    with pytest.raises(fs.InvalidQuery, match="row 1: "):
        fs.batch.ancestors(g, column)


def test_no_set_differs_from_the_empty_set():
    g = fs.Graph([("A", "B"), ("C", "B")])
    answers = fs.batch.find_separator(g, "A", ["B", "C"])
    assert fs.to_frame(g, answers).to_dict("list") == {"found": [False, True], "set": [None, ()]}
    assert fs.to_arrow(g, answers).to_pydict() == {"found": [False, True], "set": [None, []]}


def test_tests_and_closures():
    separated = fs.batch.is_separated(G, "A", "C", [[], ["B"]])
    assert fs.to_frame(G, separated).to_dict("list") == {"answer": [False, True]}
    above = fs.batch.ancestors(NUMBERED, [0, 2])
    assert fs.to_arrow(NUMBERED, above).to_pydict() == {"set": [[0], [0, 1, 2]]}


def test_listings_by_name_and_in_chunks_give_one_table_that_batches_take_back():
    frame = fs.to_frame(G, fs.implied_independencies(G))
    assert len(frame) == 4
    assert frame.equals(fs.to_frame(G, fs.batch.implied_independencies(G)))
    assert fs.batch.is_separated(G, frame.x, frame.y, frame.given).all()
    arrow = fs.to_arrow(G, fs.batch.implied_independencies(G))
    assert fs.batch.is_separated(G, *arrow.columns).all()


def test_other_listings():
    assert fs.to_frame(G, fs.minimal_separators(G, "A", "NA"))["set"].tolist() == [("B",), ("C",)]
    assert fs.to_frame(G, fs.minimal_separators(G, "A", "B")).empty
    instruments = fs.to_arrow(G, fs.instruments(G, "B", "C")).to_pydict()
    assert instruments == {"node": [["A"]], "given": [[]]}


def test_what_is_no_table():
    with pytest.raises(fs.InvalidQuery, match="not a frozenset"):
        fs.to_frame(G, fs.ancestors(G, "B"))
    g = fs.Graph([(7, "7")])
    with pytest.raises(fs.InvalidQuery, match="cannot tell"):
        fs.to_arrow(g, fs.batch.ancestors(g, [7]))


def test_a_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(fs.FastsepError, match="to_frame needs pandas: pip install pandas"):
        fs.to_frame(G, [])


def test_reasons_are_refused_and_not_cut_down_to_their_nodes():
    g = fs.Graph([("X", "M"), ("M", "Y")])
    with pytest.raises(fs.InvalidQuery, match="Reason cannot be made a table"):
        fs.to_frame(g, fs.why_not_adjustment_set(g, "X", "Y", "M"))
