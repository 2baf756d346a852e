"""Each kind takes exactly the graphs of its definition, and says what is wrong with the others."""

import random

import pytest

import fastsep as fs
from fastsep.engine.classes import latents
from tests import reference_kinds as ref
from tests.kinds import drawn


def is_valid(edges, kind, n=4):
    try:
        fs.Graph(edges, range(n), kind=kind)
    except fs.InvalidGraph:
        return False
    return True


def test_the_enumerations_have_the_known_sizes():
    assert (len(ref.all_cpdags(3)), len(ref.all_cpdags(4))) == (11, 185)
    assert (len(ref.all_mags(4)), len(ref.all_pags(4))) == (2492, 248)


@pytest.mark.parametrize("kind", ["chain", "cpdag", "mpdag"])
def test_partly_directed_graphs_of_four_nodes(kind):
    graphs = ref.all_graphs(4, ("->", "--"))
    chains = filter(ref.is_chain_graph, graphs)
    valid = {"chain": chains, "cpdag": ref.all_cpdags(4), "mpdag": ref.all_mpdags(4)}[kind]
    assert {edges for edges in graphs if is_valid(edges, kind)} == set(valid)


def test_mags_of_four_nodes():
    types = ("->", "<->", "--")
    valid = {edges for edges in ref.all_graphs(4, types) if is_valid(edges, "mag")}
    assert valid == set(ref.all_mags(4, types))


def test_pags_of_four_nodes_and_their_near_misses():
    pags, rng = ref.all_pags(4), random.Random(0)
    for pag in pags:
        assert is_valid(pag, "pag"), pag
        for u, _, v in rng.sample(sorted(pag), min(2, len(pag))):
            rest = {edge for edge in pag if {edge[0], edge[2]} != {u, v}}
            for t in ("->", "<->", "o->", "o-o"):
                for a, b in ((u, v), (v, u)):
                    other = ref.edge_set({*rest, (a, t, b)})
                    completed = other - {(a, "o->", b)} | {(a, "->", b)} if t == "o->" else other
                    assert is_valid(other, "pag") == (other in pags or completed in pags), other


def test_a_pdag_keeps_the_dags_that_have_the_arrows_and_no_other_v_structure():
    def v_structures(edges):
        arrows, marks = ref.of_type(edges, "->"), ref.marks_of(edges)
        return {(a, c, b) for a, c in arrows for b, d in arrows if c == d and (a, b) not in marks}

    by_skeleton = {}
    for dag in ref.all_mags(4, ("->",)):
        by_skeleton.setdefault(frozenset(ref.marks_of(dag)), []).append(dag)
    for edges in ref.all_graphs(4, ("->", "--")):
        members = [
            dag
            for dag in by_skeleton[frozenset(ref.marks_of(edges))]
            if {edge for edge in edges if edge[1] == "->"} <= dag
            if all(a == b or (a, c, b) in v_structures(edges) for a, c, b in v_structures(dag))
        ]
        if not members:
            with pytest.raises(fs.InvalidGraph):
                fs.Graph(edges, range(4), kind="pdag")
            continue
        g, expected = fs.Graph(edges, range(4), kind="pdag"), ref.shared(members, "-")
        assert ref.edge_set(g.edges()) == expected
        assert g.kind == ("cpdag" if expected in ref.all_cpdags(4) else "mpdag")


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        (
            "chain",
            "A->C--D->B--A",
            "semi-directed cycle: 'A' -> 'C' -- 'D' -> 'B' -- 'A'|'D' -> 'B' -- 'A' -> 'C' -- 'D'",
        ),
        ("chain", "a->b, a--b", "more than one edge: 'a' -> 'b' and 'a' -- 'b'"),
        ("cpdag", "a->b--c", "'b' -- 'c' must point at 'c', by Meek's rule 1 on 'a' -> 'b' -- 'c'"),
        ("cpdag", "a--b--c--d--a", "the cycle ('.' -- ){4}'.' has no chord"),
        ("cpdag", "a->b", "reverses 'a' -> 'b'.*'mpdag'"),
        ("mpdag", "a->c->b, a--b", "rule 2 on 'a' -> 'c' -> 'b'"),
        ("mpdag", "a--c->b, a--d->b, a--b", "rule 3"),
        ("mpdag", "a--c->d->b, a--d, a--b", "rule 4 on 'a' -- 'c' -> 'd' -> 'b'"),
        ("mag", "a->b->c<->a", "almost directed cycle: 'a' -> 'b' -> 'c' <-> 'a'"),
        ("mag", "a<->b--c", "an arrowhead meets an undirected edge: 'a' <-> 'b' -- 'c'"),
        ("mag", "a<->b<->c<->d, b->d, c->a", "inducing path 'a' <-> 'b' <-> 'c' <-> 'd'"),
        ("mag", "a->b, a<->b", "more than one edge"),
        ("pag", "a o-> b o-o c", "not complete at 'a' o-> 'b' o-o 'c'"),
        ("pag", "a o-> b", "has 'a' o-> 'b', but .* has 'a' o-o 'b'"),
        ("pag", "a o-> b o-> c o-> a", "circles as tails, the graph has a cycle"),
        ("pag", "a o-> b, b o-> a", "'a' o-> 'b' and 'a' <-o 'b'"),
        ("pag", "a o-> a", "joins a node to itself"),
        ("pag", "a o-o b--c", "not complete at 'a' o-o 'b' -- 'c'"),
        ("pag", "a--b, c o-o d", "has 'a' -- 'b', but .* has 'a' o-o 'b'"),
        ("pag", "a o-o b o-o c o-o d o-o a", "no chord.*under selection"),
        ("pag", "a--b--c--d--a --o e o-o f", "has 'e' o-o 'f', but .* has 'e' --o 'f'"),
        ("pag", "e o-> a--b", "an arrowhead meets an undirected edge: 'e' o-> 'a' -- 'b'"),
        ("undirected", "a->b", "cannot hold '->'"),
        (None, "a<->b, c--d", "these edges fit mag, pag$"),
    ],
)
def test_the_error_shows_the_offending_structure(kind, text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.Graph(drawn(text), kind=kind)


def test_a_long_cycle_is_cut_short():
    ring = [(i, (i + 1) % 5000) for i in range(5000)]
    with pytest.raises(fs.InvalidGraph, match=r"\(4,979 more\)"):
        fs.Graph(undirected=ring, kind="cpdag")


def test_circles_make_a_pag_and_have_a_direction():
    g = fs.Graph(drawn("a o-> b, c o-> b"))
    assert g.kind == "pag"
    assert fs.Graph(g.edges()) == fs.Graph.from_rustworkx(g.to_rustworkx()) == g


def test_too_large_a_district_is_refused(monkeypatch):
    monkeypatch.setattr(latents, "MAX_TABLE_WORDS", 2)
    with pytest.raises(fs.LimitExceeded, match="3 nodes are connected by '<->'"):
        fs.Graph(drawn("a<->b<->c"), kind="mag")
