import pickle

import numpy as np
import pytest

import fastsep as fs

ROWS = [[4], [], [0, 2], [], [1, 1, 3]]
COLUMNS = [(fs.NodeSets.from_rows(ROWS), ROWS), (fs.NodeSets([3, 0, 5]), [[3], [0], [5]])]


@pytest.mark.parametrize(("sets", "rows"), COLUMNS)
def test_reads_like_a_list_of_rows(sets, rows):
    assert len(sets) == len(rows)
    assert sets.tolist() == [row.tolist() for row in sets] == rows
    assert sets.sizes.tolist() == list(map(len, rows))
    assert [sets[i].tolist() for i in range(-len(rows), len(rows))] == rows * 2
    for outside in (len(rows), -len(rows) - 1):
        with pytest.raises(IndexError):
            sets[outside]


@pytest.mark.parametrize(("sets", "rows"), COLUMNS)
@pytest.mark.parametrize("step", [None, 2, -1])
def test_slices_like_a_list_of_rows(sets, rows, step):
    for start in (None, *range(-7, 7)):
        for stop in (None, *range(-7, 7)):
            assert sets[start:stop:step].tolist() == rows[start:stop:step]


def test_no_rows_and_empty_rows_differ():
    assert fs.NodeSets([]).tolist() == fs.NodeSets([], [0]).tolist() == []
    assert fs.NodeSets([], [0, 0, 0]).tolist() == [[], []]


def test_concatenate():
    (a, a_rows), (b, b_rows) = COLUMNS
    assert fs.NodeSets.concatenate([a[2:], b, a[:0], a]).tolist() == a_rows[2:] + b_rows + a_rows
    assert len(fs.NodeSets.concatenate([])) == 0


def test_equality_is_by_rows():
    assert fs.NodeSets([1, 2]) == fs.NodeSets([1, 2], [0, 1, 2])
    assert fs.NodeSets([1, 2]) != fs.NodeSets([1, 2], [0, 2])
    assert fs.NodeSets([1, 2]) != fs.NodeSets([1, 3])


def test_cannot_be_changed_after_its_check():
    indices, offsets = np.array([1, 2], np.int32), np.array([0, 2], np.int64)
    sets = fs.NodeSets(indices, offsets)
    indices[:] = offsets[:] = -5
    for each in (sets, sets[:1], pickle.loads(pickle.dumps(sets))):
        assert each.tolist() == [[1, 2]]
        for array in (each.indices, each.offsets, each[0]):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = -5


@pytest.mark.parametrize(
    ("indices", "offsets", "message"),
    [
        ([0, -1], None, "row 1: -1 is not a node position"),
        ([0, 1, -1], [0, 2, 2, 3], "row 2: -1 is not a node position"),
        ([2**31], None, "2147483648"),
        ([2**32], None, "4294967296"),
        (np.array([2**64 - 1], np.uint64), None, "18446744073709551615"),
        ([2**70], None, "must hold integers"),
        ([0.0], None, "must hold integers"),
        ([True], None, "must hold integers"),
        (["A"], None, "must hold integers"),
        ([[0, 1]], None, "flat"),
        ([[0, 1], [2]], None, "flat"),
        (0, None, "flat"),
        ([0, 1], [], "start at 0"),
        ([0, 1], [1, 2], "start at 0"),
        ([0, 1], [-1, 2], "start at 0"),
        ([0, 1], [0, 1], "end at the number of indices, 2"),
        ([0, 1], [0, 3], "end at the number of indices, 2"),
        ([0, 1], [0, 2**32 + 2], "end at the number of indices, 2"),
        ([0, 1], [0, 9, 2], "row 1: offsets must not decrease"),
        ([0, 1], [0, -1, 2], "must not decrease"),
        ([0, 1], [0, 2**63 - 1, -(2**63), -1, 2], "must not decrease"),
        ([0, 1], np.array([0, 2**63, 2], np.uint64), "must not decrease"),
        ([0, 1], [0.0, 2.0], "must hold integers"),
    ],
)
def test_bad_arrays(indices, offsets, message):
    with pytest.raises(fs.InvalidQuery, match=message):
        fs.NodeSets(indices, offsets)
