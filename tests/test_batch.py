"""The forms that a column takes, and what a bad row does. tests/kernels checks the answers."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastsep as fs
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan

# The positions are neither the names nor a topological order.
CHAIN = fs.Graph([("a1", "b1"), ("b1", "c1"), ("c1", "d1")], nodes=["d1", "b1", "a1", "c1"])
NUMBERED = fs.Graph.from_arrays(5, [0, 1, 2, 4], [1, 2, 3, 3], latent=[4])
# Each batch function, with its columns.
FUNCTIONS = {
    "ancestors": ("x",),
    "descendants": ("x",),
    "connected": ("x", "given"),
    "is_separated": ("x", "y", "given"),
    "find_separator": ("x", "y", "include", "exclude"),
    "is_minimal_separator": ("x", "y", "z", "include", "exclude"),
    "is_adjustment_set": ("x", "y", "z"),
    "is_backdoor_set": ("x", "y", "z"),
    "find_adjustment_set": ("x", "y", "include", "exclude"),
}
GOOD = {"x": [0], "y": [3], "given": [1], "z": [1], "include": [1], "exclude": [2]}


@pytest.mark.parametrize(
    "x",
    [
        "a1",
        {"a1"},
        frozenset({"a1"}),
        ["a1", "a1"],
        ("a1", {"a1"}),
        [["a1"], ["a1", "a1"]],
        np.array(["a1", "a1"]),
        np.array([["a1"], ["a1"]], object),
        fs.NodeSets([2, 2]),
        fs.NodeSets([2, 2, 2], [0, 1, 3]),
    ],
    ids=repr,
)
def test_column_forms(x):
    assert fs.batch.is_separated(CHAIN, x, "d1", [[], "b1"]).tolist() == [False, True]


def test_a_column_may_be_a_generator():
    answers = fs.batch.is_separated(CHAIN, "a1", "d1", (iter(z) for z in ([], ["b1"])))
    assert answers.tolist() == [False, True]


@pytest.mark.parametrize("given", [None, (), set(), [[], []], fs.NodeSets([], [0, 0, 0])], ids=repr)
def test_nothing_given(given):
    assert fs.batch.is_separated(NUMBERED, [0, 0], [4, 2], given).tolist() == [True, False]


def test_plain_integers_are_names_and_only_node_sets_are_positions():
    g = fs.Graph([(2, 1), (1, 0)])
    assert fs.batch.ancestors(g, [0]).tolist() == [[0, 1, 2]]
    assert fs.batch.ancestors(g, np.array([0])).tolist() == [[0, 1, 2]]
    assert fs.batch.ancestors(g, fs.NodeSets([0])).tolist() == [[0]]


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", ">i4", "i8", "u8"])
def test_integer_arrays_of_any_type_and_stride(dtype):
    table = np.array([[0, 4, 1, 2], [0, 4, 3, 3]], dtype)
    answers = fs.batch.is_separated(NUMBERED, table[:, 0], table[:, 1], table[:, 2:])
    assert answers.tolist() == [True, False]


def test_unaligned_arrays():
    x = np.frombuffer(b"\0" + np.array([1, 4], np.int32).tobytes(), np.int32, offset=1)
    assert fs.batch.ancestors(NUMBERED, fs.NodeSets(x)).tolist() == [[0, 1], [4]]


def test_shared_columns_alone_make_one_row():
    assert fs.batch.is_separated(CHAIN, {"a1", "b1"}, "d1", "c1").tolist() == [True]


def test_no_set_and_the_empty_set_differ():
    answers = fs.batch.find_separator(NUMBERED, 0, [1, 4, 2])
    assert (len(answers), answers.found.dtype) == (3, bool)
    assert answers.found.tolist() == [False, True, True]
    assert answers.sets.tolist() == [[], [], [1]]


def test_answers_outlive_later_calls():
    tests = fs.batch.is_separated(NUMBERED, [0, 0], [4, 2])
    searches = fs.batch.find_separator(NUMBERED, [0, 0], [2, 1])
    fs.batch.is_separated(NUMBERED, [0, 0], [2, 4])
    fs.batch.find_separator(NUMBERED, [0, 1], [1, 3])
    assert tests.tolist() == [True, False]
    assert (searches.found.tolist(), searches.sets.tolist()) == ([True, False], [[1], []])


def test_arguments_are_left_as_they_were():
    x, given = np.array([3, 0], np.int32), fs.NodeSets([2, 1, 3], [0, 2, 3])
    fs.batch.connected(NUMBERED, x, given)
    assert (x.tolist(), x.flags.writeable, given.tolist()) == ([3, 0], True, [[2, 1], [3]])


@pytest.mark.parametrize("given", [["b1"], ["b1", "c1", "c1"], fs.NodeSets([1])], ids=repr)
def test_columns_of_different_lengths(given):
    with pytest.raises(fs.InvalidQuery, match=f"x has 2, given has {len(given)}"):
        fs.batch.is_separated(CHAIN, ["a1", "a1"], "d1", given)


def test_node_sets_without_rows_are_not_a_column_of_empty_sets():
    with pytest.raises(fs.InvalidQuery, match="x has 2, given has 0"):
        fs.batch.is_separated(CHAIN, ["a1", "a1"], "d1", fs.NodeSets([]))


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2"])
def test_bad_threads(threads):
    with pytest.raises(fs.InvalidQuery, match="threads"):
        fs.batch.ancestors(CHAIN, "a1", threads=threads)


def faults():
    """(function, column, a bad value for it) for every fault that a row can have."""
    for function, columns in FUNCTIONS.items():
        for column in columns:
            bad = [[5], [*GOOD[column], 2**31 - 2]]
            bad += [[]] * (column in ("x", "y"))
            bad += [[0]] * (column not in ("x", "exclude"))
            bad += [[3]] * (column in ("given", "z", "include") and "y" in columns)
            bad += [[2], [4]] * (column == "include")  # excluded; latent
            yield from ((function, column, value) for value in bad)


@pytest.mark.parametrize(("function", "column", "value"), list(faults()), ids=str)
def test_the_first_bad_row_is_named(function, column, value):
    rows = {name: [GOOD[name]] * 1100 for name in FUNCTIONS[function]}
    rows[column][613] = rows[column][1050] = value
    rows["x"][800] = []
    columns = {name: fs.NodeSets.from_rows(each) for name, each in rows.items()}
    for path in ("local", "lanes"):
        g = Engine(NUMBERED.structure, Plan(path=path, slice_rows=100))
        for threads in (1, 2):
            with pytest.raises(fs.InvalidQuery, match=r"^row 613: ") as refusal:
                getattr(fs.batch, function)(g, **columns, threads=threads)
            assert refusal.value.row == 613


def test_the_first_unknown_name_is_found_across_columns():
    with pytest.raises(fs.InvalidQuery, match="row 1: unknown node 'D1'; did you mean 'd1'"):
        fs.batch.is_separated(CHAIN, ["a1", "a1", "nope"], ["d1", "D1", "d1"])


def test_an_overlap_before_an_unknown_name_is_the_first_bad_row():
    with pytest.raises(fs.InvalidQuery, match=r"^row 1: "):
        fs.batch.is_separated(CHAIN, ["a1", "d1", "nope"], "d1")


@pytest.mark.parametrize(
    ("x", "row"),
    [
        (np.array([0, -1]), 1),
        (np.array([0, 2**32]), 1),
        (np.array([0, 2**64 - 1], np.uint64), 1),
        (np.array([[0, 1], [0, 1], [1, 5]]), 2),
        (np.array([0.0, 1.0]), 0),
        (np.array([True, False]), 0),
        (np.zeros((2, 0), int), 0),
        ([0, None], 1),
        ([0, [[1]]], 1),
    ],
    ids=repr,
)
def test_values_that_name_no_node(x, row):
    with pytest.raises(fs.InvalidQuery, match=f"^row {row}: "):
        fs.batch.ancestors(NUMBERED, x)


def test_a_required_column_cannot_be_none():
    with pytest.raises(fs.InvalidQuery, match="empty"):
        fs.batch.is_separated(NUMBERED, [0], None)


def test_no_position_is_valid_in_the_empty_graph():
    with pytest.raises(fs.InvalidQuery, match=r"^row 0: "):
        fs.batch.ancestors(fs.Graph(), fs.NodeSets([0]))


def test_a_row_error_survives_pickling():
    error = pickle.loads(pickle.dumps(fs.InvalidQuery("x is empty", 7)))
    assert (str(error), error.row) == ("row 7: x is empty", 7)


def test_callers_may_share_a_graph_across_threads():
    n = 3000
    g = fs.Graph.from_arrays(n, np.arange(n - 1), np.arange(1, n))

    def is_right(seed):
        rng = np.random.default_rng(seed)
        x, y, z = ((rng.integers(n // 3, size=700) * 3 + k) for k in range(3))
        expected = ((x < z) == (z < y)).tolist()
        singly = [fs.is_separated(g, *row) for row in zip(x, y, z, strict=True)]
        return fs.batch.is_separated(g, x, y, z, threads=2).tolist() == singly == expected

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, range(12)))


@pytest.mark.parametrize("brief", [0, 10**9])
def test_the_first_bad_row_is_named_whether_rows_are_checked_first_or_by_slice(brief, monkeypatch):
    monkeypatch.setattr("fastsep.engine.batches._BRIEF", brief)
    engine = Engine(fs.Graph.from_arrays(3, [0], [1]).structure, Plan(slice_rows=10))
    x = np.zeros(500, int)
    x[[259, 260, 499]] = 7
    with pytest.raises(fs.InvalidQuery, match="row 259: x holds position 7"):
        fs.batch.is_separated(engine, fs.NodeSets(x), 2, threads=2)


@pytest.mark.parametrize("size", [1, 7, 8, 9, 20])
@pytest.mark.parametrize("row", [0, 17, 29])
@pytest.mark.parametrize("bad", [0, 1, 40])
def test_a_bad_node_is_found_at_any_place_in_given(size, row, bad):
    g = fs.Graph.from_arrays(40, [0], [1])
    x, y = fs.NodeSets([0] * 30), fs.NodeSets([1] * 30)
    for place in range(size):
        given = [list(range(2, 2 + size)) for _ in range(30)]
        given[row][place] = bad
        with pytest.raises(fs.InvalidQuery, match=f"row {row}: "):
            fs.batch.is_separated(g, x, y, fs.NodeSets.from_rows(given))


@pytest.mark.parametrize("bad", [0, 399])
def test_a_bad_row_that_stops_the_other_threads_is_still_named(bad):
    engine = Engine(NUMBERED.structure, Plan(slice_rows=50))
    x = [[0, 1] if row == bad else [1] for row in range(400)]
    with pytest.raises(fs.InvalidQuery, match="takes one node as x") as error:
        fs.batch.is_instrument(engine, x, 3, 2, threads=2)
    assert error.value.row == bad
