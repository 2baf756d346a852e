"""The kinds of graph: which edges each may hold, and what else it must satisfy."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from fastsep.algorithms.chains import check_chain
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import ALL_KINDS, UNCHECKED, UNFINISHED, Structure
from fastsep.core.structure import CLASSES as CLASSES
from fastsep.core.structure import PLAIN as PLAIN
from fastsep.graph import seam


@dataclass(frozen=True)
class Kind:
    """`check` refuses a graph of these `edge_types` that breaks the kind's other rules."""

    edge_types: Set[str]
    check: Callable[[Structure], None] | None = None
    is_acyclic: bool = True


def _check_class(graph: Structure) -> None:
    """The checks of a class are compiled, so building one loads the engine."""
    seam.engine.check_class(graph)


KINDS = {
    "dag": Kind({"->"}),
    "admg": Kind({"->", "<->"}),
    "cyclic": Kind({"->", "<->"}, is_acyclic=False),
    "chain": Kind({"->", "--"}, check_chain),
    "undirected": Kind({"--"}),
    "cpdag": Kind({"->", "--"}, _check_class),
    "mpdag": Kind({"->", "--"}, _check_class),
    "mag": Kind({"->", "<->", "--"}, _check_class),
    "pag": Kind({"->", "<->", "--", "o->", "o-o", "--o"}, _check_class),
}
AS_DRAWN = "The kind 'unchecked' holds it as drawn"
FEEDBACK_ADVICE = '; if it is feedback, say so with kind="cyclic" (or --kind cyclic)'


def kind_of(present: Set[str], kind: str | None) -> str:
    """The kind of a graph with edges of these types, where the caller may have stated one."""
    if kind == UNCHECKED:
        return UNCHECKED
    if kind is None and present & {"o->", "o-o", "--o"}:
        kind = "pag"
    if kind is None and "--" in present:
        fitting = ", ".join(name for name, each in KINDS.items() if present <= each.edge_types)
        raise InvalidGraph(
            "'--' means different things in different kinds of graph, so say which with `kind`; "
            f"these edges fit {fitting}"
        )
    if kind is None:
        return "admg" if "<->" in present else "dag"
    if not isinstance(kind, str) or kind not in (*KINDS, UNFINISHED):
        raise InvalidGraph(
            f"kind {show(kind)} is not supported; the kinds are {', '.join(ALL_KINDS)}"
        )
    if others := present - KINDS["mpdag" if kind == UNFINISHED else kind].edge_types:
        raise InvalidGraph(
            f"a graph of kind {kind!r} cannot hold {min(others)!r} edges. {AS_DRAWN}"
        )
    return kind
