"""Cyclic graphs against walks and linear models. The tests of every kind have the rest."""

import random
from collections import Counter

import numpy as np
import pytest
import rustworkx

import fastsep as fs
from fastsep import data
from fastsep.engine.engine import Engine
from fastsep.engine.feedback import strong_components
from fastsep.engine.plan import BARE, Plan
from fastsep.engine.workspaces import ROOM
from tests import reference_feedback as ref
from tests.kernels.questions import by_name, engines
from tests.kinds import drawn, graph_of, random_model, random_rows
from tests.reference import NONE, subsets
from tests.reference_kinds import separations


def cyclic(text, **marks):
    return fs.Graph(drawn(text), kind="cyclic", **marks)


def models(count, selected=(0,)):
    rng = random.Random(0)
    for _ in range(count):
        latent = rng.choice([0, 0, 1])
        model = random_model(rng, "cyclic", rng.randint(4, 7), latent, rng.choice(selected))
        yield rng, model, graph_of(model)


def test_worked_examples():
    g = cyclic("X->A->B->A, Y->B")
    assert fs.is_separated(g, "X", "Y") and not fs.is_separated(g, "X", "Y", ["A", "B"])
    assert fs.connected(g, "X") == {"A", "B"}
    g = cyclic("X->W->X->Y, C->W, C->Y")
    sets = [z for z in subsets("CW") if fs.is_adjustment_set(g, "X", "Y", z)]
    assert sets == [{"C"}, {"C", "W"}]
    assert fs.find_adjustment_set(cyclic("X->W->X, W->Y"), "X", "Y") is None
    assert not fs.is_separated(cyclic("A->B->C, B<->C"), "A", "C")


@pytest.mark.parametrize(("n", "bidirected", "count"), [(3, True, 104), (4, False, 218)])
def test_separation_on_all_small_graphs(n, bidirected, count):
    check_all(n, graphs := ref.all_cyclic(n, bidirected))
    assert len(graphs) == count


def test_separation_on_four_nodes_with_bidirected_edges():
    check_all(4, random.Random(0).sample(ref.all_cyclic(4, True), 300))


def check_all(n, graphs):
    rows = [(x, y, z) for x in range(n) for y in range(x) for z in subsets({*range(n)} - {x, y})]
    columns = [fs.NodeSets.from_rows(map(np.ravel, c)) for c in list(zip(*rows, strict=True))[:2]]
    given = fs.NodeSets.from_rows(z for _, _, z in rows)
    for edges in graphs:
        g = fs.Graph(edges, range(n), kind="cyclic")
        expected = [y not in ref.sigma_connected(edges, frozenset({x}), z) for x, y, z in rows]
        for engine in (Engine(g.structure, BARE), Engine(g.structure, Plan())):
            assert fs.batch.is_separated(engine, *columns, given).tolist() == expected, edges


def test_every_offered_set_gives_the_effect_in_a_linear_model():
    offered = Counter()
    for rng, model, g in models(150):
        for x, y, *_ in random_rows(rng, model, 4):
            sets = subsets(model.observed - x - y)
            valid = fs.batch.is_adjustment_set(g, x, y, sets)
            methods = ("minimal", "canonical", "minimum", "optimal")
            found = [fs.find_adjustment_set(g, x, y, method=method) for method in methods]
            found += [*fs.adjustment_sets(g, x, y), *(sets[i] for i in np.flatnonzero(valid))]
            for z in set(found) - {None}:
                assert ref.linear_bias(rng, len(g.nodes), model.edges, x, y, z) < 1e-6, (model, z)
                offered[any(len(ref.loop_of(model.edges, v)) > 1 for v in x)] += 1
    assert min(offered[True], offered[False]) > 100


def test_the_set_that_the_guard_rules_out_is_biased():
    edges = frozenset([(0, "->", 1), (1, "->", 0), (1, "->", 2)])
    assert ref.linear_bias(random.Random(0), 3, edges, {0}, {2}, {1}) > 0.01
    assert not fs.is_adjustment_set(fs.Graph(edges, kind="cyclic"), 0, 2, 1)


def test_reasons_come_exactly_with_a_no_and_never_claim_a_proof():
    seen = Counter()
    for rng, model, g in models(100):
        for x, y, z, include, exclude in random_rows(rng, model, 3):
            z, bounds = z & model.observed, {"include": include, "exclude": exclude}
            for reasons, works in (
                (fs.why_not_adjustment_set(g, x, y, z), fs.is_adjustment_set(g, x, y, z)),
                (
                    fs.why_no_adjustment(g, x, y, **bounds),
                    fs.find_adjustment_set(g, x, y, **bounds) is not None,
                ),
            ):
                causes = [reason.cause for reason in reasons]
                assert causes[-1:] == ([] if works else ["inconclusive"]), (model, x, y, z)
                assert ("feedback" in causes) != model.is_amenable(x, y)
                seen.update(causes)
    assert min(seen[cause] for cause in ("feedback", "open_path", "forbidden", "latent")) > 2


def test_strong_components_and_closures_of_a_larger_graph():
    rng, n = np.random.default_rng(0), 2000
    sources = rng.integers(n, size=2 * n)
    targets = (sources + rng.integers(-3, 6, size=2 * n)).clip(0, n - 1)
    g = fs.Graph(zip(sources.tolist(), targets.tolist(), strict=True), range(n), kind="cyclic")
    ours, theirs = strong_components(n, g.structure.edges["->"]), np.zeros(n, int)
    for number, nodes in enumerate(rustworkx.strongly_connected_components(g.to_rustworkx())):
        theirs[nodes] = number
    assert len({*zip(ours, theirs, strict=True)}) == len({*ours}) == len({*theirs}) < n - 100
    assert (ours[sources] <= ours[targets]).all()
    digraph, starts = g.to_rustworkx(), list(range(0, n, 7))
    for name in ("ancestors", "descendants"):
        expected = [getattr(rustworkx, name)(digraph, v) | {v} for v in starts]
        for engine in engines(g).values():
            assert by_name(g, getattr(fs.batch, name)(engine, starts)) == expected


def test_one_long_loop():
    n = 200_000
    ring = fs.Graph([(v, (v + 1) % n) for v in range(n)] + [(0, n)], kind="cyclic")
    assert not fs.is_separated(ring, 5, n, 6) and fs.is_separated(ring, 5, n, 0)
    assert len(fs.descendants(ring, 5)) == n + 1


@pytest.mark.parametrize("n", [ROOM, ROOM + 2])
def test_as_many_loops_as_a_shared_workspace_has_room_for(n):
    g = fs.Graph.from_arrays(n, np.arange(n), np.arange(n) ^ 1, kind="cyclic")
    assert fs.is_separated(g, 0, n - 1) and not fs.is_separated(g, n - 2, n - 1)
    assert g._engine.prepare().nodes == n + n // 2


def test_equivalence_is_having_the_same_separations():
    seen = Counter()
    for rng, model, g in models(60, selected=(0, 0, 1)):
        u, edge_type, v = rng.choice(sorted(model.edges))
        edges = model.edges - {(u, edge_type, v)} | {(v, "->", u)}
        other = ref.Cyclic(model.nodes, edges, model.latent, model.selected)
        ours, theirs = (
            separations(model.observed, each, ref.Cyclic.is_separated) for each in (model, other)
        )
        assert fs.are_equivalent(g, graph_of(other)) == (ours == theirs), (model, other)
        seen[ours == theirs] += 1
    assert min(seen[True], seen[False]) > 5


def test_an_intervention_breaks_the_loop():
    g = fs.intervene(cyclic("a->x->b->a, c->b"), "x")
    assert g == cyclic("x->b->a, c->b") and fs.is_separated(g, "x", "c", NONE)
    assert fs.intervention_diagram(cyclic("x->b->x"), "x") == cyclic("F_x->x->b->x")


@pytest.mark.parametrize("text", ["a -> b\nb -> a", "a -> b\nb -> c\nc -> a"])
def test_a_cycle_without_the_kind_points_to_it(text):
    with pytest.raises(fs.InvalidGraph, match='kind="cyclic"'):
        fs.parse(f"dag {{ {text} }}")
    assert fs.ancestors(fs.parse(f"dag {{ {text} }}", kind="cyclic"), "a") >= {"a", "b"}


def test_an_estimate_does_not_claim_that_no_set_exists():
    g, rows = cyclic("X->W->X, W->Y"), dict(zip("XWY", np.eye(3, 50), strict=True))
    with pytest.raises(data.NotEstimable, match="no adjustment set was found"):
        data.estimate_effect(g, rows, "X", "Y")
