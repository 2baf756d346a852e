"""The engine's own choice of a path: each is taken where it should be, and hands over correctly."""

import numpy as np
import pytest

import fastsep as fs
from fastsep.core.control import AnswerTooLarge, Control
from fastsep.engine import engine, solver
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from tests.kernels.questions import raw
from tests.servers import random_graph, random_rows

batch = fs.batch


def climbing(g):
    return Engine(g.structure, Plan(path="local", shortcuts=False))


@pytest.fixture
def batches(monkeypatch):
    """The full batches that the usual engine sets up."""
    made, real = [], engine.Batch

    def counted(compiled, *arguments):
        made.extend([compiled] if compiled.plan.path == "auto" else [])
        return real(compiled, *arguments)

    monkeypatch.setattr(engine, "Batch", counted)
    return made


@pytest.mark.parametrize("rows", [1, 16, 64, 65])
def test_short_batches_answer_as_long_ones_do(rows, batches):
    g = random_graph(60, window=20)
    x, y, z = random_rows(60, rows)
    shared = set(range(60)) - {*x.indices.tolist(), *y.indices.tolist()}
    for _ in range(2):  # on a bare snapshot, and on the full one
        for ask in (
            lambda g: batch.is_separated(g, x, y, z),
            lambda g: batch.is_separated(g, x, y),
            lambda g: batch.is_separated(g, x.tolist(), y.tolist(), shared),
            lambda g: batch.is_adjustment_set(g, x, y, z, effect="direct"),
            lambda g: batch.find_separator(g, x, y, exclude=z),
            lambda g: batch.ancestors(g, x),
        ):
            first = ask(g)
            batch.is_separated(g, y, x), batch.ancestors(g, y), batch.find_separator(g, y, x)
            assert raw(first) == raw(ask(climbing(g))), "the next batch must not change an answer"
        g._engine.prepare()
    assert bool(batches) == (rows > 64)


def test_a_short_batch_that_is_slow_or_has_large_sets_is_handed_over(batches):
    n = 30_000
    chain = fs.Graph.from_arrays(n, range(n - 1), range(1, n))
    x, y = fs.NodeSets([5, 1, 1]), fs.NodeSets([7, n - 1, 9])
    assert batch.find_separator(chain, y, x).sets.tolist() == [[6], [n - 2], [8]]
    assert batch.find_separator(chain, x, y).sets.tolist() == [[6], [2], [2]]
    assert batch.ancestors(chain, fs.NodeSets([2999] * 2)).tolist() == [list(range(3000))] * 2
    assert len(batches) >= 2


def test_a_short_batch_has_the_errors_and_limits_of_a_long_one():
    g, one, two = fs.Graph([(0, 1), (1, 2)]), fs.NodeSets([0]), fs.NodeSets([2, 0])
    with pytest.raises(fs.InvalidQuery, match="x has 1, y has 2"):
        batch.is_separated(g, one, two)
    with pytest.raises(fs.InvalidQuery, match="row 1"):
        batch.is_separated(g, fs.NodeSets([0, 0]), two)
    with pytest.raises(fs.InvalidQuery, match="row 0"):
        batch.is_separated(g, one, fs.NodeSets([3]))
    with pytest.raises(AnswerTooLarge):
        g._engine.answer(batch.ancestors.request(g, two), control=Control(max_members=3))
    assert batch.is_separated(g, one, two[:1], fs.NodeSets([1])).tolist() == [True]


@pytest.mark.parametrize(("risk", "settles_all"), [(1, True), (0.0005, False)])
def test_a_deep_graph_takes_two_steps_and_floods_what_they_leave(risk, settles_all, monkeypatch):
    g, sweeps, real = random_graph(40_000, window=150), [], solver.over_blocks
    monkeypatch.setattr(solver, "over_blocks", lambda s: sweeps.append(s.__name__) or real(s))
    monkeypatch.setattr(solver, "_ROW_RISK", risk)
    x, y, _ = random_rows(40_000, 1500)
    found = batch.find_separator(g, x, y, threads=1)
    assert sweeps[0] == "two_step_minimal" and ("search" not in sweeps) == settles_all
    assert raw(found) == raw(batch.find_separator(Engine(g.structure, Plan(path="lanes")), x, y))
    # Each minimal separator separates, and does not without its first node.
    rows = np.flatnonzero(found.sets.sizes)
    x, y, whole = x.take(rows), y.take(rows), found.sets.take(rows)
    assert batch.is_separated(g, x, y, whole).all()
    assert not batch.is_separated(g, x, y, [z[1:] for z in whole.tolist()]).any()


@pytest.mark.parametrize("find", [batch.find_separator, batch.find_adjustment_set])
def test_plainly_empty_sets_need_no_search(find, monkeypatch):
    """Forty chains have more roots than there are bits for them."""
    g = fs.Graph.from_arrays(120, range(80), range(40, 120))
    x, y = map(fs.NodeSets, np.nonzero(~np.eye(120, dtype=bool)))
    counts, real = [], solver.find_empty_sets
    monkeypatch.setattr(solver, "find_empty_sets", lambda *a: counts.append(real(*a)) or counts[-1])
    assert raw(find(g, x, y, threads=1)) == raw(find(climbing(g), x, y))
    assert len(x) / 4 < counts[0] < len(x)


@pytest.mark.parametrize("bad", [True, False, -1, 3, 2**31, 2**32 + 1, 2**64 + 1, 1.0, None, "1"])
def test_a_single_call_takes_nothing_for_a_position_that_is_none(bad):
    g = fs.Graph.from_arrays(3, [0, 1], [1, 2])
    assert fs.is_separated(g, np.int64(0), np.uint8(2), [np.int32(1)]) is True
    for question in ((bad, 2, []), (2, bad, []), (0, 2, [bad]), (0, 2, [bad, 1]), (0, 2, [1, bad])):
        with pytest.raises(fs.InvalidQuery):
            fs.is_separated(g, *question)


@pytest.mark.parametrize("size", [253, 254, 255, 1000])
def test_a_single_call_reads_the_last_of_many_given_nodes(size):
    g = fs.Graph.from_arrays(size + 2, [0, size + 1], [size + 1, 1])
    assert fs.is_separated(g, 0, 1, [*range(2, size + 2)])
    assert not fs.is_separated(g, 0, 1, [*range(2, size + 1)])
