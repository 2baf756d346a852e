"""The tests of independence: their statistics against other libraries', and what they refuse."""

import random
import runpy
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT

import fastsep as fs
from tests.corpus import graph_of
from tests.reference_learning import linear_data

NUMBERS = linear_data(0, 8, 200)[1]
CODES = np.digitize(linear_data(1, 8, 3000)[1], [-0.5, 1])
FRAME = pd.DataFrame(NUMBERS[:, :3], columns=["a", "b", "c"])


def questions(n, largest, count=150):
    """Rows of (x, y, given). Runs of them share x and given, as in a search."""
    rng, rows = random.Random(0), []
    while len(rows) < count:
        x, *rest = rng.sample(range(n), n)
        size = rng.randint(0, largest)
        rows += [(x, y, rest[:size]) for y in rest[size : size + 3]]
    return rows


def check_p_values(make_tests, rows, p_value):
    """Each verdict turns at the peer's p-value, and batches agree with it at a usual alpha."""
    p_values = np.array([p_value(*row) for row in rows])
    assert 0.1 < np.mean(p_values > 0.05) < 0.9
    assert (
        make_tests(0.05).batch(*map(list, zip(*rows, strict=True))).tolist()
        == (p_values > 0.05).tolist()
    )
    for row, p in list(zip(rows, p_values, strict=True))[::3]:
        if 1e-8 < p < 0.99:
            assert make_tests(p * 0.9999)(*row)
            assert not make_tests(p * 1.0001)(*row)


def test_fisher_z_equals_causal_learns():
    peer = CIT(NUMBERS, "fisherz")
    check_p_values(lambda alpha: fs.FisherZ(NUMBERS, alpha), questions(8, 6), peer)


def test_fisher_z_from_a_covariance_matrix():
    matrix, peer = np.cov(NUMBERS.T), CIT(NUMBERS, "fisherz")
    check_p_values(lambda a: fs.FisherZ.from_covariance(matrix, 200, a), questions(8, 3), peer)
    assert np.array_equal(matrix, np.cov(NUMBERS.T))
    assert fs.FisherZ.from_covariance(FRAME.corr(), 200).nodes == ("a", "b", "c")


def test_g_squared_equals_causal_learns():
    check_p_values(lambda alpha: fs.GSquared(CODES, alpha), questions(8, 4), CIT(CODES, "gsq"))


def test_g_squared_with_more_combinations_than_rows():
    rng = np.random.default_rng(0)
    group = rng.integers(40, size=3000)
    given = [rng.permutation(40)[group] // 2 for _ in range(3)]
    x, y = rng.integers(2, size=(2, 3000))
    data = np.column_stack([x, y, *given, group % 2])
    p = CIT(data, "gsq")(0, 1, [2, 3, 4, 5])
    assert [fs.GSquared(data, p * f)(0, 1, [2, 3, 4, 5]) for f in (0.999, 1.001)] == [True, False]


@pytest.mark.parametrize(
    ("tests", "name", "data"),
    [
        *[(fs.FisherZ, "fisherz", linear_data(seed, 14, 300, 2)[1]) for seed in range(4)],
        (fs.GSquared, "gsq", CODES),
    ],
)
def test_the_skeleton_equals_causal_learns(tests, name, data):
    theirs = pc(data, 0.01, name, show_progress=False).G.graph
    ours = {frozenset((u, v)) for u, _, v in fs.pc(tests(data, alpha=0.01)).graph.edges()}
    assert ours == set(map(frozenset, np.argwhere(theirs).tolist()))


@pytest.mark.parametrize("tests", [fs.FisherZ, fs.GSquared])
@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_every_kind_of_table_gives_the_same_graph(tests, table):
    expected = fs.pc(tests(CODES)).graph.edges()
    columns = {f"v{i}": column for i, column in enumerate(CODES.T)}
    if tests is fs.GSquared:
        columns["v0"] = [["low", "None", "high"][code] for code in columns["v0"]]
    edges = fs.pc(tests(table(columns))).graph.edges()
    assert edges == [(f"v{u}", kind, f"v{v}") for u, kind, v in expected]


def test_units_and_layout_change_nothing_and_the_data_are_not_kept():
    expected = fs.pc(fs.FisherZ(NUMBERS)).graph
    scaled = np.asfortranarray(NUMBERS * 10.0 ** np.linspace(-60, 60, 8))
    scaled[:, 4] = NUMBERS[:, 4] + 1e9
    tests = fs.FisherZ(scaled)
    scaled[:] = 0
    assert fs.pc(tests).graph == expected == fs.pc(fs.FisherZ(NUMBERS.tolist())).graph


@pytest.mark.parametrize("tests", [fs.FisherZ(NUMBERS), fs.GSquared(CODES)])
def test_threads_change_no_verdict(tests):
    x, y, given = zip(*combinations(range(8), 3), strict=True)
    repeats = 700 if isinstance(tests, fs.FisherZ) else 10
    columns = [fs.NodeSets(np.tile(column, repeats)) for column in (x, y, given)]
    once = tests.batch(list(x), list(y), list(given))
    assert np.array_equal(tests.batch(*columns, threads=3), np.tile(once, repeats))


@pytest.mark.parametrize("tests", [fs.FisherZ, fs.GSquared])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (FRAME.assign(b=0.1), "column 'b' is constant"),
        (FRAME.assign(b=[np.nan, *range(199)]), "column 'b' has a missing value in 1 of its 200"),
        (FRAME.assign(b=pd.array([None, *range(199)], "Int64")), "'b' has a missing value"),
        (FRAME.assign(b=pd.array([None, *"x" * 199], "string")), "'b' has a missing value"),
        (FRAME.assign(b=["", *"x" * 199]), "'b' has a missing value"),
        (pl.DataFrame({"a": [1, 2, 3, None, 5]}), "'a' has a missing value"),
        (pa.table({"a": [True, False, None, True]}), "'a' has a missing value"),
        (np.ma.masked_equal([[1, 2], [2, 9], [1, 1], [2, 2]], 9), "column 1 has a missing value"),
        (np.where(np.eye(200, 8, 7), np.nan, NUMBERS), "column 7 has a missing value"),
        (FRAME.set_axis(["a", "b", "a"], axis=1), "two nodes are named 'a'"),
        (FRAME[:0], "no rows"),
        (FRAME[[]], "no columns"),
        (FRAME[:3], "3 rows are too few"),
        ({"a": [1, 2, 3], "b": [1, 2]}, "column 'b' has 2 rows, but 'a' has 3"),
        ({"a": [[1], [2, 3]]}, "one value in each row"),
        (NUMBERS[:, 0], r"shape \(rows, columns\)"),
        ("data.csv", "must be a data frame"),
    ],
)
def test_bad_data_are_refused_by_name(tests, data, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        tests(data)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fs.FisherZ(FRAME.assign(b=["x", "y"] * 100)), "'b' holds 'x', which is no number"),
        (lambda: fs.FisherZ(FRAME.assign(b=pd.Categorical([1, 2] * 100))), "'b' holds categories"),
        (lambda: fs.FisherZ(FRAME.assign(b=pd.date_range("2020", periods=200))), "'b' holds"),
        (lambda: fs.FisherZ(FRAME.assign(b=FRAME.b - FRAME.b[0] + [np.inf, 0] * 100)), "infinite"),
        (lambda: fs.FisherZ(FRAME.assign(b=FRAME.b * 1e200)), "'b' runs from .* rescale"),
        (lambda: fs.FisherZ(FRAME.assign(b=FRAME.b * 1e-200)), "'b' runs from .* rescale"),
        (lambda: fs.FisherZ(np.cov(NUMBERS.T)), "from_covariance"),
        (lambda: fs.FisherZ(FRAME, alpha=5), "alpha must be between 0 and 1"),
        (lambda: fs.FisherZ.from_covariance(FRAME, 200), "a row and a column for each"),
        (lambda: fs.FisherZ.from_covariance([[1, 0], [0.5, 1]], 9), "symmetric, but for 0 and 1"),
        (lambda: fs.FisherZ.from_covariance([[1, 2], [2, 1]], 9), "not positive semidefinite"),
        (lambda: fs.FisherZ.from_covariance([[1, 0], [0, 0]], 9), "column 1 is constant"),
        (lambda: fs.FisherZ.from_covariance(np.eye(2) * np.nan, 9), "0 and 0 is nan"),
        (lambda: fs.FisherZ.from_covariance(np.eye(2), 0.01), "rows must be a whole number"),
        (lambda: fs.GSquared(FRAME), "200 rows are too few to test a and b, which have 200 and"),
        (lambda: fs.GSquared({"id": range(300)}), "'id' has 300 distinct values"),
        (lambda: fs.GSquared(CODES, rows_per_df=0), "rows_per_df must be"),
        (lambda: fs.OwnTest(print), "which variables"),
        (lambda: fs.OwnTest(["a"], print), "must be a function"),
    ],
)
def test_what_one_test_refuses(make, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        make()


@pytest.mark.parametrize(
    ("column", "named"), [(3 - 2 * FRAME.a, "a, d"), (FRAME.a + FRAME.c, "a, c, d")]
)
def test_collinear_columns_are_named(column, named):
    """With so few rows, it is each test that finds them."""
    tests = fs.FisherZ(FRAME.assign(d=column, e=NUMBERS[:, 3])[:9], alpha=0.999)
    for ask in (fs.pc, lambda t: t("a", "b", ["c", "d"]), lambda t: t("b", "e", ["a", "c", "d"])):
        with pytest.raises(fs.InvalidQuery, match=f"the columns {named} are collinear"):
            ask(tests)


def test_a_total_is_refused_though_no_test_would_have_all_its_parts():
    frame = pd.DataFrame(NUMBERS, columns=list("abcdefgh"))
    frame["total"] = frame[list("abdegh")].sum(axis=1)
    for make in (fs.FisherZ, lambda data: fs.FisherZ.from_covariance(data.cov(), len(data))):
        with pytest.raises(fs.InvalidQuery, match=r"columns a, b, d, e, g.* are collinear"):
            make(frame)


def test_too_few_rows_for_fisher_z():
    tests = fs.FisherZ(NUMBERS[:5], alpha=0.999)
    with pytest.raises(fs.InvalidQuery, match=r"5 rows are too few to test .* given .*max_given=1"):
        fs.pc(tests)
    assert fs.pc(tests, max_given=1).cut_short


def test_a_sparse_table_gives_no_verdict_and_removes_no_edge():
    rng = np.random.default_rng(0)
    b = rng.integers(4, size=150)
    a, c = np.where(rng.random((2, 150)) < 0.8, b, rng.integers(4, size=(2, 150)))
    tests = fs.GSquared({"a": a, "b": b, "c": c})
    with pytest.raises(fs.InvalidQuery, match="150 rows are too few to test a and c given b"):
        tests("a", "c", "b")
    with pytest.warns(UserWarning, match="3 of 6 tests could not be made.*too few to test"):
        learned = fs.pc(tests)
    assert (len(learned.graph.edges()), learned.tests, learned.skipped) == (3, 3, 3)
    assert len(fs.pc(fs.GSquared({"a": a, "b": b, "c": c}, rows_per_df=2)).graph.edges()) == 2


def test_a_copied_category_does_not_remove_the_edges_of_both():
    a, noise = np.random.default_rng(0).integers(2, size=(2, 500))
    with pytest.warns(UserWarning, match="never both vary"):
        learned = fs.pc(fs.GSquared({"a": a, "copy": 1 - a, "b": a + noise}))
    assert len(learned.graph.edges()) == 3


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ((["a", "a"], ["b", "z"]), "row 1: unknown node 'z'"),
        ((["a", "a"], ["b", "c"], [[], ["c"]]), "row 1: a test names 'c' more than once"),
        (([["a", "b"]], ["c"]), "row 0: a test takes one node as x, not 2"),
        ((fs.NodeSets([0, 3]), "b"), "row 1: x holds position 3"),
        ((["a", "a"], ["b"]), "differ in their number of rows"),
    ],
)
def test_bad_rows(columns, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.FisherZ(FRAME).batch(*columns)


def test_only_g_squared_needs_an_extra():
    program = """
import sys
sys.modules.update(pandas=None, pyarrow=None)
import numpy as np, fastsep as fs
data = np.random.default_rng(0).integers(2, size=(99, 3))
fs.pc(fs.FisherZ(data))
assert "scipy.special" not in sys.modules
sys.modules["scipy.special"] = None
fs.GSquared(data)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr.endswith("GSquared needs scipy.special: pip install 'fastsep[data]'\n")


def test_an_empty_batch():
    assert fs.FisherZ(FRAME).batch([], []).tolist() == []


TRUTH = graph_of("a->c<-b, c->d->e")


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda *row: fs.is_separated(TRUTH, *row), {}),
        (lambda *row: 0.5 * fs.is_separated(TRUTH, *row), {"alpha": 0.1}),
        (lambda *rows: fs.batch.is_separated(TRUTH, *rows), {"batch": True}),
        (lambda *rows: fs.batch.is_separated(TRUTH, *rows).tolist(), {"batch": True}),
        (lambda *rows: 0.5 * fs.batch.is_separated(TRUTH, *rows), {"batch": True, "alpha": 0.1}),
    ],
)
def test_a_users_function(function, options):
    assert fs.pc(fs.OwnTest(function, TRUTH.nodes, **options)).graph == fs.to_cpdag(TRUTH)


@pytest.mark.parametrize(
    ("answer", "options", "message"),
    [
        (0.3, {}, "a and b returned 0.3, but must return True or False; for p-values, give"),
        (True, {"alpha": 0.1}, "returned True, but must return a p-value"),
        (3.2, {"alpha": 0.1}, "returned 3.2, but must return a p-value"),
        ((1.0, 0.5), {"alpha": 0.1}, "must return a p-value"),
        (np.array([0.3]), {"batch": True}, "must return True or False"),
        (np.array([-1.0]), {"batch": True, "alpha": 0.1}, "must return a p-value"),
        (True, {"batch": True}, "an answer for each of 1 rows"),
    ],
)
def test_a_wrong_sort_of_answer(answer, options, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.pc(fs.OwnTest(lambda *_: answer, ["a", "b"], **options))


@pytest.mark.parametrize("answer", [None, np.nan])
def test_no_answer_keeps_the_edge(answer):
    with pytest.warns(UserWarning, match="the test of a and b gave no answer"):
        learned = fs.pc(fs.OwnTest(lambda *_: answer, ["a", "b"], alpha=0.1))
    assert learned.graph.edges() == [("a", "--", "b")]


def test_the_example(capsys):
    runpy.run_path(
        str(Path(__file__).parents[2] / "examples" / "own_batch_test.py"), {}, "__main__"
    )
    by_ranks, by_values = capsys.readouterr().out.splitlines()
    truth = str([(0, "->", 2), (1, "->", 2), (2, "->", 3), (3, "->", 4)])
    assert by_ranks.endswith(truth)
    assert not by_values.endswith(truth)
