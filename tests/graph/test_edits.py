"""An edited graph is the graph that its edges would build, and answers as that does."""

import gc
import pickle
import random
import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest

import fastsep as fs
from fastsep.algorithms import cycles
from fastsep.backend.query import QUERIES
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from fastsep.formats.native import digest_of
from fastsep.graph import seam
from fastsep.graph.kinds import KINDS
from tests.kinds import graph_of, random_edges, random_model

# Those that answer with a sequence come last, as they replace a bare snapshot.
ROW_QUERIES = sorted(
    (query for query in QUERIES.values() if query.has_rows),
    key=lambda query: query.is_ordered,
)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except fs.FastsepError as error:
        return type(error), str(error)


def asked(g):
    fs.ancestors(g, g.nodes[0])
    return g


def step(rng, g, types, most=2):
    """A random edit, and what it and building anew give: two graphs, or two errors."""
    remove = rng.sample(g.edges(), min(len(g.edges()), rng.randint(0, most)))
    ends = [rng.sample(g.nodes, 2) for _ in range(rng.randint(0, most + 1))]
    add = [(u, rng.choice(types), v) for u, v in ends]
    edges = [edge for edge in g.edges() if edge not in remove] + add
    kind = None if g.kind in ("dag", "admg") else g.kind
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seam, "edge_routines", cycles)
        marks = {"latent": g.latent, "selected": g.selected}
        rebuilt = outcome(fs.Graph, edges, g.nodes, kind=kind, **marks)
    edited = outcome(g.edit, add, remove)
    assert edited == rebuilt
    if not isinstance(edited, fs.Graph):
        return g
    assert digest_of(edited.structure) == digest_of(rebuilt.structure)
    return edited


def question(rng, query, nodes):
    free = rng.sample(nodes, len(nodes))
    sizes = {
        name: 1 if c.required or c.single else rng.randint(0, 2)
        for name, c in query.columns.items()
    }
    columns = {name: [free.pop() for _ in range(size)] for name, size in sizes.items()}
    return columns, rng.choice(query.variants())


@pytest.mark.parametrize("seed", range(4))
def test_a_walk_of_edits_answers_every_query_as_rebuilt_graphs_do(seed):
    """Fresh and patched snapshots are in another order than a full one, which must never show."""
    rng, n = random.Random(seed), 9 + seed
    edges = sorted(random_edges(rng, n, 14, seed))
    g = asked(fs.Graph(edges, range(n), latent=rng.sample(range(n), seed % 3)))
    for _ in range(60):
        g = step(rng, g, ["->"] * 12 + ["<->"])
        full = Engine(g.structure, Plan())
        for query in ROW_QUERIES:
            columns, options = question(rng, query, g.nodes)
            function, fresh = getattr(fs, query.name), fs.Graph.from_structure(g.structure)
            expected = outcome(function, full, **columns, **options)
            if g._engine:
                g._engine._bare_calls_left = 10**6
            for graph in (g, fresh):
                assert outcome(function, graph, **columns, **options) == expected, query


def test_a_cyclic_graph_answers_every_query_from_its_bare_snapshot():
    rng, served = random.Random(0), 0
    for _ in range(80):
        g = graph_of(random_model(rng, "cyclic", rng.randint(9, 12), rng.randint(0, 2)))
        full = Engine(g.structure, Plan())
        for query in ROW_QUERIES:
            columns, options = question(rng, query, g.nodes)
            function, fresh = getattr(fs, query.name), Engine(g.structure)
            expected = outcome(function, full, **columns, **options)
            assert outcome(function, fresh, **columns, **options) == expected, (g.edges(), query)
            served += fresh._bare is not None
    assert served > 500


@pytest.mark.parametrize("is_asked", [False, True])
def test_a_long_walk_keeps_the_snapshot_true(is_asked):
    rng, n, patched = random.Random(0), 70, 0
    g = fs.Graph(sorted(random_edges(rng, n, 90, 5)), range(n))
    for _ in range(300):
        g = step(rng, asked(g) if is_asked else g, ["->"], most=3)
        if g._engine:
            patched, s = patched + 1, g._engine._bare.snapshot
            tails = np.arange(len(s.position)).repeat(np.diff(s.child_start))
            heads = np.arange(len(s.position)).repeat(np.diff(s.parent_start))
            upward = list(zip(heads.tolist(), s.parent.tolist(), strict=True))
            assert upward == sorted(zip(s.child.tolist(), tails.tolist(), strict=True))
            assert (s.parent < heads).all() and s.position[s.rank].tolist() == list(range(n))
            ends = zip(s.position[s.parent].tolist(), s.position[heads].tolist(), strict=True)
            arrows = [(u, "->", v) for u, v in sorted(ends) if u < n]
            assert arrows == [edge for edge in g.edges() if edge[1] == "->"]
    assert patched > 280 if is_asked else not patched


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "admg"])
def test_every_kind_is_checked_as_when_it_is_built(kind):
    rng, changes = random.Random(0), 0
    for _ in range(4):
        g = asked(graph_of(random_model(rng, kind, 5, selected=int(kind == "dag"))))
        types = sorted({edge[1] for edge in g.edges()} | {"->"})
        for _ in range(25):
            before, g = g, step(rng, g, types, most=1)
            changes += g != before
            x, y = rng.sample(g.nodes, 2)
            assert outcome(fs.is_separated, g, x, y) == outcome(
                fs.is_separated, pickle.loads(pickle.dumps(g)), x, y
            )
    assert changes > 10


def test_listings_come_in_the_order_of_a_rebuilt_graph():
    rng = random.Random(1)
    g = asked(fs.Graph(sorted(random_edges(rng, 8, 12)), range(8)))
    for _ in range(20):
        g = asked(step(rng, g, ["->"]))
        same = fs.Graph(g.edges(), g.nodes)
        for basis in ("local", "missing_edge"):
            listings = [list(fs.implied_independencies(each, basis=basis)) for each in (g, same)]
            assert listings[0] == listings[1]


def test_a_hub_whose_parents_all_change_places():
    """Sorting its list takes so long that the patch gives up."""
    n = 200
    down, up = ([(v, v + 1) for v in range(start, start + n - 1)] for start in (0, n))
    edges = [*down, *up, *((v, 2 * n) for v in range(2 * n))]
    g = asked(fs.Graph(edges, range(2 * n + 1))).edit(add=[(n - 1, n)])
    assert g._engine is None
    assert fs.ancestors(g, n) == set(range(n + 1))


@pytest.mark.parametrize("prepare", [lambda g: g, asked])
def test_what_an_edit_keeps_adds_and_refuses(prepare):
    g = prepare(fs.parse('dag { A [exposure, pos="1,2"] U [latent] U -> A -> B }'))
    before = g.edges()
    more = g.edit(add=[("B", "C"), ("A", "B"), ("B", "<->", "A")])
    assert (more.kind, more.nodes, more.latent) == ("admg", (*g.nodes, "C"), {"U"})
    assert (more.exposure, more.layout) == ({"A"}, g.layout)
    assert more.edit(remove=[("A", "<->", "B")]).kind == "dag"
    assert g.edit() == g.edit([("A", "B")], [("A", "B")]) == g
    assert g.edit([("A", "--", "B")], [("A", "B")], kind="chain").kind == "chain"
    for edit, message in [
        ({"add": [("B", "U")]}, "has a cycle"),
        ({"add": [("B", "B")]}, "has a cycle"),
        ({"add": [("B", "<->", "B")]}, "to itself"),
        ({"add": [("B", "--", "U")]}, "cannot hold '--'"),
        ({"add": [("B", True)]}, "a node name is"),
        ({"add": ("A", "B")}, "an edge is"),
        ({"remove": [("B", "A")]}, "no edge 'B' -> 'A'"),
        ({"remove": [("a", "B")]}, "did you mean 'A'"),
        ({"kind": "dga"}, "not supported"),
    ]:
        with pytest.raises(fs.InvalidGraph, match=message):
            g.edit(**edit)
    assert g.edges() == before and not fs.is_separated(g, "U", "B")
    assert fs.Graph.from_arrays(2, [0], [1]).edit([(1, 2)]).nodes == range(3)


def held_by(make):
    make()
    gc.collect()
    tracemalloc.start()
    try:
        kept = make()  # noqa: F841
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("questions", [1, 30])
def test_a_queried_small_graph_holds_under_3_kb(questions):
    u, v = np.array(list(combinations(range(10), 2)))[::2].T

    def graphs():
        made = [fs.Graph.from_arrays(10, u, v) for _ in range(50)]
        for g in made * questions:
            fs.is_separated(g, 0, 1, [2, 3])
        return made

    assert held_by(graphs) < 50 * 3000


def test_a_chain_of_edits_holds_only_its_last_graph():
    def chain():
        g = asked(fs.Graph([(0, 1), (1, 2)]))
        for i in range(500):
            edge = (0, 1) if i % 2 == 0 else (1, 0)
            g = asked(g.edit([edge[::-1]], [edge]))
        return g

    assert held_by(chain) < 5000


def test_the_kernel_accepts_and_refuses_what_numpy_does(monkeypatch):
    rng = np.random.default_rng(0)
    asked(fs.Graph([(0, 1)]))
    assert seam.edge_routines is seam.engine
    cases = [([2**64 - 1], [0]), ([2**32], [1]), ([0.0], [1]), ([True], [0]), ([[0]], [[1]])]
    for dtype in (np.int8, np.uint16, np.int32, np.uint64, ">i4") * 40:
        cases.append(rng.integers(rng.choice([0, 0, -1]), 7, (2, rng.integers(6))).astype(dtype))

    def build():
        return [
            outcome(fs.Graph.from_arrays, 6, *ends, types=types, kind=kind)
            for ends in cases
            for types, kind in product(("->", "<->"), (None, "dag", "admg", "cyclic"))
        ]

    quick = build()
    monkeypatch.setattr(seam, "edge_routines", cycles)
    for ours, theirs in zip(quick, build(), strict=True):
        assert ours == theirs
        assert type(ours) is tuple or digest_of(ours.structure) == digest_of(theirs.structure)
