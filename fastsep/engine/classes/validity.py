"""Which members of a union are valid classes, where a kind's check only refuses the whole."""

import numpy as np

from fastsep.algorithms.pairs import edge_bit, side_by_side
from fastsep.core.arrays import Bools, Int32s
from fastsep.core.control import Control
from fastsep.core.edges import distinct, where
from fastsep.core.structure import NO_MARKS, Structure
from fastsep.engine.classes.ensembles import stoppably
from fastsep.engine.classes.latents import mag_of
from fastsep.engine.classes.marked import loose
from fastsep.engine.classes.pags import member_mag, pag_of_mag
from fastsep.engine.classes.repair import stuck_nodes


def are_pdags(union: Structure, count: int) -> Bools:
    """Whether each of the `count` members is valid as the kind `"pdag"`."""
    members, control = _Remaining(union, count), Control()
    for edge_type in union.edges.keys() - {"->", "--"}:
        members.reject(union.edges[edge_type][0])
    members.reject(
        stoppably(lambda: stuck_nodes(members.graph, control), union.edge_count, control)
    )
    return members.is_valid


def are_pags(union: Structure, count: int) -> Bools:
    """Whether each of the `count` members is valid as the kind `"pag"`.

    A PAG is the PAG of its own member, except that it may have `o->` for `->`.
    """
    members, control = _Remaining(union, count), Control()

    def reject_others() -> None:
        members.reject(_misplaced_heads(member_mag(members.graph), control))
        drawn = members.graph
        member = member_mag(drawn)
        # This changes the member exactly if that is not ancestral, or not maximal.
        mag = loose(drawn, "mag", {**mag_of(member, control).edges, "--": member.edges["--"]})
        (nodes, _), given, made = side_by_side(drawn, pag_of_mag(mag, control))
        differs = given != made
        for is_reversed in (False, True):
            lacks_tail = given == edge_bit("o->", is_reversed)
            differs &= ~(lacks_tail & (made == edge_bit("->", is_reversed)))
        members.reject(nodes[differs])

    stoppably(reject_others, union.edge_count, control)
    return members.is_valid


def _misplaced_heads(graph: Structure, control: Control) -> Int32s:
    """Nodes where an arrowhead meets a `--` edge, and some of each part with a directed cycle."""
    arrows = graph.edges["->"]
    heads = np.concatenate((arrows[1], *graph.edges["<->"]))
    at_lines = np.intersect1d(heads, np.concatenate(graph.edges["--"]))
    return np.concatenate((at_lines, stuck_nodes(loose(graph, "dag", {"->": arrows}), control)))


class _Remaining:
    """The members not yet found invalid: at first, those with no loop and no two edges a pair."""

    def __init__(self, union: Structure, count: int) -> None:
        self._union, self._n = union, max(len(union.names) // count, 1)
        lower, higher = union.skeleton
        adjacent_pairs = distinct(where((lower, higher), lower != higher))
        edges, pairs = (
            np.bincount(nodes // self._n, minlength=count) for nodes in (lower, adjacent_pairs[0])
        )
        self.is_valid: Bools = edges == pairs

    def reject(self, nodes: Int32s) -> None:
        """Rule out the members that these nodes are in."""
        self.is_valid[nodes // self._n] = False

    @property
    def graph(self) -> Structure:
        """The union without its marks, and without the edges of the rejected members."""
        edges = {
            edge_type: where(ends, self.is_valid[ends[0] // self._n])
            for edge_type, ends in self._union.edges.items()
        }
        return Structure(self._union.names, self._union.kind, edges, NO_MARKS)
