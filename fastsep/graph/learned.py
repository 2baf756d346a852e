"""The forms in which a learned graph is compared with the true one.

Every score is taken from these forms, so a result has one score however it was loaded. A result
that has no valid kind of its own is an unchecked graph, and gets the kind that its marks imply.
"""

from __future__ import annotations

from functools import cached_property
from typing import Literal, NamedTuple

from fastsep.algorithms import drawn
from fastsep.algorithms.quoting import spell
from fastsep.core.edges import mask_of
from fastsep.core.errors import InvalidGraph, UnsupportedQuery
from fastsep.core.structure import UNCHECKED, UNFINISHED, Structure
from fastsep.graph import seam, validation
from fastsep.graph.kinds import AS_DRAWN

Between = Literal["cpdag", "pag", "drawn"]
# The kinds that have neither a CPDAG nor a PAG to stand for them.
WITHOUT_CLASS = ("chain", "undirected")
_OF_DAGS = ("dag", "cpdag", "mpdag")


class Learned(NamedTuple):
    """A result as it is `drawn`, and the `valid` graph that it stands for or else its `fault`."""

    drawn: Structure
    valid: Structure | None
    fault: str | None = None


class Forms(NamedTuple):
    """Two graphs whose edges can be compared one by one, and what they are."""

    between: Between
    true: Structure
    learned: Structure


class Truth:
    """A true graph. It makes each of its own forms once, for any number of results."""

    def __init__(self, graph: Structure) -> None:
        self.drawn = graph
        self.valid = _interpreted(graph, None).valid

    def interpret(self, graph: Structure) -> Learned:
        """What a result means beside this truth."""
        return _interpreted(graph, self.valid)

    @property
    def is_of_observed_dags(self) -> bool:
        """Whether it is a DAG or a class of DAGs, with no hidden node."""
        return self.valid is not None and _is_of_observed_dags(self.valid)

    def drawings(self, graph: Structure) -> Forms:
        """Both as drawn. If their hidden nodes differ, each has only its observed ones."""
        if drawn.have_same_nodes(self.drawn.names, graph.names):
            return Forms("drawn", self.drawn, graph)
        if len(graph.hidden):
            graph = observed_drawing(self.interpret(graph).valid or graph)
        return Forms("drawn", self._observed_drawing, graph)

    def classes(self, learned: Learned) -> Forms:
        """Both as CPDAGs, or as PAGs if either allows for latent nodes.

        A result that has no such class counts as it is drawn. If the truth has none, both do.
        """
        if self.valid is None or self.valid.kind in WITHOUT_CLASS:
            return self.drawings(learned.drawn)
        valid = learned.valid and _as_class_of_dags(learned.valid)
        if self.is_of_observed_dags and not _allows_latents(learned.drawn, valid):
            has_class = valid is not None and valid.kind in _OF_DAGS
            return Forms("cpdag", self._cpdag, _cpdag(valid) if has_class else learned.drawn)
        if valid is None or valid.kind == "chain":
            return Forms("pag", self._pag, observed_drawing(learned.drawn))
        return Forms("pag", self._pag, seam.engine.pag_of(valid))

    @cached_property
    def _observed_drawing(self) -> Structure:
        if not len(self.drawn.hidden):
            return self.drawn
        return observed_drawing(self.valid or self.drawn)

    @cached_property
    def _cpdag(self) -> Structure:
        return _cpdag(self.valid)

    @cached_property
    def _pag(self) -> Structure:
        assert self.valid is not None
        return seam.engine.pag_of(self.valid)


def observed_drawing(graph: Structure) -> Structure:
    """The graph, or its MAG if it has hidden nodes. An unchecked one just loses those."""
    if not len(graph.marks["latent"]) and not len(graph.marks["selected"]):
        return graph
    if graph.kind == UNCHECKED:
        return graph.restricted(~mask_of(len(graph.names), graph.hidden))
    if graph.kind == "cyclic":
        raise UnsupportedQuery(
            "no drawing of its observed nodes stands for a cyclic graph with latent or selected "
            "nodes; the metric 'separation' takes it"
        )
    return seam.engine.observed_mag(graph)


def _cpdag(graph: Structure | None) -> Structure:
    assert graph is not None
    return seam.engine.cpdag_of(graph)


def _edge_types(graph: Structure) -> set[str]:
    return {edge_type for edge_type, (sources, _) in graph.edges.items() if len(sources)}


def _is_of_observed_dags(graph: Structure) -> bool:
    return graph.kind in _OF_DAGS and not len(graph.hidden)


def _allows_latents(result: Structure, valid: Structure | None) -> bool:
    """Whether a result has hidden nodes, circles, or `<->` edges or cycles that its kind allows."""
    edge_types = _edge_types(result)
    if len(result.hidden) or not edge_types <= {"->", "--", "<->"}:
        return True
    return valid is not None and ("<->" in edge_types or valid.kind == "cyclic")


def _as_class_of_dags(graph: Structure) -> Structure:
    """The CPDAG or MPDAG with the graph's `->` and `--` edges, if there is one; else the graph.

    A MAG, a chain graph or an undirected graph has the same separations as that class.
    """
    if graph.kind in _OF_DAGS or not _edge_types(graph) <= {"->", "--"}:
        return graph
    try:
        return _of_kind(graph, UNFINISHED)
    except InvalidGraph:
        return graph


def _of_kind(graph: Structure, kind: str) -> Structure:
    return validation.checked(graph.names, graph.edges, graph.marks, kind)


def _interpreted(graph: Structure, truth: Structure | None) -> Learned:
    """An unchecked graph gets the first of its likely kinds whose rules it meets."""
    if graph.kind != UNCHECKED:
        return Learned(graph, graph)
    kinds = _likely_kinds(_edge_types(graph), truth)
    if not kinds:
        u, v = (ends[0] for ends in graph.edges["<->"])
        fault = f"{spell(graph, u, v)} is taken for a conflict, as the truth has no latent node"
        return Learned(graph, None, f"{fault}; if it is confounding, give the kind 'admg' or 'mag'")
    faults = []
    for kind in kinds:
        try:
            return Learned(graph, _of_kind(graph, kind))
        except InvalidGraph as error:
            faults.append(str(error).removesuffix(f". {AS_DRAWN}"))
    return Learned(graph, None, faults[0])


def _likely_kinds(edge_types: set[str], truth: Structure | None) -> list[str]:
    """What a learner of such a truth may mean by edges of these types, the likeliest first."""
    if not edge_types <= {"->", "--", "<->"}:
        return ["pag"]
    if truth is not None and _is_of_observed_dags(truth):
        if "<->" in edge_types:  # PC's mark where two v-structures disagree
            return []
        return [UNFINISHED if "--" in edge_types else "dag"]
    if "--" in edge_types:
        return ["mag"] if "<->" in edge_types else [UNFINISHED, "mag", "chain"]
    acyclic = "admg" if "<->" in edge_types else "dag"
    return [acyclic, "cyclic"] if truth is not None and truth.kind == "cyclic" else [acyclic]
