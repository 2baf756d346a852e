"""Partial ancestral graphs: the marks that all equivalent MAGs share.

They are found by the orientation rules of FCI (Zhang 2008), with a MAG in the place of the data.
"""

import numpy as np

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.links import Links
from fastsep.algorithms.quoting import spell
from fastsep.core.control import Control
from fastsep.core.edges import (
    NO_EDGES,
    both_ways,
    first_of,
    flipped,
    joined,
    mask_of,
    pairs_of,
)
from fastsep.core.errors import InvalidGraph
from fastsep.core.structure import Structure
from fastsep.engine.classes.latents import check_mag
from fastsep.engine.classes.marked import edges_of, loose, marked
from fastsep.engine.classes.pdags import without_colliders
from fastsep.engine.classes.rules import apply_fci, separators_in_mag
from fastsep.kernels.classes.fci import Colliders, mark_colliders
from fastsep.kernels.classes.marked import (
    ARROW_IN,
    ARROW_OUT,
    CIRCLES,
    HALF_ARROW_IN,
    HALF_ARROW_OUT,
    MarkedGraph,
)


def member_mag(pag: Structure, is_checked: bool = True) -> Structure:
    """One of the MAGs that a PAG stands for: `o->` and `--o` become `->`.

    So does `o-o`, in directions that make no new collider.
    """
    chosen = without_colliders(pag, pag.edges["o-o"], NO_EDGES, is_checked)
    arrows = joined(pag.edges["->"], pag.edges["o->"], pag.edges["--o"], chosen)
    return loose(pag, "mag", {"->": arrows, "<->": pag.edges["<->"], "--": pag.edges["--"]})


def shared_marks(mag: Structure, control: Control, with_all_tails: bool = True) -> MarkedGraph:
    """The marks that all MAGs with the same separations share, and circles for the others."""
    g = marked(len(mag.names), mag.edges)
    separators = separators_in_mag(g.marks.copy())
    g.marks[:] = CIRCLES
    mark_colliders(g, Colliders(true_marks=separators.true_marks, stop=control.flag))
    apply_fci(g, separators, control, with_all_tails)
    return g


def pag_of_mag(mag: Structure, control: Control) -> Structure:
    """The `shared_marks` as a graph."""
    return loose(mag, "pag", edges_of(shared_marks(mag, control)))


def check_pag(pag: Structure, control: Control) -> None:
    """Refuse a graph that is not the PAG of any MAG, as what is learnt from a sample may not be.

    `o->` may stand where the PAG has `->`: many runs of FCI skip the rules that find only tails,
    and no answer depends on those.
    """
    try:
        _check_against_member(pag, control)
    except InvalidGraph as error:
        raise InvalidGraph(_undecided_circle(pag) or str(error)) from None


def _check_against_member(pag: Structure, control: Control) -> None:
    try:
        member = member_mag(pag, is_checked=False)
    except InvalidGraph as error:
        raise InvalidGraph(f"{error}; under selection, such a cycle has '--' edges") from None
    member = pag.with_edges("mag", member.edges)
    check_acyclic(member, "with its circles as tails, the graph")
    check_mag(member, control, pag)
    # The two have one skeleton, and so their ends are in the same order.
    true, drawn = shared_marks(member, control), marked(len(pag.names), pag.edges).marks
    is_wrong = drawn != true.marks
    for half_arrow, arrow in (HALF_ARROW_OUT, ARROW_OUT), (HALF_ARROW_IN, ARROW_IN):
        is_wrong &= (drawn != half_arrow) | (true.marks != arrow)
    if edge := first_of((true.node, true.other), is_wrong):
        raise InvalidGraph(
            f"the graph has {spell(pag, *edge)}, but the PAG of the MAGs with these adjacencies "
            f"and colliders has {spell(loose(pag, 'pag', edges_of(true)), *edge)}"
        )


def _undecided_circle(pag: Structure) -> str | None:
    """A circle that the marks beside it decide. That says more than what it does to a member."""
    edges = pag.edges
    lines, circles = both_ways(edges["--"]), joined(both_ways(edges["o-o"]), edges["--o"])
    if edge := first_of(circles, mask_of(len(pag.names), lines[0])[circles[1]]):
        c = int(lines[1][np.argmax(lines[0] == edge[1])])
        return (
            f"the orientation rules are not complete at {spell(pag, *edge, c)}: in a PAG, "
            "every mark at an end of '--' is a tail"
        )
    into = joined(edges["->"], edges["o->"], both_ways(edges["<->"]))
    heads = Links(len(pag.names), flipped(into))
    for b, c in pairs_of(both_ways(edges["o-o"])):
        if only_into_b := heads[b] - heads[c]:
            return (
                f"the orientation rules are not complete at {spell(pag, min(only_into_b), b, c)}: "
                "in a PAG, a node with an arrowhead into one end of 'o-o' has one into the other"
            )
    return None
