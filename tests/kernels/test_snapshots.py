"""A snapshot is the same, whether it sorts the graph or takes the order that validation left."""

import dataclasses
import pickle
import random

import numpy as np
import pytest

import fastsep as fs
from fastsep.engine.encoding import snapshot_of
from fastsep.graph import seam
from tests.kernels import shapes

N = 400


def shuffled_graph(**more):
    seam.load_engine()
    rng = random.Random(0)
    return fs.Graph(shapes.wide(rng, N), rng.sample(range(N), N), **more)


@pytest.mark.parametrize("with_indexes", [False, True])
@pytest.mark.parametrize(
    "more",
    [{}, {"latent": [3]}, {"selected": [5]}, {"bidirected": [(0, 9)]}, {"kind": "cyclic"}],
    ids=str,
)
def test_the_kept_order_changes_no_snapshot(more, with_indexes):
    kept = shuffled_graph(**more).structure
    dropped = dataclasses.replace(kept)
    assert sorted(kept.order) == list(range(N)) and dropped.order is None
    first, second = (snapshot_of(each, with_indexes)[0] for each in (kept, dropped))
    for field in ("position", "parent_start", "parent", "child_start", "child", "marks"):
        assert np.array_equal(getattr(first, field), getattr(second, field))
    children = np.arange(len(first.position)).repeat(np.diff(first.parent_start))
    assert (first.parent < children).all()


def test_the_order_does_not_outlive_its_edges():
    structure = shuffled_graph().structure
    sources, targets = structure.edges["->"]
    assert structure.with_edges("dag", {"->": (targets, sources)}).order is None
    assert pickle.loads(pickle.dumps(structure)).order is None


def test_a_graph_with_a_cycle_keeps_no_order():
    seam.load_engine()
    ring = fs.Graph([(v, (v + 1) % N) for v in range(N)], kind="cyclic")
    assert ring.structure.order is None
    assert fs.ancestors(ring, 0) == set(range(N))
