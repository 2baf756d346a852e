"""Applying Meek's rules and FCI's to a marked graph, which may contradict itself."""

from typing import Any

import numpy as np

from fastsep.core.arrays import Bools, Bytes, Int32s
from fastsep.core.control import Control
from fastsep.core.edges import NO_EDGES, Ends, keys_of
from fastsep.core.sets import NodeSets
from fastsep.core.structure import Structure
from fastsep.engine.classes.marked import adjacency, flags, ints, marked, pairs, positions
from fastsep.engine.feedback import strong_components
from fastsep.kernels.classes.fci import Fci, Walks, apply_fci_rules, apply_rule_5
from fastsep.kernels.classes.lists import Lists
from fastsep.kernels.classes.marked import (
    ARROW_IN,
    CIRCLES,
    HALF_ARROW_OUT,
    HEAD,
    HEAD_THERE,
    HERE,
    LINE,
    TAIL,
    MarkedGraph,
)
from fastsep.kernels.classes.meek import Meek, Outcomes, apply_meeks_rules
from fastsep.kernels.classes.separators import Separators
from fastsep.kernels.classes.tails import TailSearch, find_tails
from fastsep.kernels.classes.visibility import Visibility, VisibleEnds, find_visible_arrows
from fastsep.kernels.questions import SetColumn
from fastsep.kernels.snapshot import NONE


def _node_count(g: MarkedGraph) -> int:
    return len(g.start) - 1


def _ends_by_node(g: MarkedGraph, chosen: Bools) -> Lists:
    ends = positions(chosen)
    return adjacency(_node_count(g), (g.node.take(ends), ends))


def _deductions(
    g: MarkedGraph, is_given: Bools, is_open: Bools, control: Control
) -> dict[str, Any]:
    """The fields of `Deductions`."""
    given, open_ends = positions(is_given), _ends_by_node(g, is_open)
    queue = ints(len(g.marks))
    queue[: len(given)] = given
    return {
        "demanded": flags(len(g.marks)),
        "queue": queue,
        "queued": len(given),
        "open": open_ends,
        "open_stop": open_ends.start[1:].copy(),
        "stop": control.flag,
    }


def apply_meek(g: MarkedGraph, control: Control) -> Meek:
    """Orient `--` edges until no rule applies. One that the rules turn both ways becomes `<->`."""
    meek = Meek(**_deductions(g, g.marks == ARROW_IN, g.marks == LINE, control))
    apply_meeks_rules(g, meek, pairs(NO_EDGES), Outcomes(outcome=flags(0)))
    control.check()
    return meek


def add_arrows(g: MarkedGraph, arrows: Ends, control: Control) -> Bytes:
    """Where Meek's rules hold already, orient one edge after another, with all that follows.

    Returns `FITS`, `NOT_ADJACENT` or `REVERSED` for each arrow. One that does not fit is skipped.
    """
    meek = Meek(**_deductions(g, np.zeros(0, np.bool_), g.marks == LINE, control))
    outcomes = Outcomes(outcome=flags(len(arrows[0])))
    apply_meeks_rules(g, meek, pairs(arrows), outcomes)
    control.check()
    return outcomes.outcome


def separators_of(u: Int32s, v: Int32s, sets: NodeSets) -> Separators:
    """What a learner found: `sets[i]` separates `u[i]` and `v[i]`. See `Separators`."""
    keys = keys_of((np.minimum(u, v), np.maximum(u, v)))
    order = np.argsort(keys)
    sets = sets.take(order)
    column = SetColumn(indices=sets.indices, offsets=sets.offsets)
    return Separators(true_marks=flags(0), pairs=keys[order], sets=column)


def separators_in_mag(true_marks: Bytes) -> Separators:
    """Those of the MAG that has these marks."""
    no_keys = np.zeros(0, np.int64)
    no_sets = SetColumn(indices=NO_EDGES[0], offsets=no_keys)
    return Separators(true_marks=true_marks, pairs=no_keys, sets=no_sets)


def _visibility(g: MarkedGraph, takes_circles: bool) -> Visibility:
    n = _node_count(g)
    return Visibility(
        takes_circles=takes_circles,
        first_head=ints(n, NONE),
        next_head=ints(len(g.marks)),
        origin=ints(n, NONE),
        reached=ints(n + 1),
    )


def visible_arrows(graph: Structure) -> Bools:
    """Which `->` edges, and then `o->` edges, of a MAG or a PAG can hide no latent cause."""
    arrows = {edge_type: graph.edges[edge_type] for edge_type in ("->", "o->")}
    g = marked(len(graph.names), {**arrows, **graph.edges})
    found = VisibleEnds(is_visible=flags(len(g.marks)), stop=flags(1))
    find_visible_arrows(g, _visibility(g, takes_circles=True), found)
    count = sum(len(tails) for tails, _ in arrows.values())
    return found.is_visible[g.place[1 : 2 * count : 2]].view(np.bool_)


def apply_fci(
    g: MarkedGraph, separators: Separators, control: Control, with_all_tails: bool = True
) -> Ends:
    """Apply FCI's rules 1 to 10, once the colliders are marked. Rules 5 to 10 find only tails.

    Returns the ends at which a rule demanded a mark in vain, as the node there and the other node.
    """
    n, has_mark = _node_count(g), g.marks & HERE != 0
    fci = Fci(
        **_deductions(g, has_mark, ~has_mark, control),
        separators=separators,
        paths=_visibility(g, takes_circles=False),
        contested=flags(len(g.marks)),
        flags=flags(n),
        changed=ints(n),
        to_search=ints(n),
        on_path=ints(n),
    )
    apply_fci_rules(g, fci)
    control.check()
    if with_all_tails:
        _apply_selection_rules(g, fci)
        _apply_tail_rules(g, separators, control)
        control.check()
    contested = (fci.contested | (fci.demanded == HEAD | TAIL)).nonzero()[0]
    return g.node[contested], g.other[contested]


def _apply_selection_rules(g: MarkedGraph, fci: Fci) -> None:
    may_be_line = g.marks == CIRCLES
    if len(true_marks := fci.separators.true_marks):
        may_be_line &= true_marks == LINE
    if not may_be_line.any():
        return
    n, ends = _node_count(g), _ends_by_node(g, may_be_line)
    walks = Walks(
        ends=ends,
        onward=ends.items.copy(),
        onward_stop=ends.start[1:].copy(),
        is_dropped=flags(len(g.marks)),
        queue=ints(n + 1),
        is_queued=flags(n),
    )
    apply_rule_5(g, fci, walks)
    apply_fci_rules(g, fci)


def _apply_tail_rules(g: MarkedGraph, separators: Separators, control: Control) -> None:
    if not (g.marks == HALF_ARROW_OUT).any():
        return
    n, size = _node_count(g), len(g.marks)
    steps_in = _ends_by_node(g, g.marks & (TAIL | HEAD_THERE) == 0)
    component = strong_components(n, (g.other.take(steps_in.items), g.node.take(steps_in.items)))
    search = TailSearch(
        steps_in=steps_in,
        component=component,
        order=adjacency(n, (component, np.arange(n, dtype=np.int32))).items,
        steps_out=ints(n, 0),
        height=ints(n, 0),
        highest=ints(n, 0),
        before=flags(size),
        searched_for=ints(n, NONE),
        untried_stop=ints(n),
        in_doubt_for=ints(n, NONE),
        doubtful_end=ints(n),
        first_step=ints(n),
        next_step=ints(size),
        queued_node=ints(size + n + 1),
        queued_step=ints(size + n + 1),
        stop=control.flag,
    )
    find_tails(g, separators, search)
