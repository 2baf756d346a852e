"""Seeded graphs and questions."""

from itertools import combinations

from tests.kernels.questions import Row
from tests.reference import Model


def small_model(rng, n):
    nodes = rng.sample(range(n), n)
    pairs = list(combinations(nodes, 2))
    return Model(nodes, rng.sample(pairs, n + 1), rng.sample(pairs, 2), rng.sample(nodes, 1))


def small_rows(model, rng, count, largest=3):
    """Valid rows, with up to `largest` nodes in each of x and y."""
    rows = []
    for _ in range(count):
        nodes = rng.sample(sorted(model.nodes), len(model.nodes))
        sizes = [min(rng.choice([1, 1, 1, 2, 3]), largest, len(nodes) // 2) for _ in "xy"]
        x, y, rest = nodes[: sizes[0]], nodes[sizes[0] : sum(sizes)], nodes[sum(sizes) :]
        share, bound = rng.choice([0.15, 0.5]), rng.choice([0, 0.25])
        include = {v for v in rest if rng.random() < bound} - model.latent
        exclude = {v for v in nodes if rng.random() < bound} - include
        z = {v for v in rest if rng.random() < (0.9 if v in include else share)}
        rows.append(Row(*map(frozenset, (x, y, z, include, exclude))))
    return rows


# Each shape gives the edges among about n nodes, which are numbered in topological order.


def wide(rng, n):
    return [(rng.randrange(v), v) for v in range(1, n) for _ in range(rng.randrange(4))]


def deep(rng, n):
    return [(rng.randrange(max(0, v - 12), v), v) for v in range(1, n) for _ in range(2)]


def chain(rng, n):
    return [(v - 1, v) for v in range(1, n)]


def ladder(rng, n):
    return [(v - 2, v) for v in range(2, n)] + [(v - 1, v) for v in range(1, n, 2)]


def hubs(rng, n):
    """A third of the nodes point at one node, which points at another third; the rest bypass it."""
    hub = n // 3
    edges = [(v, hub) for v in range(hub)] + [(hub, v) for v in range(hub + 1, 2 * hub)]
    return edges + [(rng.randrange(2 * hub), v) for v in range(2 * hub, n) for _ in range(2)]


def zigzag(rng, n):
    """Colliders in a row, in no order: given them all, a sweep gets past only one or two."""
    half = n // 2
    tops, bottoms = rng.sample(range(half), half), rng.sample(range(half, n), n - half)
    return [(top, bottoms[i]) for i in range(half - 1) for top in tops[i : i + 2]]


def shuffled(shape, rng, n, bidirected):
    """The arguments of a model: the shape under other names, with latents and `<->` edges."""
    name = rng.sample(range(n), n)
    by_type = [], []
    for u, v in shape(rng, n):
        by_type[rng.random() < bidirected].append((name[u], name[v]))
    return range(n), *by_type, rng.sample(name[: n // 2], n // 10)


def large_rows(model, rng, count):
    """Valid rows on a `linear.Model`: far and near pairs, causes and effects, with varied sets."""
    nodes = sorted(model.nodes)
    busiest = max(nodes, key=lambda v: len(model.parents[v]))
    sinks = [
        v for v in nodes if not model.children[v] and len(model.parents[v] + model.spouses[v]) > 1
    ]

    def walk(v, steps, options):
        for _ in range(steps):
            v = rng.choice(options(v) or [v])
        return v

    def around(v):
        return model.parents[v] + model.children[v] + model.spouses[v]

    rows = []
    while len(rows) < count:
        y = rng.choice(nodes)
        cause = walk(y, rng.randint(1, 6), model.parents.get)
        x = rng.choice([rng.choice(nodes), walk(y, rng.randint(2, 5), around), cause])
        near = [walk(rng.choice([x, y]), rng.randint(1, 3), around) for _ in range(9)]
        xs, ys = ({x, near[0]}, {y, near[1]}) if rng.random() < 0.2 else ({x}, {y})
        z = rng.choice([[], near[2:5], model.parents[x][:50], [busiest, *rng.sample(nodes, 2)]])
        include, exclude = rng.choice([([], []), ([], near[5:]), ([near[5]], []), ([busiest], [x])])
        if len(rows) % 4 == 0:
            z = include = set(sinks) - {rng.choice(nodes)}
            exclude = []
        include = set(include) - xs - ys - model.latent
        if not xs & ys:
            rows.append(Row(*map(frozenset, (xs, ys, set(z) - xs - ys, include, exclude))))
    return rows
