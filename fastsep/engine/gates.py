"""Building the gate of a graph: amenability for a class, and no bias for a graph with selection."""

import numpy as np

from fastsep.algorithms.chains import levels
from fastsep.algorithms.equivalence.pag import visible_arrows
from fastsep.algorithms.links import Links
from fastsep.core.arrays import Bytes, Int32s, offsets_of
from fastsep.core.edges import Ends, both_ways, ends_of, flipped, joined, mask_of, where
from fastsep.core.structure import Structure
from fastsep.kernels import gates
from fastsep.kernels.gates import Gate


def has_gate(graph: Structure) -> bool:
    """Whether adjustment in the graph has a condition beyond the one of a DAG."""
    return graph.kind not in ("dag", "admg") or len(graph.marks["selected"]) > 0


def gate_of(graph: Structure, total: bool) -> Gate:
    """The gate for the total effect, or else for the direct one."""
    return _selection_gate(graph, total) if len(graph.marks["selected"]) else _class_gate(graph)


def _class_gate(graph: Structure) -> Gate:
    n, edges = len(graph.names), graph.edges
    arrows, lines = joined(edges["->"], edges["o->"]), joined(edges["--"], edges["o-o"])
    steps = joined(arrows, both_ways(lines))
    certainty = np.full(len(steps[0]), gates.POSSIBLE, np.uint8)
    visible = visible_arrows(graph, arrows) if graph.kind in ("mag", "pag") else True
    certainty[: len(arrows[0])] = np.where(visible, gates.VISIBLE, gates.DIRECTED)
    trait = np.zeros(n, np.uint8)
    trait[steps[0][certainty != gates.VISIBLE]] = gates.DOUBTFUL
    return _gate(steps, certainty, trait, levels(n, arrows, lines), has_bias=False)


def _selection_gate(graph: Structure, total: bool) -> Gate:
    """For the direct effect only Y itself must not be biased, so that gate has no edges."""
    n, arrows = len(graph.names), graph.edges["->"]
    biased = mask_of(n, Links(n, flipped(arrows)).reach(graph.marks["selected"].tolist()))
    steps = ends_of(())
    if total:
        spouses = both_ways(graph.edges["<->"])
        biased |= mask_of(n, spouses[1][biased[spouses[0]]])
        below_bias = mask_of(n, Links(n, arrows).reach(np.flatnonzero(biased).tolist()))
        steps = where(arrows, below_bias[arrows[0]])
    certainty, trait = np.zeros(len(steps[0]), np.uint8), biased * np.uint8(gates.BIASED)
    return _gate(steps, certainty, trait, np.zeros(0, np.int32), has_bias=True)


def _gate(steps: Ends, certainty: Bytes, trait: Bytes, level: Int32s, has_bias: bool) -> Gate:
    order = np.argsort(steps[1], kind="stable")
    return Gate(
        start=offsets_of(np.bincount(steps[1], minlength=len(trait))),
        source=steps[0][order],
        certainty=certainty[order],
        trait=trait,
        level=level,
        has_bias=np.array([has_bias], np.uint8),
    )
