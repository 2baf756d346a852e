"""Edge lists in Parquet."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import fastsep as fs

EDGES = {"from": ["b", "001", "NA", "alone"], "to": ["1", "b", "b", None], "weight": [0.5] * 4}
GRAPH = fs.Graph([("b", "1"), ("001", "b"), ("NA", "b")], ["b", "1", "001", "NA", "alone"])


@pytest.fixture
def read(tmp_path):
    def read(columns, reader=fs.read, **options):
        parquet.write_table(pa.table(columns), tmp_path / "edges")
        return reader(tmp_path / "edges", **options)

    return read


@pytest.mark.parametrize(
    "save",
    [
        lambda path: parquet.write_table(pa.table(EDGES), path, row_group_size=1),
        lambda path: pl.DataFrame(EDGES).write_parquet(path),
        lambda path: (
            pl.DataFrame(EDGES).cast({"to": pl.Enum(["unused", "b", "1"])}).write_parquet(path)
        ),
        lambda path: pd.DataFrame(EDGES, index=[5, 3, 9, 1]).to_parquet(path),
        lambda path: pd.DataFrame(EDGES).set_index("from").to_parquet(path),
        lambda path: duckdb.from_arrow(pa.table(EDGES)).write_parquet(path),
    ],
)
def test_as_each_library_saves_it(tmp_path, save):
    save(path := str(tmp_path / "edges.parquet"))
    g = fs.read(path)
    assert g == GRAPH and g.nodes == GRAPH.nodes


def test_names_are_exact(read):
    names = [" a", "a", "'a'", "' a'", "#b", "=1", "<NA>", "source", "target", "a\nb"]
    assert list(read({"source": names[:-1], "target": names[1:]}).nodes) == names


def test_integers_stay_integers(read):
    assert read({"u": [10, -2], "v": [-2, 0]}).edges() == [(10, "->", -2), (-2, "->", 0)]
    # pandas makes floats of integers that stand beside a missing value.
    assert read({"u": [1, 3], "v": [2.0, None]}).nodes == (1, 2, 3)
    assert read({"u": [1], "v": ["b"]}).nodes == ("1", "b")
    assert read({"u": [1], "v": [None]}).nodes == (1,)


def test_types_marks_and_lags(read):
    g = read({"kind of edge": ["->", "<->", None], "child": list("BCA"), "parent": list("ABD")})
    assert set(g.edges()) == {("A", "->", "B"), ("B", "<->", "C"), ("D", "->", "A")}
    g = read({"source": ["A", "B"], "target": ["B", "C"], "bidirected": [False, True]})
    assert g.edges() == [("A", "->", "B"), ("B", "<->", "C")]
    assert read({"name": [1, 2], "to": [2, None], "latent": [True, False]}).latent == {1}
    lagged = {"cause": ["rain"], "effect": ["river"], "lag": [2]}
    assert read(lagged, fs.read_lagged).links() == [("rain", "->", "river", 2)]
    with pytest.raises(fs.InvalidGraph, match="row 0, counted from 0, column 'lag'"):
        read(lagged)


def test_no_rows(read):
    assert read(pa.table(EDGES)[:0]).nodes == ()


def test_unknown_titles_need_a_word_unless_there_are_two(read):
    columns = {"a": ["A"], "b": ["B"], "c": [1]}
    with pytest.raises(fs.InvalidGraph, match="which of the columns"):
        read(columns)
    assert read(columns, header=True).edges() == [("A", "->", "B")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"node": ["A"], "parents": [["B"]]}, "give each edge a row"),
        ({"source": [0.5], "target": [1.0]}, "'source' holds double"),
        ({"source": ["A"], "target": ["B"], "type": ["both"]}, "column 'type'"),
        ({"source": ["A"], "target": ["B"], "latent": [True]}, "is not read"),
        ({"source": ["é"], "target": ["e\u0301"]}, "spelled in two ways"),
        ({"source": ["A"]}, "which of the columns"),
    ],
)
def test_what_is_refused(read, columns, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        read(columns)


def test_a_file_that_is_not_parquet(tmp_path):
    (path := tmp_path / "edges.parquet").write_text("a,b\n")
    with pytest.raises(fs.InvalidGraph, match=r"edges\.parquet: the Parquet file is damaged"):
        fs.read(path)


def test_a_folder_of_parts(tmp_path):
    for row in range(4):
        part = {title: column[row : row + 1] for title, column in EDGES.items()}
        parquet.write_table(pa.table(part), tmp_path / f"part-{row:05}.snappy.parquet")
    (tmp_path / "_SUCCESS").touch()
    g = fs.read(tmp_path)
    assert g == GRAPH and g.nodes == GRAPH.nodes


def test_a_folder_of_lagged_links(tmp_path):
    parquet.write_table(pa.table({"from": ["a"], "to": ["a"], "lag": [1]}), tmp_path / "0")
    assert fs.read_lagged(tmp_path).links() == [("a", "->", "a", 1)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "a").unlink(), "holds no Parquet parts"),
        (lambda folder: (folder / "b").touch(), "'b' is no Parquet file"),
        (lambda folder: (folder / "b").write_bytes(b"PAR1\x15 cut"), "b: the Parquet file is dam"),
        (lambda folder: (folder / "lag=1").mkdir(), "without partitions"),
        (lambda folder: (folder / "_temporary").mkdir(), "has not ended"),
        (lambda folder: (folder / "_delta_log").mkdir(), "Delta"),
        (
            lambda folder: pl.DataFrame({"to": [1]}).write_parquet(folder / "b"),
            "'a' and 'b' differ",
        ),
    ],
)
def test_a_folder_that_is_no_whole_table(tmp_path, spoil, message):
    parquet.write_table(pa.table(EDGES), tmp_path / "a")
    spoil(tmp_path)
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.read(tmp_path)
