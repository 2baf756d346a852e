"""Small classes of DAGs, each as a graph with the list of its members."""

import random
from functools import cache
from itertools import combinations

import fastsep as fs
from tests import reference_classes as ref
from tests import reference_kinds


def graph_of(n, dags, kind, **marks):
    return fs.Graph(sorted(reference_kinds.shared(dags, "-")), range(n), kind=kind, **marks)


def with_knowledge(rng, n, dags):
    """The MPDAG of the members that share a few arrows of one of them."""
    free = sorted(rng.choice(dags) - frozenset.intersection(*dags))
    kept = ref.with_arrows(dags, set(rng.sample(free, min(len(free), rng.randint(1, 3)))))
    return graph_of(n, kept, "mpdag"), kept


def chordal_edges(rng, n, size):
    """A DAG with no v-structure: each node's parents are part of an earlier family."""
    order = rng.sample(range(n), n)
    families, edges = [[order[0]]], []
    for v in order[1:]:
        family = rng.choice(families[-rng.choice([2, n]) :])
        parents = rng.sample(family, min(len(family), rng.randint(1, size)))
        families.append([*parents, v])
        edges += [(u, v) for u in parents]
    return edges


@cache
def small_classes():
    """All classes of up to five nodes, up to names, with some knowledge and without."""
    rng, found = random.Random(0), []
    for n in range(1, 6):
        for dags in ref.classes_up_to_names(n):
            found.append((graph_of(n, dags, "cpdag"), dags))
            if len(dags) > 2:
                found.append(with_knowledge(rng, n, dags))
    return found


@cache
def random_classes():
    """Classes of six nodes, most of them with large buckets."""
    rng, found, n = random.Random(1), [], 6
    for i in range(40):
        arrows = chordal_edges(rng, n, 6) if i % 4 else rng.sample([*combinations(range(n), 2)], 7)
        dags = ref.equivalent_dags(n, frozenset((u, "->", v) for u, v in arrows))
        found.append((graph_of(n, dags, "cpdag"), dags))
        found += [with_knowledge(rng, n, dags) for _ in range(3)]
    return found
