"""The kernels for classes, beyond what the transformations of small graphs show.

That is the rules on a learner's input, visible arrows, districts of several words, and stopping.
"""

import random
from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest

import fastsep as fs
from fastsep.core.control import Control
from fastsep.core.edges import ends_of, pairs_of
from fastsep.engine.classes import transformations
from fastsep.engine.classes.marked import linked
from fastsep.engine.classes.repair import nearby_dag
from fastsep.engine.classes.rules import apply_fci, apply_meek, separators_of, visible_arrows
from fastsep.kernels.classes.marked import CIRCLE, HEAD, TAIL
from tests import reference_kinds as ref
from tests.kinds import drawn, random_edges, random_mag_under_selection

MARKS = {"o": CIRCLE, ">": HEAD, "-": TAIL}


def after(rules, n, marks):
    """The marks after some rules. `marks[u, v]` is the one at v on its edge with u."""
    pairs = [(u, v) for u, v in marks if u < v]
    both = np.array([marks[v, u] | marks[u, v] << 2 for u, v in pairs], np.uint8)
    g = linked(n, *map(np.ascontiguousarray, ends_of(pairs)), both)
    rules(g)
    return dict(zip(pairs_of((g.other, g.node)), (g.marks & 3).tolist(), strict=True))


def marks_of(g):
    return {pair: MARKS[mark] for pair, mark in ref.marks_of(g.edges()).items()}


def fci_with(separators, contested=None):
    rows = list(separators.values())
    sets = fs.NodeSets.adopt(
        np.array([v for row in rows for v in row], np.int32), np.cumsum([0, *map(len, rows)])
    )
    table = separators_of(*ends_of(separators), sets)
    contested = [] if contested is None else contested
    return lambda g: contested.extend(pairs_of(apply_fci(g, table, Control())))


def colliders_and_separators(mag):
    """What FCI has when it comes to its rules. Empty separators are left out of the table."""
    marks, separators = dict.fromkeys(marks_of(mag), CIRCLE), {}
    for a, c in combinations(mag.nodes, 2):
        if (a, c) not in marks:
            separator = fs.find_separator(mag, a, c)
            separators |= {(c, a): list(separator)} if separator else {}
            for b in set(mag.nodes) - separator:
                if (a, b) in marks and (c, b) in marks:
                    marks[a, b] = marks[c, b] = HEAD
    return marks, separators


def test_a_table_of_separators_gives_the_pag():
    rng = random.Random(0)
    for i in range(90):
        if i % 3:
            mag = fs.to_mag(fs.Graph(sorted(random_edges(rng, 9, 11, 4)), range(9)))
        else:
            mag = fs.Graph(sorted(random_mag_under_selection(rng, 9)), range(9), kind="mag")
        marks, separators = colliders_and_separators(mag)
        contested = []
        assert after(fci_with(separators, contested), 9, marks) == marks_of(fs.to_pag(mag))
        assert not contested


@pytest.mark.parametrize(("separator", "mark"), [([1, 2], TAIL), ([1], HEAD), ([-1], CIRCLE)])
def test_rule_4_reads_the_separator(separator, mark):
    marks = marks_of(
        fs.Graph([(0, "o->", 1), (2, "o->", 1), (1, 3), (2, "o->", 3)], kind="unchecked")
    )
    assert after(fci_with({(0, 3): separator}), 4, marks)[3, 2] == mark


def random_marks(rng, n, choices):
    pairs = rng.sample(list(combinations(range(n), 2)), rng.randint(n, 3 * n))
    return {end: rng.choice(choices) for u, v in pairs for end in ((u, v), (v, u))}


def test_fci_changes_only_circles_whatever_it_is_given():
    rng, seen = random.Random(0), Counter()
    for _ in range(300):
        marks, contested = random_marks(rng, 9, [CIRCLE] * 5 + [HEAD, HEAD, TAIL]), []
        separators = {pair: rng.sample(range(9), 4) for pair in combinations(range(9), 2)}
        result = after(fci_with(separators, contested), 9, marks)
        assert all(marks[end] in (CIRCLE, result[end]) for end in marks)
        assert all(result[other, at] != CIRCLE for at, other in contested)
        seen.update(changed=result != marks, contested=bool(contested))
    assert min(seen.values()) > 100


def meek_by_rounds(n, marks):
    while True:
        arrows = {(a, b) for a, b in marks if (marks[b, a], marks[a, b]) == (TAIL, HEAD)}
        lines = {(a, b) for a, b in marks if marks[b, a] == marks[a, b] == TAIL}
        forced = {
            (a, b)
            for a, b in lines
            for c, d in permutations(set(range(n)) - {a, b}, 2)
            if ((c, a) in arrows and (c, b) not in marks)
            or {(a, c), (c, b)} <= arrows
            or ({(a, c), (a, d)} <= lines and {(c, b), (d, b)} <= arrows and (c, d) not in marks)
            or (
                {(c, d), (d, b)} <= arrows
                and (a, c) in lines
                and (a, d) in marks
                and (c, b) not in marks
            )
        }
        if not forced:
            return marks
        marks = marks | dict.fromkeys(forced, HEAD)


def test_meek_applies_all_rules_at_once_whatever_it_is_given():
    """So its result cannot depend on the order of the nodes."""
    rng, conflicts = random.Random(0), 0
    for _ in range(300):
        marks = random_marks(rng, 7, [TAIL] * rng.choice([2, 5, 12]) + [HEAD])
        result = after(lambda g: apply_meek(g, Control()), 7, marks)
        assert result == meek_by_rounds(7, marks)
        conflicts += any(
            marks[u, v] == marks[v, u] != result[u, v] == result[v, u] for u, v in marks
        )
    assert conflicts > 30


def test_visible_arrows():
    rng, by_way_of_arcs = random.Random(0), 0
    for i in range(120):
        admg = fs.Graph(
            sorted(random_edges(rng, 9, rng.randint(6, 18), rng.randint(2, 9))), range(9)
        )
        g = (fs.to_mag if i % 2 else fs.to_pag)(admg)
        marks, arrows = marks_of(g), [(u, v) for u, t, v in g.edges() if t in ("->", "o->")]
        expected = []
        for x, y in arrows:
            arcs = [e for e in g.edges() if e[1] == "<->" and {(e[0], y), (e[2], y)} <= {*arrows}]
            colliders = next(
                part
                for part in ref.components(range(9), [(u, "--", v) for u, _, v in arcs])
                if x in part
            )
            entered = {
                v
                for (u, v), mark in marks.items()
                if mark == HEAD and u != y and (u, y) not in marks
            }
            expected.append(bool(colliders & entered))
            by_way_of_arcs += expected[-1] and x not in entered
        assert visible_arrows(g.structure).tolist() == expected
    assert by_way_of_arcs


@pytest.mark.parametrize("selected", [[], [20]])
def test_the_mag_of_districts_that_take_several_words(selected):
    """Two nodes are adjacent unless their ancestors, and those of selection, separate them."""
    rng, n = random.Random(0), 200
    arrows = [(rng.randrange(max(0, v - 25), v), v) for v in range(1, n) for _ in range(v % 3)]
    arcs = [(rng.randrange(max(v % 2, v - 12), v, 2), v) for v in range(2, n) for _ in "ab"]
    g = fs.Graph(arrows, rng.sample(range(n), n), arcs, selected=selected)
    shown = sorted(set(range(n)) - {*selected})
    above = {v: fs.ancestors(g, [v, *selected]) for v in shown}
    pairs = list(combinations(shown, 2))
    given = [above[u] - {u, v} | above[v] - {u, v} for u, v in pairs]
    is_apart = fs.batch.is_separated(g, *map(list, zip(*pairs, strict=True)), given)
    expected = {
        (a, b): TAIL if b in above[a] else HEAD
        for (u, v), apart in zip(pairs, is_apart, strict=True)
        for a, b in ((u, v), (v, u))
        if not apart
    }
    mag = fs.to_mag(g)
    assert marks_of(mag) == expected
    assert fs.Graph(mag.edges(), kind="mag") == mag


class CancelledUnseen(Control):
    """Its flag is up, but only the kernels look at it."""

    def __init__(self):
        super().__init__()
        self.cancel()

    def check(self):
        pass


@pytest.mark.parametrize(
    ("transformation", "text"),
    [
        (transformations.PROJECTION, "a->u->b"),
        (transformations.TO_MAG, "a->b->c<->b"),
        (transformations.TO_PAG, "a->c, b->c"),
        (transformations.TO_PAG, "a->b->d, a->c->d"),
    ],
)
def test_kernels_stop_at_the_flag(transformation, text):
    graph = fs.Graph(drawn(text), latent="u" if "u" in text else ()).structure
    whole = transformation.of_graph(graph)
    assert not transformation.of_graph(graph, CancelledUnseen()).is_same(whole)
    (control := Control()).cancel()
    with pytest.raises(fs.Cancelled):
        transformation.of_graph(graph, control)


def test_meek_and_the_work_on_an_ensemble_stop_at_the_flag():
    marks = {(0, 1): HEAD, (1, 0): TAIL, (1, 2): TAIL, (2, 1): TAIL}
    assert after(lambda g: apply_meek(g, CancelledUnseen()), 3, marks) == marks
    g, control = fs.Graph(drawn("a->b")), Control()
    control.cancel()
    with pytest.raises(fs.Cancelled):
        transformations.TO_CPDAG.of_members(fs.Ensemble([g, g]).members, 1, control)
    with pytest.raises(fs.Cancelled):
        nearby_dag(g.structure, control, None)
