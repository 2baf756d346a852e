"""Seeded small models, each with its graph and some valid rows."""

import random
from itertools import combinations

import fastsep as fs
from tests.kernels.shapes import small_rows
from tests.reference import Model


def graph_of(model):
    return fs.Graph(model.directed, sorted(model.nodes), model.bidirected, latent=model.latent)


def cases(count, rows, largest=3, seed=0):
    """ADMGs of 3 to 7 nodes. In every other row, x comes before y, so that effects are common."""
    rng = random.Random(seed)
    for _ in range(count):
        order = rng.sample(range(n := rng.randint(3, 7)), n)
        pairs = list(combinations(order, 2))
        directed = rng.sample(pairs, min(len(pairs), rng.randint(n - 1, n + 2)))
        latent = rng.sample(order, rng.choice([0, 0, 1, 2]))
        model = Model(order, directed, rng.sample(pairs, rng.randint(0, 3)), latent)
        some = small_rows(model, rng, rows, largest)
        for i, row in list(enumerate(some))[::2]:
            ends = sorted(row.x | row.y, key=order.index)
            some[i] = row._replace(x=frozenset(ends[: len(row.x)]), y=frozenset(ends[len(row.x) :]))
        yield model, graph_of(model), some


def bounds(row):
    """The arguments of a search."""
    return {name: getattr(row, name) for name in ("x", "y", "include", "exclude")}
