"""Each rule that a query may put on its rows, on any slot and with any layout of the columns."""

import random

import numpy as np
import pytest

import fastsep as fs
from fastsep.engine import memory
from fastsep.engine.engine import Engine
from fastsep.kernels import checks
from fastsep.kernels.questions import SLOTS, Questions, SetColumn

N, LATENT, SELECTED = 12, 0, 1
HOLDS = {
    checks.NON_EMPTY: lambda nodes, x: len(nodes) > 0,
    checks.SINGLE: lambda nodes, x: len(nodes) == 1,
    checks.OBSERVED: lambda nodes, x: LATENT not in nodes,
    checks.UNSELECTED: lambda nodes, x: SELECTED not in nodes,
    checks.ORDERED: lambda nodes, x: (
        len(set(nodes)) == len(nodes) > 0 and set(x) <= set(nodes) and nodes[-1] in x
    ),
}


def random_column(rng, rows, layout):
    """The rows of a column, and the column as kernels take it."""
    sizes = {"empty": [0], "one": [1]}.get(layout, [0, 1, 1, 2, 3])
    nodes = [*range(N)] * 20 + [-1, N]
    sets = [rng.choices(nodes, k=rng.choice(sizes)) for _ in range(rows)]
    is_shared = layout in ("empty", "shared")
    stored = sets[:1] if is_shared else sets
    offsets = [0] if is_shared else [] if layout == "one" else np.cumsum([0, *map(len, sets)])
    indices = np.array([v for each in stored for v in each], np.int32)
    return stored * rows if is_shared else sets, SetColumn(
        indices=indices, offsets=np.array(offsets, np.int64)
    )


def row_rules(disjoint, required):
    rules = checks.RowRules(**{n: np.zeros(len(SLOTS), np.uint8) for n in ("required", "disjoint")})
    for one, other in (map(SLOTS.index, pair) for pair in disjoint):
        rules.disjoint[one] |= 1 << other
        rules.disjoint[other] |= 1 << one
    for flag, (slot,) in required:
        rules.required[SLOTS.index(slot)] |= flag
    return rules


@pytest.mark.parametrize("selected", [[], [SELECTED]])
def test_the_first_bad_row_is_the_first_that_breaks_a_rule(selected):
    graph = fs.Graph(
        [(v + 1, v) for v in range(N - 1)], nodes=range(N), latent=[LATENT], selected=selected
    )
    g = Engine(graph.structure).prepare().snapshot
    rng, scratch, rows, seen = random.Random(0), memory.new_scratch(g), 4, set()
    flags = [flag for flag in HOLDS if selected or flag != checks.UNSELECTED]
    for _ in range(3000):
        used = ["x", "y", *rng.sample(SLOTS[2:], rng.randrange(3))]
        layouts = {slot: rng.choice(["one", "one", "ragged", "shared"]) for slot in used}
        made = {slot: random_column(rng, rows, layouts.get(slot, "empty")) for slot in SLOTS}
        required = [(flag, [rng.choice(used)]) for flag in rng.sample(flags, rng.randrange(3))]
        disjoint = [rng.sample(used, 2) for _ in range(rng.randrange(3))]
        expected = -1
        for i in reversed(range(rows)):
            row = {slot: made[slot][0][i] for slot in SLOTS}
            in_range = all(0 <= v < N for nodes in row.values() for v in nodes)
            apart = not any(set(row[a]) & set(row[b]) for a, b in disjoint)
            if not (in_range and apart and all(HOLDS[f](row[s], row["x"]) for f, (s,) in required)):
                expected = i
        q = Questions(**{slot: made[slot][1] for slot in SLOTS}, stop=np.zeros(1, np.uint8))
        rules = row_rules(disjoint, required)
        assert checks.first_bad_row(g, scratch, q, rules, 0, rows) == expected, (layouts, required)
        assert not scratch.slots.any()
        seen.add(expected)
    assert seen == {-1, *range(rows)}
