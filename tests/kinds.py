"""Random small graphs of each kind, made from the definitions alone, and questions about them."""

import re
from itertools import combinations

import fastsep as fs
from tests import reference_kinds as ref
from tests.kernels.questions import Row
from tests.reference_feedback import Cyclic


def drawn(text):
    """The edges of chains such as "a->b--c, a o-o d"."""
    edges = []
    for chain in text.split(","):
        parts = [part.strip() for part in re.split("(<->|o->|o-o|->|--o |--)", chain)]
        edges += zip(parts[::2], parts[1::2], parts[2::2], strict=False)
    return edges


def graph_of(model):
    marks = {"latent": model.latent, "selected": model.selected}
    return fs.Graph(sorted(model.edges), sorted(model.nodes), kind=model.kind, **marks)


def random_edges(rng, n, directed, bidirected=0):
    """An ADMG with that many edges, whose names are not in topological order."""
    pairs = list(combinations(rng.sample(range(n), n), 2))
    counts = {"->": min(directed, len(pairs)), "<->": min(bidirected, len(pairs))}
    return ref.edge_set((u, t, v) for t, k in counts.items() for u, v in rng.sample(pairs, k))


def random_chain(rng, n, components):
    block = [rng.randrange(components) for _ in range(n)]
    pairs = list(combinations(sorted(range(n), key=block.__getitem__), 2))
    chosen = rng.sample(pairs, min(len(pairs), rng.randint(n - 2, n + 3)))
    return ref.edge_set((u, "--" if block[u] == block[v] else "->", v) for u, v in chosen)


def random_cyclic(rng, n):
    """An ADMG with a few arrows added against others, or anywhere: self-loops too."""
    edges = random_edges(rng, n, rng.randint(n - 1, n + 1), rng.choice([0, 0, 1, 2]))
    back = [(v, "->", u) for u, v in rng.sample(ref.of_type(edges, "->"), rng.randint(0, 2))]
    return edges | {*back, (rng.randrange(n), "->", rng.randrange(n))}


def _edges_and_members(rng, kind, n):
    dag = random_edges(rng, n, rng.randint(n - 2, n + 3))
    if kind in ("chain", "undirected"):
        return random_chain(rng, n, 1 if kind == "undirected" else rng.randint(2, 4)), ()
    if kind in ("cpdag", "mpdag"):
        known = set(rng.sample(sorted(dag), min(len(dag), rng.randint(1, 3) * (kind == "mpdag"))))
        members = [each for each in ref.equivalents(range(n), dag, ("->",)) if known <= each]
        return ref.shared(members, "-"), members
    if kind == "mag":
        admg = random_edges(rng, n + 1, rng.randint(n - 2, n + 1), rng.randint(0, 3))
        return ref.mag_of(range(n + 1), admg, **{rng.choice(["latent", "selected"]): {n}}), ()
    admg = random_edges(rng, n, rng.randint(n - 3, n), rng.randint(1, 3))
    if kind == "pag":
        if len(mag := ref.mag_of(range(n), admg)) > 7:
            return _edges_and_members(rng, kind, n)
        members = ref.equivalents(range(n), mag, ("->", "<->"))
        return ref.shared(members, "o"), members
    return (dag if kind == "dag" else admg), ()


def random_model(rng, kind, n, latent=0, selected=0):
    """A graph with that many nodes of each mark."""
    if kind == "cyclic":
        marked = rng.sample(range(n), latent + selected)
        return Cyclic(range(n), random_cyclic(rng, n), marked[:latent], marked[latent:])
    edges, members = _edges_and_members(rng, kind, n)
    marked = rng.sample(range(n), latent + selected)
    return ref.Drawn(range(n), edges, kind, marked[:latent], marked[latent:], members)


def random_rows(rng, model, count):
    """Questions whose x, y and include hold no selection node, though the other sets may."""
    rows = []
    while len(rows) < count:
        free = rng.sample(sorted(model.nodes - model.selected), len(model.nodes - model.selected))
        i = 1 + (len(free) > 2 and rng.random() < 0.3)
        j = i + 1 + (rng.random() < 0.2)
        x, y = frozenset(free[:i]), frozenset(free[i:j])
        z, include, exclude = (
            frozenset(v for v in sorted(model.nodes - x - y) if rng.random() < share)
            for share in (0.35, 0.12, 0.12)
        )
        include &= model.observed
        rows.append(Row(x, y, z, include, exclude - include))
    return rows


def random_mag_under_selection(rng, n):
    """A MAG whose class has no member without `--`: four of its nodes make a chordless cycle."""
    while True:
        edges = {(0, "--", 1), (1, "--", 2), (2, "--", 3), (0, "--", 3)}
        lined = rng.randint(4, n - 1)
        pairs = [(u, v) for u, v in combinations(range(n), 2) if v > 3]
        near = sorted(pairs, key=lambda p: rng.random() * (p[1] - p[0] + 1))
        for u, v in near[: rng.randint(n - 4, 2 * n - 6)]:
            is_arc = u >= lined and rng.random() < 0.3
            edges.add((u, "--" if v < lined else "<->" if is_arc else "->", v))
        name = rng.sample(range(n), n)
        edges = ref.edge_set((name[u], t, name[v]) for u, t, v in edges)
        if ref.is_mag(range(n), edges):
            return edges
