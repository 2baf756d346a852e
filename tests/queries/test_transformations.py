"""Transformations and factorizations against their definitions."""

import json
import random
from collections import Counter
from itertools import combinations

import pytest

import fastsep as fs
from fastsep.engine.classes.marked import MAX_NEW_EDGES
from tests import corpus
from tests import reference_kinds as ref
from tests.kinds import drawn, graph_of, random_chain, random_edges, random_model
from tests.reference import subsets

EXAMPLES = 150


def edges_of(g):
    """The edges of an answer, which must pass the checks of its kind."""
    assert fs.Graph(g.edges(), g.nodes, kind=g.kind).edges() == g.edges()
    return ref.edge_set(g.edges())


def test_cpdags_and_members_of_four_nodes():
    for cpdag, dags in ref.all_cpdags(4).items():
        for dag in dags:
            assert edges_of(fs.to_cpdag(fs.Graph(dag, range(4)))) == cpdag
    for mpdag, dags in ref.all_mpdags(4).items():
        assert edges_of(fs.to_dag(fs.Graph(mpdag, range(4), kind="mpdag"))) in dags


def test_cpdags_members_and_background_knowledge():
    rng = random.Random(0)
    for _ in range(EXAMPLES // 2):
        model = random_model(rng, "cpdag", 6)
        g = fs.to_cpdag(fs.Graph(rng.choice(model.members), range(6)))
        assert g == graph_of(model)
        pairs = sorted(ref.marks_of(model.edges))
        for count in (1, 2, 3):
            arrows = rng.sample(ref.of_type(rng.choice(model.members), "->") + pairs[:2], count)
            members = [dag for dag in model.members if set(arrows) <= set(ref.of_type(dag, "->"))]
            if not members:
                with pytest.raises(fs.InvalidQuery, match="contradict the graph"):
                    fs.orient(g, arrows)
                continue
            known = fs.orient(g, arrows)
            assert edges_of(known) == ref.shared(members, "-")
            assert edges_of(fs.to_dag(known)) in members
            assert fs.to_cpdag(known) == g


@pytest.mark.parametrize("path", corpus.answer_files())
def test_the_cpdags_of_the_corpus(path):
    known = json.loads(path.read_text(encoding="utf-8"))
    if "cpdag" not in known:
        pytest.skip("the corpus has no CPDAG of this graph")
    g = fs.Graph(known["edges"], known["nodes"])
    assert edges_of(cpdag := fs.to_cpdag(g)) == ref.edge_set(known["cpdag"])
    assert fs.are_equivalent(fs.to_dag(cpdag), g)


def test_latent_projections():
    rng = random.Random(0)
    for _ in range(EXAMPLES):
        model = random_model(rng, rng.choice(["dag", "admg"]), 7, rng.randint(0, 4))
        expected = model.models[0].projection()
        assert fs.latent_projection(graph_of(model)) == fs.Graph(
            expected.directed,
            expected.nodes,
            expected.bidirected,
            kind=None if model.latent else model.kind,
        )


def test_mags():
    rng = random.Random(0)
    for _ in range(2 * EXAMPLES):
        edges = random_edges(rng, 7, rng.randint(3, 7), rng.randint(0, 6))
        latent, selected = (frozenset(rng.sample(range(7), rng.choice([0, 0, 1, 2]))) for _ in "ls")
        mag = fs.to_mag(g := fs.Graph(edges, range(7), latent=latent, selected=selected))
        assert edges_of(mag) == ref.mag_of(range(7), edges, latent, selected), g.edges()
        assert set(mag.nodes) == set(range(7)) - latent - selected
        assert fs.are_equivalent(g, mag)


def test_an_inducing_path_between_unrelated_nodes_becomes_an_edge():
    g = fs.Graph(drawn("a<->b<->c<->d, b->d, c->a"))
    assert set(fs.to_mag(g).edges()) - set(g.edges()) == {("a", "<->", "d")}


def test_pags_and_members_of_four_nodes():
    rng = random.Random(0)
    for pag, mags in ref.all_pags(4).items():
        assert edges_of(fs.to_pag(fs.Graph(rng.choice(mags), range(4), kind="mag"))) == pag
        assert edges_of(fs.to_mag(fs.Graph(pag, range(4), kind="pag"))) in mags


def test_pags():
    rng = random.Random(0)
    for _ in range(EXAMPLES // 3):
        model = random_model(rng, "pag", rng.randint(5, 6))
        mag = fs.Graph(rng.choice(model.members), sorted(model.nodes), kind="mag")
        assert fs.to_pag(mag) == graph_of(model), mag.edges()
        assert edges_of(fs.to_mag(graph_of(model))) in model.members


@pytest.mark.parametrize(
    ("kind", "types"), [("mag", ("->", "<->", "--")), ("chain", ("->", "--")), ("dag", ("->",))]
)
def test_equivalence_is_having_the_same_separations(kind, types):
    rng, seen = random.Random(0), Counter()
    separated = ref.chain_separated if kind == "chain" else ref.m_separated
    for _ in range(EXAMPLES):
        model = random_model(rng, kind, 5)
        true = ref.separations(range(5), model.edges, separated)
        for _ in range(6):
            redrawn = set(rng.sample(sorted(model.edges), min(len(model.edges), rng.randint(1, 2))))
            new = [(u, rng.choice(types), v)[:: rng.choice([1, -1])] for u, _, v in sorted(redrawn)]
            edges = ref.edge_set([*(model.edges - redrawn), *new])
            if ref.is_chain_graph(edges) if kind == "chain" else ref.is_mag(range(5), edges):
                other = fs.Graph(edges, rng.sample(range(5), 5), kind=kind)
                expected = ref.separations(range(5), edges, separated) == true
                assert fs.are_equivalent(graph_of(model), other) == expected, (model, edges)
                seen[expected] += edges != model.edges
    assert min(seen[True], seen[False]) > 30


def test_equivalence_across_kinds():
    dag = fs.Graph(drawn("a->b->c"))
    same = [
        fs.Graph(drawn("a--b--c"), kind=kind) for kind in ("chain", "undirected", "cpdag", "mag")
    ]
    same += [dag, fs.to_pag(dag), fs.Graph(drawn("u->a, u->b->c"), latent="u")]
    for g, h in combinations(same, 2):
        if "chain" not in (g.kind, h.kind) or not (g.latent or h.latent):
            assert fs.are_equivalent(g, h)
    for other in ("a->b, c->b", "a->b->d", "a->b->c->d", "a->b->c, a->c"):
        assert not any(fs.are_equivalent(g, fs.Graph(drawn(other))) for g in same)
    with pytest.raises(fs.UnsupportedQuery, match="chain graph"):
        fs.are_equivalent(same[0], fs.Graph(drawn("a<->b<->c")))


def test_a_discriminating_path_tells_mags_apart():
    g, h = (fs.Graph(drawn(f"x->q->y, q<->b{end}y"), kind="mag") for end in ("->", "<->"))
    assert not fs.are_equivalent(g, h)


def test_factorizations():
    rng = random.Random(0)
    for _ in range(EXAMPLES):
        edges = random_chain(rng, 7, rng.randint(1, 4))
        factors = list(fs.factorization(g := fs.Graph(edges, range(7), kind="chain")))
        assert [factor.component for factor in factors] == fs.chain_components(g)
        assert Counter(fs.chain_components(g)) == Counter(ref.components(range(7), edges))
        earlier, adjacent = set(), ref.marks_of(edges)
        for component, parents, cliques in factors:
            assert parents == ref.parents(edges, component) <= earlier
            earlier |= component
            complete = [
                c
                for c in subsets(component | parents)
                if all(p in adjacent or set(p) <= parents for p in combinations(c, 2))
            ]
            maximal = [c for c in complete if c & component and not any(c < d for d in complete)]
            assert Counter(cliques) == Counter(maximal), edges


@pytest.mark.parametrize(
    ("kind", "before", "after", "new_kind"),
    [
        ("admg", "c->x->y, x<->y, c->y", "x->y, c->y", "dag"),
        ("admg", "c<->y, x->y, c->x", "c<->y, x->y", "admg"),
        ("chain", "a->x--c--d, b->d, x->e", "x->c--d, b->d, x->e", "chain"),
        ("undirected", "a--x--b--a", "x->a--b, x->b", "chain"),
    ],
)
def test_interventions(kind, before, after, new_kind):
    g = fs.Graph(drawn(before), kind=kind, outcome="x")
    assert fs.intervene(g, "x") == fs.Graph(drawn(after), g.nodes, kind=new_kind, outcome="x")


def test_an_intervention_replaces_one_equation():
    g = corpus.graph_of("2<-1->3, 2->4, 2->5<-3, 3->6<-5, 4->7<-5, 6->7")
    before, after = (set(map(str, fs.factorization(h))) for h in (g, fs.intervene(g, "4")))
    assert (before - after, after - before) == ({"f(4 | 2)"}, {"f(4)"})


def test_an_intervention_on_both_ends_drops_the_edge():
    assert fs.intervene(fs.Graph(drawn("a--b"), kind="undirected"), ["a", "b"]).edges() == []


def test_the_intervention_diagram_of_a_confounded_treatment():
    g = fs.intervention_diagram(fs.Graph(drawn("u->t->r, u->r"), latent="u"), ["t", "t"])
    assert g == fs.Graph(drawn("u->t->r, u->r, F_t->t"), latent="u")
    assert not fs.is_separated(g, "F_t", "r", "t")


@pytest.mark.parametrize("nodes", [["a", "F_a"], [1, "1"]])
def test_the_name_of_a_new_parent_must_be_free(nodes):
    with pytest.raises(fs.InvalidQuery, match="which is taken"):
        fs.intervention_diagram(fs.Graph(nodes=nodes), nodes)


@pytest.mark.parametrize("arrows", [["ab"], [{"a", "b"}], [("a", "->", "b")], ("a", "b")])
def test_arrows_are_pairs(arrows):
    with pytest.raises(fs.InvalidQuery, match="an arrow is a"):
        fs.orient(fs.Graph(drawn("a--b"), kind="cpdag"), arrows)


@pytest.mark.parametrize("transform", [fs.latent_projection, fs.to_mag, fs.to_pag])
def test_an_answer_of_quadratic_size_is_refused_before_it_is_made(transform):
    n = 100_000
    with pytest.raises(fs.LimitExceeded, match=f"{MAX_NEW_EDGES:,}"):
        transform(fs.Graph.from_arrays(n, [0] * (n - 1), range(1, n), latent=0))


def test_a_mag_of_quadratic_size_without_latent_nodes_is_refused_before_it_is_made():
    n = 16_000  # each node has an inducing path to half of its ancestors
    g = fs.Graph.from_arrays(n, range(n - 1), range(1, n), bidirected=(range(n - 2), range(2, n)))
    with pytest.raises(fs.LimitExceeded, match=f"{MAX_NEW_EDGES:,}"):
        fs.to_mag(g)


def test_a_long_latent_path_with_many_entrances_is_walked_once():
    n = 20_000
    g = fs.Graph.from_arrays(
        2 * n + 1, [*range(n), *range(n + 1, 2 * n + 1)], [*range(1, n + 1), *range(n)], range(n)
    )
    assert fs.latent_projection(g).edges() == [(v, "->", n) for v in range(n + 1, 2 * n + 1)]


@pytest.mark.parametrize(
    ("mag", "tail"),
    [
        pytest.param(
            "a->c, a->d->f->g, a->f, a->g<->e<->a<->b->c<->f, b->d->g, b->g",
            ("b", "->", "g"),
            id="rule 8",
        ),
        pytest.param("a->b->d, a->c->d", ("b", "->", "d"), id="rule 9"),
        pytest.param("a->b->c->d->e, a->c, a->e, b->d, b->e", ("b", "->", "e"), id="rule 10"),
    ],
)
def test_tails_that_only_the_last_rules_find(mag, tail):
    assert tail in fs.to_pag(fs.Graph(drawn(mag), kind="mag")).edges()


def test_the_pag_of_many_paths_side_by_side():
    n = 10_000
    g = fs.Graph.from_arrays(n + 2, [n] * n + [*range(n)], [*range(n)] + [n + 1] * n)
    assert Counter(t for _, t, _ in fs.to_pag(g).edges()) == {"o-o": n, "->": n}
