"""pandas, polars, DuckDB and Arrow columns into batches, and answers out as tables."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastsep as fs
from fastsep.columns import lookup
from fastsep.columns import lookup as columns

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
    lambda v: pa.array([v[1], *v, v[0]])[1:-1],
    lambda v: pa.chunked_array([pa.array(part).dictionary_encode() for part in (v[:1], v[1:])]),
    lambda v: pa.array(v * 2).dictionary_encode()[: len(v)][::-1][::-1],
    lambda v: pa.chunked_array([pa.array(v).dictionary_encode()[i : i + 1] for i in range(len(v))]),
    pd.Categorical,
    lambda v: pd.Categorical(v, ["unused", -1, *set(v)]),
    pl.Series,
    lambda v: pl.Series(v, dtype=pl.Categorical if isinstance(v[0], str) else pl.UInt8),
    lambda v: pl.Series(v, dtype=pl.Object),
    lambda v: pl.DataFrame({"title": v}),
    lambda v: duckdb.from_arrow(pa.table({"title": v})),
    lambda v: pa.table({"title": v}).to_reader(),
]
NESTED = [
    list,
    pd.Series,
    pa.array,
    lambda v: pa.array(v).to_pandas(),
    lambda v: pa.array(v).to_pandas(types_mapper=pd.ArrowDtype),
    lambda v: pa.array([v[1], *v])[1:],
    lambda v: pa.chunked_array([v[:2], v[2:]]),
    lambda v: pa.array(v, pa.list_view(pa.array(v).type.value_type)),
    lambda v: pa.array(v, pa.list_(pa.dictionary(pa.int8(), pa.array(v).type.value_type))),
    pl.Series,
    lambda v: duckdb.from_arrow(pa.table({"title": v})),
]
# Names that are not their positions, and enough of them that short columns are looked up singly.
SPARSE = fs.Graph([(30, 20), (20, 10), (10, 0)])
LARGE = fs.Graph([("A", "B"), ("B", "C"), ("C", "NA")], nodes=[*G.nodes, *range(99), "\ud800"])


@pytest.mark.parametrize("g", [G, NUMBERED, SPARSE, LARGE])
def test_columns_of_names(g):
    a, b, c, d = g.nodes[:4]
    for flat, nested in [*((each, list) for each in FLAT), *((list, each) for each in NESTED)]:
        x, y, given = flat([a, a, b]), flat([c, d, d]), nested([[], [b, c], [a]])
        assert fs.batch.is_separated(g, x, y, given).tolist() == [False, True, False]


def test_a_name_is_matched_exactly_and_by_its_type():
    nodes = ["7", 7, "", " a", "é", "e\u0301", "a\0", -1, 2**63, 2**80, "\ud800"]
    g = fs.Graph([], nodes=nodes)
    for type, chosen in [
        (pa.string(), [0, 2, 3, 4, 5, 6]),
        (pa.string_view(), [6, 0]),
        (pa.int8(), [1, 7]),
        (pa.uint64(), [8, 1]),
    ]:
        column = pa.array([nodes[v] for v in chosen], type)
        assert fs.batch.ancestors(g, column).indices.tolist() == chosen
    for column in pa.array([0, 0]), pa.array([2**64 - 1] * 2, pa.uint64()), pa.array(["a", "a"]):
        with pytest.raises(fs.InvalidQuery, match="row 0: unknown node"):
            fs.batch.ancestors(g, column)


@pytest.mark.parametrize("column", [[True], [1.0], [b"A"], [[[1]]], [[True]]])
def test_what_only_looks_like_a_name(column):
    for g in G, NUMBERED:
        with pytest.raises(fs.InvalidQuery, match="row 0: a node name is a str or an int"):
            fs.batch.ancestors(g, pa.array(column))


def test_columns_without_rows_or_members():
    for none in pa.array([]), pa.chunked_array([], pa.list_(pa.string())), pl.Series([], dtype=str):
        assert len(fs.batch.is_separated(G, none, none, none)) == 0
    assert fs.batch.is_separated(G, "A", "C", pl.Series([[], []])).tolist() == [False, False]


QUESTIONS = {"given": [[], ["B"]], "y": ["C", "NA"], "x": ["A", "A"]}
TABLES = [
    pa.table,
    pa.record_batch,
    pl.DataFrame,
    lambda columns: pd.DataFrame(columns, index=["B", "C"]),
    lambda columns: pa.table(columns).to_reader(1),
    lambda columns: duckdb.from_arrow(pa.table(columns)),
]


@pytest.mark.parametrize("table", TABLES)
def test_a_table_gives_its_columns_by_title(table):
    assert fs.batch.is_separated(G, table=table(QUESTIONS)).tolist() == [False, True]
    pairs = table({"x": ["A", "A"], "y": ["C", "NA"]})
    assert fs.batch.is_separated(G, table=pairs, given={"B"}).all()
    with pytest.raises(fs.InvalidQuery, match="'given', but find_separator takes only x, y, inc"):
        fs.batch.find_separator(G, table=table(QUESTIONS))
    with pytest.raises(fs.InvalidQuery, match="given is given twice"):
        fs.batch.is_separated(G, table=table(QUESTIONS), given={"B"})


@pytest.mark.parametrize("table", TABLES)
def test_any_table_gives_names_side_by_side(table):
    flat, mixed = {"B": ["NA", "B"], "C": ["NA", "NA"]}, {"B": [[], ["B"]], "C": ["NA", "NA"]}
    for given in flat, mixed:
        assert fs.batch.is_separated(G, "A", "C", table(given)).tolist() == [False, True]


def test_a_table_may_say_which_member_each_row_asks():
    e = fs.Ensemble([G, G.edit(remove=[("A", "B")])])
    table = pl.DataFrame({"x": ["A", "A"], "y": ["C", "C"], "graph": [1, 0]})
    assert fs.batch.is_separated(e, table=table).tolist() == [True, False]


def test_polars_and_pandas_need_no_pyarrow(monkeypatch):
    monkeypatch.setattr(columns, "_has_pyarrow", lambda: False)
    x, y, given = pl.Series([0, 0]), pd.Series([2, 3], dtype="Int8"), pl.Series([[], [1]])
    assert fs.batch.is_separated(NUMBERED, x, y, given).tolist() == [False, True]
    with pytest.raises(fs.InvalidQuery, match="row 1: x has a missing value"):
        fs.batch.ancestors(NUMBERED, pl.Series([0, None]))


def test_names_are_read_and_written_without_numba_or_pandas():
    script = """
import sys, polars, fastsep as fs
assert "pyarrow" not in sys.modules
g = fs.Graph([("A", "B")])
request = fs.batch.ancestors.request(g, polars.Series([["B"], ["A", None]]))
assert fs.to_arrow(g, request.columns["x"]).to_pydict() == {"set": [["B"]]}
assert not {"numba", "pandas", "grpc"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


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
        (G, pl.Series(["A", None])),
        (G, pl.Series([["A", "B"], ["A", None]])),
        (G, pl.Series([["A"], None, ["Q"]])),
        (G, pl.Series([["A"], ["Q"], None])),
        (G, pl.Series(["A", None], dtype=pl.Enum(["A"]))),
        (G, pl.Series([["A"], None], dtype=pl.Array(str, 1))),
        (G, pd.Series(["A", None], dtype="category")),
        (G, pa.array(["A", None]).dictionary_encode("encode")),
        (G, pa.table({"a": ["A", "A", "Q"], "b": ["B", None, "B"]})),
        (G, pa.array([{"a": "A"}, None])),
        (LARGE, pa.array(["A", None])),
        (LARGE, pa.array(["A"] + [None] * 99)),
        (NUMBERED, pl.Series([0, None])),
        (NUMBERED, pa.array([0, 2**32])),
        (NUMBERED, np.array([[0, 1], [2, -1]])),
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


@pytest.mark.parametrize("wide", [pl.Int128, pl.UInt128])
def test_integers_that_only_polars_has(wide):
    g = fs.Graph([(0, 1), (1, 2**100)])
    frame = pl.DataFrame(
        {"x": [0, 0, None], "y": [2**100] * 3, "given": [[1], [], []]},
        {"x": wide, "y": wide, "given": pl.List(wide)},
    )
    for columns_ in frame.to_dict(), {"table": frame}, {"table": frame.to_struct()}:
        some = fs.batch.is_separated(g, **columns_, keep_going=True)
        assert some.answers.tolist() == [True, False] and "missing value" in some.errors[2]
    both = frame.select("x", "y")[:2]
    for side_by_side in both, both.to_struct():
        assert fs.batch.markov_blanket(g, side_by_side).tolist() == [[1], [1]]
    numbers = pl.Series([0, 1, None], dtype=wide)
    assert fs.NodeSets(numbers[:2]).tolist() == [[0], [1]]
    assert fs.Graph.from_arrays(2, numbers[:1], numbers[1:2]) == fs.Graph([(0, 1)])
    matrix = pl.DataFrame({"a": [0, 0], "b": [1, 0]}).cast(wide)
    assert fs.Graph.from_adjacency(matrix) == fs.Graph([(0, 1)])
    assert columns.to_pandas(matrix.cast({"a": pl.Int64})).equals(matrix.cast(pl.Int64).to_pandas())
    e = fs.Ensemble([fs.Graph([(0, 1)]), fs.Graph(nodes=[0, 1])])
    some = fs.batch.is_separated(e, 0, 1, graph=numbers, keep_going=True)
    assert some.answers.tolist() == [False, True] and "missing value" in some.errors[2]


def test_a_column_that_arrow_or_python_cannot_hold_is_bad_input():
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return pl.DataFrame({"x": [1]}, {"x": pl.Int128}).__arrow_c_stream__()

    for columns_ in (
        {"x": Stream()},
        {"table": Stream()},
        {"x": duckdb.sql("select 'infinity'::date")},
    ):
        with pytest.raises(fs.InvalidQuery, match="cannot be read as text or integers"):
            fs.batch.ancestors(NUMBERED, **columns_)


def test_a_column_of_pandas_2_keeps_its_chunks(monkeypatch):
    monkeypatch.delattr(pd.Series, "__arrow_c_stream__", raising=False)
    chunks = pa.chunked_array([["A", "B"], ["C"]])
    rows = lookup.as_rows(pd.Series(chunks, dtype=pd.ArrowDtype(pa.string())))
    assert rows.equals(chunks) and rows.num_chunks == 2
