"""A transformation of an ensemble equals a loop over its members, here and on a server."""

import random

import numpy as np
import pytest

import fastsep as fs
from fastsep.engine.classes import ensembles, marked
from tests.ensembles.cases import N, graphs_of
from tests.kinds import drawn, random_edges

KINDS_OF = {
    fs.to_cpdag: ("dag", "cpdag", "mpdag"),
    fs.to_dag: ("dag", "cpdag", "mpdag"),
    fs.latent_projection: ("dag", "admg"),
    fs.to_mag: ("dag", "admg", "mag", "pag"),
    fs.to_pag: ("dag", "admg", "cpdag", "mpdag", "mag", "pag"),
}


@pytest.fixture(params=[40, 1 << 16], ids=["short runs", "one run"])
def run_size(request, monkeypatch):
    monkeypatch.setattr(ensembles, "_RUN_SIZE", request.param)


def mixed(kinds, hidden):
    """Shuffled graphs of some kinds. Those that hide the last node do so by either mark."""
    rng, graphs = random.Random(0), []
    for kind in kinds:
        for g in graphs_of(kind, 5):
            has_selection = kind in ("mag", "pag") and any(t == "--" for _, t, _ in g.edges())
            if not (hidden and has_selection):
                marks = {rng.choice(hidden): N - 1} if hidden else {}
                graphs.append(fs.Graph(g.edges(), range(N), kind=kind, outcome=g.latent, **marks))
    return rng.sample(graphs, len(graphs))


def check_same(results, expected):
    assert isinstance(results, fs.Ensemble)
    assert list(results) == expected
    assert list(results.nodes) == list(expected[0].nodes)


@pytest.mark.parametrize("hidden", [(), ("latent",), ("latent", "selected")])
@pytest.mark.parametrize("transform", KINDS_OF)
def test_members_of_mixed_kinds(transform, hidden, run_size):
    if transform is fs.latent_projection:
        hidden = hidden[-1:]  # a selection node stays, so the members must agree on it
    graphs = mixed(KINDS_OF[transform], hidden)
    check_same(transform(fs.Ensemble(graphs), threads=2), list(map(transform, graphs)))


def test_on_a_server(client):
    for transform, kinds in KINDS_OF.items():
        e = fs.Ensemble(mixed(kinds, ("latent",)))
        check_same(transform(client.put(e)), list(transform(e)))
    paths = [fs.Graph(drawn(text), [*"abc"], kind="cpdag") for text in ("a--b--c", "a--b")]
    remote = client.put(e := fs.Ensemble(paths))
    check_same(fs.orient(remote, [("a", "b")]), list(fs.orient(e, [("a", "b")])))
    assert fs.repair(remote, "dag").graph == fs.repair(e, "dag").graph
    with pytest.raises(fs.InvalidQuery, match=r"member 1: .* 'b' -> 'c': there is no edge"):
        fs.orient(remote, [("b", "c")])


def test_edges_that_repeat_in_any_order():
    rng, n = random.Random(0), 40
    graphs = [fs.Graph(sorted(random_edges(rng, n, 60, 15)), range(n)) for _ in range(12)]
    dags = [fs.Graph([e for e in g.edges() if e[1] == "->"], range(n)) for g in graphs]

    def doubled(members, kind):
        rows = [(i, *edge) for i, g in enumerate(members) for edge in g.edges()]
        rows += [(i, u, t, v) if t == "->" else (i, v, t, u) for i, u, t, v in rows]
        member, u, types, v = zip(*rng.sample(rows, len(rows)), strict=True)
        return fs.Ensemble.from_arrays(len(members), n, member, u, v, types=types, kind=kind)

    cpdags = list(map(fs.to_cpdag, dags))
    check_same(fs.to_pag(doubled(graphs, "admg")), list(map(fs.to_pag, graphs)))
    check_same(fs.to_cpdag(doubled(dags, "dag")), cpdags)
    check_same(fs.to_dag(doubled(cpdags, "cpdag")), list(map(fs.to_dag, cpdags)))
    check_same(fs.orient(doubled(cpdags, "cpdag"), []), cpdags)


def test_each_oriented_member_gets_its_own_kind(run_size):
    texts = ["a--b--c", "a->b, c->b", "c--a--b--c"] * 4
    graphs = [fs.Graph(drawn(text), [*"abc"], kind="cpdag") for text in texts]
    oriented = fs.orient(fs.Ensemble(graphs), [("a", "b")])
    check_same(oriented, [fs.orient(g, [("a", "b")]) for g in graphs])
    assert oriented.kinds[:3].tolist() == ["mpdag", "cpdag", "mpdag"]


@pytest.mark.parametrize("kind", ["dag", "cpdag"])
@pytest.mark.parametrize("n", [7, 300])
def test_repairs(kind, n, run_size):
    rng, graphs = random.Random(0), []
    for _ in range(12):
        types = ["->"] * 5 + ["--", "<->"]
        edges = [(u, rng.choice(types), v) for u, _, v in sorted(random_edges(rng, n, 2 * n))]
        edges += [edge[::-1] for edge in rng.sample(edges, 2)]
        edges = [edge[:: rng.choice([1, 1, -1])] for edge in edges]
        graphs.append(fs.Graph(edges, range(n), kind="unchecked"))
    repaired, changes = fs.repair(fs.Ensemble(graphs), kind)
    expected = [fs.repair(g, kind) for g in graphs]
    check_same(repaired, [each.graph for each in expected])
    assert list(changes) == changes[:] == [each.changes for each in expected]
    for g in repaired:
        assert fs.Graph(g.edges(), range(n), kind=kind) == g


def test_an_error_names_the_first_member_and_its_nodes(run_size):
    def ensemble(usual, odd):
        return fs.Ensemble([odd if i in (13, 14, 25) else usual for i in range(30)])

    path, collider = (fs.Graph(drawn(t), [*"abc"], kind="cpdag") for t in ("a--b--c", "a->b, c->b"))
    with pytest.raises(fs.InvalidQuery, match=r"member 13: .* 'b' -> 'c': the edge points the"):
        fs.orient(ensemble(path, collider), [("b", "c")], threads=2)
    with pytest.raises(fs.InvalidQuery, match=r"member 0: .* 'c' -> 'b': other knowledge"):
        fs.orient(ensemble(path, collider), [("a", "b"), ("c", "b")])
    with pytest.raises(fs.UnsupportedQuery, match=r"member 13: .* only one of the two hides 'c'"):
        fs.to_pag(ensemble(path, fs.Graph(nodes=[*"abc"], latent="c")))
    with pytest.raises(fs.UnsupportedQuery, match="member 13: to_mag takes graphs of kind"):
        fs.to_mag(ensemble(fs.Graph(nodes=[*"abc"]), path))
    with pytest.raises(fs.UnsupportedQuery, match=r"member 13: .* from 'b' to itself"):
        fs.repair(ensemble(path, fs.Graph([("b", "b")], [*"abc"], kind="unchecked")))


def test_the_limit_on_new_edges_is_for_each_member(monkeypatch):
    monkeypatch.setattr(marked, "MAX_NEW_EDGES", 10)
    stars = [fs.Graph([(0, v) for v in range(1, k)], range(8), latent=0) for k in (6, 6, 6, 7)]
    assert [len(g.edges()) for g in fs.to_mag(fs.Ensemble(stars[:3]))] == [10, 10, 10]
    with pytest.raises(fs.LimitExceeded, match=r"member 3: .* limit of 10 new edges"):
        fs.to_mag(fs.Ensemble(stars))


@pytest.mark.parametrize("transform", [*KINDS_OF, lambda g: fs.repair(g).graph])
@pytest.mark.parametrize(
    "g", [fs.Graph(), fs.Graph(nodes=[*"ab"]), fs.Graph([(0, 1)], latent=[0, 1])]
)
def test_members_with_nothing_in_them(transform, g):
    check_same(transform(fs.Ensemble([g, g])), [transform(g)] * 2)


def test_the_classes_keep_the_separations():
    rng, n = random.Random(0), 12
    dags = fs.Ensemble(fs.Graph(sorted(random_edges(rng, n, 16)), range(n)) for _ in range(60))
    x, y, given = [0, 1, 2], [3, 4, 5], [[6, 7], [], [8]]
    expected = fs.batch.is_separated(dags, x, y, given)
    assert 0.2 < expected.mean() < 0.8
    for classes in fs.to_cpdag(dags), fs.to_pag(dags):
        assert np.array_equal(fs.batch.is_separated(classes, x, y, given), expected)
