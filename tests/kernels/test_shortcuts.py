"""A shortcut proves only what a sweep finds. Some need a larger graph than brute force takes."""

import random

import numpy as np
import pytest

import fastsep as fs
from benchmarks import networks, workloads
from fastsep.engine import solver
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from tests.kernels.questions import raw


def thinned(rng, n, kind, selected):
    """Each node has some recent parents. A block of nodes is joined by `--` or `<->` in part."""
    span, block = rng.choice([2, 6, n]), rng.choice([2, 5, 20])
    pairs = {(rng.randrange(max(0, v - span), v), v) for v in range(1, n) for _ in range(3)}
    kept = rng.choice([0.4, 0.7, 1])
    pairs = [pair for pair in sorted(pairs) if rng.random() < kept]

    def edge_type(u, v):
        if kind == "chain":
            return "--" if u // block == v // block else "->"
        return "<->" if kind == "admg" and rng.random() < 0.25 else "->"

    edges = [(u, edge_type(u, v), v) for u, v in pairs]
    chosen = rng.sample(range(n), selected)
    skeleton = networks.Network("", n, np.array(pairs), latent=np.array(chosen, int))
    return fs.Graph(edges, range(n), kind=kind, selected=chosen), skeleton


@pytest.mark.parametrize("selected", [0, 2])
@pytest.mark.parametrize("kind", ["dag", "admg", "chain"])
def test_shortcuts_agree_with_sweeps(kind, selected):
    rng, separated = random.Random(f"{kind}{selected}"), []
    for seed in range(40):
        g, skeleton = thinned(rng, rng.choice([15, 40, 200]), kind, selected)
        rows = workloads.draw(
            skeleton, workloads.MIXES["separation"], np.random.default_rng(seed), 2000
        )
        columns = (
            fs.NodeSets(rows.x),
            fs.NodeSets(rows.y),
            fs.NodeSets(rows.z.members, rows.z.starts),
        )
        quick, swept = (
            fs.batch.is_separated(Engine(g.structure, plan), *columns)
            for plan in (Plan(path="local"), Plan(path="lanes", shortcuts=False))
        )
        wrong = [rows.row(i) for i in np.flatnonzero(quick != swept)[:3]]
        assert not wrong, (g.edges(), g.selected)
        separated.append(swept.mean())
    assert 0.1 < np.mean(separated) < 0.9


@pytest.mark.parametrize("find", [fs.batch.find_separator, fs.batch.find_adjustment_set])
@pytest.mark.parametrize("kind", ["dag", "admg"])
def test_proven_parent_sets_agree_with_searches(kind, find, monkeypatch):
    rng, proven, search = random.Random(kind), [], solver.Solver._search

    def counted(self, budget, *more):
        done = search(self, budget, *more)
        if budget == 0:
            proven.append((self.answers.settled, self.answers.used))
        return done

    monkeypatch.setattr(solver.Solver, "_search", counted)
    for seed in range(40):
        n = rng.choice([8, 15, 40, 200])
        g, skeleton = thinned(rng, n, kind, 0)
        g = fs.Graph(
            g.edges(), range(n), kind=kind, latent=rng.sample(range(n), seed % 3 * n // 10)
        )
        pairs = [workloads.any_pair, workloads.cause_and_effect]
        rows = workloads.draw(skeleton, pairs, np.random.default_rng(seed), 1000)
        kept = ~np.isin([rows.x, rows.y], list(g.latent)).any(axis=0)
        x, y = fs.NodeSets(rows.x[kept]), fs.NodeSets(rows.y[kept])
        climbed = raw(find(Engine(g.structure, Plan(path="local", shortcuts=False)), x, y))
        # With one node a row, the lanes cut x off without their planes for a cut.
        for path in ("local", "lanes"):
            assert raw(find(Engine(g.structure, Plan(path=path)), x, y)) == climbed, g.edges()
    assert min(np.sum(proven, axis=0)) > 500, "many rows, and not only empty sets"
