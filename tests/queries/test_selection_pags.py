"""PAGs whose class has `--` edges, against the marks that the members share."""

import random
from collections import Counter

import pytest

import fastsep as fs
from tests import reference_kinds as ref
from tests.kinds import drawn, random_edges, random_mag_under_selection

TYPES = ("->", "<->", "--")


def edges_of(g):
    return ref.edge_set(g.edges())


def test_the_worked_example():
    g = fs.Graph(drawn("p->kept, q->kept, q->r"), selected="kept")
    assert fs.to_pag(g) == fs.Graph(drawn("p o-o q o-o r"))


def test_every_class_of_four_nodes():
    pags, rng = ref.all_pags(4, TYPES), random.Random(0)
    assert len(pags) == len(ref.all_pags(4)) + 3  # the chordless cycles
    for pag, mags in pags.items():
        lined = [mag for mag in mags if ref.of_type(mag, "--")] or mags
        mag = rng.choice(lined)
        assert edges_of(fs.to_pag(fs.Graph(mag, range(4), kind="mag"))) == pag
        assert ref.pag_of(range(4), mag) == pag
        assert edges_of(fs.to_mag(fs.Graph(pag, range(4), kind="pag"))) in mags


def test_larger_classes_and_their_separations():
    rng, seen = random.Random(0), Counter()
    for _ in range(20):
        mag = random_mag_under_selection(rng, n := rng.randint(5, 7))
        expected, g = ref.pag_of(range(n), mag), fs.Graph(mag, range(n), kind="mag")
        pag = fs.Graph(expected, range(n), kind="pag")
        assert fs.to_pag(g) == pag == fs.to_pag(pag), mag
        assert fs.are_equivalent(g, pag)
        answered = ref.separations(range(n), pag, fs.is_separated)
        assert answered == ref.separations(range(n), mag)
        seen.update({edge_type for _, edge_type, _ in expected})
    assert seen.keys() >= {"->", "--", "o->", "--o"}


def test_the_pag_of_a_dag_with_selection_nodes():
    rng = random.Random(0)
    for _ in range(25):
        edges, selected = random_edges(rng, 7, rng.randint(6, 9), 1), frozenset({5, 6})
        expected = ref.pag_of(range(5), ref.mag_of(range(7), edges, selected=selected))
        assert edges_of(fs.to_pag(fs.Graph(edges, range(7), selected=selected))) == expected


def test_a_pag_with_one_edge_redrawn_is_refused_unless_it_is_one():
    rng = random.Random(0)
    for _ in range(8):
        pag = edges_of(fs.to_pag(fs.Graph(random_mag_under_selection(rng, 6), kind="mag")))
        for u, old, v in sorted(pag):
            for new in (*TYPES, "o->", "o-o", "--o"):
                other = ref.edge_set(pag - {(u, old, v)} | {(u, new, v)[:: rng.choice([1, -1])]})
                try:
                    member = fs.to_mag(fs.Graph(other, range(6), kind="pag"))
                except fs.InvalidGraph:
                    assert other != pag
                    continue
                true = pag if other == pag else ref.pag_of(range(6), edges_of(member))
                assert all(t == "o->" and (a, "->", b) in true for a, t, b in other - true)


@pytest.mark.parametrize(
    ("more", "edge"),
    [
        pytest.param("z->a", ("z", "--o", "a"), id="rule 6"),
        pytest.param("z->a->b", ("a", "--o", "b"), id="rule 7"),
        pytest.param("z->a->b->d->e->c, z->c, a->c, b->c", ("a", "->", "c"), id="rule 8"),
    ],
)
def test_tails_beside_a_chordless_cycle(more, edge):
    assert edge in fs.to_pag(fs.Graph(drawn(f"w--x--y--z--w, {more}"), kind="mag")).edges()


def test_a_long_undirected_path_between_two_cycles():
    n = 20_000
    lines = [*((v, v + 1) for v in range(n)), (0, 3), (n - 3, n), (9, n + 1)]
    pag = fs.to_pag(fs.Graph(undirected=lines, kind="mag"))
    assert Counter(t for _, t, _ in pag.edges()) == {"--": n + 2, "--o": 1}


def test_adjustment_is_refused_where_the_pag_shows_selection():
    pag = fs.Graph(drawn("a--b--c--d--a --o e"))
    with pytest.raises(fs.UnsupportedQuery, match="which mean selection"):
        fs.find_adjustment_set(pag, "a", "e")
